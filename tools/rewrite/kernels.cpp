#include "constructs.hpp"

namespace devarray::tools {
namespace {

/// The `>>>` of a launch. The last one counts, since a cast in the configuration may end alike.
std::optional<position> closing_chevrons(const token_list& tokens, position from) {
  std::optional<position> close;
  for (position at = from; at < tokens.size() && tokens[at] != ";" && tokens.partner(at) >= at &&
                           !is_triple(tokens, at, "<");
       at = tokens.next(at)) {
    if (is_triple(tokens, at, ">") && tokens[at + 3] == "(" && tokens.partner(at + 3) > at + 3)
      close = at;
  }
  return close;
}

bool opens_requirements(const token_list& tokens, position brace) {
  if (tokens[brace - 1] == "requires") return true;
  const position before = tokens.previous(brace - 1);
  return tokens[brace - 1] == ")" && tokens[before] == "requires" &&
         tokens.is_any(before - 1, {"requires", "&", "|"});
}

bool mentions(const token_list& tokens, position open, std::string_view word) {
  for (position at = open + 1; at < tokens.partner(open);
       at = tokens[at] == "(" && tokens[at + 1] == "*" ? at + 1 : tokens.next(at)) {
    if (tokens[at] == word) return true;
  }
  return false;
}

/// A function that passes the kernel's own address to another, where that compiles.
std::string self_of(const token_list& tokens, position begin, const kernel_head& head,
                    std::string_view scope) {
  const bool has_arguments = tokens[head.name.end - 1] == ">";
  const auto arguments =
      has_arguments ? "" : own_template_arguments(tokens, {begin, head.name.begin});
  if (!arguments || mentions(tokens, head.parameters, "auto")) return "[] {}";
  const bool is_hidden = mentions(tokens, head.parameters, tokens[head.name.begin]);
  const std::string call = "__take(&" + (is_hidden ? std::string(scope) + "::" : "") +
                           tokens.spelling(head.name) + *arguments + ')';
  return "[](auto __take) -> decltype(" + call + ") { return " + call + "; }";
}

}  // namespace

void rewrite_launch(token_list& tokens, position open, position floor) {
  const span kernel = expression_before(tokens, open, floor);
  const auto close = closing_chevrons(tokens, open + 3);
  if (kernel.empty() || !close) return;
  const std::string callee = tokens.take(kernel);
  tokens.erase({open, open + 3});
  tokens.erase({*close, *close + 3});
  tokens.replace(open, '(' + runtime + "configuration(");
  tokens.replace(*close, "), " + callee);
  tokens.append(tokens.partner(*close + 3), ")");
}

kernel_head read_kernel_head(const token_list& tokens, position begin, position marker) {
  kernel_head head{{}, 0, marker};
  int angles = 0;
  for (position& at = head.end;
       at < tokens.size() && tokens[at] != ";" && tokens.partner(at) >= at;) {
    if (is_attribute(tokens, at)) {
      at = after_attribute(tokens, at);
      continue;
    }
    if (head.parameters == 0) {
      angles += angle_step(tokens, at);
      if (angles == 0 && tokens[at] == "(" && tokens[at - 1] != "decltype") {
        head.parameters = at;
        head.name = expression_before(tokens, at, begin - 1);
      }
    } else if (tokens[at] == "{" && !opens_requirements(tokens, at)) {
      break;
    }
    at = tokens.next(at);
  }
  return head;
}

void wrap_kernel(token_list& tokens, position begin, const kernel_head& head,
                 std::string_view scope) {
  std::string bounds = "()";
  for (position at = begin; at < head.end; at = tokens.next(at)) {
    if (tokens[at] == "__launch_bounds__" && tokens[at + 1] == "(") {
      bounds = tokens.spelling({at + 1, tokens.next(at + 1)});
    }
  }
  tokens.append(head.end, ' ' + runtime + "kernel_body<" + runtime + "launch_bounds" + bounds +
                              ">(" + self_of(tokens, begin, head, scope) +
                              ", __func__, [=]() mutable {");
  tokens.append(tokens.partner(head.end), "); }");
}

}  // namespace devarray::tools
