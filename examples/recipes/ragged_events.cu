// Collisions with a varying number of muons each, stored flat with offsets: a cut, each event's
// sum, minimum and invariant mass, and a weighted histogram. No kernel is written.
#include <devarray/algorithms.cuh>
#include <devarray/random.cuh>

#include <cuda/std/functional>

#include "recipe.cuh"

namespace da = devarray;

void analyse_events() {
  const da::index_t events = examples::default_size(1'000'000, 301);
  da::generator random(3);
  const auto offsets = da::exclusive_scan(random.integers<int>(0, 7, events + 1));
  const da::index_t muons = offsets.at(events);
  const da::device_array pt = 5 + 60 * random.uniform<double>(muons);
  const auto eta = random.normal<double>(muons);
  const da::device_array phi = 6.283 * random.uniform<double>(muons);
  const auto weights = random.uniform<double>(events);

  const da::device_array selected = pt > 20 && da::abs(eta) < 2.4;
  const auto total = [&](auto x) {
    return da::segment_reduce(da::where(selected, std::move(x), 0), offsets, 0,
                              cuda::std::plus<>());
  };
  const auto sum_pt = total(pt.share());
  const auto least = [] DEVARRAY_LAMBDA(double a, double b) { return da::minimum(a, b); };
  const auto least_pt =
      da::segment_reduce(da::where(selected, pt, INFINITY), offsets, INFINITY, least);
  const auto energy = total(pt * da::cosh(eta));
  const auto px = total(pt * da::cos(phi));
  const auto py = total(pt * da::sin(phi));
  const auto pz = total(pt * da::sinh(eta));
  const da::device_array mass = da::sqrt(da::abs(energy * energy - px * px - py * py - pz * pz));
  const auto spectrum = da::histogram(mass, da::linspace<double>(10, 410, 9), weights);
  std::cout << "mass spectrum: " << spectrum << '\n';

  // The reference takes the mass from pairs of muons, which needs no components.
  const auto at = offsets.to_vector();
  const auto p = pt.to_vector();
  const auto y = eta.to_vector();
  const auto angle = phi.to_vector();
  const auto w = weights.to_vector();
  const auto found =
      std::array{sum_pt.to_vector(), least_pt.to_vector(), mass.to_vector(), spectrum.to_vector()};
  std::array<double, 8> bins{};
  examples::verify("the per-event values", events, [&](da::index_t event) {
    const auto passes = [&](da::index_t i) { return p[i] > 20 && std::abs(y[i]) < 2.4; };
    double sum = 0;
    double lowest = INFINITY;
    double squared = 0;
    for (auto i = at[event]; i < at[event + 1]; ++i) {
      if (!passes(i)) continue;
      sum += p[i];
      lowest = std::min(lowest, p[i]);
      for (auto j = at[event]; j < i; ++j) {
        if (passes(j)) squared += 2 * p[i] * p[j] * (cosh(y[i] - y[j]) - cos(angle[i] - angle[j]));
      }
    }
    const double m = std::sqrt(squared);
    if (m >= 10 && m < 410) bins[int((m - 10) / 50)] += w[event];
    return examples::is_close(found[0][event], sum, 1e-9) && found[1][event] == lowest &&
           examples::is_close(found[2][event], m, 1e-3);
  });
  examples::verify("the histogram", std::ssize(bins), [&](da::index_t bin) {
    return examples::is_close(found[3][bin], bins[bin], 1e-9 * bins[bin]);
  });
}

int main() { return examples::run_recipe(analyse_events); }
