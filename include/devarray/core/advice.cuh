// What to do about the CUDA errors that people meet first.
#pragma once

#include <devarray/core/text.cuh>

#include <string>

namespace devarray::inline DEVARRAY_ABI::detail {

/// What a program was built with, and what it has found. 0 stands for none.
struct platform {
  int toolkit = CUDART_VERSION;  ///< Such as 12080, for 12.8.
  int driver = 0;                ///< The newest toolkit that it supports.
  int architecture = 0;          ///< Of the current device, such as 61.

  static platform current() noexcept {
    platform found;
    int device = 0;
    int major = 0;
    int minor = 0;
    cudaDriverGetVersion(&found.driver);
    if (cudaGetDevice(&device) == cudaSuccess) {
      cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
      cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
    }
    cudaGetLastError();
    found.architecture = 10 * major + minor;
    return found;
  }

  [[nodiscard]] std::string versions() const {
    const auto text = [](int version) { return concat(version / 1000, ".", version % 1000 / 10); };
    return concat("The program was built with CUDA ", text(toolkit),
                  ", but the driver supports only ", text(driver));
  }
};

/// A sentence to follow CUDA's own, or nothing. Only the errors that need it call `look`.
inline std::string advice(cudaError_t code, platform (*look)() = platform::current) {
  constexpr const char* no_gpu =
      ". No usable GPU was found; to run on the CPU, build with devarray-sim in place of nvcc, or "
      "with devarray_use_simulator() in CMake";
  switch (code) {
    case cudaErrorNoDevice: return no_gpu;
    case cudaErrorInsufficientDriver:
    case cudaErrorCallRequiresNewerDriver: {
      const platform found = look();
      if (found.driver == 0) return no_gpu;
      return concat(
          ". ", found.versions(), "; update the driver",
          found.toolkit >= 13000 && found.driver >= 12000 ? ", or build with CUDA 12.8" : "");
    }
    case cudaErrorSystemDriverMismatch:
      return ". The driver's library and its kernel module differ; after an update, reboot";
    case cudaErrorNoKernelImageForDevice: {
      const platform found = look();
      return concat(". The program was compiled for another GPU; rebuild it with -arch=sm_",
                    found.architecture,
                    found.toolkit >= 13000 && found.architecture < 75
                        ? " and CUDA 12.8 or 12.9, since 13 can't target this one"
                        : "");
    }
    case cudaErrorUnsupportedPtxVersion: {
      const platform found = look();
      return concat(". ", found.versions(),
                    ", and so can't compile its PTX; rebuild it with -arch=sm_", found.architecture,
                    ", or update the driver");
    }
    case cudaErrorLaunchTimeout:
      return ". This GPU drives a display, whose watchdog ends a kernel after a few seconds; split "
             "the work into shorter launches, or use a GPU with no display";
    case cudaErrorIllegalAddress:
      return ". An earlier kernel touched memory it doesn't own; -DDEVARRAY_CHECKED names it";
    case cudaErrorContextIsDestroyed:
      return ". The call uses something that cudaDeviceReset() destroyed";
    default: return "";
  }
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
