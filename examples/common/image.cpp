#include "image.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <stdexcept>
#include <vector>

namespace examples {
namespace {

constexpr rgb ink{40, 40, 40};
constexpr rgb grid_line{225, 225, 225};
constexpr rgb trace{31, 119, 180};

struct canvas {
  static constexpr int width = 1200;
  static constexpr int height = 400;
  static constexpr int glyph_advance = 8;

  void fill(int left, int top, int right, int bottom, rgb colour) {
    for (int y = std::max(top, 0); y <= std::min(bottom, height - 1); ++y) {
      for (int x = std::max(left, 0); x <= std::min(right, width - 1); ++x) {
        pixels[static_cast<std::size_t>(y) * width + static_cast<std::size_t>(x)] = colour;
      }
    }
  }

  /// Ends at `right`. Each glyph is five rows of three bits, one octal digit a row.
  void write(long long number, int right, int top) {
    constexpr int digits[] = {075557, 026227, 071747, 071717, 055711,
                              074717, 074757, 071111, 075757, 075717};
    const std::string text = std::to_string(number);
    int left = right - glyph_advance * static_cast<int>(text.size());
    for (const char c : text) {
      const int glyph = c == '-' ? 000700 : digits[c - '0'];
      for (int bit = 0; bit < 15; ++bit) {
        const int x = left + 2 * (bit % 3);
        const int y = top + 2 * (bit / 3);
        if ((glyph >> (14 - bit) & 1) != 0) fill(x, y, x + 1, y + 1, ink);
      }
      left += glyph_advance;
    }
  }

  std::vector<rgb> pixels = std::vector<rgb>(std::size_t{width} * height, {255, 255, 255});
};

/// A round whole number that cuts `span` into ten parts or fewer.
double tick_step(double span) {
  const double power = std::pow(10, std::floor(std::log10(std::max(span / 10, 1.0))));
  for (const double factor : {1, 2, 5}) {
    if (span <= 10 * factor * power) return factor * power;
  }
  return 10 * power;
}

}  // namespace

void save_png(const std::string& path, std::span<const rgb> pixels, int width) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.format = PNG_FORMAT_RGB;
  image.width = static_cast<png_uint_32>(width);
  image.height = static_cast<png_uint_32>(pixels.size() / image.width);

  if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) {
    throw std::runtime_error(path + ": can't write it: it isn't a regular file");
  }
  const std::string target = std::filesystem::weakly_canonical(path).string();
  const std::string temporary = target + ".partial";
  if (png_image_write_to_file(&image, temporary.c_str(), 0, pixels.data(), 0, nullptr) == 0) {
    throw std::runtime_error(path + ": can't write it: " + image.message);
  }
  std::filesystem::rename(temporary, target);
}

void save_plot(const std::string& path, std::span<const float> values) {
  constexpr int left = 50;
  constexpr int right = canvas::width - 20;
  constexpr int top = 15;
  constexpr int bottom = canvas::height - 30;
  const auto [least, most] = std::ranges::minmax(values);
  const double low = std::floor(least) - 1;
  const double high = std::ceil(most) + 1;
  const auto count = static_cast<double>(values.size());
  const auto x_of = [&](double i) { return left + static_cast<int>(i / count * (right - left)); };
  const auto y_of = [&](double value) {
    return bottom - static_cast<int>((value - low) / (high - low) * (bottom - top));
  };

  canvas plot;
  const auto rise = static_cast<long long>(tick_step(high - low));
  for (long long value = std::llround(low) / rise * rise; value <= std::llround(high);
       value += rise) {
    const int y = y_of(static_cast<double>(value));
    plot.fill(left, y, right, y, grid_line);
    plot.write(value, left - 4, y - 4);
  }
  for (long long i = 0; i <= std::ssize(values); i += std::llround(tick_step(count))) {
    const int x = x_of(static_cast<double>(i));
    plot.fill(x, top, x, bottom + 4, grid_line);
    plot.write(i, x + canvas::glyph_advance, bottom + 10);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const int x = x_of(static_cast<double>(i));
    const int y = y_of(values[i]);
    const int before = y_of(values[i > 0 ? i - 1 : 0]);
    plot.fill(x, std::min(y, before), x, std::max(y, before), trace);
    plot.fill(x, y, x_of(static_cast<double>(i + 1)), y, trace);
  }
  plot.fill(left, top, left, bottom, ink);
  plot.fill(left, bottom, right, bottom, ink);
  save_png(path, plot.pixels, canvas::width);
}

}  // namespace examples
