// Conway's Life on a torus: a stencil on bytes.
#include <devarray/random.cuh>
#include <devarray/stencil.cuh>

#include "recipe.cuh"

namespace da = devarray;

void play() {
  const da::index_t rows = examples::default_size(1001, 13);
  const da::index_t cols = examples::default_size(703, 17);
  const int generations = examples::default_size(100, 9);
  auto board = da::generator(1).integers<std::uint8_t>(0, 2, {rows, cols});
  auto expected = board.to_vector();

  const auto life = da::stencil(
      [] DEVARRAY_LAMBDA(da::window<std::uint8_t, 2> cell) {
        const int around = cell(-1, -1) + cell(-1, 0) + cell(-1, 1) + cell(0, -1) + cell(0, 1) +
                           cell(1, -1) + cell(1, 0) + cell(1, 1);
        return around + cell(0, 0) == 3 || around == 3;
      },
      da::boundary::wrap);
  life.iterate(generations, board);
  std::cout << da::sum(board).item() << " cells are alive after " << generations
            << " generations\n";

  for (int generation = 0; generation < generations; ++generation) {
    std::vector<int> around(expected.size());
    for (da::index_t at = 0; at < rows * cols; ++at) {
      for (int k = 0; k < 9 && expected[at] == 1; ++k) {
        if (k != 4)
          ++around[(at / cols + rows + k / 3 - 1) % rows * cols + (at + cols + k % 3 - 1) % cols];
      }
    }
    for (da::index_t at = 0; at < rows * cols; ++at)
      expected[at] = around[at] == 2 ? expected[at] : around[at] == 3;
  }
  const auto found = board.to_vector();
  examples::verify("life", board.size(), [&](da::index_t i) { return found[i] == expected[i]; });
}

int main() { return examples::run_recipe(play); }
