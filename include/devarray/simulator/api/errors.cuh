// The part of the CUDA runtime that the simulator has, under CUDA's own names, so that the library
// and the user's code call it unchanged. This file has the error codes.
#pragma once

#include <devarray/simulator/machine.cuh>

namespace devarray::simulator {

struct error_text {
  cudaError_t code;
  const char* name;
  const char* meaning;
};

/// For the codes that the simulator returns, in CUDA's words.
inline error_text describe_error(cudaError_t code) {
#define DEVARRAY_SIM_ERROR(name, meaning) \
  error_text { name, #name, meaning }
  constexpr std::array known{
      DEVARRAY_SIM_ERROR(cudaSuccess, "no error"),
      DEVARRAY_SIM_ERROR(cudaErrorInvalidValue, "invalid argument"),
      DEVARRAY_SIM_ERROR(cudaErrorMemoryAllocation, "out of memory"),
      DEVARRAY_SIM_ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
      DEVARRAY_SIM_ERROR(cudaErrorInvalidPitchValue, "invalid pitch argument"),
      DEVARRAY_SIM_ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
      DEVARRAY_SIM_ERROR(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
      DEVARRAY_SIM_ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
      DEVARRAY_SIM_ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
      DEVARRAY_SIM_ERROR(cudaErrorUnsupportedLimit, "limit is not supported on this architecture"),
      DEVARRAY_SIM_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
      DEVARRAY_SIM_ERROR(cudaErrorNotReady, "device not ready"),
      DEVARRAY_SIM_ERROR(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
      DEVARRAY_SIM_ERROR(cudaErrorAssert, "device-side assert triggered"),
      DEVARRAY_SIM_ERROR(cudaErrorHostMemoryAlreadyRegistered,
                         "part or all of the requested memory range is already mapped"),
      DEVARRAY_SIM_ERROR(cudaErrorHostMemoryNotRegistered,
                         "pointer does not correspond to a registered memory region"),
      DEVARRAY_SIM_ERROR(cudaErrorMisalignedAddress, "misaligned address"),
      DEVARRAY_SIM_ERROR(cudaErrorLaunchFailure, "unspecified launch failure"),
      DEVARRAY_SIM_ERROR(cudaErrorCooperativeLaunchTooLarge,
                         "too many blocks in cooperative launch"),
      DEVARRAY_SIM_ERROR(cudaErrorNotSupported, "operation not supported"),
      DEVARRAY_SIM_ERROR(cudaErrorStreamCaptureUnsupported,
                         "operation not permitted when stream is capturing"),
      DEVARRAY_SIM_ERROR(cudaErrorStreamCaptureInvalidated,
                         "operation failed due to a previous error during capture")};
  for (const error_text& each : known) {
    if (each.code == code) return each;
  }
  return DEVARRAY_SIM_ERROR(cudaErrorUnknown, "unknown error");
#undef DEVARRAY_SIM_ERROR
}

}  // namespace devarray::simulator

// Hidden, so that a real runtime in the process, such as PyTorch's, doesn't take their place.
#pragma GCC visibility push(hidden)

extern "C" {

inline cudaError_t cudaPeekAtLastError() {
  devarray::simulator::context_status();
  return devarray::simulator::last_error;
}

inline cudaError_t cudaGetLastError() {
  devarray::simulator::context_status();
  return std::exchange(devarray::simulator::last_error, cudaSuccess);
}

inline const char* cudaGetErrorName(cudaError_t code) {
  return devarray::simulator::describe_error(code).name;
}

inline const char* cudaGetErrorString(cudaError_t code) {
  return devarray::simulator::describe_error(code).meaning;
}

}  // extern "C"

#pragma GCC visibility pop
