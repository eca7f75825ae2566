// Lists the devices, their memory, and CUDA's versions: Numba's cuda.detect().
#include <devarray/devarray.cuh>

#include <iostream>
#include <string>

namespace da = devarray;

std::string version_from(cudaError_t (*query)(int*)) {
  int version = 0;
  if (query(&version) != cudaSuccess || version == 0) return "none";
  return std::to_string(version / 1000) + '.' + std::to_string(version % 1000 / 10);
}

void describe(const da::device_info& device) {
  std::cout << "device " << device.id << ": " << device.name << '\n'
            << "  compute capability " << device.compute_capability << ", "
            << device.multiprocessors << " multiprocessors\n";
  try {
    const da::device_scope scope(device.id);
    const da::memory_usage memory = da::memory_info();
    std::cout << "  " << (memory.free >> 20) << " of " << (memory.total >> 20) << " MiB free\n";
  } catch (const da::error& problem) {  // Another process may have it to itself.
    std::cout << "  it can't be used: " << problem.what() << '\n';
  }
}

int main() {
  std::cout << "CUDA driver: " << version_from(cudaDriverGetVersion)
            << ", runtime: " << version_from(cudaRuntimeGetVersion) << '\n';
  if (!da::is_available()) {
    std::cout << "no GPU: there is no card, no driver for this runtime, or CUDA_VISIBLE_DEVICES "
                 "hides them all\n";
    return 1;
  }
  for (const da::device_info& device : da::devices()) describe(device);
  return 0;
}
