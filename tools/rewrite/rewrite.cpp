#include "rewrite.hpp"

#include "constructs.hpp"

namespace devarray::tools {
namespace {

/// What is known inside one pair of brackets.
struct frame {
  position close;
  position statement;          ///< Where the current one begins.
  position handled = 0;        ///< The declarations before this have been rewritten.
  bool marked_device = false;  ///< The current statement has `__device__` or `__global__`.

  // Inner frames start with these.
  std::string_view name_space{};  ///< The innermost that has a name.
  bool in_library = false;
  bool on_device = false;
  bool in_declaration = false;  ///< Of a kernel or a variable, which can hold no other.
  position kernel = -1;         ///< The `{` of the body that has become a lambda.

  variable_scope variables{};
};

/// One pass from the first token to the last.
class rewriter {
 public:
  rewriter(std::string_view source, const rewrite_options& options)
      : tokens_(source), options_(options) {
    frames_.push_back({.close = tokens_.size(), .statement = 0});
  }

  std::string run() {
    for (position at = 0; at < tokens_.size(); ++at) {
      if (tokens_.is(at, token_kind::word)) {
        at = visit_word(at);
      } else if (at == here().close) {
        leave(at);
      } else if (tokens_.partner(at) > at) {
        enter(at);
      } else if (tokens_[at] == ";" || (tokens_[at] == ":" && is_label(at))) {
        begin_statement(at + 1);
      } else if (is_triple(tokens_, at, "<") && tokens_[at - 1] != "operator") {
        rewrite_launch(tokens_, at, last_launch_);
        last_launch_ = at += 2;
      }
    }
    return tokens_.text();
  }

 private:
  frame& here() { return frames_.back(); }

  void begin_statement(position at) {
    here().statement = at;
    here().marked_device = false;
  }

  bool is_label(position colon) {
    return colon == here().statement + 1 || tokens_[here().statement] == "case";
  }

  void enter(position open) {
    const frame& outer = here();
    frame inner{.close = tokens_.partner(open),
                .statement = open + 1,
                .name_space = outer.name_space,
                .in_library = outer.in_library,
                .on_device = outer.on_device || (outer.marked_device && tokens_[open] == "{"),
                .in_declaration = outer.in_declaration || open < outer.handled,
                .kernel = open == next_kernel_ ? open : outer.kernel};
    const position first = outer.statement + (tokens_[outer.statement] == "inline" ? 1 : 0);
    const bool is_namespace = tokens_[open] == "{" && tokens_[first] == "namespace";
    inner.variables.is_namespace =
        is_namespace || (tokens_[first] == "extern" && open == first + 2);
    if (is_namespace && open > first + 1 && tokens_.is(open - 1, token_kind::word)) {
      inner.name_space = tokens_[open - 1];
      inner.in_library = inner.in_library || tokens_[first + 1] == "devarray";
    }
    frames_.push_back(std::move(inner));
  }

  void leave(position close) {
    frames_.pop_back();
    if (tokens_[close] == "}" && close >= here().handled) begin_statement(close + 1);
  }

  /// Returns the last token that it has dealt with.
  position visit_word(position at) {
    const std::string_view word = tokens_[at];
    if (word == "__device__") {
      tokens_.erase(at);
      here().marked_device = true;
    } else if (word == "__global__") {
      visit_kernel(at);
    } else if (word == "__shared__" || word == "__managed__") {
      visit_variable(at);
    } else if (word == "__launch_bounds__" && is_attribute(tokens_, at)) {
      return erase_through(at, tokens_.partner(at + 1));
    } else if (word == "__noinline__" && !tokens_.is_any(at - 1, {"(", "[", ",", "::"})) {
      tokens_.replace(at, "__attribute__((noinline))");
    } else if (here().on_device) {
      return visit_device_word(at);
    }
    return at;
  }

  position visit_device_word(position at) {
    const std::string_view word = tokens_[at];
    if (tokens_.is_any(at, {"asm", "__asm__", "__asm"})) return visit_assembly(at);
    if ((word == "while" || word == "for") && !here().in_library) {
      visit_loop(at);
    } else if (word == "clock" && tokens_[at + 1] == "(" && tokens_[at + 2] == ")" &&
               !tokens_.is_any(at - 1, {".", "->", "::"})) {
      tokens_.replace(at, "clock64");
    } else if (here().kernel >= 0 &&
               tokens_.is_any(at, {"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"})) {
      keep_function_name(at);
    } else if (word == "decltype" && tokens_[at + 3] == ")" &&
               here().variables.references.contains(tokens_[at + 2])) {
      erase_through(at, at + 3);
      tokens_.replace(at, type_of_reference(tokens_[at + 2]));
      return at + 3;
    }
    return at;
  }

  /// Only a `while` and a `for (;;)` are likely to wait for another thread.
  void visit_loop(position keyword) {
    const position close = tokens_.partner(keyword + 1);
    const std::string call = runtime + "go_round()";
    if (tokens_[keyword + 1] != "(" || close <= keyword + 2) return;
    if (tokens_[keyword] == "for") {
      if (close == keyword + 4 && tokens_[close - 1] == ";") tokens_.prepend(close, call);
    } else if (tokens_[close + 1] == ";") {  // It may end a `do`.
      if (!tokens_.is_any(keyword + 2, {"0", "false"})) tokens_.append(keyword + 1, call + ',');
    } else {  // The condition may be a declaration.
      tokens_.replace(keyword, "for");
      tokens_.append(keyword + 1, ";");
      tokens_.prepend(close, "; " + call);
    }
  }

  bool may_declare(position marker) { return marker >= here().handled && !here().in_declaration; }

  /// The library launches its own kernels itself, so they stay plain functions.
  void visit_kernel(position marker) {
    tokens_.erase(marker);
    here().marked_device = true;
    if (!may_declare(marker) || here().in_library) return;
    const kernel_head head = read_kernel_head(tokens_, here().statement, marker);
    here().handled = head.end;
    if (head.name.empty() || tokens_.partner(head.end) <= head.end) return;
    wrap_kernel(tokens_, here().statement, head, here().name_space);
    next_kernel_ = head.end;
  }

  void visit_variable(position marker) {
    tokens_.erase(marker);
    if (!may_declare(marker)) return;
    const span declaration{here().statement, statement_end(tokens_, marker)};
    here().handled = declaration.end;
    const bool is_shared = tokens_[marker] == "__shared__";
    if (tokens_[declaration.end] != ";" || tokens_[declaration.begin] == "template") {
      if (is_shared) tokens_.replace(marker, "static");
    } else if (is_shared) {
      rewrite_shared(tokens_, declaration, here().variables, options_.guard_shared);
    } else if (here().variables.is_namespace) {
      rewrite_managed(tokens_, declaration);
    }
  }

  /// Nearly every instruction of PTX has a dot. The host's assembly may be in device code too.
  position visit_assembly(position at) {
    const position open = at + (tokens_.is(at + 1, token_kind::word) ? 2 : 1);
    bool is_ptx = false;
    for (position text = open + 1; tokens_.is(text, token_kind::literal); ++text) {
      is_ptx = is_ptx || tokens_[text].find('.') != std::string_view::npos ||
               tokens_[text].starts_with("\"trap;") || tokens_[text].starts_with("\"exit;");
    }
    if (!is_ptx || tokens_[open] != "(") return at;
    const position last = erase_through(at, tokens_.partner(open));
    tokens_.replace(at, runtime + "inline_ptx()");
    return last;
  }

  /// In the lambda, the name would be "operator()".
  void keep_function_name(position at) {
    const std::string word(tokens_[at]);
    tokens_.replace(at, "__devarray" + word);
    const std::string declaration =
        " static constexpr const char* __devarray" + word + " = " + word + ';';
    std::string& declared = names_[here().kernel];
    if (declared.find(declaration) == std::string::npos) declared += declaration;
    tokens_.replace(here().kernel, '{' + declared);
  }

  position erase_through(position first, position last) {
    tokens_.erase({first, last + 1});
    return last;
  }

  token_list tokens_;
  rewrite_options options_;
  std::vector<frame> frames_;
  position last_launch_ = -1;
  position next_kernel_ = -1;
  std::map<position, std::string> names_;  // What each kernel declares for `keep_function_name`.
};

}  // namespace

std::string rewrite(std::string_view preprocessed, const rewrite_options& options) {
  return rewriter(preprocessed, options).run();
}

}  // namespace devarray::tools
