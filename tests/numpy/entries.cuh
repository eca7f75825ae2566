// Runs rows of docs/array_api.md for differential.py. The arguments are folders of .npy inputs. For
// each row it prints "PYTHON\nCOUNT\n" and that many .npy files, or an error's text in place of the
// count.
#pragma once

#include <devarray/algorithms.cuh>
#include <devarray/npy.cuh>

#include <cuda/std/complex>

#include <iostream>

namespace entries {

using namespace devarray;
using complex = cuda::std::complex<double>;

struct inputs {
  /// A folder's number decides how its arrays lie.
  template <class T, int N = 1>
  [[nodiscard]] device_array<const T, N> load(const char* name) const {
    auto dense = load_npy<T, N>(folder / (name + std::string(".npy")));
    if (number % 3 == 0) return dense;
    if (number % 3 == 1) return dense.transpose().flip().copy().flip().transpose();
    auto wide = dense.shape();
    wide[-1] = 2 * wide[-1] + 1;
    auto spaced = empty<T>(wide)(ellipsis, {1, _, 2});
    spaced.assign(dense);
    return spaced;
  }

  std::filesystem::path folder;
  int number;
  int k = load_npy<int, 0>(folder / "k.npy").item();
  int n = load_npy<int, 0>(folder / "n.npy").item();
};

template <class Result>
void append(std::vector<std::string>& files, Result&& result) {
  if constexpr (array_like<Result>) {
    using T = detail::value_t<Result>;
    const auto values = std::forward<Result>(result).copy_to_host();
    files.push_back(detail::npy_header_text(detail::npy_kind<T>, sizeof(T),
                                            {values.shape().begin(), values.shape().end()}));
    if (values.size() > 0)
      files.back().append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  } else if constexpr (std::ranges::range<Result>) {
    for (const auto& part : result) append(files, part);
  } else {
    detail::with_members(result, [&](const auto&... parts) { (append(files, parts), ...); });
  }
}

template <std::invocable<std::vector<std::string>&> Run>
void print(const char* python, const Run& run) {
  std::cout << python << '\n';
  std::vector<std::string> files;
  try {
    run(files);
  } catch (const error& refusal) {
    std::cout << refusal.what() << '\n';
    return;
  }
  std::cout << files.size() << '\n';
  for (const std::string& file : files) std::cout << file;
}

#define ENTRY(python, ...) \
  entries::print(python, [&](auto& files) { entries::append(files, __VA_ARGS__); })

template <std::invocable<const inputs&> Run>
int run_for_each(int argc, char** argv, const Run& run) {
  for (int number = 1; number < argc; ++number) {
    std::cout << "folder\n" << argv[number] << '\n';
    run(inputs{argv[number], number});
  }
  return 0;
}

}  // namespace entries
