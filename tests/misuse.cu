// Each case must draw an error or a warning that has the text in its comment. With no
// case selected, the file compiles.
#include <devarray/devarray.cuh>
#if defined(stencil_type) || defined(stencil_const)
#  include <devarray/stencil.cuh>
struct rule {
  __device__ float operator()(devarray::window<float, 1> u) const { return u(1); }
};
#endif

namespace da = devarray;

__global__ void kernel(da::view<float> out, int n) { out[n] = 0; }

struct two_views {
  da::view<float> x, y;
};
__global__ void takes_struct(two_views both) { both.x[0] = both.y[0]; }

struct copy_row {
  __device__ void operator()(da::view<const float> x, da::view<float> out) const { out[0] = x[0]; }
};

void misuse(da::device_array<float>& a, [[maybe_unused]] da::device_array<int, 2>& m) {
  da::launch(kernel, {1, 1}, a, 0);
#if defined(wrong_element_type)  // error: element type differs
  da::launch(kernel, {1, 1}, m[0], 0);
#elif defined(wrong_rank)           // error: rank differs
  da::launch(kernel, {1, 1}, a[0], 0);
#elif defined(const_array)          // error: the array is const
  da::launch(kernel, {1, 1}, std::as_const(a), 0);
#elif defined(argument_count)       // error: number of arguments differs
  da::launch(kernel, {1, 1}, a);
#elif defined(float_for_integer)    // error: floating value is passed for an integer
  da::launch(kernel, {1, 1}, a, 1.5);
#elif defined(host_container)       // error: can't read a host container
  da::launch(kernel, {1, 1}, std::vector<float>(3), 0);
#elif defined(member_type)          // error: element type differs
  da::launch(takes_struct, {1, 1}, std::tie(a, m));
#elif defined(too_few_members)      // error: number of members differs
  da::launch(takes_struct, {1, 1}, std::tie(a));
#elif defined(tune_a_view)          // error: pass the array
  static_cast<void>(da::autotune(kernel, {{1, 1}}, a.view(), 0));
#elif defined(wrong_core_rank)      // error: differs from its parameter
  da::guvectorize<2, 1>(copy_row())(a(da::newaxis), a);
#elif defined(named_expression)     // error: da::eval
  auto beta = a / a;
  a.assign(a + beta * a);
#elif defined(named_item)           // error: da::eval
  auto beta = a / a;
  static_cast<void>(beta.item());
#elif defined(named_view)           // error: da::eval
  auto beta = a / a;
  a = beta({1, 2});
#elif defined(assign_name)          // error: write a.da::ellipsis. = source
  a = 0;
#elif defined(copy_by_name)         // error: write a.copy.. for new elements
  auto c = a;
#elif defined(fetch_without_item)   // error: .*fetch.it.with.+item
  double s = sum(a);
#elif defined(too_many_axes)        // error: more axes are named than the array has
  static_cast<void>(sum(a, da::axes(0, 1)));
#elif defined(condition_on_device)  // error: fetch it with .item
  while (max(a) > 0.5) {}
#elif defined(braced_axes)          // error: name the axes with da::axes
  static_cast<void>(sum(m, {0, 1}));
#elif defined(no_element_type)      // error: name the element type
  static_cast<void>(da::zeros({3, 4}));
#elif defined(caret_for_power)      // error: write da::square
  a = a ^ 2;
#elif defined(bare_none)            // error: da::newaxis for NumPy
  static_cast<void>(a(da::none));
#elif defined(read_mask)            // error: da::compress
  a[a > 0] = 2 * a[a > 0];
#elif defined(update_at_indices)    // error: write da::add_at
  a[m[0]] += 1;
#elif defined(unsigned_division)    // warning: da::astype
  m[0] /= std::vector<int>(3).size();
#elif defined(wait_inside_fuse)     // error: inside da::fuse can't be run
  a = da::fuse([](auto x) { return x / sum(x).item(); })(a);
#elif defined(escaped_placeholder)  // error: inside da::fuse can't be run
  a = da::fuse([&](auto x) { return a(da::_) = x, x; })(a);
#elif defined(fuse_returns_other)   // error: must return an expression
  static_cast<void>(da::fuse([](auto x) { return std::pair(x, 1); })(a));
#elif defined(missing_astype)       // error: say so with da::astype
  m *= 0.5;
#elif defined(bare_axis)            // error: name the axis with da::axis
  static_cast<void>(da::sum(m, 0));
#elif defined(stencil_type)         // error: its window's element type
  static_cast<void>(da::stencil(rule(), da::boundary::wrap)(m[0]));
#elif defined(stencil_const)        // error: rule updates is read-only
  da::stencil(rule(), da::boundary::wrap).iterate(1, std::as_const(a));
#elif defined(write_read_only)      // error: read-only
  std::as_const(a)[0].assign(1);
#endif
}
