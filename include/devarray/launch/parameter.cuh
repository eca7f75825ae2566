// The kinds of kernel parameter that an array converts to. Spans and mdspans are recognised by
// their members, so that the core includes neither.
#pragma once

#include <devarray/array/device_array.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

inline constexpr int any_rank = -1;

/// Has `element_type`, `rank`, `contiguous` and `make(data, layout)`, if `P` takes an array.
template <class P>
struct array_parameter {};

template <class P>
concept takes_array = requires { array_parameter<P>::rank; };

template <class T, int Rank, bool Contiguous>
struct parameter_traits {
  using element_type = T;
  static constexpr int rank = Rank;
  static constexpr bool contiguous = Contiguous;
};

template <class T, int N>
struct array_parameter<view<T, N>> : parameter_traits<T, N, true> {
  static view<T, N> make(T* data, const layout<N>& elements, const call_site& /*where*/) {
    return {data, elements.extents};
  }
};

template <class T, int N>
struct array_parameter<strided_view<T, N>> : parameter_traits<T, N, false> {
  static strided_view<T, N> make(T* data, const layout<N>& elements, const call_site& /*where*/) {
    return {data, elements.extents, elements.strides};
  }
};

template <class T>
struct array_parameter<T*> : parameter_traits<T, any_rank, true> {
  template <int N>
  static T* make(T* data, const layout<N>& /*elements*/, const call_site& /*where*/) {
    return data;
  }
};

inline void require_static_extent(std::size_t declared, index_t extent, const call_site& where) {
  constexpr auto dynamic = static_cast<std::size_t>(-1);
  if (declared != dynamic && !std::cmp_equal(declared, extent)) {
    throw launch_error(
        concat("the kernel's parameter has a fixed extent of ", declared, ", not ", extent), where);
  }
}

template <class P>
concept span_like = requires(const P& span) {
  P::extent;
  span.size_bytes();
};

template <span_like Span>
struct array_parameter<Span> : parameter_traits<typename Span::element_type, any_rank, true> {
  template <int N>
  static Span make(typename Span::pointer data, const layout<N>& elements, const call_site& where) {
    require_static_extent(Span::extent, elements.extents.size(), where);
    return Span(data, static_cast<std::size_t>(elements.extents.size()));
  }
};

template <class P>
concept mdspan_like = requires {
  typename P::mapping_type;
  typename P::extents_type;
};

template <mdspan_like Mdspan>
struct array_parameter<Mdspan>
    : parameter_traits<typename Mdspan::element_type, static_cast<int>(Mdspan::rank()), false> {
  using index_type = typename Mdspan::index_type;
  using mapping_type = typename Mdspan::mapping_type;

  template <std::derived_from<error> Error = launch_error, int N>
  static Mdspan make(typename Mdspan::element_type* data, const layout<N>& elements,
                     const call_site& where) {
    const auto refuse = [&] {
      throw Error(concat("this kind of mdspan can't describe an array of shape ", elements.extents,
                         " and strides ", elements.strides),
                  where);
    };
    const byte_span bytes = elements.span(data);
    if (!std::in_range<index_type>((bytes.end - bytes.begin) / sizeof(*data))) refuse();
    for (int axis = 0; axis < N; ++axis) {
      require_static_extent(Mdspan::static_extent(std::size_t(axis)), elements.extents[axis],
                            where);
      if (elements.strides[axis] <= 0 && elements.extents[axis] > 1) refuse();
    }

    const Mdspan result(data, mapping(elements, std::make_integer_sequence<int, N>()));
    if constexpr (N > 0) {
      for (int axis = 0; axis < N && !bytes.empty(); ++axis) {
        const auto stride = static_cast<index_t>(result.stride(std::size_t(axis)));
        if (elements.extents[axis] > 1 && stride != elements.strides[axis]) refuse();
      }
    }
    return result;
  }

 private:
  template <int... Axes>
  static mapping_type mapping(const layout<sizeof...(Axes)>& elements,
                              std::integer_sequence<int, Axes...> /*axes*/) {
    const typename Mdspan::extents_type extents(index_type(elements.extents[Axes])...);
    if constexpr (requires(const mapping_type& strided) { strided.strides(); }) {
      using strides = decltype(std::declval<mapping_type>().strides());
      return {extents, strides{index_type(std::max<index_t>(elements.strides[Axes], 1))...}};
    } else {
      return mapping_type(extents);
    }
  }
};

}  // namespace devarray::inline DEVARRAY_ABI::detail
