// Numbers to and from text, whatever the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace examples {

/// Nothing unless all of `text` is the number.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// NaN for a number that is too large for a double.
std::optional<double> parse_real(std::string_view text);

/// "1500,25" for "1.500,25" or "1 500,25". Text that may not be grouped in thousands stays as it
/// is.
std::string without_grouping(const std::string& text);

/// A whole number in full, and any other in the fewest digits that read back as the same double.
std::string number_text(long double value);

}  // namespace examples
