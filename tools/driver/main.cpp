// devarray-sim: builds CUDA programs to run on the CPU.
#include "build.hpp"
#include "installation.hpp"

#include <iostream>

namespace {

using namespace devarray::tools;

constexpr std::string_view usage = R"(usage: devarray-sim [--check | --profile] [NVCC'S FLAGS] FILES

Builds CUDA programs to run on the CPU, in nvcc's place. Their timings say nothing about a GPU.

  --check      report bad addresses, unwritten memory and races, and then exit with 1
  --profile    report sectors a request and bank conflicts, by source line
  -ccbin CXX   the compiler: g++ 12 or clang 16, or later

Give --check or --profile both to compile and to link. Flags about the GPU's code are ignored.

When a program runs:
  DEVARRAY_SIM_DEVICE=sm_61        the card's limits: also sm_75, sm_86, sm_90 (the default) and sm_120
  DEVARRAY_THREAD_ORDER=reverse    run threads and blocks backwards
)";

/// As CMake's compiler launcher: --launcher [--check | --profile] COMMAND...
int launch(command words) {
  const auto chosen = mode_of(words.at(0));
  if (chosen) words.erase(words.begin());
  return compile(words, chosen.value_or(mode::plain));
}

}  // namespace

int main(int argc, char** argv) try {
  const command words(argv + 1, argv + argc);
  const std::string first = words.empty() ? "" : words[0];
  if (first == "--help" || first == "-h") {
    std::cout << usage;
    return 0;
  }
  if (first == "--version" || first == "-V") {
    std::cout << "devarray-sim " << installation::version << '\n';
    return 0;
  }
  if (first == "--launcher" && words.size() > 2) return launch({words.begin() + 1, words.end()});
  return build(read_nvcc_flags(words));
} catch (const std::exception& error) {
  std::cerr << "devarray-sim: " << error.what() << '\n';
  return 1;
}
