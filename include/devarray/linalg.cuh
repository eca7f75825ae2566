// NumPy's linear algebra, for stacks of matrices in the last two axes, on any strides. No input is
// overwritten. Link `devarray::linalg`, or add -lcublas, and -lcusolver for a factorisation.
#pragma once

#include <devarray/linalg/norms.cuh>
#include <devarray/linalg/products.cuh>

// A toolkit may come without cuSOLVER.
#if defined(DEVARRAY_SIMULATOR) || __has_include(<cusolverDn.h>)
#  include <devarray/linalg/factorisations.cuh>
#  include <devarray/linalg/solve.cuh>
#  include <devarray/linalg/svd.cuh>
#endif
