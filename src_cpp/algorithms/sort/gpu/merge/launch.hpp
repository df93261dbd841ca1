#pragma once

#include "algorithms/sort/gpu/merge/kernels.hpp"
#include "algorithms/sort/gpu/merge/plan.hpp"
#include "primitives/gpu/teams.hpp"

namespace sel::merge {

// Sorts the rows of `input` as the narrowest entries that hold an index into those of `source`.
template <class K, class B>
void sort_rows(B &backend, const Input<K> &input, const Lengths &lengths, const Input<K> &source,
               const Output<K> &output, i64 kept, Resort resort) {
  const auto sort_as = [&]<class E>(E) {
    const int team = team_for(input.rows.length, kPolicy.merge_items(sizeof(E)));
    backend.groups(MergeSort<K, E>{input, lengths, output, int(kept), team, resort, source},
                   ceil_div(input.rows.count, kGroup / team), kGroup);
  };
  if constexpr (sizeof(K) <= 2) {
    if (source.rows.length <= kShortEntryLength) return sort_as(ShortEntry<K>{});
  } else if constexpr (sizeof(K) == 8) {
    if (resort == Resort::no) return sort_as(CoarseEntry{});
  }
  sort_as(Entry<K>{});
}

template <class K, class B, class R> void launch(B &backend, const Strategy &, const Job<R> &job) {
  const Input<K> input = input_of<K>(job);
  sort_rows(backend, input, Lengths(job), input, output_of<K>(job), kept(job), Resort::no);
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::OrderTop> &job) {
  const Input<K> source = input_of<K>(job);
  const Output<K> output = output_of<K>(job);
  const Input<K> results{output.values, job.rows.results(job.request.k), source.codec};
  sort_rows(backend, results, Lengths(job), source, output, job.request.k,
            job.request.by_index ? Resort::by_index : Resort::by_key);
}

} // namespace sel::merge
