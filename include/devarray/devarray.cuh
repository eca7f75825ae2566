// The core of devarray: arrays, launches, ufuncs, reductions, streams and graphs. A plain .cpp file
// can include it to hold, allocate, slice and pass arrays; transfers and kernels need a .cu file.
#pragma once

#include <devarray/array/create.cuh>
#include <devarray/array/device_array.cuh>
#include <devarray/array/print.cuh>
#include <devarray/array/sequences.cuh>
#include <devarray/array/wrap.cuh>
#include <devarray/expr/explain.cuh>
#include <devarray/expr/guvectorize.cuh>
#include <devarray/expr/maths.cuh>
#include <devarray/expr/nan_reductions.cuh>
#include <devarray/expr/numpy_maths.cuh>
#include <devarray/expr/pad.cuh>
#include <devarray/expr/rearrange.cuh>
#include <devarray/expr/reductions.cuh>
#include <devarray/expr/reshape.cuh>
#include <devarray/expr/select.cuh>
#include <devarray/expr/subscripts.cuh>
#include <devarray/expr/vectorize.cuh>
#include <devarray/kernel/async_copy.cuh>
#include <devarray/kernel/atomic.cuh>
#include <devarray/kernel/collectives.cuh>
#include <devarray/kernel/shared.cuh>
#include <devarray/kernel/thread.cuh>
#include <devarray/launch/autotune.cuh>
#include <devarray/launch/for_each.cuh>
#include <devarray/launch/launch.cuh>
#include <devarray/runtime/capture/graph.cuh>
#include <devarray/runtime/memory/allocator.cuh>
#include <devarray/runtime/order/timing.cuh>
