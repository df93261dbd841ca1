// The strategy is described in plan.hpp.
#if defined(SEL_HOST_REDUCE_RUN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_HOST_REDUCE_RUN_INL
#undef SEL_HOST_REDUCE_RUN_INL
#else
#define SEL_HOST_REDUCE_RUN_INL
#endif

#include "simd/grid-inl.hpp"
#include "simd/threads.hpp"
#include "strategies/host_reduce/plan.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K> struct Best {
  K key;
  i64 index;
};

template <class K> Best<K> best_in_row(const Row<K> &row, i64 begin, i64 end) {
  Best<K> best{kMaxKey<K>, begin};
  for_each_block(row, begin, end, [&](const K *keys, i64 first, int count) {
    const K lowest = least_of(keys, round_up(count, 64));
    if (lowest < best.key) best = {lowest, first + place_of(keys, lowest, 0)};
    return best.key != 0;
  });
  return best;
}

// The elements [begin, end) of each row, and where their result goes.
template <class K> struct Chunk {
  const Input<K> &input;
  Output<K> output;
  Partials partials;
  i64 number; // within the row
  i64 chunks;
  i64 begin;
  i64 end;

  HWY_INLINE void store(i64 row, Origin at, Best<K> best) const {
    if (chunks == 1) {
      if (output.values) output.values[at.out] = input.row(at).bits(best.key, best.index);
      output.indices.set(at.out, best.index);
    } else {
      static_cast<K *>(partials.keys)[row * chunks + number] = best.key;
      partials.indices[row * chunks + number] = best.index;
    }
  }
};

// Neighbouring rows side by side, from `row` on. `read(i, keys)` gives their keys at position i.
template <class K, class Read>
HWY_INLINE void reduce_lanes(const Chunk<K> chunk, i64 row, int count, Origin at, Read read) {
  K best[kHostBlock], keys[kHostBlock];
  u32 where[kHostBlock];
  std::fill_n(best, count, kMaxKey<K>);
  std::fill_n(where, count, 0);
  for (i64 i = chunk.begin; i < chunk.end; ++i) {
    read(i, keys);
    for (int w = 0; w < count; ++w) {
      // Places rise, so this keeps the latest improvement. A choice would become a masked load.
      where[w] = greatest(where[w], u32(i - chunk.begin) & -u32(keys[w] < best[w]));
      best[w] = least(best[w], keys[w]);
    }
  }
  const Dimension across = chunk.input.rows.batch[0];
  for (int w = 0; w < count; ++w) {
    chunk.store(row + w, {at.in + w * across.in, at.out + w * across.out},
                {best[w], chunk.begin + where[w]});
  }
}

template <class K> void reduce_columns(const Chunk<K> &chunk, i64 row, int count, Origin at) {
  const Row<K> along = chunk.input.row(at);
  const i64 step = chunk.input.rows.batch[0].in;
  reduce_lanes(chunk, row, count, at, [=](i64 i, K *keys) __attribute__((always_inline)) {
    const K *line = along.data + along.stride(i);
    if (step == 1) prefetch(line + along.stride.step, count);
    read_keys(Row<K>{line, count, {.step = step}, along.codec}, 0, count, keys);
  });
}

// They are turned on their side first.
template <class K> void reduce_short_rows(const Chunk<K> &chunk, i64 row, int count, Origin at) {
  constexpr int kPitch = lane_pitch(sizeof(K));
  K tile[kHostLanes * kPitch];
  gather_rows(chunk.input, row, count, tile, {kPitch, 1});
  reduce_lanes(chunk, row, count, at,
               [&](i64 i, K *keys) { chunk.input.codec.encode(tile + i * kPitch, keys, count); });
}

template <class K>
void run_strategy(const host_reduce::Strategy &plan, const Job<op::Extreme> &job) {
  using host_reduce::Shape;
  const Input<K> input = input_of<K>(job);
  const Output<K> output = output_of<K>(job);
  const Rows &rows = job.rows;
  const i64 chunks = plan.chunks;
  const Partials partials(job, chunks, job.workspace);

  share(plan.threads, ceil_div(rows.count, plan.rows_per_task) * chunks, [&](int, i64 task) {
    const i64 first = task / chunks * plan.rows_per_task, number = task % chunks;
    const i64 begin = number * plan.chunk, end = least(begin + plan.chunk, rows.length);
    const Chunk<K> chunk{input, output, partials, number, chunks, begin, end};
    if (plan.shape == Shape::long_rows)
      return chunk.store(first, rows.origin(first), best_in_row(input.row(first), begin, end));
    const auto reduce = plan.shape == Shape::columns ? reduce_columns<K> : reduce_short_rows<K>;
    for_each_stretch(
        rows, first, int(least(plan.rows_per_task, rows.count - first)),
        [&](int done, int count, Origin at) { reduce(chunk, first + done, count, at); });
  });

  const K *keys = static_cast<const K *>(partials.keys);
  for (i64 row = 0; chunks > 1 && row < rows.count; ++row) {
    const K *best = std::min_element(keys + row * chunks, keys + (row + 1) * chunks);
    output.store(rows.origin(row).out, input.row(row), *best, partials.indices[best - keys]);
  }
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
