// `run` for the back ends that launch kernels. A strategy's launch.hpp has the launches.
#pragma once

#include "planner/run.hpp"
#include "primitives/upload.hpp"

namespace sel {

// Gives a query of several targets a table that kernels can read.
template <class B> void upload_table(B &backend, Query &query, void *to) {
  if (query.count == 1) return;
  const std::span words(reinterpret_cast<const u64 *>(query.table), 2 * query.count);
  upload(backend, words, static_cast<u64 *>(to));
  query.table = static_cast<const Target *>(to);
}

template <class K, class B, class S>
void run(B &backend, const S &strategy, const AnyTask &task, const Buffers &buffers) {
  with_job<S>(task, buffers, [&]<class R>(Job<R> job) {
    if constexpr (std::derived_from<R, op::Select>)
      upload_table(backend, job.request.query, buffers.table);
    launch<K>(backend, strategy, job); // the one in the strategy's own namespace
  });
}

} // namespace sel
