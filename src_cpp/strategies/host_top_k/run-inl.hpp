// The strategy is described in plan.hpp.
#if defined(SEL_HOST_TOP_K_RUN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_HOST_TOP_K_RUN_INL
#undef SEL_HOST_TOP_K_RUN_INL
#else
#define SEL_HOST_TOP_K_RUN_INL
#endif

#include "simd/coarse-inl.hpp"
#include "simd/rows-inl.hpp"
#include "strategies/host_top_k/plan.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Leaves in `entries` the k best of [begin, end), or all if there are fewer, and returns how many.
template <class K, class E>
i64 collect_best(const host_top_k::Strategy &plan, const Row<K> &row, i64 begin, i64 end, i64 k,
                 E *entries) {
  using host_top_k::kGlance;
  using Pack = Packing<E>;
  const Tag<K> d;
  const i64 room = plan.room;
  i64 held = 0;
  K limit = kMaxKey<K>;

  // In a row that keeps improving, every key would pass. Its last stretch gives a limit that
  // stops this: k keys are known to lie within it.
  if (const i64 tail = room * sizeof(E) / sizeof(K);
      end - begin >= plan.tail_ratio * tail && tail < (1 << 30)) {
    K *keys = reinterpret_cast<K *>(entries);
    read_keys(row, end - tail, int(tail), keys);
    select_key(keys, tail, k - 1);
    limit = keys[k - 1];
  }

  for_each_block(row, begin, end, [&](const K *keys, i64 first, int count) {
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
        select_key(entries, held, k - 1);
        held = k;
        // Later keys that tie with the k-th lose to it.
        if (Pack::key(entries[k - 1]) == 0) return false;
        limit = K(Pack::key(entries[k - 1]) - 1);
      }
    }
    return true;
  });
  if (held > k) select_key(entries, held, k - 1);
  return least(held, k);
}

template <class K, class E>
void top_k_row(const host_top_k::Strategy &plan, const op::TopK &request, const RowTask<K> &task) {
  using Pack = Packing<E>;
  const i64 k = request.k, room = plan.room, length = task.row.length;
  E *entries = static_cast<E *>(task.scratch);
  if (task.threads == 1) {
    collect_best(plan, task.row, 0, length, k, entries);
  } else {
    // The planner splits a row only if every thread's share has k elements.
    share(task.threads, task.threads, [&](int, i64 piece) {
      collect_best(plan, task.row, piece * length / task.threads,
                   (piece + 1) * length / task.threads, k, entries + piece * room);
    });
    for (int piece = 1; piece < task.threads; ++piece)
      std::copy_n(entries + piece * room, k, entries + piece * k);
    select_key(entries, task.threads * k, k - 1);
  }
  if (request.by_index) {
    for (i64 j = 0; j < k; ++j) entries[j] = Pack::pack(0, Pack::index(entries[j]));
  }
  sort_keys(entries, k);
  for (i64 j = 0; j < k; ++j) {
    const i64 index = Pack::index(entries[j]);
    task.output.store(j, task.row,
                      request.by_index ? task.row.key(index) : K(Pack::key(entries[j])), index);
  }
}

// For a row that fits in the buffer, sorting it is quicker than selecting among wide entries.
template <class K> void top_k_by_sorting(const op::TopK &request, const RowTask<K> &task) {
  u64 *order = static_cast<u64 *>(task.scratch);
  order_coarsely(task.row, order);
  if (request.by_index) sort_keys(order, request.k);
  for (i64 j = 0; j < request.k; ++j)
    task.output.store(j, task.row, task.row.key(order[j]), order[j]);
}

template <class K> void run_strategy(const host_top_k::Strategy &plan, const Job<op::TopK> &job) {
  for_each_row<K>(plan, job, [&](const RowTask<K> &task) {
    if (plan.packs_narrow(job)) {
      top_k_row<K, u64>(plan, job.request, task);
    } else if (plan.sorts_coarsely(job) && task.row.length <= plan.room + job.request.k) {
      if constexpr (sizeof(K) == 8) top_k_by_sorting(job.request, task);
    } else {
      top_k_row<K, hwy::uint128_t>(plan, job.request, task);
    }
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
