#include "floyd_warshall/build_matrix.cuh"
#include "floyd_warshall/solver.cuh"
#include "harness.cuh"

namespace bench {
namespace {

/// The classic third phase, for a matrix of whole tiles with 32-bit offsets.
__global__ void plain_bulk_phase(int* d, unsigned n, unsigned round) {
  constexpr unsigned tile = examples::classic::tile;
  if (blockIdx.x == round || blockIdx.y == round) return;
  __shared__ int to_k[tile][tile];
  __shared__ int from_k[tile][tile];
  const unsigned i = blockIdx.y * tile + threadIdx.y;
  const unsigned j = blockIdx.x * tile + threadIdx.x;
  to_k[threadIdx.y][threadIdx.x] = d[i * n + round * tile + threadIdx.x];
  from_k[threadIdx.y][threadIdx.x] = d[(round * tile + threadIdx.y) * n + j];
  int best = d[i * n + j];
  __syncthreads();
  for (unsigned k = 0; k < tile; ++k)
    best = min(best, to_k[threadIdx.y][k] + from_k[k][threadIdx.x]);
  d[i * n + j] = best;
}

/// A graph with enough edges that no tile is empty, and distances that fit a byte.
class problem {
 public:
  problem(da::index_t n, bool undirected) : arcs_(make(n, undirected)) {}

  /// Seconds for `solve(matrix)`, whose result is checked against Dijkstra's.
  template <class T, class Solve>
  double time(const Solve& solve) const {
    auto d = examples::weight_matrix<T>(arcs_);
    d.ravel().slice(da::range(da::none, da::none, arcs_.nodes() + 1)).assign(0);
    const double seconds = examples::wall_seconds([&] { solve(d); });
    for (const da::index_t from : {da::index_t{0}, arcs_.nodes() / 3, arcs_.nodes() - 1}) {
      const auto row = d[from].copy_to_host();
      const auto expected = arcs_.distances_from(static_cast<examples::node>(from)).value();
      examples::verify("a row", row.size(),
                       [&](da::index_t to) { return row[to] == expected[to]; });
    }
    return seconds;
  }

  template <class T>
  [[nodiscard]] double ours() const {
    return time<T>([](auto& d) { examples::floyd_warshall(d); });
  }

  /// The kernels alone, without the solver's checks.
  [[nodiscard]] double classic() const {
    auto cycle = da::full(da::shape<0>(), examples::no_cycle);
    return time<int>([&](da::device_array<int, 2>& d) {
      using examples::classic::tile;
      const da::index_t tiles = d.shape(0) / tile;
      for (da::index_t round = 0; round < tiles; ++round) {
        da::launch(examples::classic::diagonal_phase<int>, {1, {tile, tile}}, d, round, cycle);
        da::launch(examples::classic::cross_phase<int>, {{tiles, 2}, {tile, tile}}, d, round);
        da::launch(plain_bulk_phase, {{tiles, tiles}, {tile, tile}}, d, d.shape(0), round);
      }
    });
  }

 private:
  static examples::graph make(da::index_t n, bool undirected) {
    examples::graph made = examples::random_graph(n, 32, 20, 1);
    made.undirected = undirected;
    return made;
  }

  examples::adjacency arcs_;
};

/// The first run loads the kernels.
template <class T>
void warm_up(bool undirected) {
  const problem small(512, undirected);
  static_cast<void>(small.ours<T>() + small.classic());
}

template <class T>
result against_classic(da::index_t n, bool undirected = false) {
  warm_up<T>(undirected);
  const problem graph(n, undirected);
  std::array ours{graph.ours<T>(), graph.ours<T>(), graph.ours<T>()};
  std::ranges::sort(ours);
  return {ours[1], n > 4096 ? graph.classic() : std::min(graph.classic(), graph.classic())};
}

constexpr int chains = 32;
constexpr int turns = 2048;

/// Updates on registers alone.
template <class A>
__global__ void relax_forever(da::view<typename A::word> words) {
  typename A::word values[chains];
  for (int k = 0; k < chains; ++k) values[k] = words[k];
  const auto step = words[chains];
#pragma unroll 8
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int k = 0; k < chains; ++k)
      values[k] = A::relax(values[k], values[(k + 9) % chains], step);
  }
  for (int k = 0; k < chains; ++k) {
    if (values[k] == step) words[k] = step;
  }
}

template <class A>
result against_ceiling(da::index_t n) {
  auto words = da::zeros<typename A::word>(chains + 1);
  words[chains].assign(1);
  const int blocks = 16 * da::current_device().multiprocessors;
  const auto relax = [&] { da::launch(relax_forever<A>, {blocks, 256}, words); };
  const double rate = 256.0 * blocks * turns * chains * A::lanes / da::benchmark(relax).min.count();
  warm_up<typename A::element>(false);
  return {problem(n, false).ours<typename A::element>(), std::pow(double(n), 3) / rate};
}

}  // namespace

std::vector<row> floyd_warshall_rows() {
  const std::string classic = "three-phase kernel, 32x32 tiles, int32";
  std::vector<row> rows{
      {"floyd_warshall/i32/16384", classic, [] { return against_classic<int>(16384); }},
      {"floyd_warshall/i32/4096", classic, [] { return against_classic<int>(4096); }},
      {"floyd_warshall/f32/16384", classic, [] { return against_classic<float>(16384); }},
      {"floyd_warshall/u8/16384", classic, [] { return against_classic<std::uint8_t>(16384); }},
      {"floyd_warshall/symmetric/16384", classic, [] { return against_classic<int>(16384, true); }},
  };
  for (const da::index_t n : {4096, 16384, 32768}) {
    rows.push_back({"sweep/min-plus/i32/" + std::to_string(n), "the issue rate",
                    [=] { return against_ceiling<examples::tuned::plain_arithmetic<int>>(n); }});
  }
  for (const da::index_t n : {16384, 65536}) {
    rows.push_back({"sweep/min-plus/u8/" + std::to_string(n), "the issue rate", [=] {
                      return against_ceiling<examples::tuned::packed_arithmetic<std::uint8_t>>(n);
                    }});
  }
  return rows;
}

}  // namespace bench
