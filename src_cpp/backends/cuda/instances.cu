#include "backends/cuda/launch.cuh"

#include "planner/run.hpp"

template void sel::run<sel::SEL_KEY>(sel::Cuda &, const sel::Plan &, const sel::Buffers &);
