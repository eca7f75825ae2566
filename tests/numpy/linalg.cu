#include "entries.cuh"

#include <devarray/linalg.cuh>

namespace entries {

template <class T>
void run_as(const inputs& in) {
  const auto a = in.load<T, 3>("a"), h = in.load<T, 3>("h"), m = in.load<T, 3>("m");
  const auto v = in.load<double>("v"), w = in.load<double>("w");
  const auto i = in.load<int, 3>("i"), j = in.load<int, 3>("j");
  const int k = in.k;
#include "docs/api_linear.inc"
}

void run(const inputs& in) {
  npy_info(in.folder / "a.npy").holds<double>() ? run_as<double>(in)
                                                : run_as<cuda::std::complex<float>>(in);
}

}  // namespace entries

int main(int argc, char** argv) { return entries::run_for_each(argc, argv, entries::run); }
