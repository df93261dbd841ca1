// Shortens windows that are too long for a tile, without changing their quantile.
//
// A tile has kBandWindows windows. They share a *core*, and each has kBandWindows - 1 elements
// besides. So its quantile is either one of those, or lies within a *band* of about as many ranks
// of the core. The tile holds the elements before the core, the band, and the elements after the
// core.
#pragma once

#include "algorithms/windows/gpu/ranked/plan.hpp"
#include "algorithms/windows/rolling.hpp"
#include "primitives/gpu/histogram.hpp"

namespace sel::ranked {

// In local memory, while the band is looked for.
struct BandSearch {
  u32 bins[2][kSelectBins]; // for its least and its greatest element
  u64 keys[2];              // their leading digits so far
  u32 ranks[2];             // among the elements that have those digits
  u32 least_ties;           // the elements that have the least key
  u32 valid;
  u32 sums[2][kSubGroups];
  u64 wide_sums[kSubGroups];
};

struct Band {
  int valid;   // elements of the core
  int skipped; // ranks of the core below the band

  // Of the core's valid elements, those that the tile lacks.
  SEL_FN int valid_left_out() const { return valid - clamped(valid - skipped, 0, kBand); }
};

template <class K, class Real> struct Core {
  const Rolling<K, Real> &rolling;
  const K *line;
  i64 first; // its place in the line
  int length;

  // Leaves the band's elements in `offsets`, with equal keys in their order. It ends with a
  // barrier.
  template <class G>
  SEL_DEVICE Band find_band(G &g, BandSearch &search, int target, u16 (&offsets)[kBand]) const {
    Band band{};
    if (g.id() < 2) search.keys[g.id()] = 0, search.valid = 0;
    for (int known = 0; known < kBits<K>; known += kSelectDigit) {
      g = g.afresh(known);
      const int digit = least(kSelectDigit, kBits<K> - known);
      count_digits(g, search, known, digit);
      if (known == 0) {
        // Each valid element beside the core raises the wanted rank by at most one, but for
        // rounding.
        band.valid = count_valid(search);
        const int highest = int(rolling.position(target, band.valid + kBandWindows - 1).low);
        band.skipped = clamped(highest + 3 - kBand, 0, length - kBand);
      }
      const u32 ranks[2] = {known == 0 ? band.skipped : search.ranks[0],
                            known == 0 ? band.skipped + kBand - 1 : search.ranks[1]};
#pragma unroll
      for (int end = 0; end < 2; ++end) {
        const auto count_of = [&](int bin) SEL_INLINED { return search.bins[end][bin]; };
        const auto own = scan_bins<2>(g, kSelectBins / kGroup, count_of, search.sums[end]);
        if (!own.hold(ranks[end])) continue;
        const Bin<u32> bin = own.find(ranks[end], count_of);
        search.keys[end] = search.keys[end] << digit | bin.index;
        search.ranks[end] = ranks[end] - bin.before;
        if (end == 0) search.least_ties = bin.count;
      }
      g.barrier();
    }
    list_band(g, search, offsets);
    return band;
  }

private:
  // Integers without nodata are missing only beyond the border.
  SEL_DEVICE int count_valid(const BandSearch &search) const {
    const WindowAxis &axis = rolling.lines.axis;
    if (rolling.lines.codec.can_be_missing() || axis.border != Border::missing)
      return int(search.valid);
    const i64 start = first - axis.before;
    return int(clamped<i64>(start + length, 0, axis.length) - clamped<i64>(start, 0, axis.length));
  }

  SEL_DEVICE K key(int i) const {
    return rolling.lines.codec.encode(rolling.lines.raw(line, first + i));
  }

  // Of the keys that start as each end of the band does. The first digit also counts the valid
  // ones.
  template <class G>
  SEL_DEVICE void count_digits(G &g, BandSearch &search, int known, int digit) const {
    const Lines<K> &lines = rolling.lines;
    clear_bins(g, search.bins[0], kSelectBins);
    clear_bins(g, search.bins[1], kSelectBins);
    g.barrier();
    const Shuffled<K> low = K(search.keys[0]), high = K(search.keys[1]);
    u32 valid = 0;
#pragma unroll 4
    for (int i = g.id(); i < length; i += kGroup) {
      const K own = key(i);
      const Shuffled<K> leading = own >> (kBits<K> - known - digit);
      const u32 bin = u32(leading) & low_bits(digit);
      if (leading >> digit == low) g.local_add(&search.bins[0][bin], 1);
      if (leading >> digit == high) g.local_add(&search.bins[1][bin], 1);
      valid += !lines.is_missing(own);
    }
    valid = g.sum(valid);
    if (known == 0 && g.lane() == 0) g.local_add(&search.valid, valid);
    g.barrier();
  }

  // Each item takes a stretch of the core. A word counts three kinds of element in it: those with
  // the least key, those between, and those with the greatest.
  template <class G>
  SEL_DEVICE void list_band(G &g, BandSearch &search, u16 (&offsets)[kBand]) const {
    const K low = K(search.keys[0]), high = K(search.keys[1]);
    const int each = (length + kGroup - 1) / kGroup, end = least((g.id() + 1) * each, length);
    const auto field = [&](K own) SEL_INLINED {
      return own == low ? 0 : own == high ? 32 : own > low && own < high ? 16 : 48;
    };
    u64 counts = 0;
#pragma unroll 4
    for (int i = g.id() * each; i < end; ++i) counts += u64(1) << field(key(i));
    counts = group_scan(g, counts, search.wide_sums);

    const u32 below = search.ranks[0], after_least = search.least_ties - below;
    const u32 first_greatest = kBand - 1 - search.ranks[1];
#pragma unroll 4
    for (int i = g.id() * each; i < end; ++i) {
      const int shift = field(key(i));
      const u32 slot = u16(counts >> shift) + (shift == 0    ? 0 - below
                                               : shift == 16 ? after_least
                                                             : first_greatest);
      counts += u64(1) << shift;
      if (shift < 48 && slot < kBand) offsets[slot] = u16(i);
    }
    g.barrier();
  }
};

} // namespace sel::ranked
