// A team holds a row in its registers, and finds a rank by bisecting the range of keys.
#pragma once

#include "algorithms/top_k/lengths.hpp"
#include "core/epilogue.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::team {

// A ranked row for the epilogue. All members of the team make every call.
template <class G, class K> class TeamRow {
public:
  static constexpr int kItems = kPolicy.team_items(sizeof(K));

  struct Found {
    K key;
    u32 tie; // equal keys before it
  };

  // Member m holds the elements m, m + size, ...
  SEL_DEVICE TeamRow(G &, Team<G> &team, const Row<K> &row, bool is_real)
      : team_(team), length_(u32(row.length)), writes_(is_real && team.member == 0) {
    row.load(keys_, 0, team.member, team.size);
    K own_least = kMaxKey<K>, beyond = 0;
#pragma unroll
    for (int j = 0; j < kItems; ++j) {
      own_least = least(own_least, keys_[j]);
      beyond = greatest(beyond, K(keys_[j] + 1)); // kMaxKey wraps round, and drops out
    }
    least_ = team.min(own_least);
    greatest_least_ = team.max(own_least);
    greatest_ = K(team.max(beyond) - 1);
  }

  SEL_DEVICE bool together(bool condition) { return team_.together(condition); }
  SEL_DEVICE bool writes() const { return writes_; }
  SEL_DEVICE u32 count_valid() { return count_up_to(K(kMaxKey<K> - 1)); }

  SEL_DEVICE Found find(int, u32 rank) {
    // Each member has a key up to `greatest_least_`, which bounds the first ranks closely.
    K low = least_, high = rank < u32(team_.size) ? greatest_least_ : greatest_;
    // Past the greatest valid key lies only kMaxKey, so one more key stands for it.
    if (high != kMaxKey<K>) ++high;
    u32 below = 0; // keys less than `low`
    while (team_.together(low < high && below < rank)) {
      const K middle = K(low + K(high - low) / 2);
      const u32 count = count_up_to(middle);
      if (low >= high || below >= rank) continue;
      if (count > rank) {
        high = middle;
      } else {
        low = K(middle + 1);
        below = count;
      }
    }
    return {least_from(low), rank - below};
  }

  SEL_DEVICE K high_key(Found found, const Position &position) {
    const u32 count = count_up_to(least(found.key, K(kMaxKey<K> - 1)));
    const K next = least_from(K(found.key + 1));
    return found.key == kMaxKey<K> || count > u32(position.high) ? found.key : next;
  }

  SEL_DEVICE u32 index_of(Found found) {
    const u32 equal = mask_of(keys_, [&](K key) { return key == found.key; });
    u32 index = team_.min(equal ? element(lowest_bit(equal)) : ~u32(0));
    if (!team_.together(found.tie > 0)) return index;
    // The greatest index that has no more than `tie` equal keys before it, a bit at a time.
    index = 0;
    for (u32 bit = u32(team_.size) * kItems / 2; bit > 0; bit /= 2) {
      if (team_.sum(count_bits(equal & before(index | bit))) <= found.tie) index |= bit;
    }
    return index;
  }

  // This member's elements that come no later than the given one in the stable order.
  SEL_DEVICE u32 up_to(K last_key, u32 last_index) const {
    const u32 later =
        mask_above<G>(keys_, last_key) | (mask_from<G>(keys_, last_key) & ~before(last_index + 1));
    return ~later & low_bits(kItems);
  }

  SEL_DEVICE u32 element(int j) const { return u32(j * team_.size + team_.member); }

private:
  // For a bound less than kMaxKey.
  SEL_DEVICE u32 count_up_to(K bound) {
    u32 count = 0;
#pragma unroll
    for (int part = 0; part < kItems; part += 8) {
      if (u32(part * team_.size) >= length_) break; // only padding is left
#pragma unroll
      for (int j = part; j < part + 8; ++j)
        count = G::add_greater(count, 0, K(bound + 1), keys_[j]);
    }
    return team_.sum(count);
  }

  // The least key that is at least `bound`. Lesser keys wrap round to great distances.
  SEL_DEVICE K least_from(K bound) {
    K distance = K(kMaxKey<K> - bound);
#pragma unroll
    for (int j = 0; j < kItems; ++j) distance = least(distance, K(keys_[j] - bound));
    return K(bound + team_.min(distance));
  }

  // This member's elements whose index is less than `index`.
  SEL_DEVICE u32 before(u32 index) const {
    return low_bits(int(index + team_.size - 1 - team_.member) >> lowest_bit(team_.size));
  }

  Team<G> &team_;
  u32 length_;
  bool writes_;
  K keys_[kItems];
  K least_, greatest_least_, greatest_;
};

// The method for TeamSelect.
struct Bisecting {
  template <class G, class K> using Ranked = TeamRow<G, K>;
  template <class K> static constexpr int kResident = 4;
  static constexpr bool kIsWithinSubGroup = false;
};

// Leaves the k first elements of the stable order in the results, in no particular order.
template <class K> struct TeamTopK {
  Input<K> input;
  Lengths lengths;
  Output<K> output;
  u32 k;
  int team_size;

  static constexpr int kResident = 4;

  struct Local {
    TeamLocal team;
    u32 written[kGroup];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    Team<G> team(g, local.team, team_size);
    if (team.member == 0) local.written[team.slot] = 0;
    const i64 number = least(team.index, input.rows.count - 1);
    const Origin at = input.rows.origin(number);
    const Row<K> row = lengths.cut(input.row(at), number);
    TeamRow<G, K> keys(g, team, row, team.index < input.rows.count);
    const auto last = keys.find(0, k - 1);
    u32 chosen = keys.up_to(last.key, keys.index_of(last));
    team.barrier();
    if (chosen == 0 || team.index >= input.rows.count) return;
    i64 slot = g.local_add(&local.written[team.slot], count_bits(chosen));
    for (; chosen != 0; chosen &= chosen - 1, ++slot) {
      const u32 index = keys.element(lowest_bit(chosen));
      output.values[at.out + slot * input.rows.out_step] = row.raw(index);
      output.indices.set(at.out + slot * input.rows.out_step, index);
    }
  }
};

} // namespace sel::team
