// Thrust runs on the host here, and so lacks the policies that name a stream.
#pragma once
#pragma GCC system_header

#include <thrust/system/cpp/execution_policy.h>

#include_next <thrust/execution_policy.h>

THRUST_NAMESPACE_BEGIN
namespace cuda {

struct host_policy : system::cpp::execution_policy<host_policy> {
  /// The algorithm runs at once, so the stream's work must be done.
  host_policy on(cudaStream_t stream) const {
    cudaStreamSynchronize(stream);
    return *this;
  }
};

inline constexpr host_policy par{};
inline constexpr host_policy par_nosync{};

}  // namespace cuda
THRUST_NAMESPACE_END
