// Turns preprocessed CUDA into C++ for the simulator. With `sim` for `::devarray::simulator`:
//
//   k<<<a, b>>>(x)               (sim::configuration(a, b), k(x))
//   __global__ void k(T x) {B}   void k(T x) { sim::kernel_body<...>(..., [=]() mutable {B}); }
//   __shared__ T s[4];           static T s[4]; sim::declare_shared(s, "s");
//   extern __shared__ T s[];     static auto& s = (T(&)[])sim::dynamic_buffer.value;
//   __managed__ T m;             T m; static const bool declared = sim::declare_managed(m);
//   asm("PTX"), clock()          sim::inline_ptx(), clock64()
//   while (c) S, in device code  for (; c; sim::go_round()) S
//
// A launch is thus an ordinary call, with its overloads, deduction and conversions.
#pragma once

#include <string>
#include <string_view>

namespace devarray::tools {

struct rewrite_options {
  /// Puts room around each shared variable, and makes its name a reference.
  bool guard_shared = false;
};

/// Lines stay where they are. What it can't make sense of is left for the compiler to refuse.
[[nodiscard]] std::string rewrite(std::string_view preprocessed,
                                  const rewrite_options& options = {});

}  // namespace devarray::tools
