#pragma once

#include <devarray/core/basics.cuh>

#include <cstddef>

namespace devarray::inline DEVARRAY_ABI::detail {

class plan;
struct raw_config;

/// While this thread has one, the engine tells it of each kernel and allocation, and makes none.
/// Abstract, so that only a program that calls `explain` compiles the report.
class rehearsal {
 public:
  /// Gives an address that stands for the memory.
  virtual const void* note_allocation(std::size_t bytes) = 0;
  virtual void note_plan(const plan& work) = 0;
  virtual void note_launch(const char* schedule, const plan& work, const raw_config& config) = 0;

 protected:
  ~rehearsal() = default;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail
