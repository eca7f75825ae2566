// Overlaps upload, compute and download on three streams. There is no event in it: the arrays see
// that a buffer is still in use on another stream, and order the work themselves.
#include <devarray/devarray.cuh>

#include <iostream>
#include <numeric>

namespace da = devarray;

int main() {
  const da::index_t chunk = da::is_simulated ? 1 << 10 : 1 << 20;
  const da::index_t n = 16 * chunk;
  da::pinned_array<int> input(n);
  da::pinned_array<int> output(n);
  std::iota(input.begin(), input.end(), 0);

  const da::stream upload;
  const da::stream compute;
  const da::stream download;
  da::device_array<int, 2> buffers({3, chunk});

  for (da::index_t i = 0; i < n / chunk; ++i) {
    auto buffer = buffers[i % 3];
    const da::range part(i * chunk, (i + 1) * chunk);
    {
      const da::stream_scope scope(upload);
      buffer.copy_from_host_async(input.slice(part));
    }
    {
      const da::stream_scope scope(compute);
      buffer(da::_) = 3 * buffer + 1;
    }
    const da::stream_scope scope(download);
    buffer.copy_to_host_async(output.slice(part));
  }

  // Reading the pinned array waits for the last download.
  const bool right = std::equal(output.begin(), output.end(), input.begin(),
                                [](int y, int x) { return y == 3 * x + 1; });
  std::cout << (right ? "verified " : "WRONG: ") << n << " elements on "
            << da::current_device().name << '\n';
  return right ? 0 : 1;
}
