#include "algorithms/run.hpp"
#include "sycl/launch.hpp"

template void sel::run<sel::SEL_KEY>(sel::Sycl &, const sel::Plan &, const sel::Buffers &);
