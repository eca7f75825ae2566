// The simulator's CUDA runtime: the calls that take a `__device__` or `__constant__` variable
// itself. The toolkit shows these overloads only to nvcc.
#pragma once

#include <devarray/simulator/api/copy.cuh>

namespace devarray::simulator {

/// Makes a variable known as device memory, and gives its address.
template <class Variable>
const void* as_symbol(Variable& variable) {
  machine::get()->memory.adopt(bytes_of(variable), memory_kind::variable);
  return bytes_of(variable).data();
}

}  // namespace devarray::simulator

template <class Variable>
cudaError_t cudaMemcpyToSymbol(Variable& symbol, const void* from, std::size_t bytes,
                               std::size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol(devarray::simulator::as_symbol(symbol), from, bytes, offset, kind);
}

template <class Variable>
cudaError_t cudaMemcpyToSymbolAsync(Variable& symbol, const void* from, std::size_t bytes,
                                    std::size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                    cudaStream_t stream = nullptr) {
  return cudaMemcpyToSymbolAsync(devarray::simulator::as_symbol(symbol), from, bytes, offset, kind,
                                 stream);
}

template <class Variable>
cudaError_t cudaMemcpyFromSymbol(void* to, Variable& symbol, std::size_t bytes,
                                 std::size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(to, devarray::simulator::as_symbol(symbol), bytes, offset, kind);
}

template <class Variable>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, Variable& symbol, std::size_t bytes,
                                      std::size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                      cudaStream_t stream = nullptr) {
  return cudaMemcpyFromSymbolAsync(to, devarray::simulator::as_symbol(symbol), bytes, offset, kind,
                                   stream);
}

template <class Variable>
cudaError_t cudaGetSymbolAddress(void** address, Variable& symbol) {
  *address = const_cast<void*>(devarray::simulator::as_symbol(symbol));
  return devarray::simulator::context_status();
}

template <class Variable>
cudaError_t cudaGetSymbolSize(std::size_t* bytes, Variable& symbol) {
  *bytes = sizeof symbol;
  return devarray::simulator::context_status();
}
