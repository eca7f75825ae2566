// What a checked build says about a kernel's mistake.
#pragma once

#include <devarray/core/error.cuh>

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace devarray::inline DEVARRAY_ABI::detail {

enum class fault_kind : std::uint8_t { index_out_of_range, not_in_shared_memory, past_radius };

struct fault {
  fault_kind kind;
  int rank;
  index_t index[max_rank];
  index_t extents[max_rank];
};

[[noreturn]] inline void throw_fault(const fault& what, const std::string& place) {
  if (what.kind == fault_kind::not_in_shared_memory) {
    throw launch_error("a shared_array is declared without __shared__" + place);
  }
  const std::string index =
      what.rank == 1 ? to_text(what.index[0]) : tuple_text(what.index, what.rank);
  if (what.kind == fault_kind::past_radius) {
    throw index_error(
        concat("offset ", index, " is past the window's radius of ", what.extents[0], place));
  }
  throw index_error(
      concat("index ", index, " is outside shape ", tuple_text(what.extents, what.rank), place));
}

/// "_Z4stepPf" gives "step".
inline std::string kernel_name(const std::string& mangled) {
  int status = 0;
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, &status), std::free);
  std::string name = demangled ? demangled.get() : mangled;
  for (const std::string_view noise : {"void ", "(anonymous namespace)::"}) {
    if (const auto at = name.find(noise); at != std::string::npos) name.erase(at, noise.size());
  }
  return name.substr(0, name.find_first_of("<("));
}

/// " in kernel step, block (0, 32, 0), thread (3, 0, 0), launched at heat.cu:41"
inline std::string fault_place(const std::string& kernel, dim3 block, dim3 thread,
                               const call_site& launched) {
  return concat(" in kernel ", kernel.empty() ? "(unnamed)" : kernel, ", block ", block,
                ", thread ", thread,
                launched.line() == 0 ? "" : ", launched at " + to_text(launched));
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
