// The host's code. The strategy is described in plan.hpp.
#if defined(SEL_RANKS_RUN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_RANKS_RUN_INL
#undef SEL_RANKS_RUN_INL
#else
#define SEL_RANKS_RUN_INL
#endif

#include "simd/grid-inl.hpp"
#include "simd/threads.hpp"
#include "strategies/ranks/kernels.hpp"

#include <hwy/highway.h>
#include <numeric>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// ComparePairs for neighbouring rows, one in each SIMD lane. T is the type of a rank.
template <class K, class T> void rank_tile(const ranks::Ranking<K> &ranking, i64 first, int count) {
  constexpr int kPitch = lane_pitch(sizeof(K)), kRankPitch = lane_pitch(sizeof(T));
  const int length = int(ranking.input.rows.length);
  alignas(kCacheLine) K keys[ranks::kLongestPairs * kPitch];
  alignas(kCacheLine) T results[ranks::kLongestPairs * kRankPitch];
  if (count < kHostLanes) std::fill_n(keys, length * kPitch, 0);
  gather_rows(ranking.input, first, count, keys, {kPitch, 1});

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
      T &rank = results[i * kRankPitch + w];
      if constexpr (std::is_integral_v<T>) {
        rank = doubled >> 1;
      } else {
        const bool has_none = has_nans & (greatest(last[w], line[w]) == kMaxKey<K>);
        rank = has_none ? from_bits<T>(quiet_nan_bits(kTypeOf<T>)) : T(doubled) * T(0.5);
      }
    }
  }
  using Bits = BitsOf<T>;
  scatter_rows(ranking.input.rows, first, count, reinterpret_cast<const Bits *>(results),
               {kRankPitch, 1}, length, static_cast<Bits *>(ranking.ranks.data));
}

// A walk writes all over its row, and would wait for each cache line in turn.
template <class K> void fetch_chunk(const ranks::Walk<K> &walk, i64 item) {
  const Slot slot = walk.slots[item];
  const ranks::Ordered<K> sorted = walk.ordered(slot.row);
  const char *ranks = static_cast<const char *>(walk.ranks.data);
  const i64 first = slot.index * walk.chunk, bytes = size_of(walk.ranks.type);
  for (i64 place = first; place < least(first + walk.chunk, sorted.row.length); ++place) {
    __builtin_prefetch(ranks + (sorted.out + sorted.index(place) * sorted.out_step) * bytes, 0, 2);
  }
}

template <class K> void run_strategy(const ranks::HostStrategy &plan, const Job<op::Rank> &job) {
  const i64 rows = job.rows.count;
  if (!job.operands.order) {
    const ranks::Ranking<K> ranking(job);
    const Type type = job.request.rank_type;
    const auto rank = type == Type::Int64     ? rank_tile<K, i64>
                      : type == Type::Float64 ? rank_tile<K, double>
                                              : rank_tile<K, float>;
    return share(plan.threads, ceil_div(rows, kHostLanes), [&](int, i64 tile) {
      rank(ranking, tile * kHostLanes, int(least<i64>(kHostLanes, rows - tile * kHostLanes)));
    });
  }
  ranks::Walk<K> walk(plan, job);
  const bool is_cached = job.rows.length <= plan.chunk;
  const auto walk_all = [&] {
    ItemThreads{plan.threads}.items(
        [walk, is_cached](i64 item) {
          if (!is_cached && !walk.counts_only) fetch_chunk(walk, item);
          walk(item);
        },
        rows * plan.chunks);
  };
  if (walk.counts_only) {
    walk_all();
    for (i64 row = 0; row < rows; ++row) {
      i64 *list = walk.lists + row * (plan.chunks + 1);
      std::exclusive_scan(list, list + plan.chunks, list, i64(0));
    }
    walk.counts_only = false;
  }
  walk_all();
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
