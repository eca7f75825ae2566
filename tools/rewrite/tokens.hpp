// Preprocessed C++ as tokens, with edits that leave everything between the tokens as it is.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace devarray::tools {

enum class token_kind : std::uint8_t { word, number, literal, punctuation };

/// A token's number. Past either end there is empty text, so a look around needs no test.
using position = std::ptrdiff_t;

/// The tokens from `begin` up to `end`.
struct span {
  position begin = 0;
  position end = 0;

  [[nodiscard]] bool empty() const { return begin >= end; }
};

/// Comments, line markers and pragmas lie between tokens. `<` and `>` are always tokens of their
/// own, unless they are part of a comparison or an arrow. Any text is accepted.
class token_list {
 public:
  explicit token_list(std::string_view source);

  [[nodiscard]] position size() const { return static_cast<position>(tokens_.size()); }
  [[nodiscard]] std::string_view operator[](position at) const {
    return holds(at) ? tokens_[static_cast<std::size_t>(at)].text : "";
  }

  [[nodiscard]] bool is(position at, token_kind kind) const;
  [[nodiscard]] bool is_any(position at, std::initializer_list<std::string_view> texts) const;

  /// Whether a token and the next have nothing between them.
  [[nodiscard]] bool touches_next(position at) const;

  /// The other bracket of a pair, or else `at`.
  [[nodiscard]] position partner(position at) const;

  // The neighbours at the same depth of brackets.
  [[nodiscard]] position next(position at) const { return std::max(partner(at), at) + 1; }
  [[nodiscard]] position previous(position at) const { return std::min(partner(at), at) - 1; }

  void replace(position at, std::string text) { edits_[at].text = std::move(text); }
  void prepend(position at, std::string_view text) { edits_[at].before.insert(0, text); }
  void append(position at, std::string_view text) { edits_[at].after += text; }

  /// Leaves spaces and the same line breaks.
  void erase(span tokens);
  void erase(position at) { erase({at, at + 1}); }

  /// Erases tokens, and gives their edited text, to be put elsewhere.
  [[nodiscard]] std::string take(span tokens);

  /// The tokens as they were, with nothing between them but the spaces that they need.
  [[nodiscard]] std::string spelling(span tokens) const;

  /// The whole source, edited.
  [[nodiscard]] std::string text() const;

 private:
  struct token {
    std::string_view text;
    position partner;
    token_kind kind;
  };

  struct edit {
    std::string before;
    std::optional<std::string> text;
    std::string after;
  };

  [[nodiscard]] bool holds(position at) const { return at >= 0 && at < size(); }
  void write(position at, const edit& change, std::string& out) const;
  void pair_brackets();

  std::string_view source_;
  std::vector<token> tokens_;
  std::map<position, edit> edits_;
};

}  // namespace devarray::tools
