// The launches of one key width. The kernels' own code is in images.cpp.
#include "backends/sycl/chain.hpp"
#include "backends/sycl/launch.hpp"
#include "planner/run.hpp"

template void sel::run<sel::SEL_KEY>(sel::Sycl<sel::Chain> &, const sel::Plan &,
                                     const sel::Buffers &);
