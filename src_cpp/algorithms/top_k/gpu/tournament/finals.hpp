// The way down: a team goes from the last round of a row back to its elements.
//
// An entry is a key with its place in its round, and a place in one round is a heat in the round
// before. In each round the team lists the entries that do not exceed a limit, ranks the list, and
// keeps the first k. Their heats are all that it reads of the next round down, and the k-th of them
// is the limit there, since each of those heats holds an entry that is no greater.
#pragma once

#include "algorithms/top_k/gpu/tournament/heats.hpp"
#include "core/registers.hpp"
#include "primitives/gpu/entry.hpp"

namespace sel::tournament {

constexpr int kListedPerMember = 2; // so the list has room for at least 2k entries

// The teams of a group each have a stretch of every array.
template <class K> struct FinalsLocal {
  TeamLocal team;
  Entry<K> listed[kListedPerMember * kGroup];
  Entry<K> limits[kSubGroups];
  u32 heats[kGroup];
  u32 counts[kSubGroups];
};

// One team's work on one row. All members make every call.
template <class G, class K> class Descent {
public:
  SEL_DEVICE Descent(G &g, Team<G> &team, FinalsLocal<K> &local, const Rounds &rounds, u32 k)
      : g_(g), team_(team), local_(local), k_(k), bits_(rounds.heat_bits),
        room_(kListedPerMember * team.size), listed_(local.listed + team.slot * room_),
        heats_(local.heats + team.slot * team.size),
        heat_count_(u32(rounds.length(rounds.last + 1))) {}

  // Finds a limit that at least k entries of the last round do not exceed. Each lane takes the
  // least of its entries, and each sub-group vouches for its share of k among those of its lanes.
  SEL_DEVICE void start(const Row<K> &last_round) {
    Entry<K> own = Entry<K>::last();
#pragma unroll 8
    for (u32 i = team_.member; i < u32(last_round.length); i += team_.size)
      own = least(own, Entry<K>::of(last_round.data[i], i));
    Entry<K> *lanes = local_.listed + g_.sub_group() * kListedPerMember * kSubGroup;
    lanes[g_.lane()] = own;
    if (g_.lane() == 0) local_.limits[g_.sub_group()] = Entry<K>::last();
    g_.sub_barrier();

    const int sub_groups = team_.size / kSubGroup;
    const bool ends_share = rank_of(own, lanes, kSubGroup) == (k_ - 1) >> lowest_bit(sub_groups);
    if (ends_share && u32(team_.member) < last_round.length) local_.limits[g_.sub_group()] = own;
    team_.barrier();
    limit_ = local_.limits[team_.slot];
    for (int s = 1; s < sub_groups; ++s) limit_ = greatest(limit_, local_.limits[s]);
  }

  // Lists every entry within the limit, and returns how many there are.
  //
  // Ties and sorted input overflow the list, and then the limit has to come closer. The k-th entry
  // of a full list is a limit that shuts out half a list more, so repeating that must end. It ends
  // much sooner after one probe of the best few heats, which are the likeliest to hold the winners.
  // Only keys that keep falling while they are read can outlast that bound, and then any will do.
  SEL_DEVICE u32 list_all(const Row<K> &round, bool is_last) {
    u32 heats = heat_count_;
    for (u32 attempt = 0;; ++attempt) {
      const u32 passed = list(round, heats, is_last);
      if (passed <= room_ && heats == heat_count_) return passed;
      if (attempt * (room_ / 2) >= heat_count_ << bits_) return least(passed, room_);
      if (attempt == 0) {
        // At the rate just seen, so many heats give 1.5k entries: enough, and they fit.
        heats = least(heat_count_ * (k_ + k_ / 2) / passed + 1, heat_count_);
        team_.barrier(); // all have read the count before `list` clears it
      } else {
        rank_listed(least(passed, room_), [](u32, Entry<K>) {});
        heats = heat_count_;
      }
    }
  }

  // Keeps the first k of a whole list for the next round down.
  SEL_DEVICE void advance(u32 count) {
    rank_listed(count, [&](u32 rank, Entry<K> entry) { heats_[rank] = entry.index(); });
    heat_count_ = least(count, k_);
    limit_ = Entry<K>::of(limit_.key(), limit_.index() << bits_ | low_bits(bits_));
  }

  // The place of this rank in the last round that was advanced from. A row that has changed since
  // its heats were held may have had fewer than k within the limit, and then any place will do.
  SEL_DEVICE u32 winner(u32 rank) const { return rank < heat_count_ ? heats_[rank] : rank; }

private:
  static constexpr int kStep = least(kLeastHeat, kScanItems<K>);

  // Reads the first few heats in play: in the last round all are, and otherwise those of `heats_`.
  // Returns the number of entries within the limit, which may be more than the list has kept.
  SEL_DEVICE u32 list(const Row<K> &round, u32 heats, bool is_last) {
    u32 &counter = local_.counts[team_.slot];
    if (team_.member == 0) counter = 0;
    team_.barrier();
    for (u32 at = team_.member * kStep; at < heats << bits_; at += team_.size * kStep) {
      const u32 heat = is_last ? at >> bits_ : heats_[at >> bits_];
      list_neighbours(round, heat << bits_ | (at & low_bits(bits_)), counter);
    }
    team_.barrier();
    return counter;
  }

  // One member's step: kStep entries, from `first` on.
  SEL_DEVICE void list_neighbours(const Row<K> &round, u32 first, u32 &counter) {
    K keys[kStep];
    round.template load<kPack<K>>(keys, first);
    const auto before = [&](i64 end) { return low_bits(clamped<i64>(end - first, 0, kStep)); };
    const u32 beyond = mask_above<G>(keys, limit_.key()) |
                       (mask_from<G>(keys, limit_.key()) & ~before(i64(limit_.index()) + 1));
    u32 hits = ~beyond & before(round.length);
    if (hits == 0) return;
    u32 slot = g_.local_add(&counter, count_bits(hits));
    for (; hits != 0 && slot < room_; hits &= hits - 1) {
      const int j = lowest_bit(hits);
      listed_[slot++] = Entry<K>::of(item_at<kStep>(keys, j), first + j);
    }
  }

  // Calls visit(rank, entry) for the first k of the list. The k-th, if any, becomes the limit.
  template <class Visit> SEL_DEVICE void rank_listed(u32 count, Visit visit) {
    for (u32 i = team_.member; i < count; i += team_.size) {
      const Entry<K> entry = listed_[i];
      const u32 rank = rank_of(entry, listed_, count);
      if (rank + 1 == k_) local_.limits[team_.slot] = entry;
      if (rank < k_) visit(rank, entry);
    }
    team_.barrier();
    if (count >= k_) limit_ = local_.limits[team_.slot];
  }

  static SEL_DEVICE u32 rank_of(Entry<K> entry, const Entry<K> *entries, u32 count) {
    u32 rank = 0;
#pragma unroll 8
    for (u32 i = 0; i < count; ++i) rank += entries[i] < entry;
    return rank;
  }

  G &g_;
  Team<G> &team_;
  FinalsLocal<K> &local_;
  const u32 k_;
  const int bits_; // a heat has 2^bits_ entries
  const u32 room_;
  Entry<K> *const listed_;
  u32 *const heats_; // those in play, best first
  u32 heat_count_;
  Entry<K> limit_;
};

template <class K> struct Finals {
  static constexpr int kResident = 4;
  using Local = FinalsLocal<K>;

  Tournament<K> tournament;
  Output<K> output;
  u32 k;
  int team_size;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    Team<G> team(g, local.team, team_size);
    const Rows &rows = tournament.input.rows;
    const i64 row = team.common_index();
    if (row >= rows.count) return;
    const int last = tournament.rounds.last;
    Descent<G, K> descent(g, team, local, tournament.rounds, k);
    descent.start(tournament.field(row, last));
    for (int round = last; round >= 0; --round)
      descent.advance(descent.list_all(tournament.field(row, round), round == last));
    if (u32(team.member) >= k) return;
    const Origin at = rows.origin(row);
    const i64 out = at.out + team.member * rows.out_step, index = descent.winner(team.member);
    output.values[out] = tournament.input.row(at).raw(index);
    output.indices.set(out, index);
  }
};

} // namespace sel::tournament
