// A perceptron's forward pass: hidden layers with layer norm and ReLU, and then a softmax.
#include <devarray/linalg.cuh>

#include "workload.cuh"

namespace da = devarray;
using da::keepdims;

using matrix = da::device_array<float, 2>;

matrix solve(matrix x, da::device_array<float, 3> weights, matrix gains, matrix biases,
             matrix last) {
  const auto activate = da::fuse([](auto h, auto gain, auto bias) {
    auto d = h - mean(h, keepdims(1));
    return maximum(d * rsqrt(mean(square(d), keepdims(1)) + 1e-5) * gain + bias, 0);
  });
  const auto softmax = da::fuse([](auto h) {
    auto e = exp(h - max(h, keepdims(1)));
    return e / sum(e, keepdims(1));
  });
  for (da::index_t k = 0; k < weights.shape(0); ++k)
    x = activate(matmul(x, weights[k]), gains[k], biases[k]);
  return softmax(matmul(x, last));
}

int main() { return workloads::run(solve); }
