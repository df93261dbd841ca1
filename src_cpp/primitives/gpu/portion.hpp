// How kernels stream over a row: in tiles, of which each item loads a portion at once.
#pragma once

#include "core/row.hpp"
#include "primitives/gpu/group.hpp"

#include <numeric>

namespace sel {

// The members of a group or a team take the packs of a tile in turn, so that each load of theirs
// covers one unbroken stretch. Places past the end of the row hold kMaxKey.
template <class K, int N = kScanItems<K>> class Portion {
public:
  K keys[N];
  int count; // of the keys, the first so many are real

  SEL_DEVICE Portion(const Row<K> &row, i64 tile_start, int member, int members = kGroup)
      : member_(member), members_(members) {
    count = row.template load<kWidth>(keys, tile_start, member, members);
  }

  // Where keys[j] lies in the tile.
  SEL_DEVICE int offset(u32 j) const { return offset(j, member_, members_); }
  static SEL_DEVICE int offset(u32 j, int member, int members) {
    return member * kWidth + Places<kWidth>::offset(j, members * kWidth);
  }

  // Bit j says whether keys[j] is real.
  SEL_DEVICE u32 real() const { return low_bits(count); }

  // Writes the real ones to a tile of results, whose elements lie `step` apart.
  SEL_DEVICE void store(K *tile, i64 step) const {
    if (step == 1 && count == N && Pack<K, kWidth>::is_aligned(tile)) {
#pragma unroll
      for (int j = 0; j < N; j += kWidth) Pack<K, kWidth>::store(keys + j, tile + offset(j));
      return;
    }
#pragma unroll 1
    for (int j = 0; j < count; ++j) tile[offset(j) * step] = item_at<N>(keys, j);
  }

private:
  static constexpr int kWidth = sizeof(K) <= kPolicy.packed_key_bytes ? std::gcd(kPack<K>, N) : 1;

  int member_, members_;
};

// Calls visit(portion, start) with this item's portion of every `parts`-th tile, from `part` on.
template <class K, class Visit>
SEL_DEVICE void for_each_portion(const Row<K> &row, i64 part, i64 parts, int id, Visit visit) {
  for (i64 start = part * kScanTile<K>; start < row.length; start += parts * kScanTile<K>)
    visit(Portion<K>(row, start, id), start);
}

} // namespace sel
