// Each case must fail to compile, with the text after "error:" in the compiler's output. With no
// case selected, the file compiles.
#include <devarray/devarray.cuh>

namespace da = devarray;

__global__ void kernel(da::view<float> out, int n) { out[n] = 0; }

void misuse(da::device_array<float>& a, [[maybe_unused]] da::device_array<int, 2>& m) {
  da::launch(kernel, {1, 1}, a, 0);
#if defined(wrong_element_type)  // error: element type differs
  da::launch(kernel, {1, 1}, m[0], 0);
#elif defined(wrong_rank)         // error: rank differs
  da::launch(kernel, {1, 1}, a[0], 0);
#elif defined(const_array)        // error: the array is const
  da::launch(kernel, {1, 1}, std::as_const(a), 0);
#elif defined(argument_count)     // error: number of arguments differs
  da::launch(kernel, {1, 1}, a);
#elif defined(float_for_integer)  // error: floating value is passed for an integer
  da::launch(kernel, {1, 1}, a, 1.5);
#elif defined(host_container)     // error: can't read a host container
  da::launch(kernel, {1, 1}, std::vector<float>(3), 0);
#elif defined(named_expression)   // error: da::eval
  auto beta = a / a;
  a.assign(a + beta * a);
#elif defined(named_item)         // error: da::eval
  auto beta = a / a;
  static_cast<void>(beta.item());
#elif defined(assign_expression)  // error: deleted (function|operator)
  a = 2 * a;
#elif defined(assign_slice)       // error: (operator|no viable overloaded '=')
  m[0] = m[1];
#elif defined(missing_astype)     // error: say so with da::astype
  m *= 0.5;
#elif defined(bare_axis)          // error: name the axis with da::axis
  static_cast<void>(da::sum(m, 0));
#elif defined(write_read_only)    // error: read-only
  std::as_const(a)[0].assign(1);
#endif
}
