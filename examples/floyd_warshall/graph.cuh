// Random graphs, and Dijkstra's algorithm as the reference for their distances.
#pragma once

#include "tiled.cuh"

#include <queue>
#include <random>
#include <vector>

namespace examples {

struct edge {
  da::index_t to;
  int weight;
};

/// The edges out of each node.
using graph = std::vector<std::vector<edge>>;

/// Directed, with weights from 0 to 100. Some edges repeat, and some are loops.
inline graph random_graph(da::index_t nodes, int edges_per_node, unsigned seed) {
  std::mt19937_64 engine(seed);
  graph edges(static_cast<std::size_t>(nodes));
  for (auto& out : edges) {
    for (int i = 0; i < edges_per_node; ++i) {
      out.push_back({std::uniform_int_distribution<da::index_t>(0, nodes - 1)(engine),
                     std::uniform_int_distribution(0, 100)(engine)});
    }
  }
  return edges;
}

/// A repeated edge keeps its lightest weight.
inline da::host_array<int, 2> weight_matrix(const graph& edges) {
  da::host_array<int, 2> weights({edges.size(), edges.size()});
  std::fill(weights.begin(), weights.end(), unreachable<int>);
  for (std::size_t from = 0; from < edges.size(); ++from) {
    weights(from, from) = 0;
    for (const auto [to, weight] : edges[from])
      weights(from, to) = std::min(weights(from, to), weight);
  }
  return weights;
}

inline std::vector<int> dijkstra(const graph& edges, da::index_t source) {
  using entry = std::pair<int, da::index_t>;
  std::vector<int> distances(edges.size(), unreachable<int>);
  std::priority_queue<entry, std::vector<entry>, std::greater<>> frontier;
  frontier.emplace(0, source);
  while (!frontier.empty()) {
    const auto [distance, node] = frontier.top();
    frontier.pop();
    if (distances[node] != unreachable<int>) continue;
    distances[node] = distance;
    for (const auto [to, weight] : edges[node]) frontier.emplace(distance + weight, to);
  }
  return distances;
}

}  // namespace examples
