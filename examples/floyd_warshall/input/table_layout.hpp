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

  /// "edge list (commas, header, from column 1 to column 2)"
  [[nodiscard]] std::string format() const;
};

/// Throws where the text could be read in two ways.
table_layout find_layout(std::string_view text, const read_options& options);

/// A number, perhaps with a decimal comma.
bool looks_numeric(std::string field);

}  // namespace examples
