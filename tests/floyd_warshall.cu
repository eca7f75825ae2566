// The solver against Dijkstra and Bellman-Ford, in every type and with both kernels.
#include "floyd_warshall/distances.hpp"
#include "support.cuh"

#include <catch2/generators/catch_generators.hpp>

namespace {

using examples::graph;
using examples::node;

auto solved(const graph& g, const std::string& dtype = "auto", bool classic = false) {
  return examples::solve(g, examples::adjacency(g), {dtype, classic});
}

/// The first row that differs from the CPU's, or -1.
index_t first_wrong_row(const graph& g, const examples::distance_matrix& found) {
  const examples::adjacency arcs(g);
  return first_wrong(g.nodes,
                     [&](index_t i) { return found.row(node(i)) == arcs.distances_from(node(i)); });
}

/// Sparse, so that some pairs have no path, with loops, repeats and zeros.
graph sparse_graph(index_t nodes, unsigned seed) {
  dice roll(seed);
  return {nodes, tabulate(2 * nodes, [&](index_t) {
            return examples::edge{node(roll.between(0, nodes - 1)),
                                  node(roll.between(0, nodes - 1)), double(roll.between(0, 9))};
          })};
}

graph chain(index_t edges, double weight) {
  return {edges + 1,
          tabulate(edges, [&](index_t i) { return examples::edge{node(i), node(i + 1), weight}; })};
}

void check_failure(const std::string& text, const graph& g, const std::string& dtype,
                   bool classic = false) {
  check_error<std::runtime_error>(text, __LINE__, [&] { solved(g, dtype, classic); });
}

}  // namespace

TEST_CASE("Floyd-Warshall equals Dijkstra in every type") {
  const std::string dtype = GENERATE("u8", "u16", "i32", "i64", "f32", "f64");
  for (const index_t n : {1, 2, 33, 132}) {
    graph g = sparse_graph(n, unsigned(n));
    for (const bool undirected : {false, true}) {
      g.undirected = undirected;
      CAPTURE(dtype, n, undirected);
      CHECK(first_wrong_row(g, *solved(g, dtype)) == -1);
    }
  }
  const graph g = sparse_graph(33, 1);
  CHECK(first_wrong_row(g, *solved(g, dtype, true)) == -1);
}

TEST_CASE("Floyd-Warshall is right over many tiles, some of them empty", "[large]") {
  using run = std::pair<index_t, std::string>;
  const auto runs = da::is_simulated ? std::vector<run>{{259, "u8"}, {257, "i32"}}
                                     : std::vector<run>{{1023, "u8"}, {1280, "u16"}, {2305, "i32"},
                                                        {700, "i64"}, {1156, "f32"}, {641, "f64"}};
  for (const auto& [n, dtype] : runs) {
    graph g = sparse_graph(n, 7);
    std::erase_if(g.edges,
                  [](const auto& e) { return e.from / 128 % 3 == 1 && e.to / 128 % 3 == 0; });
    for (const bool undirected : {false, true}) {
      g.undirected = undirected;
      CAPTURE(dtype, n, undirected);
      CHECK(first_wrong_row(g, *solved(g, dtype)) == -1);
    }
  }
}

TEST_CASE("negative weights give Bellman-Ford's distances") {
  // Adding a difference of heights to each edge changes no cycle's weight.
  graph g = sparse_graph(140, 3);
  const auto heights = dice(4).values<int>(g.nodes, 0, 50);
  for (auto& [from, to, weight] : g.edges) weight += heights[from] - heights[to];
  for (const char* dtype : {"auto", "i64", "f32", "f64"}) {
    CAPTURE(dtype);
    CHECK(first_wrong_row(g, *solved(g, dtype)) == -1);
  }
  CHECK(first_wrong_row(g, *solved(g, "i32", true)) == -1);
  check_failure("out of its range", g, "u16");
  CHECK(solved(chain(3, -1e9))->dtype == "i64");
  CHECK(solved(chain(3, -1e9))->summary().diameter == -1e9);
}

TEST_CASE("a negative cycle is reported with a node on it") {
  for (const bool classic : {false, true}) {
    check_failure("cycle through node 1", {2, {{0, 1, 2}, {1, 0, -3}}}, "auto", classic);
    check_failure("cycle through node 0", {1, {{0, 0, -0.5}}}, "auto", classic);
    graph g = chain(139, 1);
    g.edges.push_back({131, 126, -6});
    check_failure("cycle through node 131", g, "auto", classic);
  }
}

TEST_CASE("loops, repeats and zero weights") {
  using row = examples::distance_row;
  CHECK(solved({2, {{0, 0, 9}, {0, 1, 6}, {0, 1, 4}, {0, 1, 5}}})->row(0) == row{0, 4});
  CHECK(solved({3, {{0, 1, 0}, {1, 2, 6}}})->row(0) == row{0, 0, 6});
  CHECK(solved({})->summary().pairs == 0);

  const graph g{4, {{0, 1, 0.1}, {1, 2, 0}, {2, 1, 0}, {2, 3, 0.2}, {0, 3, 0.4}}};
  const auto found = solved(g);
  CHECK(found->dtype == "f64");
  CHECK(examples::adjacency(g).path(0, 3, found->row(0)) == std::vector<node>{0, 1, 2, 3});
  CHECK(examples::adjacency(g).path(3, 0, found->row(3)).empty());
}

TEST_CASE("auto takes the narrowest exact type, and a forced one never wraps") {
  CHECK(solved(chain(2, 127))->dtype == "u8");
  CHECK(solved(chain(3, 85))->dtype == "u16");
  CHECK(solved(chain(2, 16384))->dtype == "i32");
  CHECK(solved(chain(2, 0x1p29))->dtype == "i64");

  // Node 0 reaches nothing, so only a run shows that bytes are too narrow.
  graph backwards = chain(da::is_simulated ? 100 : 300, da::is_simulated ? 3 : 1);
  for (auto& e : backwards.edges) std::swap(e.from, e.to);
  const auto widened = solved(backwards);
  CHECK(widened->dtype == "u16");
  CHECK(widened->summary().diameter == 300);
  check_failure("overflow u8: a distance is too long", backwards, "u8");

  check_failure("aren't whole numbers", chain(2, 0.5), "i32");
  check_failure("would round whole distances", chain(3, 6e6), "f32");
  check_failure("overflow f32: a distance is too long", chain(2, 2e38), "f32");
  CHECK(solved(chain(40, 0x1p53))->summary().sum == "103402647444426588160");
}
