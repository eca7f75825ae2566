// A second source file with every public header, for the host's compiler.
#include <devarray/devarray.cuh>
#include <devarray/npy.cuh>

devarray::device_array<int> middle_row_of_new_matrix() {
  devarray::device_array<int, 2> matrix({2, 3});
  return matrix.transpose()[1];
}
