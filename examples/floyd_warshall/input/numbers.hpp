// Numbers to and from text, whatever the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace examples {

/// Nothing unless all of `text` is the number.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// NaN for a number that a double can't come near.
std::optional<double> parse_real(std::string_view text);

/// A whole number in full, and any other in the fewest digits that read back as the same double.
std::string number_text(long double value);

}  // namespace examples
