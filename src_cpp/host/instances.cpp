// The host strategies for one key width, compiled for AVX2 and for any x86-64. Highway picks at
// run time; its own sort uses AVX-512 too, where there is any.
#include "algorithms/items.hpp"
#include "core/network.hpp"
#include "host/host.hpp"
#include "host/keys.hpp"

#include <numeric>
#include <span>

#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_SSE2 | HWY_EMU128 | HWY_SCALAR))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/instances.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// clang-format off
#include "host/simd-inl.hpp"
#include "host/network-inl.hpp"
#include "host/lanes-inl.hpp"
#include "host/rows-inl.hpp"
#include "host/coarse-inl.hpp"
#include "host/select-inl.hpp"
#include "host/top_k-inl.hpp"
#include "host/sort-inl.hpp"
#include "host/extreme-inl.hpp"
#include "host/digits-inl.hpp"
#include "host/label-inl.hpp"
// clang-format on

void run_simd(const Plan &plan, const Buffers &buffers) {
  switch (plan.strategy) {
  case Strategy::host_lanes: return run_lanes<SEL_KEY>(plan, buffers);
  case Strategy::host_select:
  case Strategy::host_bracket: return run_select<SEL_KEY>(plan, buffers);
  case Strategy::host_top_k: return run_top_k<SEL_KEY>(plan, buffers);
  case Strategy::host_sort: return run_sort<SEL_KEY>(plan, buffers);
  case Strategy::host_reduce: return run_reduce<SEL_KEY>(plan, buffers);
  default:
    if (plan.operation == Operation::label) return run_label<SEL_KEY>(plan, buffers);
    return run_digit_counts<SEL_KEY>(plan, buffers);
  }
}

} // namespace
} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sel {

HWY_EXPORT(run_simd);

template <> void run<SEL_KEY, Host>(Host &host, const Plan &plan, const Buffers &buffers) {
  const bool has_simd =
      plan.operation == Operation::digit_counts || plan.operation == Operation::label;
  if (plan.strategy == Strategy::host_items && !has_simd) {
    return run_items<SEL_KEY>(host, plan, buffers);
  }
  HWY_DYNAMIC_DISPATCH(run_simd)(plan, buffers);
}

} // namespace sel
#endif
