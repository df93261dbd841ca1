#pragma once

#include "algorithms/sort/gpu/radix_sort/few_digits.hpp"
#include "algorithms/sort/gpu/sample_sort/deal.hpp"
#include "algorithms/sort/gpu/sample_sort/sample.hpp"
#include "algorithms/sort/gpu/sample_sort/sort_bucket.hpp"

#include <utility>

namespace sel::sample_sort {

template <class E>
DealtLevel<E> level_of(const Strategy &plan, const Job<op::Sort> &job, const Space &space,
                       int number) {
  const int later = plan.levels - 1 - number;
  void *entries = later % 2 && !kIndexed<E> ? job.request.values.data : space.entries[later % 2];
  // Sample reads a bucket's ends for thousands of tiles, so for it they have to be neighbours.
  const LevelSpace &tables = space.levels[number];
  return {tables,
          {static_cast<decltype(DealtEntries<E>::main)>(entries), space.positions[later % 2]},
          job.rows.length,
          plan.fan_out,
          plan.places(),
          u32(later > 0 ? 1 : plan.fan_out),
          u32(later > 0 ? tables.tiles : 1)};
}

template <class K, class E, class B>
void launch_with(B &backend, const Strategy &plan, const Job<op::Sort> &job) {
  const Space space = plan.space(job, job.blocks);
  const Input<K> input = input_of<K>(job);
  const i64 rows = job.rows.count, tiles = ceil_div(job.rows.length, kTile<E>);
  const u32 *is_sorted = space.few_digits.digits;
  if constexpr (sizeof(K) == 8) {
    if (plan.few_digits)
      radix_sort::launch_if_few_digits(backend, *plan.few_digits, job, space.few_digits);
  }

  DealtLevel<E> level{};
  for (int number = 0; number < plan.levels; ++number) {
    const DealtLevel<E> parent = std::exchange(level, level_of<E>(plan, job, space, number));
    const i64 segments = rows * level.segments;
    backend.groups(
        Sample<K, E>{input, level, parent, Divisor(level.segments), plan.sample_bits, is_sorted},
        segments, kGroup);
    if (number == 0) {
      const Divisor inner(job.rows.are_columns() ? rows : tiles);
      backend.groups(DealInput<K, E>{input, level, inner, space.tallies, is_sorted}, rows * tiles,
                     kGroup);
    } else {
      // In a small task, one group with two tiles would hold up the whole kernel.
      const i64 mean = ceil_div(tiles, level.segments);
      const i64 parts = 1 + (rows * tiles < 4 * plan.busy_groups ? mean * 3 / 2 : mean);
      backend.groups(DealAgain<K, E>{level, parent, Divisor(plan.fan_out), Divisor(parts),
                                     Divisor(parent.segments)},
                     segments * parts, kGroup);
    }
  }

  const Output<K> output = output_of<K>(job);
  const i64 buckets = level.segments * plan.fan_out;
  backend.groups(
      SortBucket<K, E>{input, output, level, Divisor(job.rows.out_step != 1 ? rows : buckets)},
      rows * buckets, kGroup);
  if (!space.tallies) return;
  const i64 chunk_tiles = ceil_div(tiles, ceil_div(plan.busy_groups / 2, rows));
  const i64 chunks = ceil_div(tiles, chunk_tiles);
  backend.groups(Restore<K>{input, output.values, space.tallies, space.levels[0].tiles,
                            Divisor(chunks), u32(chunk_tiles)},
                 rows * chunks, kGroup);
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Sort> &job) {
  if constexpr (sizeof(K) >= 4) {
    if (job.request.has_indices()) return launch_with<K, TightEntry<K>>(backend, plan, job);
    launch_with<K, BareKey<K>>(backend, plan, job);
  }
}

} // namespace sel::sample_sort
