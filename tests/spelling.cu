// nvcc 13.0 repeats a type's first spelling in later templates, where names in it may not be in
// scope. So each type here is first made by the library, and then named as a user would.
#include <devarray/algorithms.cuh>
#include <devarray/random.cuh>

namespace da = devarray;

void make(float* memory) {
  static_cast<void>(da::zeros<int>(da::shape<0>()).item());
  const auto m = da::full({2, 2}, short{1});
  static_cast<void>(da::wrap(memory, {1, 1, 1}).copy_to_host());
  static_cast<void>(da::sum(m, da::axis(0)).to_vector());
  static_cast<void>(da::mean(m).to_vector());
  static_cast<void>((m * 2.0F).to_vector());
  static_cast<void>(da::take(m + 1U, m).to_vector());
  static_cast<void>(da::generator(1).integers<signed char>(0, 1, {1, 1, 1, 1}).to_vector());
}

template <class Unused>
std::size_t name() {
  return sizeof(std::vector<int>) + sizeof(da::device_array<int, 0>) +                          //
         sizeof(std::vector<short>) + sizeof(da::device_array<short, 2>) +                      //
         sizeof(da::host_array<float, 3>) + sizeof(da::device_array<float, 3>) +                //
         sizeof(std::vector<long>) + sizeof(da::device_array<long>) +                           //
         sizeof(std::vector<double>) + sizeof(da::device_array<double, 0>) +                    //
         sizeof(std::vector<float>) + sizeof(da::device_array<float, 2>) +                      //
         sizeof(da::device_array<const unsigned, 2>) + sizeof(da::device_array<const short>) +  //
         sizeof(std::vector<unsigned>) + sizeof(da::device_array<unsigned, 3>) +                //
         sizeof(da::indices<3>) + sizeof(std::vector<signed char>) +
         sizeof(da::device_array<signed char, 4>);
}

template std::size_t name<void>();
