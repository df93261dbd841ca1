// The kernels and launches of one strategy. The build sets SEL_STRATEGY, and SEL_SOURCE to its
// launch.hpp.
#include "backends/cuda/launch.cuh"

#include "planner/run_kernels.hpp"

#include SEL_SOURCE

namespace sel {
SEL_COMPILE_RUNS(Cuda)
}
