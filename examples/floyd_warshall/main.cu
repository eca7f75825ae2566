// All-pairs shortest distances in a graph file.
#include "common/command_line.hpp"
#include "common/report.cuh"
#include "distances.hpp"
#include "input/numbers.hpp"
#include "input/read_graph.hpp"

#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>

namespace examples {
namespace {

struct options {
  std::string input;
  da::index_t random = default_size(4096, 150);
  read_options read;
  std::string dtype = "auto";
  std::string kernel = "tuned";
  std::string output;
  std::vector<std::string> path;
  bool json = false;
};

graph load(const options& given) {
  if (!given.input.empty()) return read_graph(given.input, given.read);
  require_room(given.random, given.dtype);
  graph made = random_graph(given.random, 3, given.read.unweighted ? 1 : 100, 1);
  made.undirected = given.read.undirected;
  return made;
}

/// Checks as many rows as the CPU does in about a second, and returns how many.
da::index_t verify_rows(const graph& source, const adjacency& arcs, const distance_matrix& solved) {
  const da::index_t n = arcs.nodes();
  const da::index_t budget = arcs.lightest() < 0 ? 5'000'000 : 50'000'000;
  const da::index_t rows =
      std::min(n, std::clamp<da::index_t>(budget / (std::ssize(arcs.arcs()) + 1), 1, 64));
  // Each of a path's additions rounds, and negative weights may cancel what was rounded.
  const double rounding =
      solved.dtype[0] != 'f' ? 0 : double(n) * (solved.dtype == "f32" ? 0x1p-23 : 0x1p-52);
  const double cancelled = -arcs.lightest() * double(n);
  for (da::index_t k = 0; k < rows; ++k) {
    const auto from = static_cast<node>(k * (n - 1) / std::max<da::index_t>(rows - 1, 1));
    const distance_row row = solved.row(from);
    const auto expected = arcs.distances_from(from);
    if (!expected) {
      throw std::runtime_error("node " + source.name_of(from) +
                               " reaches a negative cycle, of a weight within rounding of 0");
    }
    verify("row " + std::to_string(from), n, [&, &exact = *expected](da::index_t to) {
      if (std::isinf(exact[to])) return row[to] == exact[to];
      return std::abs(row[to] - exact[to]) <= rounding * (std::abs(exact[to]) + cancelled);
    });
  }
  return rows;
}

namespace fs = std::filesystem;

fs::path names_beside(const std::string& output) {
  return fs::path(output).replace_extension(".names.txt");
}

/// Now, and not after a long run.
void check_output(const options& given) {
  require_folder_of(given.output);
  std::error_code missing;
  for (const fs::path& target : std::array{fs::path(given.output), names_beside(given.output)}) {
    if (!fs::equivalent(target, given.input, missing)) continue;
    throw std::runtime_error(target.string() + " is the graph itself, and would be overwritten");
  }
}

/// The names go beside the matrix, one on each line, unless they are 0 to n - 1. An older list is
/// rewritten even then, or it would mislabel the new matrix.
void save(const graph& source, const distance_matrix& solved, const options& given,
          std::ostream& log) {
  const fs::path names = names_beside(given.output);
  solved.save(given.output);
  log << "wrote " << given.output << '\n';
  if (source.names.empty() && source.first_number == 0 && !fs::exists(names)) return;

  const fs::path partial = fs::path(names) += ".partial";
  std::ofstream file(partial);
  for (node k = 0; k < source.nodes; ++k) file << source.name_of(k) << '\n';
  file.close();
  if (!file) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw std::runtime_error(names.string() + ": can't write it");
  }
  fs::rename(partial, names);
  log << "wrote " << names.string() << '\n';
}

struct route {
  std::vector<node> nodes;  ///< Empty if there is no path.
  long double length;
};

void print_json(const graph& source, const distance_matrix& solved, const distance_summary& summary,
                const std::optional<route>& path) {
  std::cout << "{\"nodes\": " << source.nodes << ", \"edges\": " << source.edges.size()
            << ", \"reachable_pairs\": " << summary.pairs
            << ", \"sum_finite\": " << (summary.sum.ends_with("inf") ? "null" : summary.sum)
            << ", \"diameter\": " << number_text(summary.diameter) << ", \"dtype\": \""
            << solved.dtype << "\", \"seconds\": " << solved.seconds;
  if (path && path->nodes.empty()) std::cout << R"(, "path": null, "path_length": null)";
  if (path && !path->nodes.empty()) {
    // Names have no control characters, so quotes and backslashes are all that JSON must escape.
    for (const char* before = ", \"path\": ["; const node at : path->nodes) {
      std::cout << std::exchange(before, ", ") << std::quoted(source.name_of(at));
    }
    std::cout << "], \"path_length\": " << number_text(path->length);
  }
  std::cout << "}\n";
}

void run(const options& given) {
  std::ostream& log = given.json ? std::cerr : std::cout;
  log << back_end() << '\n';
  if (!given.output.empty()) check_output(given);
  const graph source = load(given);
  log << source.format << ": " << source.nodes << " nodes, " << source.edges.size() << " edges, "
      << (source.undirected ? "undirected" : "directed") << ", weights: " << source.weights << '\n'
      << std::flush;
  for (const std::string& warning : source.warnings) std::cerr << "warning: " << warning << '\n';
  require_room(source.nodes, given.dtype);
  std::vector<node> ends;
  ends.reserve(given.path.size());
  for (const std::string& name : given.path) ends.push_back(source.named(name));

  const adjacency arcs(source);
  const auto solved = [&] {
    progress_line progress;
    return solve(source, arcs, {given.dtype, given.kernel == "tiled", progress.reporter()});
  }();
  const da::index_t verified = verify_rows(source, arcs, *solved);
  log << rate_line(given.kernel + " kernel, " + solved->dtype, solved->seconds,
                   std::pow(double(source.nodes), 3), "G updates/s")
      << "\nverified: the distances from " << verified << " nodes equal "
      << (arcs.lightest() < 0 ? "Bellman-Ford's\n" : "Dijkstra's\n");
  const distance_summary summary = solved->summary();
  log << summary.pairs << " reachable pairs, sum " << summary.sum << ", diameter "
      << number_text(summary.diameter) << '\n';
  if (!given.output.empty()) save(source, *solved, given, log);

  std::optional<route> path;
  if (!ends.empty()) {
    const distance_row row = solved->row(ends[0]);
    path = {arcs.path(ends[0], ends[1], row), row[ends[1]]};
    for (const char* before = "path: "; const node at : path->nodes) {
      log << std::exchange(before, " -> ") << source.name_of(at);
    }
    log << (path->nodes.empty() ? "no path from " + given.path[0] + " to " + given.path[1] + '\n'
                                : " (length " + number_text(path->length) + ")\n");
  }
  if (given.json) print_json(source, *solved, summary, path);
}

}  // namespace
}  // namespace examples

int main(int argc, char** argv) {
  examples::options given;
  examples::command_line cli("Finds all shortest distances, and checks a sample on the CPU.");
  cli.add_text("graph", given.input, "Matrix Market, DIMACS .gr, a square .npy, or an edge list");
  cli.add_count("--random", given.random, "In place of a file, a random graph of this many nodes");
  cli.add_flag("--undirected", given.read.undirected, "Take each edge both ways");
  cli.add_flag("--unweighted", given.read.unweighted, "Give each edge the weight 1");
  cli.add_text("--weight", given.read.weight_column,
               "An edge list's weight column: a heading, or a number from 1");
  cli.add_text("--header", given.read.header, "Whether an edge list's first row is a header",
               {"auto", "yes", "no"});
  cli.add_text("--dtype", given.dtype, "The distances' type; auto is the narrowest exact one",
               {"auto", "u8", "u16", "i32", "i64", "f32", "f64"});
  cli.add_text("--kernel", given.kernel, "The classic kernel, or the fast one", {"tiled", "tuned"});
  cli.add_output("-o,--output", given.output, "Write the distances to this .npy file");
  cli.add_texts("--path", given.path, 2, "Print one shortest path: FROM TO");
  cli.add_flag("--json", given.json, "Print one JSON object on stdout, and the rest on stderr");
  cli.excludes("--random", "graph");
  cli.excludes("--weight", "--unweighted");
  cli.needs("--weight", "graph");
  cli.needs("--header", "graph");
  return cli.run(argc, argv, [&] { examples::run(given); });
}
