#include "compile.hpp"

#include "../rewrite/rewrite.hpp"

#include <algorithm>
#include <initializer_list>

namespace devarray::tools {
namespace {

bool is_any(std::string_view word, std::initializer_list<std::string_view> options) {
  return std::ranges::find(options, word) != options.end();
}

/// A command in its parts. Some options make sense only to the preprocessor.
struct compiler_call {
  explicit compiler_call(const command& words) {
    for (std::size_t k = 0; k < words.size(); ++k) {
      const std::string& word = words[k];
      const auto with_next = [&](std::size_t count) {
        const auto first = words.begin() + static_cast<std::ptrdiff_t>(k);
        count = std::min(count, words.size() - 1 - k);
        k += count;
        return command(first, first + static_cast<std::ptrdiff_t>(count) + 1);
      };
      if (word == "-c") {
        source = with_next(1).back();
      } else if (word == "-o") {
        object = with_next(1).back();
      } else if (word == "-x") {
        preprocessing += with_next(1);
        is_header = preprocessing.back().ends_with("-header");
      } else if (is_any(word, {"-MF", "-MT", "-MQ", "-include", "-imacros"})) {
        preprocessing += with_next(1);
      } else if (is_any(word, {"-MD", "-MMD", "-MP"})) {
        preprocessing.push_back(word);
      } else if (word == "-Xclang" && k + 1 < words.size() && words[k + 1] == "-emit-pch") {
        with_next(1);
      } else if (word == "-Xclang" && k + 1 < words.size() && words[k + 1] == "-include-pch") {
        with_next(3);  // The header is included as text too, and has to be rewritten.
      } else if (word == "-Xclang" && k + 1 < words.size() && words[k + 1] == "-include") {
        preprocessing += with_next(3);
      } else {
        common.push_back(word);
      }
    }
  }

  command common;
  command preprocessing;
  std::string source;
  std::string object;
  bool is_header = false;
};

/// With the macros gone, these warnings would be about code that nobody wrote.
command quieter(bool is_clang) {
  if (!is_clang) return {"-Wno-implicit-fallthrough", "-Wno-tautological-compare"};
  return {"-Qunused-arguments",
          "-Wno-unknown-warning-option",
          "-Wno-gnu-line-marker",
          "-Wno-parentheses-equality",
          "-Wno-tautological-compare",
          "-Wno-constant-logical-operand",
          "-Wno-self-assign",
          "-Wno-unused-value",
          "-Wno-logical-op-parentheses",
          "-Wno-bitwise-op-parentheses",
          "-Wno-unreachable-code"};
}

/// ThreadSanitizer's instrumentation calls a function for each access. tools/observe defines them.
command instrumentation(mode chosen, bool is_clang) {
  if (chosen == mode::plain) return {};
  command flags{"-g",
                "-fsanitize=thread,alignment",
                "-fsanitize-recover=alignment",
                "-fno-builtin-memcpy",
                "-fno-builtin-memmove",
                "-fno-builtin-memset"};
  flags += is_clang ? command{"-gdwarf-4", "-fno-sanitize-thread-func-entry-exit",
                              "-mllvm",    "-tsan-distinguish-volatile",
                              "-mllvm",    "-tsan-instrument-read-before-write"}
                    : command{"--param=tsan-instrument-func-entry-exit=0",
                              "--param=tsan-distinguish-volatile=1", "-Wno-tsan"};
  // An optimiser would merge, split and unroll the accesses that are to be counted.
  if (chosen == mode::profile) flags.emplace_back("-O0");
  return flags;
}

}  // namespace

std::optional<mode> mode_of(std::string_view flag) {
  if (flag == "--check") return mode::check;
  if (flag == "--profile") return mode::profile;
  return std::nullopt;
}

int compile(const command& words, mode chosen) {
  const compiler_call call(words);
  if (call.source.empty() || call.object.empty()) return run(words);
  if (chosen != mode::plain && std::ranges::any_of(words, [](const std::string& word) {
        return word.starts_with("-fsanitize=") &&
               (word.find("address") != word.npos || word.find("thread") != word.npos);
      })) {
    throw std::invalid_argument(
        "--check and --profile can't be used with AddressSanitizer or ThreadSanitizer");
  }

  // The name is the same each time, for the sake of a compiler cache.
  const std::string rewritten = call.object + ".ii";
  command preprocess = call.common;
  preprocess += call.preprocessing;
  preprocess += {"-DDEVARRAY_SIM_REWRITTEN", "-E", call.source, "-o", rewritten};
  if (chosen != mode::plain) preprocess.emplace_back("-DDEVARRAY_SIM_OBSERVED");
  int status = run(preprocess);
  // Sources take a precompiled header as text, to rewrite it. Only its dependencies are wanted.
  if (status == 0 && call.is_header) write_file(call.object, "");

  if (status == 0 && !call.is_header) {
    const std::string text = read_file(rewritten);
    write_file(rewritten, rewrite(text, {.guard_shared = chosen != mode::plain}));
    const bool is_clang =
        text.find("\"<command line>\"") != std::string::npos;  // g++ has a hyphen.
    command finish = call.common;
    finish += quieter(is_clang);
    finish += instrumentation(chosen, is_clang);
    // CUDA's vector loads are casts, which nvcc honours.
    finish += {"-fno-strict-aliasing", "-c", rewritten, "-o", call.object};
    status = run(finish);
  }
  std::filesystem::remove(rewritten);
  return status;
}

}  // namespace devarray::tools
