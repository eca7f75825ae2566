#include "constructs.hpp"

#include <utility>

namespace devarray::tools {
namespace {

bool has(const token_list& tokens, span declaration, std::string_view word) {
  for (position at = declaration.begin; at < declaration.end; at = tokens.next(at)) {
    if (tokens[at] == word) return true;
  }
  return false;
}

/// Replaces the declaration's storage class. It goes after the attributes, which must come first.
void set_storage(token_list& tokens, span declaration, std::string_view storage) {
  bool is_placed = false;
  for (position at = declaration.begin; at < declaration.end;) {
    if (is_attribute(tokens, at)) {
      at = after_attribute(tokens, at);
      continue;
    }
    if (tokens.is_any(at, {"extern", "static", "__shared__", "__device__", "\"C\""})) {
      tokens.erase(at);
    } else if (!std::exchange(is_placed, true)) {
      tokens.prepend(at, storage);
    }
    at = tokens.next(at);
  }
}

/// A typedef can't be aligned. What it is used for is aligned more than anything asks.
void drop_alignment(token_list& tokens, span declaration) {
  for (position at = declaration.begin; at < declaration.end; at = tokens.next(at)) {
    const bool aligns =
        tokens[at] == "alignas" || (tokens[at] == "__attribute__" && tokens[at + 3] == "aligned");
    if (aligns && is_attribute(tokens, at) && !tokens.is_any(at - 1, {"struct", "union", "}"})) {
      tokens.erase({at, after_attribute(tokens, at)});
    }
  }
}

/// The members of `union { ... };`
std::vector<position> anonymous_members(const token_list& tokens, position close) {
  std::vector<position> names;
  for (position begin = tokens.partner(close) + 1; begin < close;) {
    const position end = statement_end(tokens, begin);
    for (const position name : declared_names(tokens, {begin, end})) names.push_back(name);
    begin = end + 1;
  }
  return names;
}

std::string at_start(std::string_view name, const std::string& call) {
  return " [[maybe_unused]] static const bool __devarray_declared_" + std::string(name) + " = " +
         call + ';';
}

std::string declare(std::string_view variable, std::string_view name, bool everywhere) {
  const std::string arguments = '(' + std::string(variable) + ", \"" + std::string(name) + "\")";
  return everywhere ? at_start(name, runtime + "declare_shared_everywhere" + arguments)
                    : ' ' + runtime + "declare_shared" + arguments + ';';
}

}  // namespace

std::string type_of_reference(std::string_view name) { return "__devarray_" + std::string(name); }

void rewrite_shared(token_list& tokens, span declaration, variable_scope& scope, bool guard) {
  const bool is_dynamic = has(tokens, declaration, "extern");
  const bool is_anonymous = tokens[declaration.end - 1] == "}";
  const auto names = is_anonymous ? anonymous_members(tokens, declaration.end - 1)
                                  : declared_names(tokens, declaration);
  if (is_anonymous || (!is_dynamic && !guard)) {
    set_storage(tokens, declaration, "static ");
    for (const position name : names)
      tokens.append(declaration.end, declare(tokens[name], tokens[name], scope.is_namespace));
    return;
  }

  drop_alignment(tokens, declaration);
  set_storage(tokens, declaration, "typedef ");
  for (const position at : names) {
    const std::string name(tokens[at]);
    const std::string type = type_of_reference(name);
    tokens.replace(at, type);
    if (!scope.references.insert(tokens[at]).second) continue;  // An extern may be repeated.
    std::string code;
    if (is_dynamic) {
      code.append(" [[maybe_unused]] static auto& ")
          .append(name)
          .append(" = reinterpret_cast<")
          .append(type);
      code.append("&>(").append(runtime).append("dynamic_buffer.value);");
    } else {
      code.append(" static ")
          .append(runtime)
          .append("guarded<")
          .append(type)
          .append("> ")
          .append(type)
          .append("_home;");
      code.append(" static constexpr auto& ")
          .append(name)
          .append(" = ")
          .append(type)
          .append("_home.value;");
      code.append(declare(type + "_home", name, scope.is_namespace));
    }
    tokens.append(declaration.end, code);
  }
}

void rewrite_managed(token_list& tokens, span declaration) {
  if (has(tokens, declaration, "extern")) return;
  for (const position at : declared_names(tokens, declaration)) {
    tokens.append(declaration.end, at_start(tokens[at], runtime + "declare_managed(" +
                                                            std::string(tokens[at]) + ')'));
  }
}

}  // namespace devarray::tools
