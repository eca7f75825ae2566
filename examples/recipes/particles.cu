// An array of structs: particles fall through an absorber, a kernel draws the fate of each, and
// the survivors are kept.
#include <devarray/algorithms.cuh>
#include <devarray/random.cuh>

#include "recipe.cuh"

namespace da = devarray;

struct particle {
  float height;
  float speed;
  int id;
};

constexpr float gravity = -9.81F;
constexpr float time_step = 0.25F;
constexpr float absorbed_a_step = 0.2F;

__global__ void propagate(da::view<particle> particles, da::random_sequences sequences,
                          da::view<bool> survives) {
  for (auto i : da::grid_stride(particles.size())) {
    particle& p = particles[i];
    p.height += (p.speed + gravity * time_step / 2) * time_step;
    p.speed += gravity * time_step;
    // By the particle, so that its fate depends on neither the grid nor the others' fates.
    survives[i] = sequences[p.id].uniform<float>() >= absorbed_a_step;
  }
}

void follow_particles() {
  const da::index_t n = examples::default_size(4'000'001, 2'001);
  const int steps = 4;
  std::vector<particle> start(n);
  for (int id = 0; id < n; ++id) start[id] = {100, float(id % 17), id};

  da::generator random(7);
  auto particles = da::to_device(start);
  for (int step = 0; step < steps; ++step) {
    da::device_array<bool> survives(particles.size());
    da::launch(propagate, da::saturate(), particles, random.sequences(n), survives);
    particles = da::compress(survives, particles);
  }
  const double share = double(particles.size()) / double(n);
  const double chance = std::pow(1 - absorbed_a_step, steps);
  std::cout << share << " of the particles survive, for a chance of " << chance << '\n';

  // The CPU repeats the draws, and takes the flight from its closed form.
  da::generator again(7);
  for (int step = 0; step < steps; ++step) {
    const da::random_sequences sequences = again.sequences(n);
    std::erase_if(start, [&](const particle& p) {
      return sequences[p.id].uniform<float>() < absorbed_a_step;
    });
  }
  examples::verify("the count of survivors", 1, [&](da::index_t) {
    return particles.size() == std::ssize(start) &&
           examples::is_close(share, chance, 2.5 / std::sqrt(n));
  });
  const auto end = particles.to_vector();
  examples::verify("propagate", particles.size(), [&](da::index_t i) {
    const double t = steps * time_step;
    const double height = start[i].height + start[i].speed * t + gravity * t * t / 2;
    return end[i].id == start[i].id && examples::is_close(end[i].height, height, 1e-3);
  });
}

int main() { return examples::run_recipe(follow_particles); }
