// The seam between the back ends: CUB needs a GPU.
#pragma once

#if defined(DEVARRAY_SIMULATOR)
#  include <devarray/algorithms/primitives_host.cuh>
#else
#  include <devarray/algorithms/primitives_cub.cuh>
#endif
