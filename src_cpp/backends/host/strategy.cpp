// One host strategy, compiled for each instruction set of targets.hpp. Highway picks one at run
// time. The build sets SEL_STRATEGY, and SEL_SOURCE to its run-inl.hpp. It compiles a large
// strategy in two halves, with SEL_HALF.
#include "backends/host/host.hpp"
#include "backends/host/targets.hpp"
#include "planner/run.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/host/strategy.cpp"
#include <hwy/foreach_target.h>

#include SEL_SOURCE

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {
namespace {

template <class K>
void run_task(const SEL_STRATEGY &strategy, const AnyTask &task, const Buffers &buffers) {
  with_job<SEL_STRATEGY>(task, buffers, [&](const auto &job) { run_strategy<K>(strategy, job); });
}

} // namespace
} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sel {

template <class K, class B, class S>
void run(B &, const S &strategy, const AnyTask &task, const Buffers &buffers) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(run_task<K>)(strategy, task, buffers);
}

#if SEL_HALF == 1
SEL_COMPILE_RUN(u8, Host)
SEL_COMPILE_RUN(u32, Host)
#elif SEL_HALF == 2
SEL_COMPILE_RUN(u16, Host)
SEL_COMPILE_RUN(u64, Host)
#else
SEL_COMPILE_RUNS(Host)
#endif

} // namespace sel
#endif
