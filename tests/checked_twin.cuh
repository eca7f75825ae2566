#pragma once

#include <devarray/devarray.cuh>

template <class T>
__global__ void write_at(devarray::view<T> v, int i) {
  v[i] = 1;
}

void write_from_other_file(devarray::device_array<int>& a, int i);
