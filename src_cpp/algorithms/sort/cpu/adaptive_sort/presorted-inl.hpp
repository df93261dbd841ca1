// Rows that are in order already, or in reverse order.
#if defined(SEL_ADAPTIVE_SORT_PRESORTED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_ADAPTIVE_SORT_PRESORTED_INL
#undef SEL_ADAPTIVE_SORT_PRESORTED_INL
#else
#define SEL_ADAPTIVE_SORT_PRESORTED_INL
#endif

#include "algorithms/sort/cpu/adaptive_sort/source-inl.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <hwy/highway.h>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE::sorting {

// How the keys step from each to the next. Once they both rise and fall, `ties` may be incomplete.
struct Trend {
  std::atomic<bool> rises = false;
  std::atomic<bool> falls = false;
  std::atomic<bool> ties = false;
};

// Returns whether the row is in order, or in reverse order.
template <class K> bool find_trend(const RowTask<K> &task, const Probe<K> &probe, Trend &trend) {
  if (probe.count_steps(std::less()) && probe.count_steps(std::greater())) return false;
  const Row<K> &row = task.row;
  share_row(task.threads, pieces_for(task.threads), row.length - 1, [&](i64, i64 begin, i64 end) {
    for_each_block(row, begin, end, [&](const K *keys, i64 first, int count) {
      const K last = keys[count - 1], next = row.key(first + count);
      K rises = last < next, falls = next < last, ties = last == next;
      for (int i = 0; i + 1 < count; ++i) {
        rises |= K(keys[i] < keys[i + 1]);
        falls |= K(keys[i] > keys[i + 1]);
        ties |= K(keys[i] == keys[i + 1]);
      }
      if (rises && !trend.rises) trend.rises = true;
      if (falls && !trend.falls) trend.falls = true;
      if (ties && !trend.ties) trend.ties = true;
      return !(trend.rises && trend.falls);
    });
  });
  return !(trend.rises && trend.falls);
}

template <class K> void copy_row(const RowTask<K> &task, bool reversed, i64 kept) {
  share_row(task.threads, task.threads, kept, [&](i64, i64 begin, i64 end) {
    const Row<K> row = task.row;
    const i64 last = row.length - 1;
    K *const values = task.output.values;
    if (!values) {
      with_index_array(task.output.indices, [=](auto *indices) {
        for (i64 i = begin; i < end; ++i) indices[i] = reversed ? last - i : i;
      });
    } else if (!row.stride.is_unit()) {
      for (i64 i = begin; i < end; ++i) values[i] = row.raw(reversed ? last - i : i);
    } else if (reversed) {
      for (i64 i = begin; i < end; ++i) values[i] = row.data[last - i];
    } else {
      std::copy(row.data + begin, row.data + end, values + begin);
    }
  });
}

// After a reversal, puts equal values back in their own order. Only zeros and NaNs can show it.
template <class K> void unreverse_values(const Row<K> &row, K *values) {
  const Codec<K> codec = row.codec;
  if (!codec.floating) return;
  for (const K key : {codec.flip, codec.nan_key}) {
    const i64 begin =
        partition_point(row.length, [&](i64 i) { return codec.encode(values[i]) < key; });
    const i64 end =
        partition_point(row.length, [&](i64 i) { return codec.encode(values[i]) <= key; });
    if (begin < end) std::reverse(values + begin, values + end);
  }
}

// The same for the indices of each run of equal keys that starts in [begin, end).
template <class K>
void unreverse_indices(const Row<K> &row, i64 begin, i64 end, Indices indices, i64 kept) {
  i64 start = row.length; // of the run that is open, if any
  const auto close = [&](i64 stop) {
    if (stop - start < 2) return;
    const i64 at = row.length - stop;
    for (i64 i = 0; i < least(stop - start, kept - at); ++i) indices.set(at + i, start + i);
  };
  K previous = begin == 0 ? K(~row.key(0)) : row.key(begin - 1);
  for_each_block(row, begin, row.length, [&](const K *keys, i64 first, int count) {
    for (int i = 0; i < count; ++i) {
      if (keys[i] == std::exchange(previous, keys[i])) continue;
      close(first + i);
      start = first + i < end ? first + i : row.length;
      if (start == row.length) return false;
    }
    return start < row.length || first + count < end;
  });
  close(row.length);
}

// Writes all of the values, or the first `kept` indices. Returns false, with nothing written, if
// the row's keys both rise and fall.
template <class K> bool copy_if_presorted(const RowTask<K> &task, const Probe<K> &probe, i64 kept) {
  if (task.output.values && task.row.codec.is_bool()) return false; // a copy would not give 0 or 1
  Trend trend;
  if (!find_trend(task, probe, trend)) return false;

  copy_row(task, trend.falls, kept);
  if (!trend.falls || !trend.ties) return true;
  if (task.output.values) {
    unreverse_values(task.row, task.output.values);
  } else {
    // Earlier runs have no part in the results.
    const Row<K> &row = task.row;
    const K last_kept = row.key(row.length - kept);
    const i64 first =
        partition_point(row.length - kept, [&](i64 i) { return row.key(i) > last_kept; });
    share_row(task.threads, pieces_for(task.threads), row.length - first,
              [&](i64, i64 begin, i64 end) {
                unreverse_indices(row, first + begin, first + end, task.output.indices, kept);
              });
  }
  return true;
}

} // namespace sel::HWY_NAMESPACE::sorting
HWY_AFTER_NAMESPACE();

#endif
