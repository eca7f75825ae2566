// The rewriter alone. What its output does is tested by the programs beside this file.
#include "rewrite/rewrite.hpp"

#include <catch2/catch_test_macros.hpp>

#include <algorithm>
#include <array>
#include <iostream>  // conda-forge's Catch2 crashes at start unless something includes it.
#include <random>

namespace {

using devarray::tools::rewrite;

constexpr std::array ordinary{"(",
                              ")",
                              "{",
                              "}",
                              "[",
                              "]",
                              "<",
                              ">",
                              ">>",
                              "<<",
                              ">>>",
                              ";",
                              ",",
                              ":",
                              "::",
                              "=",
                              "*",
                              "&",
                              ".",
                              "->",
                              "x",
                              "k",
                              "int",
                              "void",
                              "static",
                              "while",
                              "for",
                              "do",
                              "extern",
                              "template",
                              "namespace",
                              "operator",
                              "decltype",
                              "case",
                              "asm",
                              "clock",
                              "__func__",
                              "1'024",
                              "0x1p-3",
                              "'\\''",
                              "'\"'",
                              "\"<<<\\\">>>\"",
                              "R\"a(\n)\" k<<<1, 1>>>() )a\"",
                              "u8\"__shared__\"",
                              "/* __global__ <<< */",
                              "// __shared__ \n",
                              "\n# 7 \"a<<<b.cu\" 2\n",
                              "\n#pragma unroll __global__\n",
                              "\n",
                              "operator<< <int>",
                              "\"add.s32\"",
                              "my__shared__"};
constexpr std::array cuda{"<<<",
                          "<< <",
                          "k<<<1, 2>>>(x)",
                          "__global__",
                          "__global__ void k(int x) {",
                          "__device__",
                          "__shared__",
                          "extern __shared__ int x[];",
                          "__shared__ int x[4], k;",
                          "__managed__",
                          "__launch_bounds__(",
                          "__noinline__"};
constexpr std::array broken{"\"", "'", "R\"(", "/*", "\\", "#", "\xff", "R\""};

template <std::size_t... Counts>
std::string soup(std::mt19937& random, const char* gap,
                 const std::array<const char*, Counts>&... kinds) {
  std::vector<const char*> pieces;
  (pieces.insert(pieces.end(), kinds.begin(), kinds.end()), ...);
  std::string text;
  for (auto left = random() % 60; left > 0; --left)
    text.append(pieces[random() % pieces.size()]).append(gap);
  return text;
}

std::string repeated(std::string_view piece, int count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

}  // namespace

TEST_CASE("the rewriter leaves alone what isn't CUDA") {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    const std::string text = soup(random, " _ ", ordinary);
    REQUIRE(rewrite(text) == text);
  }
}

TEST_CASE("the rewriter takes any text, and keeps its lines") {
  std::mt19937 random(2);
  for (int round = 0; round < 10000; ++round) {
    const std::string text = round % 4 == 0 ? soup(random, "", ordinary, cuda, broken)
                                            : soup(random, " ", ordinary, cuda);
    CAPTURE(text);
    const std::string result = rewrite(text, {.guard_shared = round % 3 == 0});
    REQUIRE(std::ranges::count(result, '\n') == std::ranges::count(text, '\n'));
  }
}

TEST_CASE("the rewriter changes a launch, and nothing around it") {
  const std::string before = "if (a << b < c) s = \"<<<\";\n# 3 \"x.cu\"\n";
  const std::string after = "; operator<< <T>(o, v<w<x>>>::y);";
  const std::string result =
      rewrite(before + "n::k<T, 2><<<n >> 1, f<g<int>>()>>>(x, {1, 2})" + after);
  CHECK(result.starts_with(before));
  CHECK(result.ends_with(after));
  std::string launch = result.substr(before.size(), result.size() - before.size() - after.size());
  std::erase(launch, ' ');
  CHECK(launch == "(::devarray::simulator::configuration(n>>1,f<g<int>>()),n::k<T,2>(x,{1,2}))");
}

// A step that looked back or ahead without bound would make one of these take hours, and recursion
// would overflow the stack.
TEST_CASE("the rewriter's work is in proportion to its input") {
  constexpr int count = 30'000;
  for (const char* piece : {"(",
                            "{",
                            "<<<",
                            "k<<<",
                            "k<<<1,1>>>",
                            "k<<<1,1>>>()",
                            "a>k<<<1,1>>>(",
                            "a::",
                            "k<<<(",
                            "__global__ ",
                            "__global__ void k(){",
                            "__shared__ ",
                            "__shared__ int x,",
                            "__shared__ int x;",
                            "__launch_bounds__(",
                            "__device__ void f(){asm(",
                            "R\"",
                            "namespace a{",
                            "template<",
                            "__func__ ",
                            "while("}) {
    for (const char* closer : {"", ")", "}"}) {
      const std::string text = "__global__ void k(){" + repeated(piece, count) + "k<<<1,1>>>();" +
                               repeated(closer, count) + "}";
      CAPTURE(piece, closer);
      CHECK(rewrite(text).size() < 30 * text.size());
    }
  }
}
