// From a plan to its kernels' launches. Each device's back end instantiates this for each key
// width.
#pragma once

#include "algorithms/elementwise/gpu/launch.hpp"
#include "algorithms/extremes/gpu/reduce/launch.hpp"
#include "algorithms/groups/gpu/group_by_label/launch.hpp"
#include "algorithms/partition/gpu/launch.hpp"
#include "algorithms/ranks/gpu/launch.hpp"
#include "algorithms/select/gpu/bitonic/launch.hpp"
#include "algorithms/select/gpu/bracket/launch.hpp"
#include "algorithms/select/gpu/buckets/launch.hpp"
#include "algorithms/select/gpu/multi_select/launch.hpp"
#include "algorithms/select/gpu/radix_select/launch.hpp"
#include "algorithms/select/gpu/team/launch.hpp"
#include "algorithms/sort/gpu/merge/launch.hpp"
#include "algorithms/sort/gpu/network/launch.hpp"
#include "algorithms/sort/gpu/radix_sort/launch.hpp"
#include "algorithms/statistics/gpu/launch.hpp"
#include "algorithms/top_k/gpu/short_list/launch.hpp"
#include "algorithms/top_k/gpu/tournament/launch.hpp"
#include "algorithms/top_p/gpu/top_p_histogram/launch.hpp"
#include "algorithms/unique/gpu/count_values/launch.hpp"
#include "algorithms/unique/gpu/run_lengths/launch.hpp"
#include "algorithms/windows/gpu/bisect/launch.hpp"
#include "algorithms/windows/gpu/ranked/launch.hpp"
#include "algorithms/windows/gpu/slide/launch.hpp"
#include "algorithms/windows/gpu/square/launch.hpp"
#include "algorithms/windows/gpu/wavelet/launch.hpp"
#include "planner/dispatch.hpp"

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
