// A tile of rows side by side, counted into bins and then sifted.
#if defined(SEL_BUCKETS_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_BUCKETS_TILE_INL
#undef SEL_BUCKETS_TILE_INL
#else
#define SEL_BUCKETS_TILE_INL
#endif

#include "algorithms/select/cpu/buckets/plan.hpp"
#include "algorithms/select/scale.hpp"
#include "primitives/cpu/grid-inl.hpp"

#include <algorithm>
#include <cstring>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// The steps are called in the order in which they stand. Lanes past the rows hold any keys.
template <class K> class BinnedTile {
public:
  static constexpr int kLanes = host_buckets::kLanes, kBins = host_buckets::kBins;

  BinnedTile(const Input<K> &input, const host_buckets::Space &space)
      : input_(input), length_(int(input.rows.length)), keys_(static_cast<K *>(space.keys)),
        bins_(space.bins) {}

  void count(i64 first, int rows) {
    const Rows &layout = input_.rows;
    const Dimension across = layout.batch[0];
    if (across.in == 1 && !layout.stride.wraps && first % across.size + kLanes <= across.size) {
      count_lines(input_.data + layout.origin(first).in, layout.stride.step);
    } else {
      gather_rows(input_, first, rows, keys_, {kLanes, 1});
      count_lines(keys_, kLanes);
    }
    for (int bin = 1; bin < kBins; ++bin) {
      for (int w = 0; w < kLanes; ++w) up_to_[bin][w] += up_to_[bin - 1][w];
    }
    std::memset(claimed_, 0, sizeof claimed_);
    std::fill_n(first_claimed_, kLanes, kMissing);
    std::fill_n(last_claimed_, kLanes, 0);
  }

  // The keys of a lane that are less than kMaxKey.
  int valid(int w) const { return up_to_[kMissing - 1][w]; }

  // For a valid rank. The bin of zero holds one key, so it needs no sifting.
  void claim(int w, i64 rank) {
    const u8 bin = bin_of(w, rank);
    if (bin == zero_bins_[w]) return;
    claimed_[w][bin] = true;
    first_claimed_[w] = least(first_claimed_[w], bin);
    last_claimed_[w] = greatest(last_claimed_[w], bin);
  }

  // Moves the keys of the claimed bins to the top of each lane.
  void sift() {
    const hn::CappedTag<u8, kLanes> d;
    K *const keys = keys_;
    int counts[kLanes] = {};
    for (int i = 0; i < length_; ++i) {
      const u8 *bins = bins_ + i * kLanes;
      u64 hits = 0;
      for (int w = 0; w < kLanes; w += hn::Lanes(d)) {
        const auto v = hn::LoadU(d, bins + w);
        const auto between = hn::And(hn::Ge(v, hn::LoadU(d, first_claimed_ + w)),
                                     hn::Le(v, hn::LoadU(d, last_claimed_ + w)));
        hits |= hn::BitsFromMask(d, between) << w;
      }
      for (; hits != 0; hits &= hits - 1) {
        const int w = __builtin_ctzll(hits);
        keys[counts[w] * kLanes + w] = keys[i * kLanes + w];
        counts[w] += claimed_[w][bins[w]];
      }
    }
    std::copy_n(counts, kLanes, sifted_);
  }

  // Copies out one lane's sifted keys, and returns their number. `sifted_rank` is then about it.
  int take(int w, K *to) {
    for (int i = 0; i < sifted_[w]; ++i) to[i] = keys_[i * kLanes + w];
    u16 dropped = 0;
    for (int bin = first_claimed_[w]; bin <= last_claimed_[w]; ++bin) {
      const bool is_first = bin == first_claimed_[w];
      dropped += is_first ? before(w, bin) : claimed_[w][bin] ? 0 : up_to_[bin][w] - before(w, bin);
      dropped_[bin] = dropped;
    }
    return sifted_[w];
  }

  // A claimed rank, among the sifted keys or else among the zeros.
  struct SiftedRank {
    bool is_zero;
    i64 rank;
  };

  SiftedRank sifted_rank(int w, i64 rank) const {
    const u8 bin = bin_of(w, rank);
    const bool is_zero = bin == zero_bins_[w];
    return {is_zero, rank - (is_zero ? before(w, bin) : dropped_[bin])};
  }

private:
  static constexpr u8 kMissing = kBins - 1; // the bin of kMaxKey
  static constexpr int kSamples = 32;
  static constexpr int kBatch = 8;  // lines that are binned before they are counted
  static constexpr int kAhead = 24; // lines, to hide the wait for main memory

  // The lanes' scales, with an array for each field, so that a loop over the lanes vectorises.
  struct Scales {
    using Word = typename Scale<K>::Word;
    Word low[kLanes], high[kLanes], gap_low[kLanes], gap_high[kLanes];
    u32 shift[kLanes];
    K zero;

    HWY_INLINE u8 bin(int w, K key) const {
      const u32 bin = Scale<K>{low[w], high[w], gap_low[w], gap_high[w], shift[w], zero}.bin(key);
      return key == kMaxKey<K> ? kMissing : u8(bin);
    }
  };

  Scales scales_of(const K *lines, i64 step) const {
    K lowest[kLanes], beyond[kLanes] = {}, keys[kLanes];
    std::fill_n(lowest, kLanes, kMaxKey<K>);
    for (int s = 0; s < kSamples; ++s) {
      input_.codec.encode(lines + s * length_ / kSamples * step, keys, Unrolled<kLanes>{});
      for (int w = 0; w < kLanes; ++w) {
        lowest[w] = least(lowest[w], keys[w]);
        beyond[w] = greatest(beyond[w], K(keys[w] + 1)); // kMaxKey wraps round, and drops out
      }
    }
    Scales all;
    for (int w = 0; w < kLanes; ++w) {
      const K highest = K(beyond[w] - 1), low = beyond[w] == 0 ? K(0) : lowest[w];
      const auto own = Scale<K>::of(low, highest, host_buckets::kBinBits, input_.codec, true);
      all.low[w] = own.low, all.gap_low[w] = own.gap_low;
      all.high[w] = own.high, all.gap_high[w] = own.gap_high;
      all.shift[w] = own.shift, all.zero = own.zero;
    }
    return all;
  }

  // Element i of the lanes lies at lines + i * step, as raw bits. It may be the tile itself.
  void count_lines(const K *lines, i64 step) {
    const Scales scales = scales_of(lines, step);
    for (int w = 0; w < kLanes; ++w) zero_bins_[w] = scales.bin(w, scales.zero);
    std::memset(up_to_, 0, sizeof up_to_);
    const Codec<K> codec = input_.codec;
    for (int first = 0; first < length_; first += kBatch) {
      const int batch = least(kBatch, length_ - first);
      K keys[kBatch * kLanes];
      u8 bins[kBatch * kLanes];
      for (int i = 0; i < batch; ++i) {
        // Near the end, that is the start of the next tile.
        const int ahead = first + i + kAhead;
        const K *next =
            ahead < length_ ? lines + ahead * step : lines + (ahead - length_) * step + kLanes;
        prefetch<2>(next, kLanes + kCacheLine / sizeof(K));
        std::memcpy(keys + i * kLanes, lines + (first + i) * step, kLanes * sizeof(K));
      }
      codec.encode(keys, keys, batch * kLanes);
      for (int i = 0; i < batch; ++i) {
#pragma clang loop unroll(disable) // unrolled first, it would not be vectorised
        for (int w = 0; w < kLanes; ++w) bins[i * kLanes + w] = scales.bin(w, keys[i * kLanes + w]);
      }
      std::copy_n(keys, batch * kLanes, keys_ + first * kLanes);
      std::copy_n(bins, batch * kLanes, bins_ + first * kLanes);
      for (int i = 0; i < batch; ++i)
        repeat(Unrolled<kLanes>{}, [&](int w) { ++up_to_[bins[i * kLanes + w]][w]; });
    }
  }

  u8 bin_of(int w, i64 rank) const {
    int bin = 0;
    for (int step = kBins / 2; step > 0; step /= 2)
      bin += step & -(up_to_[bin + step - 1][w] <= rank);
    return u8(bin);
  }

  u16 before(int w, int bin) const { return bin == 0 ? 0 : up_to_[bin - 1][w]; }

  const Input<K> &input_;
  const int length_;
  K *const keys_;
  u8 *const bins_;
  alignas(kCacheLine) u16 up_to_[kBins][kLanes]; // the keys in this bin and in those before it
  bool claimed_[kLanes][kBins];
  u8 first_claimed_[kLanes], last_claimed_[kLanes], zero_bins_[kLanes];
  int sifted_[kLanes];
  // Of the lane that was taken last, the keys before each bin that were not sifted.
  u16 dropped_[kBins];
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
