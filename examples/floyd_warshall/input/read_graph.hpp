// Graph files. Every reader throws `format_error` with the line and the cause.
#pragma once

#include "../graph.hpp"
#include "records.hpp"

namespace examples {

struct read_options {
  bool undirected = false;
  bool unweighted = false;
  std::string weight_column = {};  ///< A heading, or a number from 1.
  std::string header = "auto";     ///< Whether an edge list's first row is one: "yes" or "no".
};

/// Tells the format from the contents. Errors start with the path.
graph read_graph(const std::string& path, const read_options& options);

/// Any of the text formats, from a file's bytes.
graph parse_graph(std::string bytes, const read_options& options);

/// The line "MatrixMarket ...", if it is among the comments at the top, with no marks before it.
std::string_view matrix_market_banner(std::string_view text);

// One for each format. The text is decoded.
graph parse_matrix_market(std::string_view text);
graph parse_dimacs(std::string_view text);
graph parse_edge_list(std::string_view text, const read_options& options);
graph read_npy_graph(const std::string& path);

}  // namespace examples
