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
  return status == std::errc() ? value : NAN;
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
