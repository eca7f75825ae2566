#include "records.hpp"

#include "../graph.hpp"
#include "numbers.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

namespace examples {
namespace {

/// Nothing if the bytes aren't valid in that encoding.
std::optional<std::string> to_utf8(std::string& bytes, const char* encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw format_error(std::string("this system can't convert text from ") + encoding);
  }
  const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, iconv_close);
  std::string text(bytes.size() * (std::string_view(encoding) == "UTF-8" ? 1 : 3), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter.get(), &from, &unread, &to, &room);
  if (unread > 0) return std::nullopt;
  text.resize(text.size() - room);
  return text;
}

/// "\r\n", "\r" and the "\r\r\n" of a doubled conversion each end one line.
void unify_line_ends(std::string& text) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = std::string_view(text).substr(i);
    if (rest.starts_with("\r\n") || rest.starts_with("\r\r\n")) continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::string_view no_break_space = "\xc2\xa0";

}  // namespace

std::string decode_text(std::string bytes) {
  if (bytes.starts_with("\x1f\x8b") || bytes.starts_with("PK\x03\x04")) {
    throw format_error("it is compressed, or a workbook: unpack it, or save it as CSV");
  }
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  auto text = to_utf8(bytes, is_utf16 ? "UTF-16" : "UTF-8");
  if (!text && !is_utf16) text = to_utf8(bytes, "WINDOWS-1252");
  if (!text || text->find('\0') != std::string::npos) {
    throw format_error("it isn't text in UTF-8, Windows-1252, or UTF-16 with a byte order mark");
  }
  if (text->ends_with('\x1a')) text->pop_back();  // DOS's end of file.
  unify_line_ends(*text);
  while (text->starts_with(byte_order_mark)) text->erase(0, byte_order_mark.size());
  return *std::move(text);
}

std::string shown(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 40);
  while (length < text.size() && (text[length] & 0xc0) == 0x80) ++length;  // Within a character.
  std::string start(text.substr(0, length));
  std::ranges::replace_if(start, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return '\'' + start + (length < text.size() ? "...'" : "'");
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lowered;
}

std::string_view record_reader::take_line() {
  const std::string_view line = rest_.substr(0, rest_.find('\n'));
  rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
  ++line_;
  return line;
}

void record_reader::skip_blanks() {
  for (;;) {
    if (rest_.starts_with(' ') || (rest_.starts_with('\t') && delimiter_ != '\t')) {
      rest_.remove_prefix(1);
    } else if (rest_.starts_with(no_break_space)) {
      rest_.remove_prefix(no_break_space.size());
    } else if (rest_.starts_with(byte_order_mark)) {  // Files that were joined.
      rest_.remove_prefix(byte_order_mark.size());
    } else {
      return;
    }
  }
}

std::string record_reader::take_quoted() {
  std::string field;
  for (bool is_first = true; rest_.starts_with('"'); is_first = false) {
    if (!is_first) field += '"';
    const std::size_t end = rest_.find('"', 1);
    if (end == std::string_view::npos) throw format_error(line_, "a quote is never closed");
    field += rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
  }
  line_ += std::ranges::count(field, '\n');
  const std::size_t before = rest_.size();
  skip_blanks();
  const bool is_parted = delimiter_ == ' ' ? rest_.size() < before : rest_.starts_with(delimiter_);
  if (!is_parted && !rest_.empty() && rest_[0] != '\n') {
    throw format_error(line_, "there is text after the closing quote of " + shown(field));
  }
  return field;
}

std::string record_reader::take_field() {
  std::string field;
  if (rest_.starts_with('"')) {
    field = take_quoted();
  } else {
    const std::array ends{'\n', delimiter_, delimiter_ == ' ' ? '\t' : '\n'};
    field = rest_.substr(0, rest_.find_first_of(std::string_view(ends.data(), ends.size())));
    rest_.remove_prefix(field.size());
  }
  while (field.ends_with(' ') || field.ends_with('\t') || field.ends_with(no_break_space)) {
    field.resize(field.size() - (field.ends_with(no_break_space) ? no_break_space.size() : 1));
  }
  return field.erase(0, field.find_first_not_of(' '));
}

bool record_reader::next(record& row) {
  for (skip_blanks(); !rest_.empty(); skip_blanks()) {
    if (rest_.starts_with('#') || rest_.starts_with('%') || rest_.starts_with("//")) {
      const std::string_view line = take_line();
      const std::size_t start = line.find_first_not_of("#%/ \t");
      if (start != std::string_view::npos) comment_ = line.substr(start);
      continue;
    }
    row.line = line_;
    row.fields.clear();
    for (bool has_more = true; has_more;) {
      row.fields.push_back(take_field());
      skip_blanks();
      if (delimiter_ == ' ') {
        has_more = !rest_.empty() && rest_[0] != '\n' && rest_[0] != '#';
      } else if (has_more = rest_.starts_with(delimiter_); has_more) {
        rest_.remove_prefix(1);
        skip_blanks();
      }
    }
    take_line();
    if (!std::ranges::all_of(row.fields, &std::string::empty)) return true;
  }
  return false;
}

double parse_weight(std::string_view text, std::int64_t line) {
  const std::optional<double> weight = parse_real(text);
  if (text.empty()) throw format_error(line, "the weight is missing");
  if (!weight || !std::isfinite(*weight)) {
    throw format_error(line, "the weight " + shown(text) + " isn't a finite number");
  }
  const bool is_integer = text.find_first_of(".eE") == std::string_view::npos;
  if (is_integer && std::abs(static_cast<long double>(parse_integer(text).value_or(INT64_MAX))) >
                        largest_exact_weight) {
    throw format_error(line, "the weight " + shown(text) + " is past 2^53, and would be rounded");
  }
  return *weight;
}

}  // namespace examples
