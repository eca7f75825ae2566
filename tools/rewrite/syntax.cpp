#include "syntax.hpp"

namespace devarray::tools {
namespace {

bool is_keyword(const token_list& tokens, position at) {
  return tokens.is_any(
      at, {"auto",     "bool",  "char",     "class",  "const",        "constexpr",  "do",
           "double",   "else",  "float",    "for",    "if",           "int",        "long",
           "return",   "short", "signed",   "struct", "switch",       "typename",   "union",
           "unsigned", "void",  "volatile", "while",  "__restrict__", "__restrict", "__global__"});
}

bool is_name(const token_list& tokens, position at) {
  return tokens.is(at, token_kind::word) && !is_keyword(tokens, at);
}

/// The `<` that `close` belongs to, or else `floor`.
position opening_angle(const token_list& tokens, position close, position floor) {
  int depth = 0;
  for (position at = close; at > floor && !tokens.is_any(at, {";", "(", "[", "{"});
       at = tokens.previous(at)) {
    depth += angle_step(tokens, at);
    if (depth == 0) return at;
  }
  return floor;
}

/// Whether what ends at `at` can be called, subscripted or have a member.
bool ends_operand(const token_list& tokens, position at) {
  if (tokens[at] != ")") return is_name(tokens, at) || tokens.is_any(at, {"]", ">"});
  return !is_keyword(tokens, tokens.previous(at)) && tokens[at - 1] != "void" &&
         !is_attribute(tokens, tokens.previous(at));
}

std::optional<position> declared_name(const token_list& tokens, span declarator) {
  std::optional<position> last;
  int angles = 0;
  for (position at = declarator.begin; at < declarator.end;) {
    if (is_attribute(tokens, at)) {
      at = after_attribute(tokens, at);
    } else if (angles == 0 && tokens[at] == "(" && tokens.is_any(at + 1, {"*", "&"})) {
      declarator.end = tokens.partner(at);  // float (*rows)[4]
      ++at;
    } else if (angles == 0 && tokens.is_any(at, {"[", "="})) {
      break;
    } else {
      angles += angle_step(tokens, at);
      if (angles == 0 && is_name(tokens, at)) last = at;
      at = tokens.next(at);
    }
  }
  return last;
}

}  // namespace

bool is_triple(const token_list& tokens, position at, std::string_view text) {
  return tokens[at] == text && tokens[at + 1] == text && tokens[at + 2] == text;
}

position statement_end(const token_list& tokens, position at) {
  while (at < tokens.size() && tokens[at] != ";" && tokens.partner(at) >= at) at = tokens.next(at);
  return at;
}

int angle_step(const token_list& tokens, position at) {
  if (tokens[at] == ">") return -1;
  const bool is_shift = (tokens[at + 1] == "<" && tokens.touches_next(at)) ||
                        (tokens[at - 1] == "<" && tokens.touches_next(at - 1));
  return tokens[at] == "<" && !is_shift ? 1 : 0;
}

bool is_attribute(const token_list& tokens, position at) {
  if (tokens[at] == "[") return tokens[at + 1] == "[";
  return tokens[at + 1] == "(" &&
         tokens.is_any(at, {"alignas", "__attribute__", "__launch_bounds__"});
}

position after_attribute(const token_list& tokens, position at) {
  return tokens.next(tokens[at] == "[" ? at : at + 1);
}

span expression_before(const token_list& tokens, position end, position floor) {
  for (position at = end - 1; at > floor;) {
    if (tokens[at] == ">") {
      at = opening_angle(tokens, at, floor) - 1;
    } else if (tokens.is_any(at, {")", "]"})) {
      const position open = tokens.partner(at);
      if (open == at || open <= floor) break;
      if (!ends_operand(tokens, open - 1)) return {open, end};
      at = open - 1;
    } else if (tokens.is(at, token_kind::word)) {
      if (tokens[at - 1] == "template") --at;
      if (!tokens.is_any(at - 1, {"::", ".", "->"})) return {at, end};
      if (!ends_operand(tokens, at - 2)) return {at - 1, end};
      at -= 2;
    } else {
      break;
    }
  }
  return {};
}

std::vector<span> split_at_commas(const token_list& tokens, span list) {
  std::vector<span> parts{list};
  int angles = 0;
  for (position at = list.begin; at < list.end; at = tokens.next(at)) {
    angles += angle_step(tokens, at);
    if (angles != 0 || tokens[at] != ",") continue;
    parts.back().end = at;
    parts.push_back({at + 1, list.end});
  }
  return parts;
}

std::vector<position> declared_names(const token_list& tokens, span declaration) {
  std::vector<position> names;
  for (const span declarator : split_at_commas(tokens, declaration)) {
    if (const auto name = declared_name(tokens, declarator)) names.push_back(*name);
  }
  return names;
}

std::optional<std::string> own_template_arguments(const token_list& tokens, span declaration) {
  if (tokens[declaration.begin] != "template") return "";
  span list{declaration.begin + 2, declaration.begin + 2};
  for (int angles = 1; list.end < declaration.end; list.end = tokens.next(list.end)) {
    angles += angle_step(tokens, list.end);
    if (angles == 0) break;
  }

  std::string arguments;
  bool must_be_last = false;
  for (const span parameter : split_at_commas(tokens, list)) {
    const auto name = declared_name(tokens, parameter);
    const bool is_named =
        name && *name > parameter.begin && !tokens.is_any(*name - 1, {"::", "const"}) &&
        (*name + 1 == parameter.end || tokens[*name + 1] == "=" || tokens[*name - 1] == "*");
    if (!is_named) {
      must_be_last = true;
      continue;
    }
    if (must_be_last) return std::nullopt;
    must_be_last = tokens[*name - 1] == "...";
    arguments.append(arguments.empty() ? "" : ", ")
        .append(tokens[*name])
        .append(must_be_last ? "..." : "");
  }
  return '<' + arguments + '>';
}

}  // namespace devarray::tools
