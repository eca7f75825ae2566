#pragma once

#include <devarray/launch/argument.cuh>
#include <devarray/launch/resolve.cuh>

namespace devarray::inline DEVARRAY_ABI {

DEVARRAY_BEGIN_PER_LIBRARY

namespace detail {

/// The first `Hidden` arguments are the library's own, and messages don't count them.
template <std::size_t Hidden = 0, class Config, class... Params, class... Args>
void checked_launch(void (*kernel)(Params...), const Config& config, const launch_config& settings,
                    Args&... arguments) {
  if constexpr (all_suit(type_list<Params...>(), type_list<Args&...>())) {
    {  // The operation must end before the copies back are ordered after it.
      operation op(settings.where, settings.stream);
      const raw_config raw = config_resolver(op, address_of(kernel)).resolve(config);
      if (raw.is_empty()) return;
      [&]<std::size_t... Is, class... Ps>(std::index_sequence<Is...>, type_list<Ps...>,
                                          auto&... each) {
        raw_launch(op, kernel, raw, convert_parts<Ps>({Is + 1 - Hidden}, each, for_launch{op})...);
      }(std::index_sequence_for<Args...>(), type_list<Params...>(), arguments...);
    }
    (copy_back<Params>(arguments, settings.where), ...);
  }
}

}  // namespace detail

/// Queues `kernel`, converting each array to the parameter it meets, in a struct or a tuple too. It
/// doesn't wait.
///
/// Throws `launch_error`, before anything runs, for a configuration that the device can't run, a
/// strided array for a contiguous parameter, an integer that doesn't fit, or an array on another
/// device.
template <class... Params, class... Args>
void launch(void (*kernel)(Params...), const launch_config& config, Args&&... arguments) {
  detail::checked_launch(kernel, config, config, arguments...);
}

template <class... Params, class... Args>
void launch(void (*kernel)(Params...), const fitted_config& config, Args&&... arguments) {
  detail::checked_launch(kernel, config, config.wanted().config, arguments...);
}

DEVARRAY_END_PER_LIBRARY

}  // namespace devarray::inline DEVARRAY_ABI
