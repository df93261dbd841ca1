// The kernels of one strategy, for DPC++ to compile. Its pass for the host has nothing to do.
#ifdef __SYCL_DEVICE_ONLY__
#include "backends/sycl/entry_points.hpp"
#include "planner/run_kernels.hpp"

#include SEL_SOURCE

namespace sel {
SEL_COMPILE_RUNS(Sycl<Emitter>)
}
#endif
