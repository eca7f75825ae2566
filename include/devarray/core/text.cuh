// Builds error messages without <sstream>, which every user of the core would have to compile.
#pragma once

#include <devarray/core/basics.cuh>

#include <array>
#include <concepts>
#include <cstdio>
#include <source_location>
#include <string>
#include <string_view>

namespace devarray::inline DEVARRAY_ABI::detail {

using call_site = std::source_location;

inline std::string to_text(std::string_view text) { return std::string(text); }

template <std::integral Int>
std::string to_text(Int value) {
  return std::to_string(+value);
}

template <std::floating_point Float>
std::string to_text(Float value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%g", static_cast<double>(value));
  return text.data();
}

inline std::string to_text(const dim3& d) {
  return '(' + to_text(d.x) + ", " + to_text(d.y) + ", " + to_text(d.z) + ')';
}

/// "heat.cu:41"
inline std::string to_text(const call_site& where) {
  const std::string_view path = where.file_name();
  return to_text(path.substr(path.find_last_of('/') + 1)) + ':' + to_text(where.line());
}

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  ((text += to_text(parts)), ...);
  return text;
}

/// "(3, 4)", "(3,)" or "()", as Python writes a tuple.
inline std::string tuple_text(const index_t* values, int count) {
  std::string text = "(";
  for (int i = 0; i < count; ++i) text += concat(i > 0 ? ", " : "", values[i]);
  return text + (count == 1 ? ",)" : ")");
}

/// "1.50 GiB"
inline std::string bytes_text(std::size_t bytes) {
  if (bytes < 1024) return concat(bytes, " bytes");
  const char* prefix = "KMGTPE";
  double amount = static_cast<double>(bytes) / 1024;
  while (amount >= 1024) {
    amount /= 1024;
    ++prefix;
  }
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.2f %ciB", amount, *prefix);
  return text.data();
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
