// top_k for a small k in a long row. The row is cut into heats of neighbouring elements, and one
// pass finds each heat's least key. The k first elements lie in the k first heats, so only those
// are read again. If the heats are too many for one team, their keys are cut into heats in turn.
#pragma once

#include "kernels/group.hpp"
#include "kernels/network.hpp"

namespace sel {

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
  static constexpr int kItems = team_items(sizeof(K)), kSpan = kItems * kSubGroup;
  static constexpr int kResident = 5;

  Tournament<K> tournament;
  int round;
  i64 spans; // to a row

  struct Local {};

  template <class G> SEL_DEVICE void operator()(G &g, Local &) const {
    const i64 task = g.index() * kSubGroups + g.sub_group(), index = task / spans;
    if (index >= tournament.input.rows.count) return;
    const Row<K> row = tournament.field(index, round);
    const i64 first = (task - index * spans) * kSpan + g.lane() * kPack<K>;
    K keys[kItems];
    row.load_packs(keys, first, kSubGroup * kPack<K>);

    using Wide = std::conditional_t<sizeof(K) == 8, u64, u32>;
    constexpr int kPacks = kItems / kPack<K>;
    Wide best[kPacks];
#pragma unroll
    for (int j = 0; j < kItems; ++j)
      best[j / kPack<K>] = j % kPack<K> ? least<Wide>(best[j / kPack<K>], keys[j]) : keys[j];
    const int bits = tournament.rounds.heat_bits, lanes = (1 << bits) / kPack<K>;
    for (int mask = 1; mask < lanes; mask *= 2) {
#pragma unroll
      for (int p = 0; p < kPacks; ++p) best[p] = least(best[p], g.shuffle_xor(best[p], mask));
    }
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

  SEL_FN void operator()(i64 item) const {
    const i64 rows = tournament.input.rows.count, heat = item / rows, index = item - heat * rows;
    const Row<K> row = tournament.input.row(index);
    const int bits = tournament.rounds.heat_bits;
    K best = kMaxKey<K>;
    for (int done = 0; done < 1 << bits; done += kLeastHeat) {
      K keys[kLeastHeat];
      row.load(keys, (heat << bits) + done, 1);
#pragma unroll
      for (int j = 0; j < kLeastHeat; ++j) best = least(best, keys[j]);
    }
    tournament.keys_of(index, 1)[heat] = best;
  }
};

// A team of at least a sub-group, and at least k members, goes back from the last round of a row
// to its elements. The k-th entry of one round is a limit that few more than k of the next pass.
template <class K> struct Finals {
  static constexpr int kResident = 4;

  Tournament<K> tournament;
  Output<K> output;
  u32 k;
  int team_size;

  struct Local {
    TeamLocal team;
    Entry<K> listed[2 * kGroup];
    Entry<K> limits[kSubGroups];
    u32 heats[kGroup];
    u32 counts[kSubGroups];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    Team<G> team(g, local.team, team_size);
    const Rows &rows = tournament.input.rows;
    if (team.index >= rows.count) return;
    const int bits = tournament.rounds.heat_bits, last = tournament.rounds.last;
    const u32 room = 2 * team.size;
    Entry<K> *listed = local.listed + team.slot * room;
    u32 *heats = local.heats + team.slot * team.size;
    u32 &counter = local.counts[team.slot];
    if (team.member == 0) counter = 0;
    Entry<K> limit = first_limit(g, team, local);

    u32 kept = u32(tournament.rounds.length(last + 1)); // at first, every heat
    u32 wanted = kept;                                  // the heats to read, best first
    bool overflowed = false;
    for (int round = last; round >= 0; team.barrier()) {
      const Row<K> row = tournament.field(team.index, round);
      for (u32 place = team.member * kLeastHeat; place < wanted << bits;
           place += team.size * kLeastHeat) {
        const u32 heat = round == last ? place >> bits : heats[place >> bits];
        list(g, row, heat << bits | (place & low_bits(bits)), limit, listed, room, counter);
      }
      team.barrier();
      // Ties and sorted input overflow the list. Then the round is repeated, with the k-th of the
      // listed entries as a closer limit. The best few heats are the likeliest to give a good one.
      const u32 passed = counter;
      const bool complete = passed <= room && wanted == kept, probes = passed > room && !overflowed;
      const u32 count = probes ? 0 : least(passed, room), winners = least(count, k);
      for (u32 i = team.member; i < count; i += team.size) {
        const Entry<K> entry = listed[i];
        const u32 rank = rank_of(entry, listed, count);
        if (rank + 1 == k) local.limits[team.slot] = entry;
        if (rank >= k || !complete) continue;
        heats[rank] = entry.index();
        if (round == 0)
          output.store(rows.origin(team.index).out + rank * rows.out_step, row, entry.key(),
                       entry.index());
      }
      team.barrier();
      if (team.member == 0) counter = 0;
      if (winners == k) limit = local.limits[team.slot];
      if (complete) {
        limit = Entry<K>::of(limit.key(), limit.index() << bits | low_bits(bits));
        kept = winners;
        --round;
      }
      overflowed = !complete;
      wanted = probes ? least(kept * (k + k / 2) / passed + 1, kept) : kept;
    }
  }

private:
  // An entry that at least k of the last round do not exceed. Each sub-group finds its share of
  // them among the best entries of its lanes.
  template <class G> SEL_DEVICE Entry<K> first_limit(G &g, Team<G> &team, Local &local) const {
    const Row<K> row = tournament.field(team.index, tournament.rounds.last);
    Entry<K> own = Entry<K>::last();
#pragma unroll 8
    for (u32 i = team.member; i < u32(row.length); i += team.size)
      own = least(own, Entry<K>::of(row.data[i], i));
    Entry<K> *bests = local.listed + g.sub_group() * 2 * kSubGroup;
    bests[g.lane()] = own;
    if (g.lane() == 0) local.limits[g.sub_group()] = Entry<K>::last();
    g.sub_barrier();
    const int sub_groups = team.size / kSubGroup;
    const bool is_share = rank_of(own, bests, kSubGroup) == (k - 1) >> lowest_bit(sub_groups);
    if (is_share && u32(team.member) < row.length) local.limits[g.sub_group()] = own;
    team.barrier();
    Entry<K> limit = local.limits[team.slot];
    for (int s = 1; s < sub_groups; ++s) limit = greatest(limit, local.limits[s]);
    return limit;
  }

  // Lists those of kLeastHeat neighbours that are within the limit, and counts them.
  template <class G>
  static SEL_DEVICE void list(G &g, const Row<K> &row, u32 first, Entry<K> limit, Entry<K> *listed,
                              u32 room, u32 &counter) {
    K keys[kLeastHeat];
    row.load_packs(keys, first, kPack<K>);
    const auto before = [&](i64 end) { return low_bits(clamped<i64>(end - first, 0, kLeastHeat)); };
    const u32 later = mask_above<G>(keys, limit.key()) |
                      (mask_from<G>(keys, limit.key()) & ~before(i64(limit.index()) + 1));
    u32 hits = ~later & before(row.length);
    if (hits == 0) return;
    for (u32 slot = g.local_add(&counter, count_bits(hits)); hits != 0 && slot < room;
         hits &= hits - 1) {
      const int j = lowest_bit(hits);
      listed[slot++] = Entry<K>::of(item_at<kLeastHeat>(keys, j), first + j);
    }
  }

  static SEL_DEVICE u32 rank_of(Entry<K> entry, const Entry<K> *entries, u32 count) {
    u32 rank = 0;
#pragma unroll 8
    for (u32 i = 0; i < count; ++i) rank += entries[i] < entry;
    return rank;
  }
};

} // namespace sel
