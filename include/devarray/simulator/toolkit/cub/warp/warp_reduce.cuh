#pragma once

#include <devarray/simulator/libraries/cub.cuh>
