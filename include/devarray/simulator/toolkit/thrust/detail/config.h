// Every header of Thrust includes this one.
#pragma once
#pragma GCC system_header

#include <devarray/simulator/machine.cuh>

#include_next <thrust/detail/config.h>

namespace devarray::simulator {
inline const bool has_thrust = machine::get()->has_thrust = true;
}  // namespace devarray::simulator
