// The host's code. The strategy is described in plan.hpp.
#include "algorithms/ranks/cpu/plan.hpp"
#include "algorithms/ranks/kernels.hpp"
#include "primitives/cpu/lanes-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <hwy/highway.h>
#include <numeric>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// T is the type of a rank.
template <class T, class Integer> HWY_INLINE T rank_of(Integer doubled, bool has_none) {
  if constexpr (std::is_integral_v<T>) {
    return doubled >> 1;
  } else {
    return has_none ? from_bits<T>(quiet_nan_bits(kTypeOf<T>)) : T(doubled) * T(0.5);
  }
}

// ComparePairs for neighbouring rows, one in each SIMD lane.
template <class K, class T>
void rank_tile(const ranks::RankedRows<K> &ranking, const LaneRows &lanes) {
  constexpr int kPitch = lane_pitch(sizeof(K)), kRankPitch = lane_pitch(sizeof(T));
  const int length = int(ranking.input.rows.length);
  alignas(kCacheLine) K keys[ranks::kLongestPairs * kPitch];
  alignas(kCacheLine) T results[ranks::kLongestPairs * kRankPitch];
  if (lanes.count < kHostLanes) std::fill_n(keys, length * kPitch, 0);
  gather_rows(ranking.input, lanes.first, lanes.count, keys, {kPitch, 1});

  K last[kHostLanes] = {}; // where it is NaN, so are all ranks
  for (int i = 0; i < length; ++i) {
    K *line = keys + i * kPitch;
    ranking.input.codec.encode(line, line, kHostLanes);
    for (int w = 0; ranking.spreads_nan && w < kHostLanes; ++w)
      last[w] = greatest(last[w], line[w]);
  }

  const Tag<K> d;
  const K before = K(ranking.shares.before), after = K(ranking.shares.after);
  const bool has_nans = ranking.input.codec.has_nans;
  for (int i = 0; i < length; ++i) {
    const K *line = keys + i * kPitch;
    alignas(kCacheLine) K lesser[kHostLanes], equal_before[kHostLanes], equal_after[kHostLanes];
    for (int w = 0; w < kHostLanes; w += hn::Lanes(d)) {
      const auto own = hn::Load(d, line + w), one = hn::Set(d, 1);
      auto less = hn::Zero(d);
      const auto count_equal = [&](int from, int to, K *counts) HWY_ATTR {
        auto equal = hn::Zero(d);
        for (int j = from; j < to; ++j) {
          const auto other = hn::Load(d, keys + j * kPitch + w);
          less = hn::MaskedAddOr(less, hn::Lt(other, own), less, one);
          equal = hn::MaskedAddOr(equal, hn::Eq(other, own), equal, one);
        }
        hn::Store(equal, d, counts + w);
      };
      count_equal(0, i, equal_before);
      count_equal(i + 1, length, equal_after);
      hn::Store(less, d, lesser + w);
    }
    for (int w = 0; w < kHostLanes; ++w) {
      const int doubled = K(2 + 2 * lesser[w] + before * equal_before[w] + after * equal_after[w]);
      const bool has_none = has_nans & (greatest(last[w], line[w]) == kMaxKey<K>);
      results[i * kRankPitch + w] = rank_of<T>(doubled, has_none);
    }
  }
  using Bits = BitsOf<T>;
  lanes.store(reinterpret_cast<const Bits *>(results), length,
              static_cast<Bits *>(ranking.ranks.data));
}

// Walk for one chunk, in steps that have no branch. `runs` are those that start before it.
template <class K, class T> void rank_chunk(const ranks::Walk<K> &walk, Slot slot, i64 runs) {
  const ranks::ArgsortedRow<K> sorted = walk.ordered(slot.row);
  const i64 length = sorted.row.length, first = slot.index * walk.chunk;
  const int count = int(least(walk.chunk, length - first));
  K keys[kHostBlock];
  read_keys(sorted.row, first, count, keys);

  i64 doubled[kHostBlock];
  const i64 before = walk.shares.before, after = walk.shares.after;
  i64 start = first - sorted.equal_beside(keys[0], first, -1, first); // of an element's run
  if (walk.is_dense) {
    doubled[0] = 2 * (runs + (start == first));
    for (int i = 1; i < count; ++i) doubled[i] = doubled[i - 1] + 2 * (keys[i] != keys[i - 1]);
  } else {
    for (int i = 0; i < count; ++i) {
      start = greatest(start, (first + i) & -i64(keys[i] != keys[greatest(i - 1, 0)]));
      doubled[i] = 2 * (start + 1) + before * (first + i - start);
    }
    const i64 end = first + count;
    i64 later = sorted.equal_beside(keys[count - 1], end - 1, 1, length - end); // equal elements
    doubled[count - 1] += after * later;
    for (int i = count - 2; i >= 0; --i) {
      later = (later + 1) & -i64(keys[i] == keys[i + 1]);
      doubled[i] += after * later;
    }
  }

  // The ranks go all over the row, and would each wait for their cache line.
  constexpr int kAhead = 32;
  const K last = walk.spreads_nan ? sorted.key(length - 1) : K(0);
  const bool has_nans = walk.input.codec.has_nans;
  T results[kHostBlock], *const ranks = static_cast<T *>(walk.ranks.data) + sorted.out;
  i64 places[kHostBlock];
  for (int i = 0; i < count; ++i)
    results[i] = rank_of<T>(doubled[i], has_nans & (greatest(last, keys[i]) == kMaxKey<K>));
  for (int i = 0; i < count; ++i) places[i] = sorted.index(first + i) * sorted.out_step;
  for (int i = 0; i < least(kAhead, count); ++i) __builtin_prefetch(ranks + places[i], 0, 2);
#pragma clang loop vectorize(disable)
  for (int i = 0; i < count; ++i) {
    __builtin_prefetch(ranks + places[least(i + kAhead, count - 1)], 0, 2);
    ranks[places[i]] = results[i];
  }
}

template <class K, class T>
void rank_rows(const host_ranks::Strategy &plan, const Job<op::Rank> &job) {
  const i64 rows = job.rows.count;
  if (!job.request.order.data) {
    const ranks::RankedRows<K> ranking(job);
    return share(plan.threads, lane_tiles(job.rows),
                 [&](int, i64 tile) { rank_tile<K, T>(ranking, {job.rows, tile}); });
  }
  const ranks::Walk<K> walk(plan, job);
  ItemThreads threads{plan.threads};
  if (walk.counts_only) {
    threads.items(walk, rows * plan.chunks);
    for (i64 row = 0; row < rows; ++row) {
      i64 *list = walk.lists + row * (plan.chunks + 1);
      std::exclusive_scan(list, list + plan.chunks, list, i64(0));
    }
  }
  const auto rank = [walk](i64 item) {
    const Slot slot = walk.slots[item];
    rank_chunk<K, T>(walk, slot,
                     walk.lists ? walk.lists[slot.row * (walk.chunks + 1) + slot.index] : 0);
  };
  threads.items(rank, rows * plan.chunks);
}

template <class K> void run_strategy(const host_ranks::Strategy &plan, const Job<op::Rank> &job) {
  if (job.request.ranks.type == Type::Int64) return rank_rows<K, i64>(plan, job);
  if (job.request.ranks.type == Type::Float64) return rank_rows<K, double>(plan, job);
  rank_rows<K, float>(plan, job);
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
