// Works out how an edge list is laid out: its delimiter, its header and its columns.
#pragma once

#include "read_graph.hpp"

namespace examples {

struct table_layout {
  char delimiter;
  std::size_t columns;
  std::vector<std::string> headings = {};  ///< Empty if there are none.
  bool starts_with_header = false;         ///< If not, any headings are from a comment.
  std::size_t from = 0;
  std::size_t to = 1;
  std::optional<std::size_t> weight = {};
  std::optional<std::size_t> arrow = {};      ///< As in "a -> b".
  std::optional<std::size_t> direction = {};  ///< Gephi's, which says "Directed" or "Undirected".
  std::vector<std::size_t> passed_over = {};  ///< Columns of which any may have been the weights.

  /// "edge list (commas, header, from column 1 to column 2)"
  [[nodiscard]] std::string format() const;
};

/// The same lines, with those of a title above a header emptied.
std::string without_title(std::string_view text);

/// Throws where the text could be read in two ways.
table_layout find_layout(std::string_view text, const read_options& options);

/// A number, perhaps with a decimal comma.
bool looks_numeric(std::string field);

}  // namespace examples
