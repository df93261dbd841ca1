// The launches of one key width. The kernels' own code is in images.cpp.
#include "planner/run.hpp"
#include "sycl/chain.hpp"
#include "sycl/launch.hpp"

template void sel::run<sel::SEL_KEY>(sel::Sycl<sel::Chain> &, const sel::Plan &,
                                     const sel::Buffers &);
