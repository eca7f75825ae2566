// Sorting, searching, scans, histograms, selection and ragged reductions, with NumPy's results.
// Each takes arrays or expressions, runs on the current stream, and returns a new array from the
// pool.
#pragma once

#include <devarray/algorithms/bincount.cuh>
#include <devarray/algorithms/histogram.cuh>
#include <devarray/algorithms/indexing.cuh>
#include <devarray/algorithms/interp.cuh>
#include <devarray/algorithms/joining.cuh>
#include <devarray/algorithms/quantile.cuh>
#include <devarray/algorithms/scans.cuh>
#include <devarray/algorithms/searchsorted.cuh>
#include <devarray/algorithms/segments.cuh>
#include <devarray/algorithms/sets.cuh>
#include <devarray/algorithms/sorting.cuh>
#include <devarray/algorithms/topk.cuh>
