// Both zeros share a key, and so do all NaNs. A sort of bare keys therefore writes +0 and the quiet
// NaN for all of them. If the input had others, Restore copies them over those, in their order.
#pragma once

#include "algorithms/sort/gpu/sample_sort/level.hpp"

namespace sel::sample_sort {

// Of the elements of a tile: how many are zeros, how many are NaNs, and whether any of them has
// other bits than its key decodes to.
using Tally = u32;
constexpr Tally kZero = 1, kNan = 1 << 14, kLosesBits = 1 << 28;

SEL_FN u32 zeros_in(Tally tally) { return tally % kNan; }
SEL_FN u32 nans_in(Tally tally) { return tally % kLosesBits / kNan; }
SEL_FN bool loses_bits(Tally tally) { return tally >= kLosesBits; }

template <class K> SEL_FN Tally kind_of(const Codec<K> &codec, K key) {
  return key == codec.flip ? kZero : key == codec.nan_key ? kNan : 0;
}

// Of the first `real` elements of each lane.
template <class G, class K, int N>
SEL_DEVICE Tally tally_sub_group(G &g, const Codec<K> &codec, const K (&raws)[N], int real) {
  // Doubling drops the sign, and subtracting 1 wraps a zero round to the top. So only zeros and
  // NaNs come out at or above twice infinity.
  K extreme = 0;
#pragma unroll
  for (const K raw : raws) extreme = greatest(extreme, K(2 * raw - 1));
  Tally own = 0;
  bool loses = false;
  if (extreme >= 2 * codec.infinity || codec.has_nodata) {
#pragma unroll
    for (int j = 0; j < N; ++j) {
      const Tally kind = j < real ? kind_of(codec, codec.encode(raws[j])) : 0;
      own += kind;
      loses |= (kind != 0) & (raws[j] != (kind == kZero ? K(0) : codec.quiet_nan));
    }
  }
  return g.sum(own) | (g.ballot(loses) != 0 ? kLosesBits : 0);
}

SEL_FN Tally sum_of(const Tally (&tallies)[kSubGroups]) {
  Tally sum = 0;
#pragma unroll
  for (const Tally tally : tallies) sum = (sum + tally % kLosesBits) | (tally & kLosesBits);
  return sum;
}

// In local memory: what a group does for some tiles of one row.
template <class K> class Restorer {
public:
  static constexpr int kWhole = kTile<BareKey<Shuffled<K>>>;

  // For the tiles [first, end), of which it reads only those that lose bits. `tallies` has all of
  // the row's, and `out` is the sorted row.
  template <class G>
  SEL_DEVICE void restore(G &g, const Row<K> &row, const Tally *tallies, u32 first, u32 end, K *out,
                          i64 out_step) {
    // Items 0 and 1 of each pair find where the zeros and the NaNs begin. Other groups may be
    // writing there, but they change no key.
    const K wanted = g.lane() % 2 ? row.codec.nan_key : row.codec.flip;
    const u32 lesser = partition_point(
        u32(row.length), [&](u32 i) { return row.codec.encode(out[i * out_step]) < wanted; });
    Next next{0, 0};
#pragma unroll 4
    for (u32 tile = g.id(); tile < first; tile += kGroup) next.pass(tallies[tile]);
    Team<G> team(g, team_, kGroup);
    next = {g.shuffle(lesser, 0) + team.sum(next.zero), g.shuffle(lesser, 1) + team.sum(next.nan)};

    for (u32 tile = first; tile < end; ++tile) {
      const Tally tally = tallies[tile];
      Next in_tile = next;
      next.pass(tally);
      for (int part = 0; part < (loses_bits(tally) ? afresh(kParts, tile) : 0); ++part)
        copy(g, sums_[part % 2], row, i64(tile) * kWhole + part * N * kGroup, in_tile, out,
             out_step);
    }
  }

private:
  static constexpr int kParts = 4, N = kWhole / kGroup / kParts;

  TeamLocal team_;
  u32 sums_[2][kSubGroups];

  // The ranks of the next zero and the next NaN.
  struct Next {
    u32 zero, nan;

    SEL_FN void pass(Tally tally) { zero += zeros_in(tally), nan += nans_in(tally); }
  };

  // Each sub-group takes a stretch of the elements from `start` on.
  template <class G>
  SEL_DEVICE void copy(G &g, u32 (&sums)[kSubGroups], const Row<K> &row, i64 start, Next &next,
                       K *out, i64 out_step) {
    Row<K> plain = row;
    plain.codec = {};
    K raws[N];
    const int real = plain.load(raws, start + g.sub_group() * N * kSubGroup, g.lane(), kSubGroup);
    Tally kinds[N], tally = 0;
#pragma unroll
    for (int j = 0; j < N; ++j)
      tally += kinds[j] = j < real ? kind_of(row.codec, row.codec.encode(raws[j])) : 0;
    Next own = next;
    own.pass(g.shuffle(group_scan(g, tally, sums), 0));
    next.pass(total_of(g, sums));
#pragma unroll
    for (int j = 0; j < N; ++j) {
      const u32 zeros = g.ballot(kinds[j] == kZero), nans = g.ballot(kinds[j] == kNan);
      const u32 rank = kinds[j] == kZero ? own.zero + count_bits(zeros & low_bits(g.lane()))
                                         : own.nan + count_bits(nans & low_bits(g.lane()));
      // The rank can be too great only if the input has changed since it was dealt.
      if (kinds[j] != 0 && rank < row.length) out[rank * out_step] = raws[j];
      own.zero += count_bits(zeros), own.nan += count_bits(nans);
    }
  }
};

// A group takes a chunk of a row's tiles.
template <class K> struct Restore {
  static constexpr int kResident = 4;

  Input<K> input;
  K *values;
  const Tally *tallies;
  i64 tallies_per_row;
  Divisor chunks; // to a row
  u32 chunk_tiles;

  struct Local {
    Votes votes;
    Restorer<K> restorer;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const auto [index, chunk] = chunks.divide(g.index());
    const Tally *own = tallies + index * tallies_per_row;
    const u32 first = u32(chunk) * chunk_tiles;
    const u32 end =
        least(first + chunk_tiles, u32(ceil_div(input.rows.length, Restorer<K>::kWhole)));
    bool loses = false;
    for (u32 tile = first + g.id(); tile < end; tile += kGroup) loses |= loses_bits(own[tile]);
    if (!local.votes.any(g, loses)) return;

    const Origin origin = input.rows.origin(index);
    local.restorer.restore(g, input.row(origin), own, first, end, values + origin.out,
                           input.rows.out_step);
  }
};

} // namespace sel::sample_sort
