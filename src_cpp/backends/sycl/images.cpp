// The kernels of one strategy, for DPC++ to compile.
//
// Its pass for the host emits nothing, but tells the build which headers the kernels depend on. So
// that pass reads them too, all but SYCL's own, which take seconds.
#ifdef __SYCL_DEVICE_ONLY__
#include "backends/sycl/entry_points.hpp"
#else
#include "backends/sycl/launch.hpp"
#endif

#include "planner/run_kernels.hpp"

#include SEL_SOURCE

#ifdef __SYCL_DEVICE_ONLY__
namespace sel {
SEL_COMPILE_RUNS(Sycl<Emitter>)
}
#endif
