// The kernels of one key width, for DPC++ to compile.
#include "planner/run.hpp"
#include "sycl/entry_points.hpp"

template void sel::run<sel::SEL_KEY>(sel::Sycl<sel::Emitter> &, const sel::Plan &,
                                     const sel::Buffers &);
