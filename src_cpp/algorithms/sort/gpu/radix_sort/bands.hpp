// The stable rank of each element of a tile by one digit.
//
// The group's items form *bands* of 16 lanes, and each band takes one stretch of the tile. A band
// is so narrow that one word has room for a count, above a bit for each lane. What the lanes add to
// that word in one step then tells each of them which others share its digit.
#pragma once

#include "algorithms/sort/gpu/radix_sort/plan.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::radix_sort {

constexpr int kBand = 16, kBands = kGroup / kBand;

template <class G> SEL_DEVICE int band_of(G &g) {
  return kBand == kSubGroup ? g.sub_group() : g.id() / kBand;
}

// In local memory. Item d looks after digit d.
struct BandCounts {
  static constexpr int kCountShift = 22; // the lanes' bits pile up below the count

  u32 words[kBands][kSortBins + kBand]; // neighbouring bands start in different banks

  // A barrier must follow.
  template <class G> SEL_DEVICE void clear(G &g) {
#pragma unroll
    for (int band = 0; band < kBands; ++band) words[band][g.id()] = 0;
  }

  // `places` come as digits. Above each it puts the number of the band's earlier elements with that
  // digit. Returns the tile's count of this item's digit.
  template <class G, int N> SEL_DEVICE u32 rank_in_bands(G &g, u32 (&places)[N]) {
    static_assert(N <= 1 << (kCountShift - kBand) && N * kBand < 1 << (32 - kCountShift));
    u32 *counts = words[band_of(g)];
    const u32 own = 1u << g.id() % kBand;
#pragma unroll
    for (int j = 0; j < N; ++j) {
      const u32 digit = places[j];
      const u32 before = counts[digit];
      g.sub_barrier();
      g.local_add(&counts[digit], 1 << kCountShift | own);
      g.sub_barrier();
      const u32 peers = counts[digit] - before;
      g.sub_barrier();
      places[j] = ((before >> kCountShift) + count_bits(peers & (own - 1))) * kSortBins + digit;
    }
    g.barrier();

    const int digit = afresh(g.id(), places[0]);
    u32 total = 0;
#pragma unroll
    for (int band = 0; band < kBands; ++band) total += words[band][digit] >> kCountShift;
    return total;
  }

  // Turns those into places in the sorted tile, where this item's digit begins at `start`. `mask`
  // is RadixPass's. Afterwards the words are free.
  template <class G, int N>
  SEL_DEVICE void rank_in_tile(G &g, u32 (&places)[N], u32 start, u32 mask) {
    const u32 *starts = words[band_of(g)];
    const int digit = afresh(g.id(), start);
#pragma unroll
    for (int band = 0; band < kBands; ++band) {
      const u32 count = words[band][digit] >> kCountShift;
      words[band][digit] = start;
      start += count;
    }
    g.barrier();
#pragma unroll
    for (int j = 0; j < N; ++j) places[j] = starts[places[j] & mask] + (places[j] >> 8);
    g.barrier();
  }
};

} // namespace sel::radix_sort
