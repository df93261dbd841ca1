// The strategy is described in plan.hpp.
#include "algorithms/extremes/cpu/reduce/plan.hpp"
#include "primitives/cpu/codec-inl.hpp"
#include "primitives/cpu/grid-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <algorithm>
#include <cmath>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K> struct Best {
  K key;
  i64 index;
};

// For a contiguous stretch of at least a vector. The last loads overlap the ones before them, so
// there is no loop for a remainder; a key that is read twice is found where it was read first.
template <class K> HWY_INLINE Best<K> best_in_vectors(const Row<K> &row, i64 begin, i64 end) {
  const Tag<K> d;
  constexpr int kLanes = hn::MaxLanes(d), kVectors = 4;
  const Codec<K> codec = row.codec;
  const i64 last = end - kLanes;
  alignas(64) K keys[kHostBlock];
  Best<K> best{kMaxKey<K>, begin};
  for (i64 first = begin; first < end && best.key != 0; first += kHostBlock) {
    auto lowest = hn::Set(d, kMaxKey<K>);
    for (i64 at = 0; at < least<i64>(kHostBlock, end - first); at += kVectors * kLanes) {
      prefetch(row.data + first + at + 2 * kHostBlock, kVectors * kLanes);
      hn::Vec<Tag<K>> v[kVectors];
#pragma unroll
      for (int j = 0; j < kVectors; ++j)
        v[j] = hn::LoadU(d, row.data + least(first + at + j * kLanes, last));
      encode_vectors<K, kVectors>(codec, v);
#pragma unroll
      for (int j = 0; j < kVectors; ++j) hn::Store(v[j], d, keys + at + j * kLanes);
      lowest = hn::Min(lowest, hn::Min(hn::Min(v[0], v[1]), hn::Min(v[2], v[3])));
      if (!hn::AllFalse(d, hn::Eq(lowest, hn::Zero(d)))) break; // as at a NaN: nothing beats that
    }
    if (hn::AllFalse(d, hn::Lt(lowest, hn::Set(d, best.key)))) continue;
    best.key = hn::ReduceMin(d, lowest);
    const int place = place_of(keys, best.key, 0), lane = place % kLanes;
    best.index = least(first + place - lane, last) + lane;
  }
  return best;
}

template <class K> Best<K> best_in_blocks(const Row<K> &row, i64 begin, i64 end) {
  Best<K> best{kMaxKey<K>, begin};
  for_each_block(row, begin, end, [&](const K *keys, i64 first, int count) {
    const K lowest = least_of(keys, round_up(count, 64));
    if (lowest < best.key) best = {lowest, first + place_of(keys, lowest, 0)};
    return best.key != 0;
  });
  return best;
}

// The elements [begin, end) of each row, and where their result goes.
template <class K> struct ExtremeChunk {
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

// Takes one line of keys into each lane's least key, and the line where that first was.
template <class K>
HWY_INLINE void add_line(u32 line, const K *HWY_RESTRICT keys, int lanes, K *HWY_RESTRICT best,
                         u32 *HWY_RESTRICT where) {
  for (int w = 0; w < lanes; ++w) {
    // Lines rise, so this keeps the latest improvement. A choice would become a masked load.
    where[w] = greatest(where[w], line & -u32(keys[w] < best[w]));
    best[w] = least(best[w], keys[w]);
  }
}

// Neighbouring rows side by side, from `row` on. `read(i, keys)` gives their keys at position i.
template <class K, class Read>
HWY_INLINE void reduce_lanes(const ExtremeChunk<K> chunk, i64 row, int count, Origin at,
                             Read read) {
  alignas(64) K best[kHostBlock], keys[kHostBlock];
  alignas(64) u32 where[kHostBlock];
  std::fill_n(best, count, kMaxKey<K>);
  std::fill_n(where, count, 0);
  for (i64 i = chunk.begin; i < chunk.end; ++i) {
    read(i, keys);
    add_line(u32(i - chunk.begin), keys, count, best, where);
  }
  const Dimension across = chunk.input.rows.batch[0];
  for (int w = 0; w < count; ++w) {
    chunk.store(row + w, {at.in + w * across.in, at.out + w * across.out},
                {best[w], chunk.begin + where[w]});
  }
}

// A few columns do not fill the vectors. So `fold` lines that abut are taken as one, and each
// column has that many lanes.
template <class K>
void reduce_folded(const ExtremeChunk<K> chunk, i64 row, int count, Origin at, int fold) {
  const Row<K> along = chunk.input.row(at);
  alignas(64) K best[kHostBlock], keys[kHostBlock];
  alignas(64) u32 where[kHostBlock];
  std::fill_n(best, fold * count, kMaxKey<K>);
  std::fill_n(where, fold * count, 0);
  u32 line = 0;
  for (i64 i = chunk.begin; i < chunk.end; i += fold) {
    const int lanes = int(least<i64>(fold, chunk.end - i)) * count;
    prefetch(along.data + i * count + 2 * kHostBlock, lanes);
    along.codec.encode(along.data + i * count, keys, lanes);
    add_line(line++, keys, lanes, best, where);
  }
  const Dimension across = chunk.input.rows.batch[0];
  for (int w = 0; w < count; ++w) {
    K lowest = kMaxKey<K>;
    for (int f = 0; f < fold; ++f) lowest = least(lowest, best[f * count + w]);
    i64 index = chunk.end;
    for (int f = 0; f < fold; ++f) {
      const int lane = f * count + w;
      index = least(index,
                    best[lane] == lowest ? chunk.begin + i64(where[lane]) * fold + f : chunk.end);
    }
    chunk.store(row + w, {at.in + w, at.out + w * across.out}, {lowest, index});
  }
}

template <class K>
void reduce_columns(const ExtremeChunk<K> &chunk, i64 row, int count, Origin at) {
  if (host_reduce::lines_abut(chunk.input.rows, count)) {
    // A line costs about as much as 8 lanes do at the end, and this makes the two sums equal.
    const i64 lines = chunk.end - chunk.begin,
              even = i64(std::sqrt(8.0f * float(lines) / float(count)));
    const int fold =
        int(std::bit_floor(u64(least(least<i64>(even, lines), i64(kHostBlock / count)))));
    if (fold > 1) return reduce_folded(chunk, row, count, at, fold);
  }
  const Row<K> along = chunk.input.row(at);
  const i64 step = chunk.input.rows.batch[0].in;
  reduce_lanes(chunk, row, count, at, [=](i64 i, K *keys) __attribute__((always_inline)) {
    const K *line = along.data + along.stride(i);
    if (step == 1) prefetch(line + along.stride.step, count);
    read_keys(Row<K>{line, count, {.step = step}, along.codec}, 0, count, keys);
  });
}

// They are turned on their side first.
template <class K>
void reduce_short_rows(const ExtremeChunk<K> &chunk, i64 row, int count, Origin at) {
  constexpr int kPitch = lane_pitch(sizeof(K));
  K tile[kHostLanes * kPitch];
  gather_rows(chunk.input, row, count, tile, {kPitch, 1});
  reduce_lanes(chunk, row, count, at,
               [&](i64 i, K *keys) { chunk.input.codec.encode(tile + i * kPitch, keys, count); });
}

template <class K>
void reduce_long_rows(const ExtremeChunk<K> &chunk, i64 row, int count, Origin at) {
  const Dimension across = chunk.input.rows.batch[0];
  const i64 begin = chunk.begin, end = chunk.end;
  Row<K> along = chunk.input.row(at);
  const bool has_vectors = along.stride.is_unit() && end - begin >= i64(hn::Lanes(Tag<K>()));
  for (int w = 0; w < count; ++w, at.in += across.in, at.out += across.out) {
    along.data = chunk.input.data + at.in;
    chunk.store(row + w, at,
                has_vectors ? best_in_vectors(along, begin, end)
                            : best_in_blocks(along, begin, end));
  }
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
    const ExtremeChunk<K> chunk{input, output, partials, number, chunks, begin, end};
    const auto reduce = plan.shape == Shape::columns      ? reduce_columns<K>
                        : plan.shape == Shape::short_rows ? reduce_short_rows<K>
                                                          : reduce_long_rows<K>;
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
