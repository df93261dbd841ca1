// From a plan to its kernels' launches. Each device's back end instantiates this for each key
// width.
#pragma once

#include "planner/dispatch.hpp"
#include "strategies/bisect/launch.hpp"
#include "strategies/bitonic/launch.hpp"
#include "strategies/bracket/launch.hpp"
#include "strategies/buckets/launch.hpp"
#include "strategies/census/launch.hpp"
#include "strategies/cut/launch.hpp"
#include "strategies/distribute/launch.hpp"
#include "strategies/items/launch.hpp"
#include "strategies/merge/launch.hpp"
#include "strategies/network/launch.hpp"
#include "strategies/radix_select/launch.hpp"
#include "strategies/radix_sort/launch.hpp"
#include "strategies/ranked/launch.hpp"
#include "strategies/ranks/launch.hpp"
#include "strategies/reduce/launch.hpp"
#include "strategies/regroup/launch.hpp"
#include "strategies/runs/launch.hpp"
#include "strategies/short_list/launch.hpp"
#include "strategies/sieve/launch.hpp"
#include "strategies/slide/launch.hpp"
#include "strategies/square/launch.hpp"
#include "strategies/summary/launch.hpp"
#include "strategies/team/launch.hpp"
#include "strategies/tournament/launch.hpp"
#include "strategies/wavelet/launch.hpp"

namespace sel {

// Gives a query of several targets a table that kernels can read.
template <class B> void upload_table(B &backend, Query &query, void *to) {
  if (query.count == 1) return;
  const std::span words(reinterpret_cast<const u64 *>(query.table), 2 * query.count);
  items::launch_write(backend, words, static_cast<u64 *>(to));
  query.table = static_cast<const Target *>(to);
}

template <class K, class B> void run(B &backend, const Plan &plan, const Buffers &buffers) {
  with_job(plan, buffers, [&]<class S, class R>(const S &strategy, Job<R> job) {
    if constexpr (!kOnHost<S>) {
      if constexpr (std::derived_from<R, op::Select>)
        upload_table(backend, job.request.query,
                     static_cast<char *>(job.workspace) + plan.table_offset);
      launch<K>(backend, strategy, job); // the one in the strategy's own namespace
    }
  });
}

} // namespace sel
