// The way up: each launch finds the least key of every heat of one round.
#pragma once

#include "algorithms/top_k/gpu/tournament/plan.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::tournament {

// Round 0 is the input. Each later one holds the least keys of the heats of the one before.
template <class K> struct Tournament {
  Input<K> input;
  Rounds rounds;
  K *keys;

  SEL_FN K *keys_of(i64 row, int round) const {
    return keys + row * rounds.pitch + rounds.offset(round);
  }
  SEL_FN Row<K> field(i64 row, int round) const {
    return round == 0 ? input.row(row) : Row<K>::of_keys(keys_of(row, round), rounds.length(round));
  }
};

// A sub-group takes a span of a row, in packs. The lanes that share a heat then agree on its key.
template <class K> struct Heats {
  static constexpr int kItems = kPolicy.team_items(sizeof(K)), kSpan = kItems * kSubGroup;
  static constexpr int kResident = 4;

  Tournament<K> tournament;
  int round;
  Divisor spans; // to a row

  struct Local {};

  template <class G> SEL_DEVICE void operator()(G &g, Local &) const {
    const auto [index, span] = spans.divide(g.index() * kSubGroups + g.sub_group());
    if (index >= tournament.input.rows.count) return;
    const Row<K> row = tournament.field(index, round);
    const i64 start = span * kSpan, first = start + g.lane() * kPack<K>;

    // Load, and find the least key of each pack.
    K keys[kItems];
    row.template load<kPack<K>>(keys, start, g.lane(), kSubGroup);
    using Wide = Shuffled<K>;
    constexpr int kPacks = kItems / kPack<K>;
    Wide best[kPacks];
#pragma unroll
    for (int j = 0; j < kItems; ++j)
      best[j / kPack<K>] = j % kPack<K> ? least<Wide>(best[j / kPack<K>], keys[j]) : keys[j];

    // A heat is the packs of a few neighbouring lanes.
    const int bits = tournament.rounds.heat_bits, lanes = (1 << bits) / kPack<K>;
    for (int mask = 1; mask < lanes; mask *= 2) {
#pragma unroll
      for (int p = 0; p < kPacks; ++p) best[p] = least(best[p], g.shuffle_xor(best[p], mask));
    }

    // The first lane of each heat writes its key.
    if (g.lane() & (lanes - 1)) return;
    K *winners = tournament.keys_of(index, round + 1) + (first >> bits);
    const int left = int(least<i64>(row.length - first, kSpan));
#pragma unroll
    for (int p = 0; p < kPacks; ++p) {
      if (p * kSubGroup * kPack<K> < left) winners[p * kSubGroup * kPack<K> >> bits] = K(best[p]);
    }
  }
};

// The first round on a leading axis: an item takes a heat, and its neighbours the next columns'.
template <class K> struct ColumnHeats {
  Tournament<K> tournament;
  Divisor rows; // their number

  SEL_FN void operator()(i64 item) const {
    const auto [heat, index] = rows.divide(item);
    const Row<K> row = tournament.input.row(index);
    const int bits = tournament.rounds.heat_bits;
    K best = kMaxKey<K>;
    for (int done = 0; done < 1 << bits; done += kLeastHeat) {
      K keys[kLeastHeat];
      row.load(keys, (heat << bits) + done);
#pragma unroll
      for (int j = 0; j < kLeastHeat; ++j) best = least(best, keys[j]);
    }
    tournament.keys_of(index, 1)[heat] = best;
  }
};

} // namespace sel::tournament
