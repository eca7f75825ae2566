// Does nvcc's job for the simulator.
#pragma once

#include "nvcc_flags.hpp"

namespace devarray::tools {

/// Returns the status of the first step that fails, or of the program if that is to be run.
int build(const request& asked);

}  // namespace devarray::tools
