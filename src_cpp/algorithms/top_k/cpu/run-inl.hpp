// The strategy is described in plan.hpp.
#include "algorithms/sort/cpu/adaptive_sort/coarse-inl.hpp"
#include "algorithms/sort/cpu/adaptive_sort/presorted-inl.hpp"
#include "algorithms/sort/cpu/adaptive_sort/sort_row-inl.hpp"
#include "algorithms/top_k/cpu/stream_row-inl.hpp"
#include "algorithms/top_k/lengths.hpp"
#include "primitives/cpu/keys.hpp"
#include "primitives/cpu/rows-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// The part of a row that one thread takes. It has at least k elements.
template <class K> struct RowStretch {
  const Row<K> &row;
  i64 begin;
  i64 end;
};

// Leaves in `entries` the k best keys that do not exceed `limit`. Returns false if they are fewer,
// or if it would take more than `purges` purges.
template <class K, class E>
HWY_NOINLINE bool collect_within(const RowStretch<K> stretch, K limit, i64 purges, i64 k, i64 room,
                                 E *entries) {
  using host_top_k::kGlance;
  using Pack = Packing<E>;
  const Tag<K> d;
  i64 held = 0;
  K reached = limit; // no entry's key exceeds it
  for_each_block(stretch.row, stretch.begin, stretch.end, [&](const K *keys, i64 first, int count) {
    for (int at = 0; at < count; at += kGlance) {
      auto lowest = hn::Load(d, keys + at);
      for (int i = hn::Lanes(d); i < kGlance; i += hn::Lanes(d))
        lowest = hn::Min(lowest, hn::Load(d, keys + at + i));
      const auto limits = hn::Set(d, limit);
      if (hn::AllTrue(d, hn::Gt(lowest, limits))) continue;

      u64 hits = 0;
      for (int i = 0; i < kGlance; i += hn::Lanes(d))
        hits |= hn::BitsFromMask(d, hn::Le(hn::Load(d, keys + at + i), limits)) << i;
      if (count - at < kGlance) hits &= (u64(1) << (count - at)) - 1;
      for (; hits != 0; hits &= hits - 1) {
        const int i = at + __builtin_ctzll(hits);
        entries[held++] = Pack::pack(keys[i], first + i);
      }
      if (held + kGlance > room) {
        if (--purges < 0) return false;
        select_key(entries, held, k - 1);
        held = k;
        reached = K(Pack::key(entries[k - 1]));
      }
      if (held < k) continue;
      // From now on, a key that ties with `reached` loses to k earlier ones.
      if (reached == 0) return false;
      limit = K(reached - 1);
    }
    return true;
  });
  if (purges < 0 || held < k) return false;
  if (held > k) select_key(entries, held, k - 1);
  return true;
}

// It may reorder them. Bytes are bisected, which for a few is far quicker than their sort.
template <class K> K kth_key(K *keys, i64 count, i64 k) {
  if constexpr (sizeof(K) == 1) {
    return K(partition_point(kMaxKey<K>, [&](i64 bound) HWY_ATTR {
      return count_if(keys, count, [last = K(bound)](K key) { return key <= last; }) < k;
    }));
  } else {
    select_key(keys, count, k - 1);
    return keys[k - 1];
  }
}

// The k-th of the last `count` keys. It stops most keys of a stretch that improves to its end.
template <class K> K limit_from_tail(const RowStretch<K> stretch, i64 k, K *keys, i64 count) {
  read_keys(stretch.row, stretch.end - count, int(count), keys);
  return kth_key(keys, count, k);
}

// Deals the whole stretch round about `count` piles, and gives the k-th of their least keys.
// Neighbours land on different piles, so this comes close wherever the row peaks.
template <class K> K limit_from_piles(const RowStretch<K> stretch, i64 k, K *piles, i64 count) {
  using host_top_k::kGlance;
  const Tag<K> d;
  count -= count % kGlance;
  std::fill_n(piles, count, kMaxKey<K>);
  i64 pile = 0;
  for_each_block(stretch.row, stretch.begin, stretch.end, [&](const K *keys, i64, int filled) {
    for (int at = 0; at < filled; at += kGlance) {
      K *const tops = piles + pile;
      for (int i = 0; i < kGlance; i += hn::Lanes(d))
        hn::StoreU(hn::Min(hn::LoadU(d, tops + i), hn::Load(d, keys + at + i)), d, tops + i);
      pile = pile + kGlance == count ? 0 : pile + kGlance;
    }
    return true;
  });
  return kth_key(piles, count, k);
}

// Leaves the stretch's k best in `entries`. It starts with a limit that k keys are known to meet,
// to save purges. A close limit takes a read of its own, so a long stretch first tries a cheap one.
// Those keys may have been overwritten since, and then no limit is used.
template <class K, class E>
void collect_best(const host_top_k::Strategy &plan, const RowStretch<K> stretch, i64 k,
                  E *entries) {
  const i64 length = stretch.end - stretch.begin, fitting = plan.room * sizeof(E) / sizeof(K);
  const auto collect = [&](K limit, i64 purges) {
    return collect_within(stretch, limit, purges, k, plan.room, entries);
  };
  K *keys = reinterpret_cast<K *>(entries);
  if (length >= plan.tail_ratio * fitting && fitting < (1 << 30)) {
    // Random keys need a purge for each doubling of the length.
    const i64 bearable = bit_length(length / fitting) + length / (plan.pass_ratio * plan.room);
    if (collect(limit_from_tail(stretch, k, keys, fitting), bearable)) return;
    if (collect(limit_from_piles(stretch, k, keys, fitting), length)) return;
  } else if (length >= plan.pile_ratio * k) {
    const i64 piles = round_up(2 * k, host_top_k::kGlance);
    if (collect(limit_from_piles(stretch, k, keys, piles), length)) return;
  }
  collect(kMaxKey<K>, length);
}

template <class K, class E>
void top_k_row(const host_top_k::Strategy &plan, i64 k, bool by_index, const RowTask<K> &task) {
  using Pack = Packing<E>;
  const i64 room = plan.room, length = task.row.length;
  E *entries = static_cast<E *>(task.scratch);
  if (task.threads == 1 || length < 2 * k * task.threads) {
    collect_best(plan, RowStretch<K>{task.row, 0, length}, k, entries);
  } else {
    share(task.threads, task.threads, [&](int, i64 piece) {
      const i64 begin = piece * length / task.threads, end = (piece + 1) * length / task.threads;
      collect_best(plan, RowStretch<K>{task.row, begin, end}, k, entries + piece * room);
    });
    for (int piece = 1; piece < task.threads; ++piece)
      std::copy_n(entries + piece * room, k, entries + piece * k);
    select_key(entries, task.threads * k, k - 1);
  }
  if (by_index) {
    for (i64 j = 0; j < k; ++j) entries[j] = Pack::pack(0, Pack::index(entries[j]));
  }
  sort_keys(entries, k);
  for (i64 j = 0; j < k; ++j) {
    const i64 index = Pack::index(entries[j]);
    task.output.store(j, task.row, by_index ? task.row.key(index) : K(Pack::key(entries[j])),
                      index);
  }
}

template <class K>
void stream_row(const host_top_k::Strategy &plan, i64 k, bool by_index, bool is_narrow,
                const RowTask<K> &task) {
  if (is_narrow) return top_k_row<K, u64>(plan, k, by_index, task);
  top_k_row<K, hwy::uint128_t>(plan, k, by_index, task);
}

template void stream_row(const host_top_k::Strategy &, i64, bool, bool, const RowTask<u8> &);
template void stream_row(const host_top_k::Strategy &, i64, bool, bool, const RowTask<u16> &);
template void stream_row(const host_top_k::Strategy &, i64, bool, bool, const RowTask<u32> &);
template void stream_row(const host_top_k::Strategy &, i64, bool, bool, const RowTask<u64> &);

// Puts the first k of the row's stable order in index order, by one pass over the row.
template <class K> void order_by_index(const Row<K> &row, i64 k, u64 *order) {
  const i64 last = order[k - 1];
  const K limit = row.key(last);
  i64 found = 0;
  for_each_block(row, 0, row.length, [&](const K *keys, i64 first, int count) {
    i64 at = found;
    for (int i = 0; i < count; ++i) {
      order[at] = first + i;
      at += (keys[i] < limit) | ((keys[i] == limit) & (first + i <= last));
    }
    return (found = at) < k;
  });
}

// Writes the first k elements of `order`, which may be the results' own indices.
template <class K, class Index> void take_first(const RowTask<K> &task, const Index *order, i64 k) {
  share_row(task.threads, task.threads, k, [&](i64, i64 begin, i64 end) {
    const Row<K> row = task.row;
    K *const values = task.output.values;
    for (i64 j = begin; j < end; ++j) values[j] = row.raw(order[j]);
    if (row.codec.is_bool()) {
      for (i64 j = begin; j < end; ++j) values[j] = values[j] != 0;
    }
    if (order == task.output.indices.data) return;
    with_index_array(task.output.indices,
                     [&](auto *to) { std::copy(order + begin, order + end, to + begin); });
  });
}

template <class K>
void top_k_by_sorting(const host_top_k::Strategy &plan, const op::TopK &request,
                      const RowTask<K> &task) {
  u64 *order = static_cast<u64 *>(plan.order_bytes ? task.scratch : task.output.indices.data);
  void *scratch = static_cast<char *>(task.scratch) + plan.order_bytes;
  sorting::sort_row(*plan.sorter,
                    RowTask<K>{task.row, {nullptr, {order}}, 0, scratch, task.threads});
  if (request.by_index) order_by_index(task.row, request.k, order);
  take_first(task, order, request.k);
}

// Returns false, with nothing written, unless the row is in order or in reverse order.
template <class K> bool top_k_of_presorted(i64 k, bool by_index, const RowTask<K> &task) {
  if (task.row.length < host_adaptive_sort::kProbedLength) return false;
  RowTask<K> of_indices = task;
  of_indices.output.values = nullptr;
  if (!sorting::copy_if_presorted(of_indices, sorting::Probe<K>(task.row), k)) return false;
  with_index_array(task.output.indices, [&]<class Index>(Index *order) {
    // Only ties keep the indices from being in order, or in reverse order, themselves.
    if (by_index && order[0] > order[k - 1]) std::reverse(order, order + k);
    if (by_index && !std::is_sorted(order, order + k))
      sort_keys(reinterpret_cast<std::make_unsigned_t<Index> *>(order), k);
    take_first(task, order, k);
  });
  return true;
}

template <class K> void run_strategy(const host_top_k::Strategy &plan, const Job<op::TopK> &job) {
  const Lengths lengths(job);
  const bool by_index = job.request.by_index;
  for_each_row<K>(plan, job, [&](RowTask<K> task) {
    if (plan.sorter) return top_k_by_sorting(plan, job.request, task);
    task.row = lengths.cut(task.row, task.number);
    const i64 k = least(job.request.k, task.row.length);
    for (i64 j = k; j < job.request.k; ++j) task.output.indices.set(j, j);
    if (k == 0 || (plan.tries_presorted && top_k_of_presorted(k, by_index, task))) return;
    stream_row(plan, k, by_index, plan.packs_narrow(job), task);
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
