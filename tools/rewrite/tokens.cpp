#include "tokens.hpp"

#include <algorithm>

namespace devarray::tools {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_in_word(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}

// Each of these gives the length of what `rest` begins with.

std::size_t through(std::string_view rest, std::string_view end, std::size_t from) {
  const std::size_t found = rest.find(end, from);
  return found == std::string_view::npos ? rest.size() : found + end.size();
}

std::size_t line_length(std::string_view rest) { return std::min(rest.find('\n'), rest.size()); }

std::size_t word_length(std::string_view rest) {
  return static_cast<std::size_t>(std::ranges::find_if_not(rest, is_in_word) - rest.begin());
}

/// 1'024 and 1e+3 are each one.
std::size_t number_length(std::string_view rest) {
  std::size_t length = 1;
  for (; length < rest.size(); ++length) {
    const char c = rest[length];
    const bool is_sign = (c == '+' || c == '-') &&
                         std::string_view("eEpP").find(rest[length - 1]) != std::string_view::npos;
    const bool is_separator = c == '\'' && length + 1 < rest.size() && is_in_word(rest[length + 1]);
    if (!is_in_word(c) && c != '.' && !is_sign && !is_separator) break;
  }
  return length;
}

/// One that isn't closed ends with its line.
std::size_t quoted_length(std::string_view rest) {
  for (std::size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == rest[0]) return at + 1;
    if (rest[at] == '\n') return at;
    if (rest[at] == '\\') ++at;
  }
  return rest.size();
}

/// From the quotation mark of R"tag(...)tag".
std::size_t raw_length(std::string_view rest) {
  constexpr std::size_t longest_tag = 16;
  const std::size_t open = rest.substr(0, longest_tag + 2).find('(');
  if (open == std::string_view::npos) return quoted_length(rest);
  return through(rest, std::string(")").append(rest.substr(1, open - 1)).append("\""), open);
}

/// 0 at the start of a token.
std::size_t gap_length(std::string_view rest, bool starts_line) {
  if (rest[0] == ' ' || (rest[0] >= '\t' && rest[0] <= '\r')) return 1;
  if (rest.starts_with("//") || (starts_line && rest[0] == '#')) return line_length(rest);
  return rest.starts_with("/*") ? through(rest, "*/", 2) : 0;
}

std::pair<token_kind, std::size_t> first_token(std::string_view rest) {
  if (is_digit(rest[0])) return {token_kind::number, number_length(rest)};
  if (rest[0] == '"' || rest[0] == '\'') return {token_kind::literal, quoted_length(rest)};
  if (const std::size_t length = word_length(rest); length > 0) {
    for (const std::string_view prefix : {"R\"", "LR\"", "uR\"", "UR\"", "u8R\""}) {
      if (rest.starts_with(prefix))
        return {token_kind::literal, length + raw_length(rest.substr(length))};
    }
    return {token_kind::word, length};
  }
  for (const std::string_view several : {"::", "->", "...", "<=>", "<=", ">=", "==", "!="}) {
    if (rest.starts_with(several)) return {token_kind::punctuation, several.size()};
  }
  return {token_kind::punctuation, 1};
}

}  // namespace

token_list::token_list(std::string_view source) : source_(source) {
  bool starts_line = true;
  for (std::string_view rest = source; !rest.empty();) {
    if (const std::size_t gap = gap_length(rest, starts_line); gap > 0) {
      starts_line = starts_line || rest[0] == '\n';
      rest.remove_prefix(gap);
      continue;
    }
    const auto [kind, length] = first_token(rest);
    tokens_.push_back({rest.substr(0, length), size(), kind});
    rest.remove_prefix(length);
    starts_line = false;
  }
  pair_brackets();
}

void token_list::pair_brackets() {
  constexpr std::string_view opening = "([{";
  constexpr std::string_view closing = ")]}";
  std::vector<token*> open;
  for (token& each : tokens_) {
    if (each.kind != token_kind::punctuation) continue;
    if (opening.find(each.text[0]) != std::string_view::npos) {
      open.push_back(&each);
    } else if (!open.empty() && closing[opening.find(open.back()->text[0])] == each.text[0]) {
      std::swap(open.back()->partner, each.partner);
      open.pop_back();
    }
  }
}

bool token_list::is(position at, token_kind kind) const {
  return holds(at) && tokens_[static_cast<std::size_t>(at)].kind == kind;
}

bool token_list::is_any(position at, std::initializer_list<std::string_view> texts) const {
  return std::ranges::find(texts, (*this)[at]) != texts.end();
}

bool token_list::touches_next(position at) const {
  return holds(at) && holds(at + 1) && (*this)[at].end() == (*this)[at + 1].begin();
}

position token_list::partner(position at) const {
  return holds(at) ? tokens_[static_cast<std::size_t>(at)].partner : at;
}

void token_list::erase(span tokens) {
  for (position at = tokens.begin; at < tokens.end; ++at) {
    std::string blank((*this)[at]);
    std::ranges::replace_if(blank, [](char c) { return c != '\n'; }, ' ');
    replace(at, std::move(blank));
  }
}

std::string token_list::take(span tokens) {
  std::string taken;
  for (position at = tokens.begin; at < tokens.end; ++at) {
    edit& change = edits_[at];
    write(at, change, taken);
    if (!touches_next(at)) taken += ' ';
    change = {.before = "", .text = " ", .after = ""};
  }
  return taken;
}

std::string token_list::spelling(span tokens) const {
  std::string spelled;
  for (position at = tokens.begin; at < tokens.end; ++at) {
    spelled += (*this)[at];
    if (!touches_next(at) && at + 1 < tokens.end) spelled += ' ';
  }
  std::ranges::replace(spelled, '\n', ' ');  // Only a raw string has one.
  return spelled;
}

void token_list::write(position at, const edit& change, std::string& out) const {
  out.append(change.before).append(change.text ? *change.text : (*this)[at]).append(change.after);
}

std::string token_list::text() const {
  std::string out;
  out.reserve(source_.size());
  const char* copied = source_.data();
  for (const auto& [at, change] : edits_) {
    if (!holds(at)) continue;
    out += std::string_view(copied, std::to_address((*this)[at].begin()));
    write(at, change, out);
    copied = (*this)[at].data() + (*this)[at].size();
  }
  return out.append(copied, source_.data() + source_.size());
}

}  // namespace devarray::tools
