// Writes elements as NumPy does: all to one width, with the points lined up.
#pragma once

#include <devarray/array/host_array.cuh>
#include <devarray/core/number.cuh>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>
#include <vector>

namespace devarray::inline DEVARRAY_ABI::detail {

using word_list = std::vector<std::string>;

inline word_list right_aligned(word_list texts) {
  std::size_t width = 0;
  for (const auto& text : texts) width = std::max(width, text.size());
  for (auto& text : texts) text.insert(0, width - text.size(), ' ');
  return texts;
}

/// Rounds a double to the precision of the element type.
using rounding_fn = double (*)(double);

/// `value` with the fewest digits after the point, up to `most`, that identify it.
inline std::string shortest_text(double value, rounding_fn round, bool scientific, bool plus,
                                 int most) {
  std::array<char, 48> buffer{};
  for (int digits = 0;; ++digits) {
    std::snprintf(buffer.data(), buffer.size(), scientific ? "%+#.*e" : "%+#.*f", digits, value);
    if (digits == most || round(std::strtod(buffer.data(), nullptr)) == value) break;
  }
  std::string text = buffer.data() + (buffer[0] == '+' && !plus ? 1 : 0);
  std::replace(text.begin(), text.end(), ',', '.');  // Whatever the C locale says.
  std::size_t end = std::min(text.find('e'), text.size());
  while (text[end - 1] == '0') text.erase(--end, 1);
  return text;
}

inline word_list format_floats(std::span<const double> values, rounding_fn round, bool plus,
                               int digits) {
  double smallest = HUGE_VAL;
  double largest = 0;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    smallest = std::min(smallest, std::abs(value));
    largest = std::max(largest, std::abs(value));
  }
  const bool scientific = largest >= 1e8 || smallest < round(1e-4) || largest / smallest > 1000;

  word_list texts(values.size());
  std::size_t fraction = 0;
  std::size_t exponent = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = values[i];
    if (!std::isfinite(value)) {
      texts[i] = concat(value < 0 ? "-" : plus ? "+" : "", std::isnan(value) ? "nan" : "inf");
      continue;
    }
    const std::string& text = texts[i] = shortest_text(value, round, scientific, plus, digits);
    const std::size_t end = std::min(text.find('e'), text.size());
    fraction = std::max(fraction, end - text.find('.'));
    exponent = std::max(exponent, text.size() - end);
  }
  for (auto& text : texts) {
    const std::size_t point = text.find('.');
    if (point == std::string::npos) continue;
    const std::size_t end = std::min(text.find('e'), text.size());
    if (scientific) text.insert(end + 2, exponent - (text.size() - end), '0');
    text.insert(end, fraction - (end - point), scientific ? '0' : ' ');
  }
  return right_aligned(std::move(texts));
}

template <real_float T>
double round_to(double value) {
  return convert<double>(convert<T>(value));
}

/// A rank-0 float prints in full, as Python's do.
template <real_float T>
std::string format_scalar(T element, int digits) {
  const auto value = convert<double>(element);
  if (!std::isfinite(value)) return format_floats({&value, 1}, round_to<T>, false, digits)[0];
  const bool scientific = value != 0 && (std::abs(value) < 1e-4 || std::abs(value) >= 1e16);
  std::string text = shortest_text(value, round_to<T>, scientific, false, digits);
  if (const auto bare = text.find(".e"); bare != std::string::npos) text.erase(bare, 1);
  return text.back() == '.' ? text + '0' : text;
}

/// Formats `part(value)` for each value.
template <class T, std::invocable<const T&> Part>
word_list format_parts(const host_array<T>& values, const Part& part, bool plus, int digits) {
  host_array<double> wide(values.size());
  for (index_t i = 0; i < values.size(); ++i) wide[i] = convert<double>(part(values[i]));
  return format_floats({wide.data(), static_cast<std::size_t>(wide.size())},
                       round_to<std::invoke_result_t<Part, const T&>>, plus, digits);
}

template <number T>
word_list format_elements(const host_array<T>& values, [[maybe_unused]] int digits) {
  word_list texts;
  if constexpr (std::same_as<T, bool>) {
    for (const bool value : values) texts.emplace_back(value ? " True" : "False");
    return texts;
  } else if constexpr (std::integral<T>) {
    for (const T value : values) texts.push_back(to_text(value));
    return right_aligned(std::move(texts));
  } else if constexpr (real_float<T>) {
    return format_parts(values, [](const T& x) { return x; }, false, digits);
  } else {
    texts = format_parts(values, [](const T& z) { return z.real(); }, false, digits);
    auto text = texts.begin();
    for (auto& part : format_parts(values, [](const T& z) { return z.imag(); }, true, digits)) {
      *text++ += part.insert(part.find_last_not_of(' ') + 1, 1, 'j');
    }
    return texts;
  }
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
