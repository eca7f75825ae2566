// As much of C++'s grammar as the rewriter needs. What these get wrong, the compiler then refuses.
#pragma once

#include "tokens.hpp"

namespace devarray::tools {

/// Whether three tokens from `at` are all `text`.
bool is_triple(const token_list& tokens, position at, std::string_view text);

/// The next `;` at this depth, or else the end of the brackets around it.
position statement_end(const token_list& tokens, position at);

/// How a token changes the depth of template brackets.
int angle_step(const token_list& tokens, position at);

/// Whether `at` begins `alignas(...)`, `__attribute__(...)`, `[[...]]` or their like.
bool is_attribute(const token_list& tokens, position at);
position after_attribute(const token_list& tokens, position at);

/// The name, call or subscript that ends at `end`, such as `ns::table<T>[i]`. It is empty if there
/// is none after `floor`.
span expression_before(const token_list& tokens, position end, position floor);

/// The parts between commas, outside every kind of bracket.
std::vector<span> split_at_commas(const token_list& tokens, span list);

/// The names that a declaration introduces: `a` and `b` of `float a[4], *b`.
std::vector<position> declared_names(const token_list& tokens, span declaration);

/// "<T, N, Rest...>" for a declaration that begins `template <class T, int N, class... Rest>`, and
/// "" for one that is no template. Nothing, if the names wouldn't pick the same instance.
std::optional<std::string> own_template_arguments(const token_list& tokens, span declaration);

}  // namespace devarray::tools
