#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace examples {

struct rgb {
  std::uint8_t red;
  std::uint8_t green;
  std::uint8_t blue;
};

/// Writes rows of `width` pixels, from the top. A failure throws, and leaves any old file.
void save_png(const std::string& path, std::span<const rgb> pixels, int width);

/// Draws the values in order as a line, on labelled axes.
void save_plot(const std::string& path, std::span<const float> values);

}  // namespace examples
