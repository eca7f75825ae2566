// The graph readers: files as people save them, and as they get damaged.
#include "floyd_warshall/input/numbers.hpp"
#include "floyd_warshall/input/read_graph.hpp"

#include <catch2/catch_test_macros.hpp>

#include <random>

namespace {

using namespace std::string_literals;
using examples::read_options;

/// "a>b:1 b>c:2", or the error.
std::string edges_of(const std::string& text, const read_options& options = {}) {
  try {
    const examples::graph g = examples::parse_graph(text, options);
    std::string listed;
    for (const auto [from, to, weight] : g.edges) {
      listed += (listed.empty() ? "" : " ") + g.name_of(from) + (g.undirected ? '=' : '>') +
                g.name_of(to) + ':' + examples::number_text(weight);
    }
    return listed;
  } catch (const examples::format_error& error) {
    return error.what();
  }
}

const std::vector<std::string> same_graph{
    "1 2 1.5\n2 3 4\n",
    "  1\t2  1.5 # a note\r\n\r\n2 3\t4",
    "1\t2 1.5\r2\t3 4\r",
    "\xef\xbb\xbf# made by hand\n1,2,1.5\n% more\n2, 3, +4.0\n,,\n",
    "sep=;\nvon;nach;km;\n1;2;1,5;\n2;3;4;\n",
    "1 2 1,5\n2 3 4,0\n",
    "\"Weight\",\"note\",\"Target\",\"Source\"\n1.5,\"a, \"\"b\"\"\nc\",2,1\n4,,3,2\n",
    ",source,target,cost\n0,1,2,1.5\n1,2,3,4\n",
    "km,,from,to\n1.5,,1,2\n4,,2,3\n",
    "id,node1,node2,km\n7,1,2,1.5\n8,2,3,4\n",
    "start,end,to_city,from_city,weight\n0,9,2,1,1.5\n0,9,3,2,4\n",
    "# target source weight\n2 1 1.5\n3 2 4\n",
    "# from to time weight\n1 2 99 1.5\n2 3 98 4\n",
    "1.000e+00 2.000e+00 1.500e+00\n2.000e+00 3.000e+00 4.000e+00\n",
    "\xff\xfe"
    "1\0 \0"
    "2\0 \0"
    "1\0.\0"
    "5\0\n\0"
    "2\0 \0"
    "3\0 \0"
    "4\0"s,
    "%%MatrixMarket matrix Coordinate REAL general\n% \"\n3 3 2\n1 2 1.5\n2 3 4\n",
    "% saved on Monday\n%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1.5D+00\n2 3 4\n",
    "\"Roads, 2024\",,\n,,\nsource,target,weight\n1,2,1.5\n2,3,4\n",
    "Roads\n\nfrom;to;km\n1;2;1,5\n2;3;4\n",
    "1 -> 2 1.5\n2 -> 3 4\n",
    "Source,Target,Type,km\n1,2,Directed,1.5\n2,3,Directed,4\n",
    "c 5\" apart\np sp 3 2\na 1 2 1.5\nc\na 2 3 4\n",
};

}  // namespace

TEST_CASE("a graph reads the same however it was saved") {
  for (const std::string& text : same_graph) {
    CAPTURE(text);
    CHECK(edges_of(text) == "1>2:1.5 2>3:4");
  }
}

TEST_CASE("names, headers and weight columns") {
  CHECK(edges_of("New York,Z\xfcrich\nZ\xfcrich,Oslo") == "New York>Zürich:1 Zürich>Oslo:1");
  CHECK(edges_of("Gate 1\tGate 2\nGate 2\tGate 3") == "Gate 1>Gate 2:1 Gate 2>Gate 3:1");
  CHECK(edges_of("from,to\nann,bo") == "ann>bo:1");
  CHECK(edges_of("c p\np q") == "c>p:1 p>q:1");
  CHECK(edges_of("1 2 {}") == "1>2:1");
  CHECK(edges_of("id,parent,km\n1,2,3") == "1>2:3");
  CHECK(edges_of("1 2 3 4") == "1>2:1");
  CHECK(edges_of("1 2 3 4", {.weight_column = "4"}) == "1>2:4");
  CHECK(edges_of("a,b,km,min\nx,y,3,4", {.weight_column = "min"}) == "x>y:4");
  CHECK(edges_of("a b red", {.undirected = true, .unweighted = true}) == "a=b:1");
  CHECK(edges_of("boss,hand\nann,bo", {.header = "yes"}) == "ann>bo:1");
  CHECK(edges_of("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2") ==
        "2=1:1 3=2:1");
  CHECK(edges_of("%%MatrixMarket matrix coordinate pattern general\n2 2 1\n2 1") == "2>1:1");

  CHECK(examples::parse_graph("900 7\n7 10", {}).names ==
        std::vector<std::string>{"7", "10", "900"});
  CHECK(examples::parse_graph("2 0\n0 1", {}).names.empty());
}

TEST_CASE("numbers and columns as other programs write them") {
  CHECK(edges_of("%%MatrixMarket matrix coordinate unsigned-integer general\n2 2 1\n2 1 7") ==
        "2>1:7");
  CHECK(edges_of("%%MatrixMarket matrix coordinate real general\n2 2 1\n2 1 1e-400") == "2>1:0");
  CHECK(edges_of("a,b,\"1,500.25\"\nb,c,\"2,000,000\"") == "a>b:1500.25 b>c:2000000");
  CHECK(edges_of("a;b;1.500,25\nb;c;1 500,25\nc;d;-1 500") == "a>b:1500.25 b>c:1500.25 c>d:-1500");
  CHECK(edges_of("0,a,b,5\n1,b,c,6") == "a>b:5 b>c:6");
  CHECK(edges_of("a -- b\nb -- c") == "a=b:1 b=c:1");
}

TEST_CASE("a doubtful file that follows the rules draws a warning") {
  const auto warnings = [](const std::string& text, const read_options& options = {}) {
    std::string all;
    for (const std::string& each : examples::parse_graph(text, options).warnings) all += each;
    return all;
  };
  CHECK(warnings("from,to,distance,time\na,b,1,2")
            .starts_with("every weight is 1, and columns 'distance', 'time'"));
  CHECK(warnings("from,to,distance,time\na,b,1,2", {.unweighted = true}).empty());
  CHECK(warnings("Source,Target,Type,Weight\na,b,Undirected,2").ends_with("see --undirected"));
  CHECK(warnings("Source,Target,Type,Weight\na,b,Undirected,2", {.undirected = true}).empty());
  CHECK(warnings("0 1 5\n1 0 3\n2 1 0").ends_with("adjacency matrix: save that as .npy"));
  CHECK(warnings("0 1 5\n1 2 3\n2 0 4").empty());
}

TEST_CASE("a space may stand for a tab, however late in the file") {
  std::string text;
  for (int i = 0; i < 5000; ++i) text += std::to_string(i) + (i == 4990 ? " 0\n" : "\t0\n");
  CHECK(examples::parse_graph(text, {}).nodes == 5000);
}

TEST_CASE("a malformed or ambiguous file is refused with its line and the cause") {
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"# nothing\n", "it has no edges"},
      {"1 2 3\n\n2 3\n", "line 3: it has 2 fields, but the first row has 3"},
      {"1,2,3\n2,3,\n", "line 2: the weight is missing"},
      {"1 2 3\n2 3 nan\n", "line 2: the weight 'nan' isn't a finite number"},
      {"1 2 9007199254740993\n", "line 1: the weight '9007199254740993' is past 2^53"},
      {"a;b;1,234\n", "line 1: the comma in '1,234' could mark decimals or thousands"},
      {"a;b;7\nb;c;1.234\n", "line 2: the point in '1.234' could mark decimals or thousands"},
      {"a,b,\"2,000\"\n", "line 1: the comma in '2,000' could mark decimals or thousands"},
      {"0,1,0,4\n1,0,2,0\n0,2,0,3\n4,0,3,0\n", "it looks like an adjacency matrix"},
      {",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n", "it looks like an adjacency matrix"},
      {"a -> b\nb <- c\n", "line 2: it has '<-' where the first edge has '->'"},
      {"p asn 4 2\nn 1\na 1 3 5\n", "line 1: expected 'p sp NODES ARCS'"},
      {"Roads,,\na,b,1\n", "line 1: 'Roads' isn't two nodes"},
      {"boss,hand\nann,bo\nbo,cy\n", "line 1: 'boss' and 'hand' could be headings or an edge"},
      {"7 8\n8 007\n", "line 2: '007' and '7' could be one node or two"},
      {"a,#b\n#b,c\n", "line 2: this could be a comment or an edge"},
      {"a,b\nb,\"c\n", "line 2: a quote is never closed"},
      {"0 1 {'weight': 3}\n", "line 1: NetworkX's attributes"},
      {"\x1f\x8b\x08", "it is compressed"},
      {banner + "2 3 0\n", "line 2: a graph's matrix is square"},
      {banner + "2 2 2\n1 2 1\n", "line 2: it declares 2 edges, but the file ends after 1"},
      {banner + "2 2 1\n0 2 1\n", "line 3: node '0' isn't a whole number from 1 to 2"},
      {"%%MatrixMarket matrix array real general\n",
       "line 1: a matrix that is 'array' can't be read"},
      {"p sp 2 1\na 1 2 3\na 2 1 3\n", "line 3: there are more edges than the 1"},
  };
  for (const auto& [text, cause] : cases) CHECK(edges_of(text).substr(0, cause.size()) == cause);
}

TEST_CASE("a damaged file gives a sound graph or a format error") {
  std::mt19937 engine(1);
  const auto below = [&](std::size_t count) { return engine() % count; };
  const std::string likely = "0123456789 \t,;\n\r\"#%.-+ecpa\0\xff"s;
  int accepted = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string text = same_graph[below(same_graph.size())];
    for (std::size_t edits = 1 + below(4); edits > 0; --edits) {
      text.replace(below(text.size() + 1), below(4), below(3), likely[below(likely.size())]);
    }
    try {
      const examples::graph g = examples::parse_graph(text, {});
      for (const auto [from, to, weight] : g.edges) {
        if (std::min(from, to) < 0 || std::max(from, to) >= g.nodes || !std::isfinite(weight))
          FAIL(text);
      }
      ++accepted;
    } catch (const examples::format_error&) {  // NOLINT(bugprone-empty-catch)
    }
  }
  CHECK(accepted > 1000);
}
