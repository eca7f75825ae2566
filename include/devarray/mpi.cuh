// Arrays whose rows are split among MPI's ranks, with stencils, reductions and .npy files on them.
// The program starts and ends MPI. Link `devarray::mpi`.
#pragma once

#include <devarray/mpi/npy.cuh>
#include <devarray/mpi/reductions.cuh>
#include <devarray/mpi/stepper.cuh>
#include <devarray/stencil.cuh>
