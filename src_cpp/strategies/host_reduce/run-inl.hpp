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

// Neighbouring rows side by side. `read(i, keys)` gives their keys at position i.
template <class K, class Read, class Emit>
HWY_INLINE void best_in_lanes(int count, i64 begin, i64 end, Read read, Emit emit) {
  K best[kHostBlock], keys[kHostBlock];
  u32 where[kHostBlock];
  std::fill_n(best, count, kMaxKey<K>);
  std::fill_n(where, count, 0);
  for (i64 i = begin; i < end; ++i) {
    read(i, keys);
    for (int w = 0; w < count; ++w) {
      where[w] = keys[w] < best[w] ? u32(i - begin) : where[w];
      best[w] = least(best[w], keys[w]);
    }
  }
  emit(best, where);
}

template <class K>
void run_strategy(const host_reduce::Strategy &plan, const Job<op::Extreme> &job) {
  using host_reduce::Shape;
  const Input<K> input = input_of<K>(job);
  const Output<K> output = output_of<K>(job);
  const Rows &rows = job.rows;
  const Partials space(job, plan.chunks, job.workspace);
  K *partial_keys = static_cast<K *>(space.keys);
  const i64 chunks = plan.chunks;

  share(plan.threads, ceil_div(rows.count, plan.rows_per_task) * chunks, [&](int, i64 task) {
    const i64 first = task / chunks * plan.rows_per_task, part = task % chunks;
    const i64 begin = part * plan.chunk, end = least(begin + plan.chunk, rows.length);
    const auto emit = [&](i64 row, Origin at, Best<K> best) {
      if (chunks == 1) {
        if (output.values) output.values[at.out] = input.row(at).bits(best.key, best.index);
        output.indices.set(at.out, best.index);
      } else {
        partial_keys[row * chunks + part] = best.key;
        space.indices[row * chunks + part] = best.index;
      }
    };
    if (plan.shape == Shape::long_rows)
      return emit(first, rows.origin(first), best_in_row(input.row(first), begin, end));

    const auto lanes = [&](i64 row, int count, Origin at, auto read) {
      best_in_lanes<K>(count, begin, end, read, [&](const K *best, const u32 *where) {
        const Dimension across = rows.batch[0];
        for (int w = 0; w < count; ++w) {
          emit(row + w, {at.in + w * across.in, at.out + w * across.out},
               {best[w], begin + where[w]});
        }
      });
    };
    for_each_stretch(rows, first, int(least<i64>(plan.rows_per_task, rows.count - first)),
                     [&](int done, int count, Origin at) {
                       if (plan.shape == Shape::short_rows) { // turned on their side first
                         constexpr int kPitch = lane_pitch(sizeof(K));
                         K tile[kHostLanes * kPitch];
                         gather_rows(input, first + done, count, tile, {kPitch, 1});
                         return lanes(first + done, count, at, [&](i64 i, K *keys) {
                           input.codec.encode(tile + i * kPitch, keys, count);
                         });
                       }
                       lanes(first + done, count, at, [&](i64 i, K *keys) {
                         Row<K> across{input.data + at.in + rows.stride(i), count, {}, input.codec};
                         across.stride.step = rows.batch[0].in;
                         if (across.stride.step == 1)
                           prefetch(across.data + rows.stride.step, count);
                         read_keys(across, 0, count, keys);
                       });
                     });
  });

  for (i64 row = 0; chunks > 1 && row < rows.count; ++row) {
    const K *best =
        std::min_element(partial_keys + row * chunks, partial_keys + (row + 1) * chunks);
    output.store(rows.origin(row).out, input.row(row), *best, space.indices[best - partial_keys]);
  }
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
