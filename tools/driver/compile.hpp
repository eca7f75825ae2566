// Compiles one source file for the simulator: preprocess, rewrite, compile.
#pragma once

#include "process.hpp"

#include <cstdint>
#include <optional>

namespace devarray::tools {

enum class mode : std::uint8_t { plain, check, profile };

/// The mode of "--check" or "--profile".
std::optional<mode> mode_of(std::string_view flag);

/// Does what `words` would do, which is a C++ compiler's command that has `-c SOURCE -o OBJECT`.
/// Any other command is run as it is.
int compile(const command& words, mode chosen);

}  // namespace devarray::tools
