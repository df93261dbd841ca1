// The host's code. The strategy is described in plan.hpp.
#if defined(SEL_REGROUP_RUN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_REGROUP_RUN_INL
#undef SEL_REGROUP_RUN_INL
#else
#define SEL_REGROUP_RUN_INL
#endif

#include "simd/blocks-inl.hpp"
#include "simd/threads.hpp"
#include "strategies/regroup/plan.hpp"

#include <algorithm>
#include <hwy/highway.h>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Calls visit(groups, first, count) for each block of [begin, end), with each element's group.
template <class K, class Visit>
HWY_INLINE void for_each_label_block(const regroup::Labels<K> &labels, u32 dropped, i64 begin,
                                     i64 end, Visit visit) {
  const u64 limit = labels.limit;
  u32 groups[kHostBlock];
  for_each_block(labels.row, begin, end, [&](const K *raws, i64 first, int count) HWY_ATTR {
    for (int i = 0; i < count; ++i) groups[i] = raws[i] < limit ? u32(raws[i]) : dropped;
    for (int i = 0; labels.where.data && i < count; ++i)
      groups[i] = labels.where.keeps(0, first + i) ? groups[i] : dropped;
    visit(groups, first, count);
    return true;
  });
}

// `elements` may be null, for their indices.
template <class T>
HWY_NOINLINE void deal_block(const u32 *groups, i64 first, int count, const T *elements,
                             const Stride stride, u32 *cursors, T *moved, u32 last) {
  T values[kHostBlock];
  if (elements && stride.is_unit()) {
    std::copy_n(elements + first, count, values);
  } else {
    for (int i = 0; i < count; ++i)
      values[i] = elements ? elements[stride(first + i)] : T(first + i);
  }
  // With many groups, each store misses the cache. So all places are known before the first.
  u32 places[kHostBlock];
#pragma clang loop vectorize(disable) unroll_count(4)
  for (int i = 0; i < count; ++i) places[i] = least(cursors[groups[i]]++, last);
  constexpr int kAhead = 48;
#pragma clang loop vectorize(disable) unroll_count(4)
  for (int i = 0; i < count; ++i) {
    __builtin_prefetch(moved + places[least(i + kAhead, count - 1)] + 16 / sizeof(T), 0, 2);
    moved[places[i]] = values[i];
  }
}

template <class K>
void run_strategy(const regroup::HostStrategy &plan, const Job<op::Regroup> &job) {
  const regroup::Labels<K> labels(job);
  const i64 length = job.rows.length, groups = job.request.groups;
  u32 *const tables = static_cast<u32 *>(job.workspace);
  std::fill_n(tables, plan.threads * plan.pitch, 0);
  share_row(plan.threads, plan.threads, length, [&](i64 piece, i64 begin, i64 end) {
    u32 *counts = tables + piece * plan.pitch;
    for_each_label_block(labels, u32(groups), begin, end, [&](const u32 *own, i64, int count) {
#pragma clang loop vectorize(disable) unroll_count(4)
      for (int i = 0; i < count; ++i) ++counts[own[i]];
    });
  });

  u32 next = 0;
  for (i64 group = 0; group <= groups; ++group) {
    job.operands.starts[group] = next;
    for (int piece = 0; piece < plan.threads; ++piece)
      next += std::exchange(tables[piece * plan.pitch + group], next);
  }

  const op::Beside &elements = job.request.elements;
  share_row(plan.threads, plan.threads, length, [&](i64 piece, i64 begin, i64 end) {
    for_each_label_block(
        labels, u32(groups), begin, end, [&](const u32 *own, i64 first, int count) {
          with_width(job.operands.elements, elements ? size_of(elements.type) : 4,
                     [&]<class T>(const T *from) {
                       deal_block(own, first, count, from, elements.rows.stride,
                                  tables + piece * plan.pitch, static_cast<T *>(job.operands.moved),
                                  u32(length - 1));
                     });
        });
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
