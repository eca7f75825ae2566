// Reads a command line that was written for nvcc.
#pragma once

#include "compile.hpp"

#include <span>

namespace devarray::tools {

enum class goal : std::uint8_t { program, objects, archive, device_link, dependencies };

struct input {
  std::string word;
  bool is_source = false;  ///< If not, it is for the linker, which minds the order.
};

struct request {
  mode chosen = mode::plain;
  goal wanted = goal::program;
  std::string compiler;  ///< Empty for the default.
  std::string output;
  std::vector<input> inputs;
  command compiling;
  command linking;
  command dependencies;  ///< The -M options.
  bool all_are_cuda = false;
  bool is_before_cxx20 = true;  ///< As nvcc's default is.
  bool runs = false;
  command run_arguments;
};

/// Throws `std::invalid_argument` for a flag that it doesn't know, or that can't work on a CPU.
request read_nvcc_flags(std::span<const std::string> words);

}  // namespace devarray::tools
