#pragma once

#include <devarray/simulator/libraries/groups.cuh>
