#include "read_graph.hpp"

#include "numbers.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>

namespace examples {
namespace {

/// Its first line after the comments is "p KIND NODES ARCS". An edge list may have nodes "c" and
/// "p".
bool is_dimacs(std::string_view text) {
  constexpr std::array<std::string_view, 9> kinds{"sp",  "edge", "max", "tw", "asn",
                                                  "min", "col",  "cnf", "mat"};
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\n", at)) != std::string_view::npos;) {
    const std::string_view line = text.substr(at, text.find('\n', at) - at);
    at += line.size();
    if (line[0] == 'c' || line[0] == '#') continue;
    record row;
    return line[0] == 'p' && line.find('"') == std::string_view::npos &&
           record_reader(line, ' ').next(row) && row.fields.size() == 4 && row.fields[0] == "p" &&
           std::ranges::find(kinds, row.fields[1]) != kinds.end();
  }
  return false;
}

graph with_options(graph read, const read_options& options, bool has_columns) {
  if (!has_columns && !options.weight_column.empty()) {
    throw format_error("--weight is for edge lists, but this is " + read.format);
  }
  read.undirected |= options.undirected;
  if (options.unweighted) {
    for (edge& each : read.edges) each.weight = 1;
    read.weights = "all 1";
  }
  return read;
}

/// A file that has lost its first line would pass for an edge list, with its sizes as an edge.
void require_promised_format(const std::string& path, const graph& read) {
  const std::string extension = lower_case(std::filesystem::path(path).extension().string());
  if (!read.format.starts_with("edge list") || (extension != ".mtx" && extension != ".gr")) return;
  throw format_error(1, "a " + extension + " file starts with " +
                            (extension == ".gr" ? "'p sp NODES ARCS'" : "'%%MatrixMarket'") +
                            "; if this is an edge list, rename it");
}

}  // namespace

graph parse_graph(std::string bytes, const read_options& options) {
  const std::string text = decode_text(std::move(bytes));
  if (!matrix_market_banner(text).empty())
    return with_options(parse_matrix_market(text), options, false);
  if (is_dimacs(text)) return with_options(parse_dimacs(text), options, false);
  return with_options(parse_edge_list(text, options), options, true);
}

graph read_graph(const std::string& path, const read_options& options) {
  try {
    if (std::filesystem::is_directory(path)) throw format_error("it is a folder");
    std::ifstream file(path, std::ios::binary);
    if (!file) throw format_error(std::string("can't open it: ") + std::strerror(errno));
    std::string bytes(6, '\0');
    bytes.resize(static_cast<std::size_t>(file.read(bytes.data(), std::ssize(bytes)).gcount()));
    if (bytes == "\x93NUMPY") return with_options(read_npy_graph(path), options, false);

    std::copy(std::istreambuf_iterator<char>(file), {}, std::back_inserter(bytes));
    graph read = parse_graph(std::move(bytes), options);
    require_promised_format(path, read);
    return read;
  } catch (const format_error& error) {
    throw format_error(path + ": " + error.what());
  }
}

}  // namespace examples
