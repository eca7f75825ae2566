// The limits of the simulated card: one generation's, on a small chip.
#pragma once

#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace devarray::simulator {

struct card {
  static constexpr int count = 2;
  static constexpr std::size_t memory = std::size_t{16} << 30;
  static constexpr int multiprocessors = 4;
  static constexpr int most_resident_blocks = 2;  ///< As if registers set the limit.
  static constexpr int threads_per_block = 1024;
  static constexpr std::array<int, 3> block{1024, 1024, 64};
  static constexpr std::array<int, 3> grid{0x7fffffff, 0xffff, 0xffff};
  static constexpr int shared_without_opt_in = 48 << 10;
  static constexpr int most_shared_of_any = 227 << 10;
  static constexpr int clock_khz = 1'000'000;

  [[nodiscard]] std::string name() const { return "sm_" + std::to_string(architecture); }

  int architecture;
  int shared_per_block;  ///< With the opt-in.
  int shared_per_multiprocessor;
  int threads_per_multiprocessor;
  int blocks_per_multiprocessor;
  int parameter_bytes;
};

inline constexpr std::array<card, 5> cards{{{61, 48 << 10, 96 << 10, 2048, 32, 4096},
                                            {75, 64 << 10, 64 << 10, 1024, 16, 32764},
                                            {86, 99 << 10, 100 << 10, 1536, 16, 32764},
                                            {90, 227 << 10, 228 << 10, 2048, 32, 32764},
                                            {120, 99 << 10, 100 << 10, 1536, 24, 32764}}};

/// Throws `std::invalid_argument` if DEVARRAY_SIM_DEVICE names no card.
inline const card& simulated_card() {
  static const card chosen = [] {
    const char* const given = std::getenv("DEVARRAY_SIM_DEVICE");
    const std::string wanted = given != nullptr && *given != '\0' ? given : "sm_90";
    std::string known;
    for (const card& each : cards) {
      if (each.name() == wanted) return each;
      known.append(" ").append(each.name());
    }
    throw std::invalid_argument("DEVARRAY_SIM_DEVICE is " + wanted + ", but must be one of" +
                                known);
  }();
  return chosen;
}

}  // namespace devarray::simulator
