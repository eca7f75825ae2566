// The rewriting of each of CUDA's constructs. rewrite.cpp finds them.
#pragma once

#include "syntax.hpp"

#include <set>

namespace devarray::tools {

inline const std::string runtime = "::devarray::simulator::";

/// The launch whose `<<<` is at `open`. Its kernel is named after `floor`.
void rewrite_launch(token_list& tokens, position open, position floor);

struct kernel_head {
  span name;
  position parameters;  ///< The `(`.
  position end;         ///< The body's `{`, or else where the declaration ends.
};

/// For the `__global__` at `marker`, in a declaration that starts at `begin`.
kernel_head read_kernel_head(const token_list& tokens, position begin, position marker);

/// `scope` is the innermost named namespace, or "".
void wrap_kernel(token_list& tokens, position begin, const kernel_head& head,
                 std::string_view scope);

struct variable_scope {
  bool is_namespace = true;
  /// The shared variables that have become references here.
  std::set<std::string_view> references;
};

/// The name of the type that such a variable was declared with.
std::string type_of_reference(std::string_view name);

/// Each declaration ends before its `;`.
void rewrite_shared(token_list& tokens, span declaration, variable_scope& scope, bool guard);
void rewrite_managed(token_list& tokens, span declaration);

}  // namespace devarray::tools
