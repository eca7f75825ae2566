// Matrix Market and DIMACS. Both declare their sizes, and number their nodes from 1.
#include "numbers.hpp"
#include "read_graph.hpp"

#include <algorithm>

namespace examples {
namespace {

std::int64_t integer_at(const record& row, std::size_t k, const char* what, std::int64_t least,
                        std::int64_t most) {
  const auto value = parse_integer(row.fields[k]);
  if (value && *value >= least && *value <= most) return *value;
  throw format_error(row.line, std::string(what) + ' ' + shown(row.fields[k]) +
                                   " isn't a whole number from " + std::to_string(least) + " to " +
                                   std::to_string(most));
}

void require_fields(const record& row, std::size_t count, const char* form) {
  if (row.fields.size() == count) return;
  throw format_error(row.line, "expected '" + std::string(form) + "', but found " +
                                   std::to_string(row.fields.size()) + " fields");
}

/// Collects the edges that a size line has promised.
class numbered_graph {
 public:
  numbered_graph(const record& sizes, std::size_t nodes_at, std::size_t edges_at)
      : read{.nodes = integer_at(sizes, nodes_at, "the node count", 0, INT64_MAX),
             .first_number = 1},
        promised_(integer_at(sizes, edges_at, "the edge count", 0, INT64_MAX)),
        size_line_(sizes.line) {}

  /// The fields from `first` are two nodes, and perhaps a weight.
  void add(const record& row, std::size_t first) {
    if (std::ssize(read.edges) == promised_) {
      throw format_error(row.line, "there are more edges than the " + std::to_string(promised_) +
                                       " that line " + std::to_string(size_line_) + " declares");
    }
    const std::int64_t last = std::min<std::int64_t>(read.nodes, INT32_MAX);
    read.edges.push_back(
        {static_cast<node>(integer_at(row, first, "node", 1, last) - 1),
         static_cast<node>(integer_at(row, first + 1, "node", 1, last) - 1),
         row.fields.size() > first + 2 ? parse_weight(row.fields[first + 2], row.line) : 1});
  }

  graph finish() {
    if (std::ssize(read.edges) == promised_) return std::move(read);
    throw format_error(size_line_, "it declares " + std::to_string(promised_) +
                                       " edges, but the file ends after " +
                                       std::to_string(read.edges.size()));
  }

  graph read;

 private:
  std::int64_t promised_;
  std::int64_t size_line_;
};

}  // namespace

std::string_view matrix_market_banner(std::string_view text) {
  for (bool is_first = true;; is_first = false) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
    if (!text.starts_with('%') && !text.starts_with('#')) return {};
    const std::string_view line = text.substr(0, text.find('\n'));
    const std::string_view words = line.substr(std::min(line.find_first_not_of("% "), line.size()));
    // Lower down, a comment may only mention the format.
    if ((is_first || line.starts_with("%%")) && lower_case(words.substr(0, 12)) == "matrixmarket")
      return words;
    text.remove_prefix(line.size());
  }
}

graph parse_matrix_market(std::string_view text) {
  const std::string banner = lower_case(matrix_market_banner(text));
  record row;
  record_reader(banner, ' ').next(row);
  require_fields(row, 5, "%%MatrixMarket matrix coordinate FIELD SYMMETRY");
  const auto word = [&](std::size_t k, std::initializer_list<std::string_view> known) {
    if (std::ranges::find(known, row.fields[k]) != known.end()) return row.fields[k];
    throw format_error(1, "a matrix that is " + shown(row.fields[k]) +
                              " can't be read: it must be " +
                              "coordinate; pattern, integer or real; and general or symmetric");
  };
  word(1, {"matrix"});
  word(2, {"coordinate"});
  const std::string field = word(3, {"pattern", "integer", "unsigned-integer", "real", "double"});
  const std::string symmetry = word(4, {"general", "symmetric"});

  record_reader reader(text, ' ');
  if (!reader.next(row)) throw format_error("it ends before the line with its sizes");
  require_fields(row, 3, "ROWS COLUMNS ENTRIES");
  numbered_graph matrix(row, 0, 2);
  if (parse_integer(row.fields[1]) != matrix.read.nodes) {
    throw format_error(row.line, "a graph's matrix is square, but this has " +
                                     shown(row.fields[0]) + " rows and " + shown(row.fields[1]) +
                                     " columns");
  }
  const bool is_pattern = field == "pattern";
  while (reader.next(row)) {
    require_fields(row, is_pattern ? 2 : 3, is_pattern ? "ROW COLUMN" : "ROW COLUMN VALUE");
    if (std::string& value = row.fields.back(); !is_pattern && !parse_real(value)) {
      const std::size_t exponent = value.find_first_of("Dd");  // As Fortran writes a double.
      if (exponent != std::string::npos && parse_real(value.substr(0, exponent)))
        value[exponent] = 'e';
    }
    matrix.add(row, 0);
  }
  matrix.read.undirected = symmetry == "symmetric";
  matrix.read.format = "Matrix Market (" + field + ' ' + symmetry + ')';
  matrix.read.weights = is_pattern ? "all 1" : "column 3";
  return matrix.finish();
}

graph parse_dimacs(std::string_view text) {
  std::optional<numbered_graph> problem;
  record_reader lines(text, ' ');
  record row;
  for (std::int64_t number = 1, last = std::ranges::count(text, '\n') + 1; number <= last;
       ++number) {
    // A comment is free text, whose quotes needn't match.
    const std::string_view line = lines.take_line();
    const std::size_t start = line.find_first_not_of(" \t");
    if (start == std::string_view::npos || line[start] == 'c') continue;
    if (line.find('"') != std::string_view::npos)
      throw format_error(number, "it has a quote in it");
    if (!record_reader(line, ' ').next(row)) continue;
    row.line = number;
    if (!problem && row.fields.size() == 4 && row.fields[0] == "p" && row.fields[1] == "sp") {
      problem.emplace(row, 2, 3);
    } else if (problem && row.fields[0] == "a") {
      require_fields(row, 4, "a FROM TO WEIGHT");
      problem->add(row, 1);
    } else {
      throw format_error(number, std::string("expected ") +
                                     (problem ? "'a FROM TO WEIGHT'" : "'p sp NODES ARCS'") +
                                     ", but found " + shown(line));
    }
  }
  if (!problem) throw format_error("it has no line 'p sp NODES ARCS'");
  problem->read.format = "DIMACS";
  problem->read.weights = "the arcs' lengths";
  return problem->finish();
}

}  // namespace examples
