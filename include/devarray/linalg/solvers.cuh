// The seam between the back ends.
#pragma once

#if defined(DEVARRAY_SIMULATOR)
#  include <devarray/linalg/solvers_lapack.cuh>
#else
#  include <devarray/linalg/solvers_cusolver.cuh>
#endif
