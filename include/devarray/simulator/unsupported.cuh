// What the simulator lacks, declared so that a use fails with the reason. A runtime call that is
// neither here nor in api/ fails to link.
#pragma once

#include <cuda_runtime.h>

/// Makes an error of any call that is compiled.
#define DEVARRAY_SIM_LACKS(what) __attribute__((error("the devarray simulator has no " what)))

namespace devarray::simulator {

template <class... Args>
DEVARRAY_SIM_LACKS("textures, surfaces or CUDA arrays")
cudaError_t texture_call(const Args&...);

}  // namespace devarray::simulator

#define cudaCreateTextureObject(...) devarray::simulator::texture_call(__VA_ARGS__)
#define cudaCreateSurfaceObject(...) devarray::simulator::texture_call(__VA_ARGS__)
#define cudaMallocArray(...) devarray::simulator::texture_call(__VA_ARGS__)
#define cudaMalloc3DArray(...) devarray::simulator::texture_call(__VA_ARGS__)

#define DEVARRAY_SIM_FETCH(name)                          \
  template <class Texel = void, class... Args>            \
  DEVARRAY_SIM_LACKS("textures, surfaces or CUDA arrays") \
  Texel name(Args...);
DEVARRAY_SIM_FETCH(tex1Dfetch)
DEVARRAY_SIM_FETCH(tex1D)
DEVARRAY_SIM_FETCH(tex2D)
DEVARRAY_SIM_FETCH(tex3D)
DEVARRAY_SIM_FETCH(tex2DLayered)
DEVARRAY_SIM_FETCH(surf1Dread)
DEVARRAY_SIM_FETCH(surf2Dread)
DEVARRAY_SIM_FETCH(surf3Dread)
DEVARRAY_SIM_FETCH(surf1Dwrite)
DEVARRAY_SIM_FETCH(surf2Dwrite)
DEVARRAY_SIM_FETCH(surf3Dwrite)
#undef DEVARRAY_SIM_FETCH

#undef __cluster_dims__
#define __cluster_dims__(...) _Pragma("GCC error \"the devarray simulator has no clusters\"")
