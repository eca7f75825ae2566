// From a text file's bytes to its lines and fields.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace examples {

/// What is wrong with a file, and on which line.
class format_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  format_error(std::int64_t line, const std::string& cause)
      : std::runtime_error("line " + std::to_string(line) + ": " + cause) {}
};

/// UTF-8 with "\n" line ends, from UTF-8, UTF-16 with a byte order mark, or else Windows-1252.
std::string decode_text(std::string bytes);

/// In quotes, shortened, and with no control characters: fit for a message.
std::string shown(std::string_view text);

std::string lower_case(std::string_view text);

struct record {
  std::int64_t line = 0;
  std::vector<std::string> fields;
};

/// Splits text at a delimiter, where ' ' stands for any run of spaces and tabs. Fields may be
/// quoted as in CSV, and lose the spaces around them. Empty rows are skipped, and so are comments:
/// lines that start with #, % or //, and, between spaces, all from a #.
class record_reader {
 public:
  record_reader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  /// False at the end.
  bool next(record& row);

  /// The latest comment line that isn't blank, without its mark.
  [[nodiscard]] std::string_view comment() const { return comment_; }

  /// Takes the next line as it is.
  std::string_view take_line();

 private:
  void skip_blanks();
  std::string take_field();
  std::string take_quoted();

  std::string_view rest_;
  char delimiter_;
  std::int64_t line_ = 1;
  std::string_view comment_;
};

/// A finite weight that a double holds: exactly, if it is written as an integer.
double parse_weight(std::string_view text, std::int64_t line);

}  // namespace examples
