#pragma once

#include "graph.hpp"
#include "solver/distance.cuh"

namespace examples {

template <distance_type T>
__global__ void place_arcs(da::view<const edge> arcs, da::view<T, 2> weights) {
  for (const da::index_t k : da::grid_stride(arcs.size())) {
    weights(arcs[k].from, arcs[k].to) = static_cast<T>(arcs[k].weight);
  }
}

/// The solver's input, built on the device. `T` must hold every weight.
template <distance_type T>
da::device_array<T, 2> weight_matrix(const adjacency& graph) {
  constexpr std::size_t batch = std::size_t{1} << 20;  // A dense graph's arcs outweigh its matrix.
  auto weights = da::full({graph.nodes(), graph.nodes()}, T{unreachable<T>});
  for (auto rest = graph.arcs(); !rest.empty(); rest = rest.subspan(std::min(batch, rest.size()))) {
    da::launch(place_arcs<T>, da::saturate(),
               da::to_device(rest.first(std::min(batch, rest.size()))), weights);
  }
  return weights;
}

}  // namespace examples
