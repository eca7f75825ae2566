// All-pairs shortest distances in a random graph.
#include "common/command_line.hpp"
#include "common/report.cuh"
#include "graph.cuh"

namespace examples {
namespace {

constexpr int edges_per_node = 4;

void solve(da::index_t n) {
  std::printf("random directed graph: %lld nodes, %d edges from each, int32\n",
              static_cast<long long>(n), edges_per_node);
  da::device_array<int, 2> distances(
      {n, n});  // First, so that too large a graph is refused at once.
  const graph edges = random_graph(n, edges_per_node, 1);
  distances.copy_from_host(weight_matrix(edges));

  auto warm_up = da::zeros<int>({1, 1});
  tiled_floyd_warshall(warm_up);
  const double seconds = wall_seconds([&] { tiled_floyd_warshall(distances); });
  print_rate("three phases on 32x32 tiles", seconds, std::pow(double(n), 3), "G updates/s");

  const da::index_t sources = std::min<da::index_t>(n, 64);
  for (da::index_t sample = 0; sample < sources; ++sample) {
    const da::index_t source = sample * (n - 1) / std::max<da::index_t>(sources - 1, 1);
    const std::vector<int> row = distances[source].to_vector();
    const std::vector<int> expected = dijkstra(edges, source);
    verify("row " + std::to_string(source), n,
           [&](da::index_t i) { return row[i] == expected[i]; });
  }
  std::printf("verified: the distances from %lld nodes equal Dijkstra's\n",
              static_cast<long long>(sources));
}

}  // namespace
}  // namespace examples

int main(int argc, char** argv) {
  devarray::index_t n = examples::default_size(4096, 150);
  examples::command_line cli("Finds all shortest distances, and checks a sample with Dijkstra.");
  cli.add_count("--random", n, "The number of nodes in the random graph");
  return cli.run(argc, argv, [&] {
    examples::print_back_end();
    examples::solve(n);
  });
}
