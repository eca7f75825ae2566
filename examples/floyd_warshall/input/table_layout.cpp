#include "table_layout.hpp"

#include "numbers.hpp"

#include <algorithm>
#include <array>
#include <tuple>

namespace examples {
namespace {

/// How the text splits at one delimiter.
struct survey {
  survey(std::string_view text, char delimiter, std::int64_t most_rows = INT64_MAX) {
    const auto is_name = [](const std::string& f) { return f.find_first_of(",;") == f.npos; };
    try {
      record_reader reader(text, delimiter);
      for (record row; most_rows-- > 0 && reader.next(row);) {
        const auto& fields = row.fields;
        if (first.empty()) first = fields;
        if (fields.size() < 2 || fields.size() != first.size()) {
          first.clear();
          return;
        }
        is_plain = is_plain && is_name(fields[0]) && is_name(fields[1]) &&
                   std::all_of(fields.begin() + 2, fields.end(), looks_numeric);
        is_numeric = is_numeric && std::ranges::all_of(fields, looks_numeric);
      }
    } catch (const format_error&) {
      first.clear();
    }
  }

  [[nodiscard]] bool is_even() const { return !first.empty(); }

  std::vector<std::string> first;  ///< Empty unless every row has as many fields, at least two.
  bool is_plain = true;            ///< Two names with no comma or semicolon, and then numbers.
  bool is_numeric = true;
};

char find_delimiter(std::string_view text) {
  // "1<tab>2 3" and "a b 1,5" split evenly at the tab or the comma too, but are meant by spaces.
  const survey spaces(text, ' ');
  for (const char delimiter : {'\t', ';', ','}) {
    const survey other(text, delimiter);
    if (!other.is_even()) continue;
    if (spaces.first.size() <= other.first.size()) return delimiter;
    return (delimiter == '\t' ? spaces.is_numeric : spaces.is_plain) ? ' ' : delimiter;
  }
  if (spaces.is_even() && spaces.is_plain) return ' ';

  // The file is uneven. If its first row has a delimiter, that gives the most useful error.
  for (const char delimiter : {';', ','}) {
    if (survey(text, delimiter, 1).is_even()) return delimiter;
  }
  return !spaces.is_even() && survey(text, '\t', 1).is_even() ? '\t' : ' ';
}

/// In lower case, with only its letters: "From Node_ID" is "fromnodeid".
std::string letters_of(const std::string& heading) {
  std::string letters = lower_case(heading);
  std::erase_if(letters, [](char c) { return c < 'a' || c > 'z'; });
  return letters;
}

using column_pair = std::pair<std::size_t, std::size_t>;

/// Two headings such as "source" and "target", or "from_city" and "to_city".
std::optional<column_pair> named_ends(const std::vector<std::string>& headings) {
  using names = std::pair<std::string_view, std::string_view>;
  constexpr std::array<names, 8> likeliest_first{{{"source", "target"},
                                                  {"source", "destination"},
                                                  {"src", "dst"},
                                                  {"src", "dest"},
                                                  {"from", "to"},
                                                  {"origin", "destination"},
                                                  {"origin", "dest"},
                                                  {"start", "end"}}};
  std::vector<std::string> words(headings.size());
  std::ranges::transform(headings, words.begin(), letters_of);
  for (const auto& [from, to] : likeliest_first) {
    for (std::size_t k = 0; k < words.size(); ++k) {
      if (!words[k].starts_with(from) || words[k].ends_with("time") || words[k].ends_with("date"))
        continue;
      const auto other = std::ranges::find(words, std::string(to) + words[k].substr(from.size()));
      if (other != words.end()) return column_pair(k, other - words.begin());
    }
  }
  return std::nullopt;
}

/// Whether the first column only numbers the rows. A plain "id" may be a node, as in "id, parent".
bool has_index(const std::vector<std::string>& headings) {
  if (headings.size() < 3) return false;
  const std::string first = letters_of(headings[0]);
  if (headings[0].empty() || first == "index" || first == "edge" || first == "edgeid") return true;
  const std::string second = letters_of(headings[1]);
  const std::string third = letters_of(headings[2]);
  return first == "id" &&
         (named_ends(headings) || second == third || (second == "u" && third == "v"));
}

std::optional<std::size_t> column_headed(const std::vector<std::string>& headings,
                                         const std::string& name, std::int64_t line) {
  const auto matches = [&](const std::string& heading) {
    return lower_case(heading) == lower_case(name);
  };
  const auto count = std::ranges::count_if(headings, matches);
  if (count > 1)
    throw format_error(line, "two columns are headed " + shown(name) + ": give --weight a number");
  if (count == 0) return std::nullopt;
  return std::ranges::find_if(headings, matches) - headings.begin();
}

bool is_arrow(std::string_view field) {
  constexpr std::array<std::string_view, 6> arrows{"->", "-->", "=>", "\u2192", "--", "<->"};
  return std::ranges::find(arrows, field) != arrows.end();
}

/// Whether the first row is a header. `rest` reads the rows after it.
bool is_header(const record& first, record_reader rest, const std::string& weight_name) {
  const std::vector<std::string>& top = first.fields;
  const bool has_number = std::ranges::any_of(top, looks_numeric);
  if (!has_number && (named_ends(top) || column_headed(top, weight_name, first.line))) return true;

  std::vector<bool> all_numbers(top.size(), true);
  bool recurs = false;
  std::int64_t rows = 0;
  for (record row; rest.next(row) && row.fields.size() == top.size(); ++rows) {
    for (std::size_t k = 0; k < top.size(); ++k)
      all_numbers[k] = all_numbers[k] && looks_numeric(row.fields[k]);
    for (const std::size_t k : {0, 1})
      recurs |= !top[k].empty() && (row.fields[0] == top[k] || row.fields[1] == top[k]);
  }
  if (top[0].empty() && all_numbers[0] && rows > 0) return true;  // pandas heads its index so.
  if (top[0].empty() && rows > 2 && rows + 1 == std::ssize(top)) return true;  // And a matrix.
  if (has_number || recurs || rows == 0 || is_arrow(top[1])) return false;
  for (std::size_t k = 0; k < top.size(); ++k) {
    if (all_numbers[k] && !top[k].empty()) return true;
  }

  // Words above words. "node1, node2" may be either, and is a header only above other names.
  const auto both = [&](std::string_view a, std::string_view b) {
    return lower_case(top[0]) == a && lower_case(top[1]) == b;
  };
  if (both("u", "v") || both("head", "tail") || both("tail", "head") || both("parent", "child"))
    return true;
  if (top[0].size() == 1 && top[1].size() == 1) return false;
  throw format_error(first.line,
                     shown(top[0]) + " and " + shown(top[1]) +
                         " could be headings or an edge: give --header yes or --header no");
}

/// "# source target weight time", just above the rows, names their columns.
std::vector<std::string> headings_in(std::string_view comment, const table_layout& layout) {
  const survey words(comment, layout.delimiter);
  return words.first.size() == layout.columns ? words.first : std::vector<std::string>();
}

std::optional<std::size_t> chosen_weight(const table_layout& layout, const std::string& choice,
                                         std::int64_t line) {
  if (const auto headed =
          column_headed(layout.headings, choice.empty() ? "weight" : choice, line)) {
    return headed;
  }
  if (choice.empty()) return std::nullopt;
  const std::int64_t number = parse_integer(choice).value_or(0);
  if (number >= 1 && number <= static_cast<std::int64_t>(layout.columns)) return number - 1;
  std::string known;
  for (const std::string& heading : layout.headings) known += shown(heading) + ", ";
  throw format_error(line, "--weight " + shown(choice) + " is no column: there are " + known +
                               "numbers 1 to " + std::to_string(layout.columns));
}

/// Those that are empty in every row, as after a final delimiter, don't count.
std::vector<std::size_t> used_columns(std::string_view text, const table_layout& layout) {
  std::vector<bool> is_used(layout.columns);
  record_reader reader(text, layout.delimiter);
  for (record row; std::ranges::count(is_used, false) > 0 && reader.next(row);) {
    for (std::size_t k = 0; k < std::min(layout.columns, row.fields.size()); ++k) {
      if (!row.fields[k].empty()) is_used[k] = true;
    }
  }
  std::vector<std::size_t> used;
  for (std::size_t k = 0; k < layout.columns; ++k) {
    if (is_used[k]) used.push_back(k);
  }
  return used;
}

/// `rows` reads those under any header. With no headings, pandas's index shows by counting from 0
/// beside two columns of words.
bool counts_rows(record_reader rows) {
  std::int64_t count = 0;
  for (record row; rows.next(row); ++count) {
    if (row.fields.size() < 4 || parse_integer(row.fields[0]) != count ||
        looks_numeric(row.fields[1]) || looks_numeric(row.fields[2])) {
      return false;
    }
  }
  return count > 0;
}

/// Sets aside the columns that hold neither nodes nor weights. `first` is the first edge.
void find_other_columns(const record& first, table_layout& layout) {
  if (first.fields.size() != layout.columns || layout.columns < 3) return;
  if (is_arrow(first.fields[1])) layout.arrow = 1;
  for (std::size_t k = 2; k < layout.headings.size(); ++k) {
    const std::string value = lower_case(first.fields[k]);
    if (value == "directed" || value == "undirected") layout.direction = k;
  }
}

}  // namespace

std::string without_title(std::string_view text) {
  constexpr std::size_t most_lines = 10;
  for (const char delimiter : {',', ';', '\t'}) {
    record_reader lines(text, delimiter);
    std::size_t skipped = 0;
    for (std::size_t count = 0; count < most_lines && skipped < text.size(); ++count) {
      const std::string_view line = lines.take_line();
      const std::vector<std::string> fields = survey(line, delimiter).first;
      if (named_ends(fields)) return std::string(count, '\n').append(text.substr(skipped));
      if (std::ssize(fields) - std::ranges::count(fields, "") > 1) break;
      skipped += line.size() + 1;
    }
  }
  return std::string(text);
}

bool looks_numeric(std::string field) {
  field = without_grouping(field);
  std::ranges::replace(field, ',', '.');
  return field.find_first_of("0123456789") != std::string::npos && parse_real(field);
}

std::string table_layout::format() const {
  const char* const parted = delimiter == ' '    ? "spaces"
                             : delimiter == '\t' ? "tabs"
                             : delimiter == ','  ? "commas"
                                                 : "semicolons";
  return std::string("edge list (") + parted + (starts_with_header ? ", header" : ", no header") +
         ", from column " + std::to_string(from + 1) + " to column " + std::to_string(to + 1) + ')';
}

table_layout find_layout(std::string_view text, const read_options& options) {
  const char delimiter = find_delimiter(text);
  record_reader reader(text, delimiter);
  record first;
  if (!reader.next(first)) throw format_error("it has no edges");
  if (std::ssize(first.fields) - std::ranges::count(first.fields, "") < 2) {
    throw format_error(first.line,
                       shown(first.fields[0]) + " isn't two nodes parted by spaces, a " +
                           "tab, a comma or a semicolon; start a title or a comment with #");
  }

  table_layout layout{delimiter, first.fields.size()};
  layout.starts_with_header =
      options.header == "auto"
          ? is_header(first, reader,
                      options.weight_column.empty() ? "weight" : options.weight_column)
          : options.header == "yes";
  layout.headings =
      layout.starts_with_header ? first.fields : headings_in(reader.comment(), layout);
  layout.weight = chosen_weight(layout, options.weight_column, first.line);

  record_reader edges(text, delimiter);
  record first_edge;
  if (layout.starts_with_header) edges.next(first_edge);
  const bool is_indexed = layout.headings.empty() ? counts_rows(edges) : has_index(layout.headings);
  if (edges.next(first_edge)) find_other_columns(first_edge, layout);

  // The nodes are in the columns headed so, or else the first two that aren't something else.
  std::vector<std::size_t> others = used_columns(text, layout);
  std::erase_if(others, [&](std::size_t k) {
    return k == layout.weight || k == layout.arrow || k == layout.direction ||
           (k == 0 && is_indexed);
  });
  if (others.size() < 2)
    throw format_error(first.line, "there aren't two columns left for the nodes");
  const auto ends = named_ends(layout.headings);
  std::tie(layout.from, layout.to) = ends.value_or(std::pair(others[0], others[1]));
  if (layout.weight == layout.from || layout.weight == layout.to) {
    throw format_error(first.line, "--weight names a column of nodes");
  }
  std::erase_if(others, [&](std::size_t k) { return k == layout.from || k == layout.to; });
  if (!layout.weight && others.size() == 1) layout.weight = others[0];
  if (!layout.weight && !options.unweighted) layout.passed_over = others;
  // NetworkX writes "{}" after an edge that has no attributes.
  if (options.unweighted || (layout.weight && first.fields[*layout.weight] == "{}"))
    layout.weight.reset();
  return layout;
}

}  // namespace examples
