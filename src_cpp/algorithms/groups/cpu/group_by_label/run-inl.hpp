// The host's code. The strategy is described in plan.hpp.
#include "algorithms/groups/cpu/group_by_label/plan.hpp"
#include "algorithms/groups/labels.hpp"
#include "primitives/cpu/blocks-inl.hpp"
#include "primitives/cpu/counting-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <algorithm>
#include <hwy/highway.h>
#include <memory>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Calls visit(groups, first, count) for each block of [begin, end), with each element's group.
template <class K, class Visit>
HWY_INLINE void for_each_label_block(const group_by_label::Labels<K> &labels, u32 dropped,
                                     i64 begin, i64 end, Visit visit) {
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

// Moves one thread's part of an array to its places.
struct AnyMover {
  virtual ~AnyMover() = default;
  // The places are scattered unless the labels come in runs.
  virtual void move(const u32 *places, i64 first, int count, bool are_scattered) = 0;
  virtual void finish() = 0;
};

template <class T> class Mover : public AnyMover {
public:
  Mover(const group_by_label::Moved &operand, i64 length, char *queues, i64 queue_bytes)
      : elements_(static_cast<const T *>(operand.from)), stride_(operand.stride),
        moved_(static_cast<T *>(operand.to)), queues_(reinterpret_cast<Move *>(queues)),
        capacity_(queue_bytes / i64(sizeof(Move))),
        shift_(greatest(bit_length(length - 1) - bit_length(host_group_by_label::kQueues - 1), 0)) {
  }

  void move(const u32 *places, i64 first, int count, bool are_scattered) override {
    T values[kHostBlock];
    if (elements_ && stride_.is_unit()) {
      std::copy_n(elements_ + first, count, values);
    } else {
      for (int i = 0; i < count; ++i)
        values[i] = elements_ ? elements_[never_gathered(stride_(first + i))] : T(first + i);
    }
    if (capacity_ > 0 && are_scattered) return enqueue(places, values, count);
    T *const moved = moved_;
#pragma clang loop vectorize(disable) unroll_count(4)
    for (int i = 0; i < count; ++i) {
      __builtin_prefetch(moved + places[i] + kCacheLine / sizeof(T), 1);
      moved[places[i]] = values[i];
    }
  }

  void finish() override {
    for (int queue = 0; queue < host_group_by_label::kQueues; ++queue) flush(queue);
  }

private:
  using Move = host_group_by_label::QueuedMove<T>;

  HWY_INLINE void enqueue(const u32 *places, const T *values, int count) {
    Move *const queues = queues_;
    const i64 capacity = capacity_;
    for (int i = 0, shift = shift_; i < count; ++i) {
      const u32 queue = places[i] >> shift;
      Move *end = queues + queue * capacity + lengths_[queue];
      __builtin_prefetch(end + kCacheLine / sizeof(Move), 1);
      *end = {places[i], values[i]};
      if (++lengths_[queue] == capacity) flush(queue);
    }
  }

  HWY_NOINLINE void flush(int queue) {
    const Move *moves = queues_ + queue * capacity_;
    T *const moved = moved_;
#pragma clang loop vectorize(disable) unroll_count(4)
    for (i64 i = 0, length = std::exchange(lengths_[queue], 0); i < length; ++i)
      moved[moves[i].place] = moves[i].value;
  }

  const T *elements_;
  Stride stride_;
  T *moved_;
  Move *queues_;
  i64 capacity_;
  int shift_;
  i64 lengths_[host_group_by_label::kQueues] = {};
};

// Gives a block's elements the next places of their groups, and says whether those are scattered.
HWY_NOINLINE inline bool take_places(const u32 *groups, int count, u32 *cursors, u32 last,
                                     u32 *HWY_RESTRICT places) {
#pragma clang loop vectorize(disable) unroll_count(4)
  for (int i = 0; i < count; ++i) places[i] = least(cursors[groups[i]]++, last);
  constexpr int kRun = 4; // where runs of a label are longer, its moves share cache lines anyway
  int runs = 1;
  for (int i = 1; i < count; ++i) runs += groups[i] != groups[i - 1];
  return runs * kRun > count;
}

template <class K>
void run_strategy(const host_group_by_label::Strategy &plan, const Job<op::GroupByLabel> &job) {
  using group_by_label::Moved;
  const group_by_label::Labels<K> labels(job);
  const i64 groups = job.request.groups;
  const BinCounts<u32, i64> counts{plan.threads,
                                   plan.threads,
                                   job.rows.length,
                                   groups + 1,
                                   static_cast<u32 *>(job.workspace),
                                   plan.pitch,
                                   job.request.starts.data};
  counts.count([&](u32 *table, i64 begin, i64 end) {
    for_each_label_block(labels, u32(groups), begin, end, [&](const u32 *own, i64, int count) {
      tally_bins({table, table, table, table}, count, [&](int i) { return own[i]; });
    });
  });

  char *const queues = static_cast<char *>(job.workspace) + plan.count_bytes();
  counts.for_each_piece([&](int piece, i64 begin, i64 end) {
    u32 *cursors = counts.spare(piece);
    counts.beginnings(piece, cursors);
    std::vector<std::unique_ptr<AnyMover>> movers;
    for (const Moved &operand : {Moved::elements_of(job), Moved::weights_of(job)}) {
      if (!operand.to) continue;
      const i64 set = i64(movers.size()) * plan.threads + piece;
      char *const own = queues + set * host_group_by_label::kQueues * plan.queue_bytes;
      with_width(nullptr, operand.bytes, [&]<class T>(const T *) {
        movers.push_back(
            std::make_unique<Mover<T>>(operand, job.rows.length, own, plan.queue_bytes));
      });
    }
    for_each_label_block(labels, u32(groups), begin, end,
                         [&](const u32 *own, i64 first, int count) {
                           u32 places[kHostBlock];
                           const bool are_scattered =
                               take_places(own, count, cursors, u32(job.rows.length - 1), places);
                           for (const auto &mover : movers)
                             mover->move(places, first, count, are_scattered);
                         });
    for (const auto &mover : movers) mover->finish();
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
