// The host strategies for one key width, compiled for each instruction set of targets.hpp.
// Highway picks one at run time.
#include "host/host.hpp"
#include "host/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/instances.cpp"
#include <hwy/foreach_target.h>

#include "strategies/cut/run-inl.hpp"
#include "strategies/host_bracket/run-inl.hpp"
#include "strategies/host_buckets/run-inl.hpp"
#include "strategies/host_items/run-inl.hpp"
#include "strategies/host_lanes/run-inl.hpp"
#include "strategies/host_ranked/run-inl.hpp"
#include "strategies/host_reduce/run-inl.hpp"
#include "strategies/host_select/run-inl.hpp"
#include "strategies/host_slide/run-inl.hpp"
#include "strategies/host_sort/run-inl.hpp"
#include "strategies/host_square/run-inl.hpp"
#include "strategies/host_summary/run-inl.hpp"
#include "strategies/host_top_k/run-inl.hpp"
#include "strategies/ranks/run-inl.hpp"
#include "strategies/regroup/run-inl.hpp"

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
