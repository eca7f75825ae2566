// The `main` of a workload, which run.py starts in a folder of arguments: 0.npy, 1.npy and so on.
// It saves result.npy and prints the peak memory as JSON. Given a line, it then prints its time.
#pragma once

#include "../../examples/common/report.cuh"

#include <devarray/npy.cuh>

#include <iomanip>
#include <iostream>

namespace workloads {

namespace da = devarray;

/// An allocator that notes the most that was held at once.
struct meter {
  std::size_t held = 0;
  std::size_t peak = 0;

  void* allocate(cudaStream_t stream, std::size_t bytes, std::size_t /*alignment*/) {
    void* memory = nullptr;
    if (cudaMallocAsync(&memory, bytes, stream) != cudaSuccess) return nullptr;
    peak = std::max(peak, held += bytes);
    return memory;
  }

  void deallocate(cudaStream_t stream, void* memory, std::size_t bytes, std::size_t /*alignment*/) {
    cudaFreeAsync(memory, stream);
    held -= bytes;
  }
};

/// An argument as it was saved, which gives each run a copy to overwrite.
template <class T>
struct argument {
  explicit argument(const std::string& path) : value(da::load_npy<T, 0>(path).item()) {}
  [[nodiscard]] T fresh() const { return value; }
  T value;
};

template <class T, int N>
struct argument<da::device_array<T, N>> {
  explicit argument(const std::string& path) : value(da::load_npy<T, N>(path)) {}
  [[nodiscard]] da::device_array<T, N> fresh() const { return value.copy(); }
  da::device_array<T, N> value;
};

template <class Result, class... Parameters>
void measure(Result (*program)(Parameters...), const argument<Parameters>&... saved) {
  meter memory;
  {
    const da::allocator_scope scope(std::ref(memory));
    da::save_npy("result.npy", program(saved.fresh()...));
    da::synchronize();
  }

  std::cout << "{\"device\": " << std::quoted(da::current_device().name)
            << ", \"peak_bytes\": " << memory.peak << "}\n"
            << std::flush;
  if (std::cin.get() == EOF) return;

  // As sides.py times the peers: a run to warm up, then three or more, for a quarter of a second.
  const auto time_one = [&] {
    std::tuple<Parameters...> arguments{saved.fresh()...};
    return examples::wall_seconds([&] { std::apply(program, std::move(arguments)); });
  };
  time_one();
  std::vector<double> runs(static_cast<std::size_t>(std::clamp(0.25 / time_one(), 3.0, 101.0)));
  std::ranges::generate(runs, time_one);
  std::ranges::sort(runs);
  std::cout << runs[runs.size() / 2] << '\n';
}

template <class Result, class... Parameters>
int run(Result (*program)(Parameters...)) {
  try {
    [&]<std::size_t... Is, class... Ps>(std::index_sequence<Is...>, Result (*)(Ps...)) {
      measure(program, argument<Ps>(std::to_string(Is) + ".npy")...);
    }(std::index_sequence_for<Parameters...>(), program);
    return 0;
  } catch (const std::exception& problem) {
    std::cerr << "error: " << problem.what() << '\n';
    return 1;
  }
}

}  // namespace workloads
