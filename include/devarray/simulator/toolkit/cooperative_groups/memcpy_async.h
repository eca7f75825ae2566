#pragma once

#include <devarray/simulator/libraries/group_algorithms.cuh>
