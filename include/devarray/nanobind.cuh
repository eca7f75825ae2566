// Lets a function that nanobind binds take and return `device_array`s. Tensors of PyTorch, CuPy and
// JAX go in and out with no copy, and the function runs on its first tensor's device and stream.
#pragma once

#include <devarray/devarray.cuh>
#include <devarray/nanobind/tensors.cuh>

#include <exception>

NAMESPACE_BEGIN(NB_NAMESPACE)
namespace detail {

template <class T, int N>
  requires devarray::detail::dlpack::element<std::remove_const_t<T>>
struct type_caster<devarray::device_array<T, N>> {
 private:
  using call = devarray::detail::python::call;

  static constexpr auto element_name() {
    using enum devarray::detail::dlpack::number_kind;
    constexpr auto type = devarray::detail::dlpack::type_of<std::remove_const_t<T>>;
    constexpr auto bits = const_name<type.bits>();
    if constexpr (type.kind == boolean) {
      return const_name("bool");
    } else if constexpr (type.kind == floating || type.kind == bfloat) {
      return const_name<type.kind == bfloat>("bfloat", "float") + bits;
    } else if constexpr (type.kind == complex) {
      return const_name("complex") + bits;
    } else {
      return const_name<type.kind == signed_integer>("int", "uint") + bits;
    }
  }

 public:
  using Value = devarray::device_array<T, N>;
  template <class Wanted>
  using Cast = movable_cast_t<Wanted>;
  static constexpr auto Name =
      const_name("Tensor[") + element_name() + const_name(", ") + const_name<N>() + const_name("]");

  /// nanobind's own refusal wouldn't say what is wrong with a tensor. So where no other overload
  /// could take it, it is accepted here, and the cause is thrown as the argument is passed.
  bool from_python(handle source, std::uint32_t flags, cleanup_list* cleanup) noexcept {
    if (!hasattr(source, "__dlpack__")) return false;
    const bool may_convert = (flags & static_cast<std::uint32_t>(cast_flags::convert)) != 0;
    call* within = call::find(cleanup);
    try {
      if (cleanup == nullptr) {
        value_ = devarray::detail::python::to_array<T, N>(source, call(nullptr, source));
        return true;
      }
      if (within == nullptr) within = &call::begin(*cleanup, source);
      within->has_overloads = within->has_overloads || !may_convert;
      value_ = devarray::detail::python::to_array<T, N>(source, *within);
      return true;
    } catch (const devarray::error& cause) {
      refusal_ = std::make_exception_ptr(type_error(cause.what()));
    } catch (...) {
      refusal_ = std::current_exception();
    }
    return may_convert && (within == nullptr || !within->has_overloads);
  }

  template <class Wanted>
  [[nodiscard]] bool can_cast() const noexcept {
    return !refusal_;
  }

  explicit operator Value*() { return &value(); }
  explicit operator Value&() { return value(); }
  explicit operator Value&&() { return std::move(value()); }

  static handle from_cpp(const Value& array, rv_policy /*policy*/, cleanup_list* cleanup) noexcept {
    try {
      return devarray::detail::python::to_tensor(devarray::detail::access::of(array),
                                                 std::is_const_v<T>, call::find(cleanup))
          .release();
    } catch (python_error& cause) {
      cause.restore();
    } catch (const std::exception& cause) {
      PyErr_SetString(PyExc_RuntimeError, cause.what());
    }
    return {};
  }

 private:
  Value& value() {
    if (refusal_) std::rethrow_exception(refusal_);
    return value_;
  }

  Value value_;
  std::exception_ptr refusal_;
};

}  // namespace detail
NAMESPACE_END(NB_NAMESPACE)
