// Gray-Scott reaction and diffusion: two chemicals that grow patterns.
#include <devarray/random.cuh>
#include <devarray/stencil.cuh>

#include "../common/command_line.hpp"
#include "../common/image.hpp"
#include "recipe.cuh"

#include <cuda/std/tuple>

namespace da = devarray;

struct reaction {
  using field = da::window<float, 2>;

  __device__ cuda::std::tuple<float, float> operator()(field u, field v) const {
    const auto spread = [](field w) {
      return w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1) - 4 * w(0, 0);
    };
    const float used = u(0, 0) * v(0, 0) * v(0, 0);
    return {u(0, 0) + 0.16F * spread(u) - used + feed * (1 - u(0, 0)),
            v(0, 0) + 0.08F * spread(v) + used - (feed + kill) * v(0, 0)};
  }

  float feed;
  float kill;
};

/// Patterns amplify rounding, so the CPU checks only a few steps, from wherever the GPU has got to.
void check_steps(const reaction& rule, da::device_array<float, 2> u, da::device_array<float, 2> v) {
  constexpr int steps = 20;
  const da::index_t n = u.shape(0);
  auto expected = std::array{da::astype<double>(u).to_vector(), da::astype<double>(v).to_vector()};
  da::stencil(rule, da::boundary::wrap).iterate(steps, u, v);
  for (int step = 0; step < steps; ++step) {
    const auto old = expected;
    for (da::index_t at = 0; at < n * n; ++at) {
      const da::index_t row = at / n * n;
      const auto spread = [&](const std::vector<double>& w) {
        return w[(at + n) % (n * n)] + w[(at + n * n - n) % (n * n)] + w[row + (at + 1) % n] +
               w[row + (at + n - 1) % n] - 4 * w[at];
      };
      const double used = old[0][at] * old[1][at] * old[1][at];
      expected[0][at] += 0.16 * spread(old[0]) - used + rule.feed * (1 - old[0][at]);
      expected[1][at] += 0.08 * spread(old[1]) + used - (rule.feed + rule.kill) * old[1][at];
    }
  }
  const auto found = std::array{u.to_vector(), v.to_vector()};
  examples::verify("the reaction", 2 * n * n, [&](da::index_t i) {
    return examples::is_close(found[i % 2][i / 2], expected[i % 2][i / 2], 1e-5);
  });
}

int main(int argc, char** argv) {
  da::index_t n = examples::default_size(512, 12);
  da::index_t steps = examples::default_size(20'000, 10);
  double feed = 0.037;
  double kill = 0.06;
  std::string png;
  examples::command_line cli("Grows Gray-Scott patterns.");
  cli.add_count("--n", n, "The side of the grid");
  cli.add_count("--steps", steps, "Time steps", 0);
  cli.add_real("--feed", feed, "The rate at which the first chemical is fed");
  cli.add_real("--kill", kill, "The rate at which the second is removed");
  cli.add_output("--png", png, "Draw the second chemical in this file");
  return cli.run(argc, argv, [&] {
    examples::require_folder_of(png);
    examples::print_back_end();
    const reaction rule{float(feed), float(kill)};
    auto u = da::ones<float>({n, n});
    auto v = da::zeros<float>({n, n});
    const da::range middle(2 * n / 5, 3 * n / 5 + 1);
    u(middle, middle) = 0.5F;
    v(middle, middle) = 0.5F * da::generator(1).uniform<float>(v(middle, middle).shape());
    da::stencil(rule, da::boundary::wrap).iterate(steps, u, v);

    check_steps(rule, u.copy(), v.copy());
    std::cout << "verified: 20 further steps match the CPU's\n";
    if (png.empty()) return;
    std::vector<examples::rgb> pixels;
    for (const std::uint8_t level : da::astype<std::uint8_t>(da::clip(600 * v, 0, 255)).to_vector())
      pixels.push_back({level, level, std::uint8_t(90 + level / 2)});
    examples::save_png(png, pixels, static_cast<int>(n));
  });
}
