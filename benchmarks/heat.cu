#include "harness.cuh"
#include "heat/solver.cuh"

namespace bench {
namespace {

/// Against one launch a step, replayed from a graph if `replayed`. Both start from one random
/// plate, and must end on the same values.
template <class T>
result heat(const da::shape<2>& plate, int steps, bool replayed, int rounds = sweep_rounds) {
  const examples::heat_problem<T> problem;
  auto u = random_array<T>(plate.size(), 1).reshape(plate);
  auto next = da::empty_like(u);
  examples::heat_solver<T> solver(u.copy(), problem);

  const auto simple_steps = [&] {
    for (int step = 0; step < steps; step += 2) {
      examples::simple_step(u, next, problem);
      examples::simple_step(next, u, problem);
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
    rows.push_back({"sweep/heat/" + std::to_string(plate[0]) + "x" + std::to_string(plate[1]),
                    from_graph, [=] { return heat<double>(plate, steps, true); }});
  }
  return rows;
}

}  // namespace bench
