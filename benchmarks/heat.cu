#include "harness.cuh"
#include "heat/solver.cuh"

namespace bench {
namespace {

/// The example's simple kernel takes a plate of any size. This one spares that arithmetic.
template <class T>
__global__ void plain_step(const T* u, T* next, int rows, int cols,
                           examples::heat_problem<T> problem) {
  const int i = int(blockIdx.y * blockDim.y + threadIdx.y);
  const int j = int(blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= rows || j >= cols) return;
  const T* const cell = u + (i * cols + j);
  const T above = i > 0 ? cell[-cols] : problem.top;
  const T below = i + 1 < rows ? cell[cols] : problem.bottom;
  const T left = j > 0 ? cell[-1] : problem.left;
  const T right = j + 1 < cols ? cell[1] : problem.right;
  next[i * cols + j] = examples::heat_update(*cell, above + left, below + right, problem.alpha);
}

/// Against one launch a step, replayed from a graph if `replayed`. Both start from one random
/// plate, and must end on the same values.
template <class T>
result heat(const da::shape<2>& plate, int steps, bool replayed, int rounds = sweep_rounds) {
  const examples::heat_problem<T> problem;
  auto u = random_array<T>(plate.size(), 1).reshape(plate);
  auto next = da::empty_like(u);
  examples::heat_solver<T> solver(u.copy(), problem);

  const int across = plate[1] >= 128 ? 128 : 4;
  const auto plain = [&](const da::device_array<T, 2>& from, da::device_array<T, 2>& to) {
    da::launch(plain_step<T>, da::cover(plate, {512 / across, across}), from, to, plate[0],
               plate[1], problem);
  };
  const auto simple_steps = [&] {
    for (int step = 0; step < steps; step += 2) {
      plain(u, next);
      plain(next, u);
    }
  };
  const da::graph graph = replayed ? da::capture(simple_steps) : da::graph();
  const auto theirs = [&] { replayed ? graph.launch() : simple_steps(); };
  const auto ours = [&] { solver.advance(steps); };
  ours();
  theirs();
  examples::verify("the tuned kernel", 1, [&](da::index_t) {
    return da::all_of(solver.plate().ravel() == u.ravel()).item();
  });
  return compare(ours, theirs, rounds);
}

}  // namespace

std::vector<row> heat_rows() {
  const std::string each_step = "one launch a step";
  const std::string from_graph = each_step + ", replayed from a graph";
  std::vector<row> rows{
      {"heat/f64/512", from_graph,
       [] { return heat<double>({512, 512}, 5000, true, usual_rounds); }},
      {"heat/f64/16384", each_step, [] { return heat<double>({16384, 16384}, 256, false); }},
      {"heat/f32/16384", each_step, [] { return heat<float>({16384, 16384}, 256, false); }},
  };
  for (const da::shape<2> plate : {da::shape(256, 256),
                                   {1024, 1024},
                                   {1280, 1280},
                                   {2048, 2048},
                                   {4096, 4096},
                                   {8192, 8192},
                                   {32768, 32768},
                                   {1, 1 << 20},
                                   {1 << 20, 3}}) {
    const int steps = plate.size() > 1 << 24 ? 40 : 768;
    rows.push_back({"sweep/heat/" + name_of(plate), from_graph,
                    [=] { return heat<double>(plate, steps, true); }});
  }
  return rows;
}

}  // namespace bench
