// Elementwise work on transposed, broadcast and misaligned operands.
#include "harness.cuh"

namespace bench {
namespace {

result transpose(const da::shape<2>& extents, int rounds) {
  const auto a = random_array<float>(extents.size(), 1).reshape(extents);
  auto b = da::full({extents[1], extents[0]}, -1.0F);
  const auto ours = [&] { b.assign(a.transpose()); };
  ours();
  verify_samples(extents, [&](da::index_t i, da::index_t j) { return b.at(j, i) == a.at(i, j); });
  return compare_with_copy(ours, 2.0 * static_cast<double>(a.nbytes()), rounds);
}

/// Adds a row if `repeated` is axis 0, and else a column.
result broadcast(const da::shape<2>& extents, int repeated, int rounds) {
  const auto a = random_array<float>(extents.size(), 1).reshape(extents);
  const auto line = random_array<float>(extents[1 - repeated], 1).expand_dims(repeated);
  auto b = da::full(extents, -1.0F);
  const auto ours = [&] { b.assign(a + line); };
  ours();
  verify_samples(extents, [&](da::index_t i, da::index_t j) {
    return b.at(i, j) == a.at(i, j) + (repeated == 0 ? line.at(0, j) : line.at(i, 0));
  });
  return compare_with_copy(ours, static_cast<double>(2 * a.nbytes() + line.nbytes()), rounds);
}

result misaligned() {
  const auto x = random_array<float>(large + 1, 1);
  const auto y = random_array<float>(large + 1, 1);
  auto out = da::full(large, -1.0F);
  const auto ours = [&] { out.assign(x({1, _}) + y({_, -1})); };
  ours();
  verify_samples({large, 1},
                 [&](da::index_t i, da::index_t) { return out.at(i) == x.at(i + 1) + y.at(i); });
  return compare_with_copy(ours, 3.0 * static_cast<double>(out.nbytes()));
}

}  // namespace

std::vector<row> strided_rows() {
  static constexpr da::shape<2> square(16384, 16384);
  std::vector<row> rows{
      {"transpose/f32/16384", copy_bandwidth, [] { return transpose(square, usual_rounds); }},
      {"broadcast/f32/16384", copy_bandwidth, [] { return broadcast(square, 0, usual_rounds); }},
      {"misaligned/f32/2^28", copy_bandwidth, misaligned},
  };
  add_sweep(rows, "add-row", [](const da::shape<2>& s) { return broadcast(s, 0, sweep_rounds); });
  add_sweep(rows, "add-column",
            [](const da::shape<2>& s) { return broadcast(s, 1, sweep_rounds); });
  add_sweep(rows, "transpose", [](const da::shape<2>& s) { return transpose(s, sweep_rounds); });
  return rows;
}

}  // namespace bench
