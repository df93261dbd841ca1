// From a plan to its kernels' launches. Each device's back end instantiates this for each key
// width.
#pragma once

#include "planner/dispatch.hpp"
#include "strategies/bitonic/launch.hpp"
#include "strategies/bracket/launch.hpp"
#include "strategies/census/launch.hpp"
#include "strategies/distribute/launch.hpp"
#include "strategies/items/launch.hpp"
#include "strategies/merge/launch.hpp"
#include "strategies/network/launch.hpp"
#include "strategies/radix_select/launch.hpp"
#include "strategies/radix_sort/launch.hpp"
#include "strategies/reduce/launch.hpp"
#include "strategies/runs/launch.hpp"
#include "strategies/short_list/launch.hpp"
#include "strategies/team/launch.hpp"
#include "strategies/tournament/launch.hpp"

namespace sel {

template <class K, class B> void run(B &backend, const Plan &plan, const Buffers &buffers) {
  with_job(plan, buffers, [&]<class S, class R>(const S &strategy, const Job<R> &job) {
    // This finds the `launch` in the strategy's own namespace.
    if constexpr (!kOnHost<S>) launch<K>(backend, strategy, job);
  });
}

} // namespace sel
