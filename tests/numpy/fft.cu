#include "entries.cuh"

#include <devarray/fft.cuh>

namespace entries {

void run(const inputs& in) {
  const auto x = in.load<double, 3>("x"), y = in.load<double, 3>("y");
  const auto z = in.load<complex, 3>("z");
  const int k = in.k, n = in.n;
#include "docs/api_fourier.inc"
}

}  // namespace entries

int main(int argc, char** argv) { return entries::run_for_each(argc, argv, entries::run); }
