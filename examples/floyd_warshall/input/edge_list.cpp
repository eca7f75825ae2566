#include "numbers.hpp"
#include "table_layout.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

namespace examples {
namespace {

/// Numbers the nodes in the order that they are first named.
class name_table {
 public:
  node number_of(const std::string& name, std::int64_t line) {
    const auto [entry, is_new] = numbers_.try_emplace(name, static_cast<node>(names_.size()));
    if (!is_new) return entry->second;
    if (name.empty()) throw format_error(line, "a node's name is missing");
    if (std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == 0x7f; })) {
      throw format_error(line, "the name " + shown(name) + " has a control character in it");
    }
    names_.push_back(name);
    lines_.push_back(line);
    return entry->second;
  }

  /// Gives the graph its nodes. If every name is a whole number, they go in the order of those.
  void finish(graph& read) {
    std::vector<std::int64_t> values;
    for (const std::string& name : names_) {
      if (const auto value = whole_value(name)) values.push_back(*value);
    }
    read.names = values.size() == names_.size() ? renumber(values, read.edges) : std::move(names_);
    read.nodes = std::ssize(read.names);
    bool counts_from_zero = true;
    for (node k = 0; k < read.nodes; ++k) counts_from_zero &= read.names[k] == std::to_string(k);
    if (counts_from_zero) read.names.clear();
  }

 private:
  /// NumPy and pandas may write node 7 as 7.0 or 7.000e+00.
  static std::optional<std::int64_t> whole_value(const std::string& name) {
    if (const auto value = parse_integer(name)) return value;
    const double real = name.find('.') == std::string::npos ? NAN : parse_real(name).value_or(NAN);
    if (real != std::trunc(real) || std::abs(real) >= largest_exact_weight) return std::nullopt;
    return static_cast<std::int64_t>(real);
  }

  std::vector<std::string> renumber(const std::vector<std::int64_t>& values,
                                    std::vector<edge>& edges) const {
    std::map<std::int64_t, std::pair<std::string, node>> sorted;
    for (std::size_t k = 0; k < values.size(); ++k) {
      const std::string name = parse_integer(names_[k]) ? names_[k] : std::to_string(values[k]);
      const std::string& earlier = sorted.try_emplace(values[k], name, 0).first->second.first;
      if (earlier == name) continue;
      throw format_error(lines_[k], shown(name) + " and " + shown(earlier) +
                                        " could be one node or two: write them alike");
    }
    std::vector<std::string> names;
    for (auto& [value, entry] : sorted) {
      entry.second = static_cast<node>(names.size());
      names.push_back(entry.first);
    }
    for (edge& each : edges) {
      each = {sorted[values[each.from]].second, sorted[values[each.to]].second, each.weight};
    }
    return names;
  }

  std::unordered_map<std::string, node> numbers_;
  std::vector<std::string> names_;
  std::vector<std::int64_t> lines_;
};

/// Reads weights with a decimal point or a decimal comma. "1,234" is taken for a decimal only if
/// another weight shows that the mark doesn't group thousands, and so is "1.234" between
/// semicolons.
class weight_reader {
 public:
  explicit weight_reader(char delimiter) : points_may_group_(delimiter == ';') {}

  double read(std::string text, std::int64_t line) {
    const std::string plain = without_grouping(text);
    const bool was_grouped = std::exchange(text, plain) != plain;
    const std::size_t at = text.find_first_of(",.");
    if (at != std::string::npos && looks_numeric(text)) {
      const std::size_t first = text.find_first_not_of("+-");
      const bool may_group =
          text.size() - at == 4 && at > first && at - first <= 3 && text[first] != '0';
      mark& seen = text[at] == ',' ? comma_ : point_;
      if (seen.line == 0) seen = {line, text};
      seen.is_decimal |= was_grouped || !may_group;
      text[at] = '.';
    } else {
      has_integer_ = true;
    }
    try {
      return parse_weight(text, line);
    } catch (const format_error& error) {
      throw format_error(error.what() + std::string("; see --weight and --unweighted"));
    }
  }

  void finish() const {
    if (comma_.line > 0 && (!comma_.is_decimal || point_.line > 0)) refuse("comma", comma_);
    if (point_.line > 0 && !point_.is_decimal && points_may_group_ && has_integer_)
      refuse("point", point_);
  }

 private:
  struct mark {
    std::int64_t line = 0;  ///< Where it is first seen.
    std::string weight = {};
    bool is_decimal = false;
  };

  [[noreturn]] static void refuse(const std::string& name, const mark& seen) {
    throw format_error(seen.line, "the " + name + " in " + shown(seen.weight) +
                                      " could mark decimals or thousands: write weights with no "
                                      "grouping, and add a 0 to a decimal");
  }

  bool points_may_group_;
  bool has_integer_ = false;
  mark comma_;
  mark point_;
};

/// Refuses rows that would read as some other edge than was meant.
void check_row(const record& row, const table_layout& layout, const read_options& options) {
  if (row.fields.size() != layout.columns) {
    throw format_error(row.line, "it has " + std::to_string(row.fields.size()) +
                                     " fields, but the first row has " +
                                     std::to_string(layout.columns));
  }
  if (row.fields == layout.headings) throw format_error(row.line, "the header is repeated");
  if (layout.columns > 3 && row.fields[2].starts_with('{') && !options.unweighted) {
    throw format_error(row.line,
                       "NetworkX's attributes can't be read: write them with data=['weight']");
  }
}

/// A name that starts with # or % makes a comment of any row that it begins, unless it is quoted.
void check_comments(std::string_view text, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (name[0] != '#' && name[0] != '%') continue;
    const std::size_t at = text.find(std::string{'\n', name[0]});
    if (at == std::string_view::npos && !text.starts_with(name[0])) return;
    const auto before = text.substr(0, text.starts_with(name[0]) ? 0 : at + 1);
    throw format_error(std::ranges::count(before, '\n') + 1,
                       "this could be a comment or an edge, since a node is named " + shown(name) +
                           ": quote such names, and remove the comments");
  }
}

/// A matrix of distances splits into columns too. One with its nodes' names, or with zeros down a
/// long diagonal, is refused. Any other square of numbers may be either.
void check_not_matrix(std::string_view text, const table_layout& layout, graph& read) {
  const std::size_t labels =
      layout.starts_with_header && layout.columns == read.edges.size() + 1 ? 1 : 0;
  if (layout.columns != read.edges.size() + labels || read.edges.size() < 3) return;
  record_reader reader(text, layout.delimiter);
  record row;
  if (layout.starts_with_header) reader.next(row);
  bool is_sure = labels > 0 || layout.columns > 3;
  bool has_zeros = true;
  for (std::size_t k = labels; reader.next(row); ++k) {
    const auto is_entry = [](const std::string& field) {
      return field.empty() || looks_numeric(field) || parse_real(field);
    };
    if (!std::all_of(row.fields.begin() + std::ptrdiff_t(labels), row.fields.end(), is_entry))
      return;
    if (labels > 0 && row.fields[0] != layout.headings[k]) return;
    has_zeros = has_zeros && parse_real(row.fields[k]) == 0;
  }
  const std::string advice = "an adjacency matrix: save that as .npy";
  if (is_sure && (has_zeros || labels > 0)) {
    throw format_error("it looks like " + advice +
                       ". If it is an edge list, give --weight or --unweighted");
  }
  if (!layout.starts_with_header && (has_zeros || layout.columns > 3))
    read.warnings.push_back("it is read as an edge list, but may be " + advice);
}

std::string column_name(const table_layout& layout, std::size_t k) {
  return layout.headings.empty() ? std::to_string(k + 1) : shown(layout.headings[k]);
}

}  // namespace

graph parse_edge_list(std::string_view given, const read_options& options) {
  // Excel's "sep=;" gives way to an empty line, so that the others keep their numbers.
  const std::string text = without_title(
      given.starts_with("sep=") ? given.substr(std::min(given.find('\n'), given.size())) : given);
  const table_layout layout = find_layout(text, options);
  graph read{.format = layout.format(), .weights = "all 1"};
  if (layout.weight) {
    read.weights = "column " + std::to_string(*layout.weight + 1);
    if (layout.starts_with_header) read.weights += ", " + shown(layout.headings[*layout.weight]);
  }

  name_table names;
  weight_reader weights(layout.delimiter);
  record_reader reader(text, layout.delimiter);
  record row;
  if (layout.starts_with_header) reader.next(row);
  std::string arrow;
  bool says_undirected = false;
  while (reader.next(row)) {
    check_row(row, layout, options);
    if (layout.arrow && arrow.empty()) arrow = row.fields[*layout.arrow];
    if (layout.arrow && row.fields[*layout.arrow] != arrow) {
      throw format_error(row.line, "it has " + shown(row.fields[*layout.arrow]) +
                                       " where the first edge has " + shown(arrow));
    }
    says_undirected |=
        layout.direction && lower_case(row.fields[*layout.direction]) == "undirected";
    read.edges.push_back({names.number_of(row.fields[layout.from], row.line),
                          names.number_of(row.fields[layout.to], row.line),
                          layout.weight ? weights.read(row.fields[*layout.weight], row.line) : 1});
  }
  if (read.edges.empty()) throw format_error(row.line, "it has a header, but no edges");
  if (options.weight_column.empty() && !options.unweighted) check_not_matrix(text, layout, read);
  weights.finish();
  names.finish(read);
  check_comments(text, read.names);

  read.undirected = arrow == "--" || arrow == "<->";
  if (says_undirected && !options.undirected) {
    read.warnings.push_back("column " + column_name(layout, *layout.direction) +
                            " says Undirected, but edges are read as directed: see --undirected");
  }
  if (!layout.passed_over.empty()) {
    std::string columns;
    for (const std::size_t k : layout.passed_over)
      columns += (columns.empty() ? "" : ", ") + column_name(layout, k);
    read.warnings.push_back("every weight is 1, and columns " + columns +
                            " are unused: see --weight and --unweighted");
  }
  return read;
}

}  // namespace examples
