// From a tile's keys to its results, a vector of windows at a time. The ways are listed from the
// fastest to the most general.
#if defined(SEL_FILTER_NETWORK_NETWORKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_FILTER_NETWORK_NETWORKS_INL
#undef SEL_FILTER_NETWORK_NETWORKS_INL
#else
#define SEL_FILTER_NETWORK_NETWORKS_INL
#endif

#include "algorithms/mode/cpu/commonest-inl.hpp"
#include "algorithms/windows/cpu/filter_network/tile-inl.hpp"
#include "algorithms/windows/square_median.hpp"
#include "primitives/cpu/lane_network-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// The networks leave the memory idle, so they fetch this tile's results and the next one's
// elements, a vector of each for every vector of results.
template <class K> class TilePrefetcher {
public:
  explicit TilePrefetcher(const NetworkTile<K> &tile)
      : results_(tile.filtering.result(tile.image, tile.corner)),
        next_(tile.filtering.lines.data + tile.image.in + tile.corner.z * tile.filtering.z.step +
              tile.corner.y * tile.filtering.y.step + tile.corner.x * tile.plan.channels +
              tile.width()),
        in_(tile.filtering.y.step), out_(tile.filtering.y.out_step), width_(tile.width()) {}

  HWY_INLINE void operator()() {
    prefetch<2>(results_ + fetched_, 1);
    prefetch<2>(next_ + fetched_, 1);
    if ((fetched_ += hn::Lanes(Tag<K>())) < width_) return;
    fetched_ = 0;
    results_ += out_;
    next_ += in_;
  }

private:
  const K *results_, *next_;
  i64 in_, out_;
  int width_, fetched_ = 0; // of their current lines
};

// Replaces the first key of each vector of windows with find(that key's address).
template <class K, class Find>
HWY_INLINE void for_each_vector(const NetworkTile<K> &tile, Find find) {
  const Tag<K> d;
  TilePrefetcher<K> fetch(tile);
  tile.for_each_line([&](int z, int y) HWY_ATTR {
    for (K *at = tile.line(z, y), *end = at + tile.width(); at < end; at += hn::Lanes(d)) {
      hn::Store(find(at), d, at);
      fetch();
    }
  });
}

// For a tile with nothing missing. A single channel's offsets are constants, which saves registers.
template <int Side, bool HasChannels, class K>
HWY_NOINLINE HWY_FLATTEN void find_square_medians(const NetworkTile<K> &tile) {
  using Vector = hn::Vec<Tag<K>>;
  const Tag<K> d;
  const i64 down = tile.plan.steps.y, across = HasChannels ? tile.plan.steps.x : 1;
  const int count = tile.results.y + tile.results.y % 2;
  TilePrefetcher<K> fetch(tile);
  for (K *column = tile.keys, *end = column + tile.width(); column < end; column += hn::Lanes(d)) {
    square_medians<Side, Vector>(
        count, OrderVectors{},
        [&](int y, int i, Vector &key) { key = hn::LoadU(d, column + y * down + i * across); },
        [&](int y, const Vector &median) {
          hn::Store(median, d, column + y * down);
          fetch();
        });
  }
}

// For a tile with nothing missing, and a rank that padding to N keys can move to the middle.
template <int N, class K> HWY_NOINLINE HWY_FLATTEN void find_centred(const NetworkTile<K> &tile) {
  using Vector = hn::Vec<Tag<K>>;
  const Tag<K> d;
  const int *offsets = tile.plan.window->offsets;
  const int cells = tile.filtering.cells, padded_low = cells + N / 2 - tile.plan.window->rank;
  for_each_vector(tile, [&](const K *at) HWY_ATTR {
    Vector halves[2][N / 2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (int j = 0, i = half * N / 2; j < N / 2; ++j, ++i) {
        halves[half][j] = HWY_LIKELY(i < cells) ? hn::LoadU(d, at + offsets[i])
                                                : hn::Set(d, i < padded_low ? K(0) : kMaxKey<K>);
      }
      sort_network<0, N / 2>(halves[half], OrderVectors{});
    }
    // The greater of each key and its mirror image in the other half are the upper half of all.
    Vector middle = hn::Set(d, kMaxKey<K>);
#pragma unroll
    for (int j = 0; j < N / 2; ++j)
      middle = hn::Min(middle, hn::Max(halves[0][j], halves[1][N / 2 - 1 - j]));
    return middle;
  });
}

template <class Vector> HWY_INLINE Vector without_missing(Vector valid, Vector key) {
  const hn::DFromV<Vector> d;
  return hn::Add(valid, hn::VecFromMask(d, hn::Eq(key, hn::Set(d, kMaxKey<hn::TFromV<Vector>>))));
}

// The medians of windows with N cells, some of which may be missing.
template <int N, class K>
HWY_NOINLINE HWY_FLATTEN void find_medians_of_valid(const NetworkTile<K> &tile) {
  using Vector = hn::Vec<Tag<K>>;
  const Tag<K> d;
  const int *offsets = tile.plan.window->offsets;
  for_each_vector(tile, [&](const K *at) HWY_ATTR {
    Vector window[N], valid = hn::Set(d, N);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      window[i] = hn::LoadU(d, at + offsets[i]);
      valid = without_missing(valid, window[i]);
    }
    sort_network<0, N>(window, OrderVectors{});
    const Vector rank = hn::ShiftRight<1>(valid);
    Vector median = window[0];
#pragma unroll
    for (int i = 1; i <= N / 2; ++i)
      median = hn::IfThenElse(hn::Eq(rank, hn::Set(d, i)), window[i], median);
    return median;
  });
}

// For any tile. The windows are sorted in memory, as far as their results need.
template <class K> HWY_NOINLINE HWY_FLATTEN void find_by_sorting(const NetworkTile<K> &tile) {
  using Vector = hn::Vec<Tag<K>>;
  constexpr int kPitch = LaneNetwork<K>::kPitch, kStrip = kCacheLine / sizeof(K);
  constexpr int kMost = host_filter_network::kMostCells;
  const Tag<K> d;
  const auto &window = *tile.plan.window;
  const int cells = tile.filtering.cells, length = int(round_up(cells, kBlock));
  const bool finds_modes = tile.filtering.finds_modes, has_missing = tile.has_missing;
  // For a rank in the upper half, the complements of the keys have fewer to be put in order.
  const bool is_flipped = !finds_modes && !has_missing && 2 * window.rank > cells;
  const int rank = is_flipped ? cells - 1 - window.rank : window.rank;
  const Vector flip = hn::Set(d, is_flipped ? kMaxKey<K> : K(0));

  BlockMerge merge_list[kMost / kBlock * kMergesPerBlock];
  const auto merges = list_merges(length / kBlock, merge_list);
  alignas(kCacheLine) K sorted[kMost * kPitch];
  const LaneNetwork<K> network{sorted, length, kStrip};
  TilePrefetcher<K> fetch(tile);

  const auto result_of = [&](const K *lane, Vector valid) HWY_ATTR {
    if (finds_modes) return commonest_in_lanes(lane, kPitch, cells, valid).keys;
    if (!has_missing) return hn::Xor(hn::Load(d, lane + rank * kPitch), flip);
    Vector key = hn::Load(d, lane);
    for (int i = 1; i <= rank; ++i) {
      const auto reaches = hn::Ge(valid, hn::Set(d, window.least_valid[i]));
      key = hn::IfThenElse(reaches, hn::Load(d, lane + i * kPitch), key);
    }
    return key;
  };
  tile.for_each_line([&](int z, int y) HWY_ATTR {
    for (K *at = tile.line(z, y), *end = at + tile.width(); at < end; at += kStrip) {
      alignas(kCacheLine) K valid[kStrip];
      std::fill_n(valid, kStrip, has_missing ? length : cells);
      network.sort_blocks([&](Vector *block, int first, int w) HWY_ATTR {
#pragma unroll
        for (int i = 0; i < kBlock; ++i) {
          block[i] = HWY_LIKELY(first + i < cells)
                         ? hn::Xor(hn::LoadU(d, at + w + window.offsets[first + i]), flip)
                         : hn::Set(d, kMaxKey<K>);
        }
        if (!has_missing) return;
        Vector own = hn::Load(d, valid + w);
#pragma unroll
        for (int i = 0; i < kBlock; ++i) own = without_missing(own, block[i]);
        hn::Store(own, d, valid + w);
      });
      network.merge_blocks(merges, finds_modes ? cells : rank + 1);
      for (int w = 0; w < kStrip; w += hn::Lanes(d)) {
        hn::Store(result_of(sorted + w, hn::Load(d, valid + w)), d, at + w);
        fetch();
      }
    }
  });
}

template <class K> void find_results(const NetworkTile<K> &tile) {
  using namespace host_filter_network;
  const Strategy &plan = tile.plan;
  const int cells = tile.filtering.cells;
  if (tile.has_missing) {
    if (plan.side == 3) return find_medians_of_valid<9>(tile);
    if (plan.side == 5) return find_medians_of_valid<25>(tile);
  } else if (plan.side != 0) {
    return with_side<kLargestSide>(plan.side, [&](auto side) {
      constexpr int kSide = decltype(side)::value;
      if (plan.channels > 1) return find_square_medians<kSide, true>(tile);
      find_square_medians<kSide, false>(tile);
    });
  } else if (!tile.filtering.finds_modes) {
    // The padding that the middle needs may call for a longer network, but not for twice the keys.
    const int keys = 2 * greatest(plan.window->rank, cells - plan.window->rank);
    if (keys <= kMostCentred && keys <= cells + kBlock) {
      return with_network<kMostCentred>(keys,
                                        [&](auto n) { find_centred<decltype(n)::value>(tile); });
    }
  }
  find_by_sorting(tile);
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
