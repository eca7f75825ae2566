// What the recipes share. Each is a function that throws if its result differs from the CPU's.
#pragma once

#include "../common/report.cuh"

#include <iostream>

namespace examples {

/// A recipe's `main`: the exit status.
inline int run_recipe(void (*recipe)()) {
  try {
    print_back_end();
    recipe();
    std::cout << "verified\n";
    return 0;
  } catch (const std::exception& problem) {
    std::cerr << "error: " << problem.what() << '\n';
    return 1;
  }
}

}  // namespace examples
