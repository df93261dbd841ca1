// The kernels of one key width, for DPC++ to compile.
#include "backends/sycl/entry_points.hpp"
#include "planner/run.hpp"

template void sel::run<sel::SEL_KEY>(sel::Sycl<sel::Emitter> &, const sel::Plan &,
                                     const sel::Buffers &);
