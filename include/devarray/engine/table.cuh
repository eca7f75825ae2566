// A formula that another formula indexes as it likes, which is how gathers, rolls and pads fuse.
//
// A table is indexed along `K` axes. Along the rest it moves in step with the result, so each of
// its operands has a position operand outside, which gives the address to start from.
#pragma once

#include <devarray/engine/loader.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

template <class T, int K>
struct table_operand {
  [[nodiscard]] __device__ T* find(index_t start, const indices<K>& index) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    T* const found = reinterpret_cast<T*>(start + strided_offset(index, strides));
#if defined(__CUDA_ARCH__)
    __builtin_assume(__isGlobal(found));
#endif
    return found;
  }

  [[nodiscard]] __device__ loaded_t<T> load(index_t start, const indices<K>& index) const {
    if constexpr (positional<T>) {
      return start + strided_offset(index, strides);
    } else {
      return *find(start, index);
    }
  }

  indices<K> strides;  ///< In bytes, for an operand in memory.
};

template <class Source, int K>
struct table_operand<generated<Source>, K> {
  [[nodiscard]] __device__ typename Source::value_type load(index_t start,
                                                            const indices<K>& index) const {
    return generate_one<Source>(key, start + strided_offset(index, strides));
  }

  indices<K> strides;
  source_key key;
};

template <class T, int K>
void give_key([[maybe_unused]] table_operand<T, K>& to, [[maybe_unused]] const source_key& key) {
  if constexpr (requires { to.key; }) to.key = key;
}

/// A table, as one element of the result sees it. Indices must be in range.
template <class Table>
struct table_cursor {
  using value_type = typename Table::element;

  __device__ value_type operator()(const indices<Table::rank>& index) const {
    return table.read(starts, index);
  }

  /// For the table of a plain array.
  [[nodiscard]] __device__ value_type* address(const indices<Table::rank>& index) const {
    return nth<0>(table.operands).find(starts[0], index);
  }

  const Table& table;
  index_t starts[Table::arity + 1];
};

template <class Formula, int K, class Indices, class... Elements>
struct table_node;

template <class Formula, int K, std::size_t... Is, class... Elements>
struct table_node<Formula, K, std::index_sequence<Is...>, Elements...>
    : node<table_cursor<table_node<Formula, K, std::index_sequence<Is...>, Elements...>>,
           sizeof...(Elements), Formula::is_pure, true> {
  using element = typename Formula::value_type;
  static constexpr int rank = K;

  template <std::size_t First, class Values>
  __device__ table_cursor<table_node> at([[maybe_unused]] const Values& values) const {
    return {*this, {nth<First + Is>(values)...}};
  }

  __device__ element read([[maybe_unused]] const index_t* starts,
                          [[maybe_unused]] const indices<K>& index) const {
    return formula.template at<0>(
        bundle<loaded_t<Elements>...>{{nth<Is>(operands).load(starts[Is], index)}...});
  }

  Formula formula;
  bundle<table_operand<Elements, K>...> operands;
};

}  // namespace devarray::inline DEVARRAY_ABI::detail
