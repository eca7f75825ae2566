#pragma once

#include <devarray/array/device_array.cuh>
#include <devarray/array/format.cuh>

#include <iosfwd>
#include <span>

namespace devarray::inline DEVARRAY_ABI {
namespace detail {

// NumPy's default print options.
inline constexpr index_t print_threshold = 1000;
inline constexpr index_t edge_items = 3;
inline constexpr std::size_t line_width = 75;
inline constexpr int usual_digits = 8;
inline constexpr int most_digits = 21;

struct printed_axis {
  index_t shown;
  bool elided;  ///< Only the first and last `edge_items` are shown.
};

/// Writes the block at `depth`, taking its elements from `next`. Inlined into itself, it makes g++
/// warn of axes past the last.
[[gnu::noinline]] inline void print_block(std::string& out, std::span<const printed_axis> axes,
                                          std::size_t depth, const std::string*& next) {
  const std::size_t rank = axes.size();
  const std::size_t below = rank - depth - 1;
  const std::string indent(depth + 1, ' ');
  bool first = true;
  const auto separate = [&](std::size_t word_size) {
    if (std::exchange(first, false)) return;
    const std::size_t column = out.size() - (out.rfind('\n') + 1);
    if (below == 0 && column + 1 + word_size <= line_width - rank) {
      out += ' ';
    } else {
      out.erase(out.find_last_not_of(' ') + 1);
      out += std::string(std::max<std::size_t>(below, 1), '\n') + indent;
    }
  };

  out += '[';
  for (index_t i = 0; i < axes[depth].shown; ++i) {
    if (axes[depth].elided && i == edge_items) {
      separate(3);
      out += "...";
    }
    separate(next->size());
    if (below == 0) {
      out += *next++;
    } else {
      print_block(out, axes, depth + 1, next);
    }
  }
  out += ']';
}

/// Downloads the corners that are shown, and nothing between them.
template <class T, int N>
host_array<T> fetch_corners(const handle<T, N>& array, std::span<const printed_axis> axes) {
  shape<N> shown;
  unsigned elided = 0;
  for (int axis = 0; const printed_axis& printed : axes) {
    if (printed.elided) elided |= 1U << axis;
    shown[axis++] = printed.shown;
  }

  host_array<T> values(shown.size());
  for (unsigned far_ends = 0; far_ends <= elided; ++far_ends) {
    if ((far_ends & ~elided) != 0) continue;
    layout<N> corner = array.layout;
    indices<N> origin;
    for (int axis = 0; axis < N; ++axis) {
      if ((far_ends >> axis & 1U) != 0) {
        corner.offset += (corner.extents[axis] - edge_items) * corner.strides[axis];
        origin[axis] = edge_items;
      }
      if ((elided >> axis & 1U) != 0) corner.extents[axis] = edge_items;
    }
    host_array<T> part(corner.extents.size());
    download(array.with(corner), part.data(), {});
    for (index_t i = 0; i < part.size(); ++i) {
      values[c_offset(origin, shown) + c_offset(unravel(i, corner.extents), shown)] = part[i];
    }
  }
  return values;
}

template <number T, int N>
std::string array_text(const handle<T, N>& array, std::ptrdiff_t precision) {
  // A stream's default can't be told from a 6 that was asked for.
  const bool is_default = precision == 6 || precision < 0;
  const int digits = is_default ? (N == 0 && real_float<T> ? most_digits : usual_digits)
                                : int(std::min<std::ptrdiff_t>(precision, most_digits));
  if (array.size() == 0) return "[]";
  std::array<printed_axis, N> axes{};
  for (int axis = 0; printed_axis& printed : axes) {
    const index_t extent = array.layout.extents[axis++];
    printed.elided = array.size() > print_threshold && extent > 2 * edge_items;
    printed.shown = printed.elided ? 2 * edge_items : extent;
  }
  const host_array<T> shown = fetch_corners<T, N>(array, axes);

  if constexpr (N == 0 && real_float<T>) {
    return format_scalar(shown[0], digits);
  } else if constexpr (N == 0) {
    const std::string text = format_elements(shown, digits)[0];
    return text.substr(text.find_first_not_of(' '));
  } else {
    const word_list texts = format_elements(shown, digits);
    const std::string* next = texts.data();
    std::string out;
    print_block(out, axes, 0, next);
    return out;
  }
}

}  // namespace detail

/// Prints as NumPy does, with "..." in arrays of over 1,000 elements. It waits, and fetches only
/// what it shows. `std::setprecision` sets the most digits after the point.
template <class Traits, class T, int N>
  requires detail::number<std::remove_const_t<T>>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& os,
                                             const device_array<T, N>& array) {
  return os << detail::array_text(detail::access::of(array), os.precision());
}

}  // namespace devarray::inline DEVARRAY_ABI
