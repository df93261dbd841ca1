// The planted kernel, for DPC++ to compile as it does the real ones.
#include "backends/sycl/entry_points.hpp"

#include "planted.hpp"

template void sel::Sycl<sel::Emitter>::groups(const Planted &, sel::i64, int);
