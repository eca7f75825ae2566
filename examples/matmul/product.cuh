// What every matrix product here needs of its operands.
#pragma once

#include <devarray/devarray.cuh>

#include <sstream>

namespace examples {

namespace da = devarray;

/// Throws `shape_error` unless `c` can hold `a` times `b`, and is neither of them.
template <class T>
void require_product(const da::device_array<T, 2>& a, const da::device_array<T, 2>& b,
                     const da::device_array<T, 2>& c) {
  if (a.shape(1) != b.shape(0) || c.shape() != da::shape(a.shape(0), b.shape(1))) {
    std::ostringstream message;
    message << "can't multiply " << a.shape() << " by " << b.shape() << " into " << c.shape();
    throw da::shape_error(message.str());
  }
  const auto overlaps_c = [&](const da::device_array<T, 2>& input) {
    return input.data() < c.data() + c.size() && c.data() < input.data() + input.size();
  };
  if (overlaps_c(a) || overlaps_c(b)) throw da::shape_error("a product can't overwrite its input");
}

}  // namespace examples
