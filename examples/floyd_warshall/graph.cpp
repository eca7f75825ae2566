#include "graph.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <queue>
#include <random>
#include <stdexcept>
#include <tuple>

namespace examples {

std::string graph::name_of(node number) const {
  return names.empty() ? std::to_string(std::int64_t{number} + first_number) : names[number];
}

node graph::named(const std::string& name) const {
  std::int64_t number = std::ranges::find(names, name) - names.begin() + first_number;
  if (names.empty()) {
    const auto [end, status] = std::from_chars(name.data(), name.data() + name.size(), number);
    if (status != std::errc() || end != name.data() + name.size()) number = -1;
  }
  if (number < first_number || number >= nodes + first_number) {
    throw std::runtime_error("the graph has no node named '" + name + "'");
  }
  return static_cast<node>(number - first_number);
}

graph random_graph(std::int64_t nodes, int extra, int heaviest, unsigned seed) {
  std::mt19937_64 engine(seed);
  std::uniform_int_distribution<node> any_node(0, static_cast<node>(nodes - 1));
  std::uniform_int_distribution any_weight(1, heaviest);
  graph made{
      .nodes = nodes, .format = "random graph", .weights = "1 to " + std::to_string(heaviest)};
  for (node from = 0; from < nodes; ++from) {
    for (int k = 0; k <= extra; ++k) {
      const node to = k == 0 ? static_cast<node>((from + 1) % nodes) : any_node(engine);
      made.edges.push_back({from, to, static_cast<double>(any_weight(engine))});
    }
  }
  return made;
}

adjacency::adjacency(const graph& source) : starts_(static_cast<std::size_t>(source.nodes) + 1) {
  for (const auto [from, to, weight] : source.edges) {
    if (from == to && weight >= 0) continue;
    arcs_.push_back({from, to, weight});
    if (source.undirected) arcs_.push_back({to, from, weight});
  }
  std::ranges::sort(arcs_, {}, [](const edge& e) { return std::tuple(e.from, e.to, e.weight); });
  const auto repeats =
      std::ranges::unique(arcs_, {}, [](const edge& e) { return std::pair(e.from, e.to); });
  arcs_.erase(repeats.begin(), repeats.end());

  for (const edge& arc : arcs_) {
    ++starts_[arc.from + 1];
    lightest_ = std::min(lightest_, arc.weight);
    heaviest_ = std::max(heaviest_, arc.weight);
    has_whole_weights_ &=
        arc.weight == std::trunc(arc.weight) && std::abs(arc.weight) <= largest_exact_weight;
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

template <class Weight>
adjacency::tree adjacency::grow_tree(node source, const Weight& weight) const {
  tree grown{distance_row(nodes(), INFINITY), std::vector<node>(nodes(), source)};
  using entry = std::pair<long double, node>;
  std::priority_queue<entry, std::vector<entry>, std::greater<>> frontier;
  frontier.emplace(grown.distances[source] = 0, source);
  while (!frontier.empty()) {
    const auto [distance, at] = frontier.top();
    frontier.pop();
    if (distance > grown.distances[at]) continue;
    for (const edge& arc : arcs().subspan(starts_[at], starts_[at + 1] - starts_[at])) {
      const long double through = distance + weight(arc);
      if (through >= grown.distances[arc.to]) continue;
      frontier.emplace(grown.distances[arc.to] = through, arc.to);
      grown.parents[arc.to] = at;
    }
  }
  return grown;
}

std::optional<distance_row> adjacency::distances_from(node source) const {
  if (lightest_ == 0)
    return grow_tree(source, [](const edge& arc) { return arc.weight; }).distances;

  distance_row distances(nodes(), INFINITY);
  distances[source] = 0;
  // A cycle of decimals that sum to 0 may be just below it in binary.
  const double slack = has_whole_weights_ ? 0 : -lightest_ * 0x1p-50;
  for (std::int64_t pass = 0; pass < nodes(); ++pass) {
    bool changed = false;
    for (const auto [from, to, weight] : arcs_) {
      if (distances[from] + weight + slack >= distances[to]) continue;
      distances[to] = distances[from] + weight;
      changed = true;
    }
    if (!changed) return distances;
  }
  return std::nullopt;
}

// Following arcs that fit the distances exactly could circle a cycle of weight 0, or lose its way
// by rounding. A tree over what each arc wastes does neither, and takes negative weights too.
std::vector<node> adjacency::path(node from, node to, const distance_row& distances) const {
  if (std::isinf(distances[to])) return {};
  const tree grown = grow_tree(from, [&](const edge& arc) {
    return std::max(distances[arc.from] + arc.weight - distances[arc.to], 0.0L);
  });
  std::vector<node> visited{to};
  while (visited.back() != from) visited.push_back(grown.parents[visited.back()]);
  std::ranges::reverse(visited);
  return visited;
}

}  // namespace examples
