#include "entries.cuh"

#include <devarray/dlpack.cuh>

namespace entries {

void run(const inputs& in) {
  const auto x = in.load<double, 3>("x"), y = in.load<double, 3>("y");
  const auto z = in.load<complex, 3>("z");
  const auto i = in.load<int, 3>("i"), j = in.load<int, 3>("j");
  const auto b = in.load<bool, 3>("b");
  const auto v = in.load<double>("v"), w = in.load<double>("w");
  const auto picks = in.load<int, 2>("picks");
  const auto counts = in.load<int>("counts");
  const int k = in.k, n = in.n;
#include "docs/api_algorithms.inc"
#include "docs/api_beyond.inc"
#include "docs/api_creation.inc"
#include "docs/api_manipulation.inc"
#include "docs/api_reductions.inc"

#undef ENTRY
#define ENTRY(python, ...) static_assert(!std::is_void_v<decltype(__VA_ARGS__)>)
  [[maybe_unused]] DLManagedTensorVersioned* const tensor = nullptr;
#include "docs/api_elementwise.inc"
#include "docs/api_types.inc"
}

}  // namespace entries

int main(int argc, char** argv) { return entries::run_for_each(argc, argv, entries::run); }
