// Principal components: the eigenvectors of the covariance. The points here are noise, stretched
// along one known direction.
#include <devarray/linalg.cuh>
#include <devarray/random.cuh>

#include "recipe.cuh"

namespace da = devarray;
using da::_;

void find_components() {
  const da::index_t count = examples::default_size(1'000'001, 2'001);
  const std::vector<double> direction{0.5, -0.5, 0, 0.1, 0.7};
  da::generator random(9);
  const da::device_array points =
      random.normal<double>({count, 5}) +
      outer(10 * random.normal<double>(count), da::to_device(direction));

  const auto [variances, components] = eigh(cov(points.transpose()));
  const auto scores = matmul(points - mean(points, da::axis(0)), components(_, -1));
  std::cout << "variances " << variances << "\nthe first component is " << components(_, -1)
            << '\n';

  const auto first = components(_, -1).to_vector();
  examples::verify("the first component", 5, [&](da::index_t k) {
    return examples::is_close(std::copysign(1.0, first[0]) * first[k], direction[k],
                              0.5 / std::sqrt(count));
  });
  double squares = 0;
  for (const double score : scores.to_vector()) squares += score * score;
  examples::verify("its variance", 1, [&](da::index_t) {
    return examples::is_close(squares / double(count - 1), variances.at(-1), 1e-8);
  });
}

int main() { return examples::run_recipe(find_components); }
