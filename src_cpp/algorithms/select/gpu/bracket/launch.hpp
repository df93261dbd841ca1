#pragma once

#include "algorithms/select/gpu/bracket/kernels.hpp"
#include "algorithms/select/gpu/bracket/plan.hpp"
#include "algorithms/select/gpu/radix_select/launch.hpp"

namespace sel::bracket {

template <class K, class B, class R>
void launch(B &backend, const Strategy &plan, const Job<R> &job) {
  constexpr bool kOpenBelow = std::same_as<R, op::TopK>;
  const i64 sample_tiles = ceil_div(plan.select.sampling.size, TakeSample<K>::kTile);
  const i64 chunks = ceil_div(job.rows.length, plan.chunk);
  radix_select::launch_waves<K>(backend, plan.select, job, [&](const Wave<K> &wave) {
    backend.groups(TakeSample<K>{wave}, wave.rows.value() * sample_tiles, kGroup);
    backend.groups(FindBounds<K>{wave, kOpenBelow}, wave.brackets.value() * (kOpenBelow ? 1 : 2),
                   kGroup);
    backend.groups(KeepCandidates<K>{wave, plan.chunk}, wave.rows.value() * chunks, kGroup);
  });
}

} // namespace sel::bracket
