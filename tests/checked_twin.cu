#include "checked_twin.cuh"

void write_from_other_file(devarray::device_array<int>& a, int i) {
  devarray::launch(write_at<int>, {1, 1}, a, i);
}
