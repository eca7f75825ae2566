// From addresses of code to lines of source, by binutils' addr2line.
#pragma once

#include <span>
#include <string>

namespace devarray::tools {

struct source_line {
  std::string file;  ///< With no folder. Empty if it isn't known.
  unsigned long line = 0;

  [[nodiscard]] std::string text() const;
  friend bool operator<(const source_line& a, const source_line& b) {
    return a.file != b.file ? a.file < b.file : a.line < b.line;
  }
};

/// Looks many up at once, which is far quicker than one by one.
void learn_lines(std::span<const void* const> return_addresses);

/// The line of the innermost of these calls that is in the program's own code, or else in a
/// library's.
source_line line_of(std::span<const void* const> return_addresses);
source_line line_of(const void* return_address);

/// The same for the calls that led here.
source_line line_of_caller();

}  // namespace devarray::tools
