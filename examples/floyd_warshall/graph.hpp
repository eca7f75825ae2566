// A graph on the host, and the CPU algorithms that check the device's distances.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace examples {

using node = std::int32_t;

/// A double holds every whole weight up to this, and no larger one is read.
inline constexpr double largest_exact_weight = 0x1p53;

struct edge {
  node from;
  node to;
  double weight;
};

/// A graph as its file gives it.
struct graph {
  std::int64_t nodes = 0;
  std::vector<edge> edges = {};
  bool undirected = false;
  std::vector<std::string> names = {};  ///< Empty if the nodes are numbered from `first_number`.
  int first_number = 0;
  std::string format = {};                 ///< How it was read, for the user.
  std::string weights = {};                ///< Where they came from, for the user.
  std::vector<std::string> warnings = {};  ///< Where the file may have meant something else.

  [[nodiscard]] std::string name_of(node number) const;

  /// Throws if no node has this name.
  [[nodiscard]] node named(const std::string& name) const;
};

/// Directed and strongly connected: a ring, and `extra` random edges from each node. Weights are
/// whole numbers from 1 to `heaviest`.
graph random_graph(std::int64_t nodes, int extra, int heaviest, unsigned seed);

/// Distances from one node, with infinity where there is no path. A `long double` holds any of the
/// device's types exactly.
using distance_row = std::vector<long double>;

/// The edges in each direction that they can be taken, sorted, with only the lightest of repeats
/// and only negative loops.
class adjacency {
 public:
  explicit adjacency(const graph& source);

  [[nodiscard]] std::int64_t nodes() const { return std::ssize(starts_) - 1; }
  [[nodiscard]] std::span<const edge> arcs() const { return arcs_; }
  [[nodiscard]] double lightest() const { return lightest_; }  ///< Or 0, if none is below.
  [[nodiscard]] double heaviest() const { return heaviest_; }  ///< Or 0, if none is above.
  [[nodiscard]] bool has_whole_weights() const { return has_whole_weights_; }

  /// By Dijkstra's algorithm or, with negative weights, Bellman and Ford's. Nothing if a negative
  /// cycle is in reach.
  [[nodiscard]] std::optional<distance_row> distances_from(node source) const;

  /// The nodes of one shortest path, given the distances from its start. Empty if there is none.
  [[nodiscard]] std::vector<node> path(node from, node to, const distance_row& distances) const;

 private:
  struct tree {
    distance_row distances;
    std::vector<node> parents;
  };

  /// Dijkstra's algorithm on `weight(arc)`, which must not be negative.
  template <class Weight>
  tree grow_tree(node source, const Weight& weight) const;

  std::vector<edge> arcs_;
  std::vector<std::size_t> starts_;
  double lightest_ = 0;
  double heaviest_ = 0;
  bool has_whole_weights_ = true;
};

}  // namespace examples
