// The host strategies for one key width, compiled for each instruction set of targets.hpp.
// Highway picks one at run time.
#include "backends/host/host.hpp"
#include "backends/host/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/host/instances.cpp"
#include <hwy/foreach_target.h>

#include "algorithms/elementwise/cpu/run-inl.hpp"
#include "algorithms/extremes/cpu/reduce/run-inl.hpp"
#include "algorithms/groups/cpu/group_by_label/run-inl.hpp"
#include "algorithms/ranks/cpu/run-inl.hpp"
#include "algorithms/select/cpu/bracket/run-inl.hpp"
#include "algorithms/select/cpu/buckets/run-inl.hpp"
#include "algorithms/select/cpu/quickselect/run-inl.hpp"
#include "algorithms/sort/cpu/adaptive_sort/run-inl.hpp"
#include "algorithms/sort/cpu/lanes/run-inl.hpp"
#include "algorithms/statistics/cpu/run-inl.hpp"
#include "algorithms/top_k/cpu/run-inl.hpp"
#include "algorithms/top_p/cpu/top_p_histogram/run-inl.hpp"
#include "algorithms/windows/cpu/ranked/run-inl.hpp"
#include "algorithms/windows/cpu/slide/run-inl.hpp"
#include "algorithms/windows/cpu/square/run-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {
namespace {

void run_plan(const Plan &plan, const Buffers &buffers) {
  with_job(plan, buffers, []<class S, class R>(const S &strategy, const Job<R> &job) {
    if constexpr (kOnHost<S>) run_strategy<SEL_KEY>(strategy, job);
  });
}

} // namespace
} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sel {

HWY_EXPORT(run_plan);

template <> void run<SEL_KEY, Host>(Host &, const Plan &plan, const Buffers &buffers) {
  HWY_DYNAMIC_DISPATCH(run_plan)(plan, buffers);
}

} // namespace sel
#endif
