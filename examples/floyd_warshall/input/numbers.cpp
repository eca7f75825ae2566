#include "numbers.hpp"

#include <array>
#include <charconv>
#include <cmath>

namespace examples {
namespace {

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

}  // namespace

std::optional<std::int64_t> parse_integer(std::string_view text) {
  text = without_plus(text);
  std::int64_t value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (status != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<double> parse_real(std::string_view text) {
  text = without_plus(text);
  double value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (status == std::errc::invalid_argument || end != text.data() + text.size())
    return std::nullopt;
  if (status == std::errc()) return value;
  long double wide = NAN;
  std::from_chars(text.data(), text.data() + text.size(), wide);
  return std::abs(wide) < 1 ? static_cast<double>(wide) : NAN;
}

std::string without_grouping(const std::string& text) {
  const std::size_t first = text.find_first_not_of("+-");
  const std::size_t mark = text.find_first_not_of("0123456789", first);
  if (mark == std::string::npos || mark == first || mark - first > 3) return text;
  const char between = text[mark];
  if (between != ',' && between != '.' && between != ' ' && between != '\'') return text;

  std::string digits = text.substr(0, mark);
  std::size_t at = mark;
  for (; at < text.size() && text[at] == between; at += 4) {
    if (std::min(text.find_first_not_of("0123456789", at + 1), text.size()) != at + 4) return text;
    digits.append(text, at + 1, 3);
  }
  const bool has_decimals = at < text.size() && (text[at] == ',' || text[at] == '.');
  const bool is_sure =
      has_decimals || (at == text.size() && (at > mark + 4 || between == ' ' || between == '\''));
  return !is_sure ? text : digits + text.substr(at);
}

std::string number_text(long double value) {
  std::array<char, 64> text{};
  char* const last = text.data() + text.size();
  const auto written =
      value == std::trunc(value) && std::abs(value) < 1e24L
          ? std::to_chars(text.data(), last, value + 0, std::chars_format::fixed, 0)
          : std::to_chars(text.data(), last, static_cast<double>(value));
  return {text.data(), written.ptr};
}

}  // namespace examples
