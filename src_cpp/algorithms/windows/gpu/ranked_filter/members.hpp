// Which sorted elements belong to which windows of a sub-group's block.
//
// An element belongs to the windows of a line of results as a line of the footprint says, shifted
// by the element's column. So each lane looks up one element's bits for all columns. Transposing
// those among the lanes gives each lane its own column's bits for all the elements.
#pragma once

#include "algorithms/windows/gpu/ranked_filter/span.hpp"

namespace sel::ranked_filter {

constexpr int kWord = 32;                   // the elements that are looked at together
constexpr int kPerLane = kWord / kSubGroup; // of those

// Transposes each square of kSubGroup bits by kSubGroup lanes. Each step swaps the two quarters off
// the diagonal in squares of half the size.
template <class G> SEL_DEVICE u32 transposed(G &g, u32 bits) {
#pragma unroll
  for (int half = kSubGroup / 2; half > 0; half /= 2) {
    const u32 lower = ~u32(0) / ((u32(1) << half) + 1); // the bits whose number lacks `half`
    const bool is_upper = g.lane() & half;
    const u32 other = g.shuffle_xor(bits, half), kept = is_upper ? ~lower : lower;
    const u32 moved = u32((u64(other) << 32 | other) >> (is_upper ? half : 32 - half));
    bits = (bits & kept) | (moved & ~kept);
  }
  return bits;
}

// The sorted elements that lie within reach of a block, a part at a time. It is in local memory.
template <int Room> struct Reachable {
  u16 ranks[Room];
};

template <class K, class Tile, int Room> class BlockMembers {
public:
  Tile &sorted;
  int count = 0; // of the listed elements

  template <class G>
  SEL_DEVICE BlockMembers(G &g, const TileSpan<K> &span, Tile &sorted, int total,
                          Reachable<Room> &list)
      : sorted(sorted), span_(span), list_(list), block_(span.block(g)), total_(total) {}

  // Lists the next part. Returns false if no element is left.
  template <class G> SEL_DEVICE bool list_more(G &g) {
    const Triple<int> size = span_.windows.footprint.size;
    g.sub_barrier();
#pragma unroll 1
    for (count = 0; next_ < total_ && count <= Room - kSubGroup; next_ += kSubGroup) {
      const int rank = next_ + g.lane();
      const Triple<int> at = in_block(sorted[least(rank, total_ - 1)]);
      const bool reaches = (rank < total_) & (u32(at.z) < u32(size.z)) &
                           (u32(at.y) < u32(size.y + kRows - 1)) &
                           (u32(at.x) < u32(size.x + kSubGroup - 1));
      const u32 all = g.ballot(reaches);
      if (reaches) list_.ranks[count + count_bits(all & low_bits(g.lane()))] = u16(rank);
      count += count_bits(all);
    }
    g.sub_barrier();
    return count > 0;
  }

  // Of a listed element. Beyond the list it is that of the last one.
  SEL_DEVICE int rank_of(int listed) const { return list_.ranks[least(listed, count - 1)]; }
  SEL_DEVICE auto operator[](int listed) const { return sorted[rank_of(listed)]; }

  // Bit i of words[row] says whether listed element first + i is in that window of this item.
  template <class G> SEL_DEVICE void find(G &g, int first, u32 (&words)[kRows]) const {
    const FootprintBits &footprint = span_.windows.footprint;
    repeat(Unrolled<kRows>{}, [&](int row) { words[row] = 0; });
#pragma unroll
    for (int part = 0; part < kPerLane; ++part) {
      const int listed = first + part * kSubGroup + g.lane();
      const Triple<int> at = in_block((*this)[listed]);
      const int y = listed < count ? at.y : -1;
      repeat(Unrolled<kRows>{}, [&](int row) SEL_INLINED {
        words[row] |= footprint.bits(at.z, y - row, at.x - (kSubGroup - 1)) << part * kSubGroup;
      });
    }
    repeat(Unrolled<kRows>{}, [&](int row) SEL_INLINED { words[row] = transposed(g, words[row]); });
  }

private:
  SEL_DEVICE Triple<int> in_block(typename TileSpan<K>::E entry) const {
    const Triple<int> at = span_.windows.packed[span_.place_of(entry)];
    return {at.z - block_.z, at.y - block_.y, at.x - block_.x};
  }

  const TileSpan<K> &span_;
  Reachable<Room> &list_;
  Triple<int> block_;
  int total_, next_ = 0;
};

} // namespace sel::ranked_filter
