// Arrays, a stream and a graph that are made before main and destroyed after it.
#include <devarray/devarray.cuh>

namespace da = devarray;

da::device_array<int> late;
const da::stream side;
da::graph replay;
da::pinned_array<int> host(4);
const auto early = da::arange<int>(4);

int main() {
  replay = da::capture([] {
    late = da::eval(early * 2);
    late.copy_to_host_async(host);
  });
  replay.launch(side);
  return host[3] == 6 ? 0 : 1;
}
