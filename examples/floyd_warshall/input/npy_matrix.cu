// A square .npy matrix of weights. Infinity, an integer type's largest value, or false is no edge.
#include "../distances.hpp"
#include "common/dtype.cuh"
#include "read_graph.hpp"

namespace examples {
namespace {

namespace da = devarray;

template <class T>
void add_row(graph& read, node from, const da::host_array<T>& row) {
  for (node to = 0; to < read.nodes; ++to) {
    const auto weight = static_cast<double>(row[to]);
    bool is_exact = true;
    if constexpr (std::same_as<T, bool>) {
      if (!row[to]) continue;
    } else if constexpr (std::integral<T>) {
      if (row[to] == std::numeric_limits<T>::max()) continue;
      is_exact = std::abs(static_cast<long double>(row[to])) <= largest_exact_weight;
    }
    if (weight == INFINITY || (from == to && weight == 0)) continue;
    if (!std::isfinite(weight) || !is_exact) {
      throw format_error("entry (" + std::to_string(from) + ", " + std::to_string(to) + ") is " +
                         (is_exact ? std::to_string(weight) + "; write inf for no edge"
                                   : "past 2^53, and would be rounded"));
    }
    read.edges.push_back({from, to, weight});
  }
}

}  // namespace

graph read_npy_graph(const std::string& path) {
  const da::npy_header header = da::npy_info(path);
  if (header.shape.size() != 2 || header.shape[0] != header.shape[1]) {
    throw format_error("a graph's matrix is square, but this is " + describe(header));
  }
  const da::index_t n = header.shape[0];
  require_room(n, "auto");
  graph read{.nodes = n, .format = "NumPy matrix (" + header.dtype + ')', .weights = "the entries"};
  with_dtype(header, [&]<class T>(std::type_identity<T>) {
    if constexpr (is_complex<T>) {
      throw format_error("weights can't be complex");
    } else {
      // Some 2^24 entries at a time, since the file's type may be far wider than the solver's.
      const da::index_t batch = (1 << 24) / std::max<da::index_t>(n, 1) + 1;
      for (da::index_t first = 0; first < n; first += batch) {
        const auto rows = da::load_npy<T, 2>(path, da::range(first, first + batch));
        for (da::index_t i = 0; i < rows.shape(0); ++i) {
          add_row(read, static_cast<node>(first + i), rows[i].copy_to_host());
        }
      }
    }
  });

  const auto zeros = std::ranges::count(read.edges, 0.0, &edge::weight);
  if (zeros > 0 && std::ssize(read.edges) >= n * (n - 1)) {
    read.weights += ", and its " + std::to_string(zeros) +
                    " zeros are edges (for no edge, write inf or save a bool matrix)";
  }
  return read;
}

}  // namespace examples
