#pragma once

#include "algorithms/select/gpu/radix_select/in_order.hpp"
#include "algorithms/select/gpu/radix_select/locate.hpp"
#include "algorithms/select/gpu/radix_select/narrow.hpp"
#include "algorithms/select/gpu/radix_select/reply.hpp"

namespace sel::radix_select {

template <class K, class B> void launch_passes(B &backend, const Wave<K> &wave) {
  const int launches = wave.parts > 1 ? int(ceil_div(kBits<K>, kSelectDigit)) : 1;
  const RankSearch *before = nullptr;
  for (int left = launches; left > 0; --left) {
    RankSearch *after = left % 2 ? wave.space.searches : wave.space.earlier;
    backend.groups(Narrow<K>{wave, before, after}, wave.searches() * wave.parts, kGroup);
    before = after;
  }
}

// The index matters if it is wanted, or for the bits of a zero or a NaN.
template <class K, class B, class R>
void launch_location(B &backend, const Wave<K> &wave, const Job<R> &job) {
  if (wave.query.interpolates() || !(job.request.has_indices() || is_float(job.type))) return;
  const Epilogue<K, float> epilogue = epilogue_of<K, float>(job, wave.query);
  const bool counts = wave.parts > 1 || wave.sampling.size != 0;
  if (counts) backend.groups(CountTies<K>{wave, epilogue}, wave.searches() * wave.parts, kGroup);
  backend.groups(Locate<K>{wave, epilogue, counts}, wave.searches(), kGroup);
}

template <class K, class B>
void launch_results(B &backend, const Wave<K> &wave, const Job<op::TopK> &job) {
  const i64 groups = wave.searches() * wave.parts;
  if (wave.sampling.size != 0) {
    launch_location(backend, wave, job);
    return backend.groups(Gather<K>{wave, output_of<K>(job)}, groups, kGroup);
  }
  const i64 chunk = round_up(ceil_div(job.rows.length, wave.parts), kScanTile<K>);
  if (wave.parts > 1) backend.groups(CountChosen<K>{wave, chunk}, groups, kGroup);
  backend.groups(GatherInOrder<K>{wave, output_of<K>(job), chunk}, groups, kGroup);
}

template <class K, class B>
void launch_results(B &backend, const Wave<K> &wave, const Job<op::Select> &job) {
  launch_location(backend, wave, job);
  with_epilogue<K>(job, [&]<class Real>(const Epilogue<K, Real> &epilogue) {
    backend.items(Reply<K, Real>{wave, epilogue}, wave.brackets.value());
  });
}

// `prepare(wave)` may launch kernels of its own before each wave's passes.
template <class K, class B, class R, class Prepare>
void launch_waves(B &backend, const Strategy &plan, const Job<R> &job, Prepare prepare) {
  const Space space = plan.space(job, plan.wave_rows, job.workspace);
  const Query query = job.request.wanted();
  for (i64 first = 0; first < job.rows.count; first += plan.wave_rows) {
    const i64 rows = least(plan.wave_rows, job.rows.count - first);
    const Wave<K> wave{.input = input_of<K>(job),
                       .query = query,
                       .sampling = plan.sampling,
                       .space = space,
                       .first_row = first,
                       .parts = plan.parts,
                       .part_length = Divisor(plan.part_length),
                       .rows = Divisor(rows),
                       .targets = Divisor(query.count),
                       .brackets = Divisor(rows * query.count)};
    backend.zero(job.workspace, space.zeroed_bytes);
    prepare(wave);
    launch_passes(backend, wave);
    launch_results(backend, wave, job);
  }
}

template <class K, class B, class R>
void launch(B &backend, const Strategy &plan, const Job<R> &job) {
  launch_waves<K>(backend, plan, job, [](const Wave<K> &) {});
}

} // namespace sel::radix_select
