// The strategy is described in plan.hpp.
#include "algorithms/sort/cpu/adaptive_sort/coarse-inl.hpp"
#include "algorithms/sort/cpu/adaptive_sort/count-inl.hpp"
#include "algorithms/sort/cpu/adaptive_sort/deal-inl.hpp"
#include "algorithms/sort/cpu/adaptive_sort/presorted-inl.hpp"
#include "algorithms/sort/cpu/adaptive_sort/split-inl.hpp"
#include "algorithms/sort/cpu/adaptive_sort/two_step-inl.hpp"

#include <hwy/highway.h>
#include <iterator>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

namespace sorting {

using host_adaptive_sort::SortSizes;
using host_adaptive_sort::Space;

// The arguments after the first two are those of sort_by_splitting.
template <class K, class T, class Make, class Finish>
void sort_items(const SortSizes &sizes, const Space &space, Source<K> &source, T *items,
                u64 ignored, Make make, Finish finish) {
  if constexpr (sizeof(T) == 8) {
    if (dealing_pays(sizes, source.row.length) &&
        sort_by_dealing(source, sizes, space, items, ignored, make, finish))
      return;
  }
  sort_by_splitting(source, items, ignored, make, finish);
}

template <class K>
void sort_values(const SortSizes &sizes, const Space &space, const RowTask<K> &task) {
  K *values = task.output.values;
  const auto decode = [&](i64 begin, i64 end) {
    decode_keys(task.row.codec, values + begin, values + begin, end - begin);
  };
  Source<K> source(task);
  sort_items(sizes, space, source, values, 0, [](K key, i64) { return key; }, decode);
  if (source.lossy()) restore_shared(task.row, values, 1);
}

// 8-byte entries are sorted in the results, if the indices are as wide.
inline u64 *narrow_entries(const Space &space, Indices indices) {
  return static_cast<u64 *>(indices.wide ? indices.data : space.entries);
}

inline void unpack_indices(const u64 *entries, u64 mask, i64 begin, i64 end, Indices indices) {
  if (indices.wide) {
    u64 *results = static_cast<u64 *>(indices.data); // which hold the entries
    for (i64 i = begin; i < end; ++i) results[i] &= mask;
  } else {
    u32 *results = static_cast<u32 *>(indices.data);
    for (i64 i = begin; i < end; ++i) results[i] = u32(entries[i] & mask);
  }
}

template <class K>
void sort_in_two_steps(const Space &space, const RowTask<K> &task, const TwoStepCount<K> &steps) {
  u64 *entries = narrow_entries(space, task.output.indices);
  steps.sort(space.tables, entries, [&](i64 begin, i64 end) {
    for (i64 i = begin; i < end; ++i) entries[i] >>= 32;
    if (!task.output.indices.wide)
      unpack_indices(entries, kMaxKey<u32>, begin, end, task.output.indices);
  });
}

// For keys of up to 32 bits.
template <class K>
void sort_packed(const SortSizes &sizes, const Space &space, const RowTask<K> &task) {
  u64 *entries = narrow_entries(space, task.output.indices);
  Source<K> source(task);
  sort_items(
      sizes, space, source, entries, 0,
      [](K key, i64 index) { return Packing<u64>::pack(key, index); },
      [&](i64 begin, i64 end) {
        unpack_indices(entries, kMaxKey<u32>, begin, end, task.output.indices);
      });
}

// For any keys and any length.
template <class K>
void sort_wide(const SortSizes &sizes, const Space &space, const RowTask<K> &task) {
  using Pack = Packing<hwy::uint128_t>;
  auto *entries = static_cast<hwy::uint128_t *>(space.entries);
  Source<K> source(task);
  sort_items(
      sizes, space, source, entries, 0, [](K key, i64 index) { return Pack::pack(key, index); },
      [&, indices = task.output.indices](i64 begin, i64 end) {
        for (i64 i = begin; i < end; ++i) indices.set(i, Pack::index(entries[i]));
      });
}

// Coarse entries that tie go to one thread. With over two threads' shares of the row, that one
// would take longer than all of them do over wide entries.
template <class K> bool ties_too_often(const RowTask<K> &task, const CoarseEntries &coarse) {
  if (task.threads <= 2 || coarse.are_exact()) return false;
  u64 sample[1024];
  const i64 size = least<i64>(std::size(sample), task.row.length);
  take_sample(task.row, [&](K key, i64) { return coarse(key, 0); }, sample, size);
  const i64 reach = ceil_div(2 * size, task.threads);
  for (i64 s = reach; s < size; ++s) {
    if (sample[s - reach] == sample[s]) return true;
  }
  return false;
}

// For 64-bit keys.
template <class K>
void sort_coarsely(const SortSizes &sizes, const Space &space, const RowTask<K> &task) {
  // Where an index takes so few bits of a mantissa, finding the ends would cost more than it saves.
  constexpr i64 kFewFloats = 1 << 16;
  const bool few_floats = task.row.codec.floating && task.row.length < kFewFloats;
  const CoarseEntries coarse(task.row.length, few_floats ? Ends<K>{0, kMaxKey<K>}
                                                         : ends_of_row(task.row, task.threads));
  if (ties_too_often(task, coarse)) return sort_wide(sizes, space, task);
  u64 *entries = narrow_entries(space, task.output.indices);
  Source<K> source(task);
  const u64 ignored = coarse.are_exact() ? 0 : coarse.index_mask();
  sort_items(sizes, space, source, entries, ignored, coarse, [&](i64 begin, i64 end) {
    coarse.refine(task.row, entries + begin, end - begin);
    unpack_indices(entries, coarse.index_mask(), begin, end, task.output.indices);
  });
}

// The values, or if the task has none its indices.
template <class K> void sort_row_for_one(const SortSizes &sizes, const RowTask<K> &task) {
  const Space space = sizes.space(task.scratch);
  if (task.row.length >= host_adaptive_sort::kProbedLength) {
    const Probe<K> probe(task.row);
    if (copy_if_presorted(task, probe, task.row.length)) return;
    if constexpr (sizeof(K) > 1) {
      if (const auto ends = countable_range(task, probe, sizes.count_range)) {
        const TwoStepCount<K> steps(task, *ends);
        const bool is_long = !task.output.values && task.row.length >= 4 * sizes.deal_length;
        if (is_long && steps.pays(probe)) return sort_in_two_steps(space, task, steps);
        return sort_by_counting(task, *ends, space.tables);
      }
    }
  }
  if constexpr (sizeof(K) == 1) {
    sort_by_counting(task, {0, kMaxKey<K>}, space.tables);
  } else if (task.output.values) {
    sort_values(sizes, space, task);
  } else if (task.row.length >> 32 != 0) {
    sort_wide(sizes, space, task);
  } else if constexpr (sizeof(K) == 8) {
    sort_coarsely(sizes, space, task);
  } else {
    sort_packed(sizes, space, task);
  }
}

// Values and indices. A row that stays in the cache is gathered, and a longer one sorted again.
template <class K> void sort_row_for_both(const SortSizes &sizes, RowTask<K> task) {
  const Output<K> output = task.output;
  task.output = {nullptr, output.indices};
  sort_row_for_one(sizes, task);
  if (task.row.length * i64(sizeof(K)) > sizes.gathered_bytes || task.row.codec.is_bool()) {
    task.output = {output.values, {}};
    return sort_row_for_one(sizes, task);
  }
  with_index_array(output.indices, [&](const auto *indices) {
    const Row<K> row = task.row;
    for (i64 i = 0; i < row.length; ++i) output.values[i] = row.raw(never_gathered(indices[i]));
  });
}

template <class K> void sort_row(const SortSizes &sizes, const RowTask<K> &task) {
  if (task.output.values && task.output.indices) return sort_row_for_both(sizes, task);
  sort_row_for_one(sizes, task);
}

template void sort_row(const SortSizes &, const RowTask<u8> &);
template void sort_row(const SortSizes &, const RowTask<u16> &);
template void sort_row(const SortSizes &, const RowTask<u32> &);
template void sort_row(const SortSizes &, const RowTask<u64> &);

} // namespace sorting

template <class K>
void run_strategy(const host_adaptive_sort::Strategy &plan, const Job<op::Sort> &job) {
  for_each_row<K>(plan, job, [&](const RowTask<K> &task) { sorting::sort_row(plan.sizes, task); });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
