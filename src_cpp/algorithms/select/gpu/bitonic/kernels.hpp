// A team within a sub-group sorts a row in its registers, N keys to a member.
#pragma once

#include "core/epilogue.hpp"
#include "primitives/gpu/team_sort.hpp"

namespace sel::bitonic {

// A ranked row for the epilogue. All members of the team make every call.
template <class G, class K, int N> class SortedShares {
public:
  struct Found {
    K key;
    u32 rank;
  };

  SEL_DEVICE SortedShares(G &g, Team<G> &team, const Row<K> &row, bool is_real)
      : g_(g), team_(team), row_(row), writes_(is_real && team.member == 0) {
    K loaded[N];
    row.load(loaded, 0, team.member, team.size);
#pragma unroll
    for (int j = 0; j < N; ++j) keys_[j] = loaded[j];
    sort_shares(keys_, team, ByShuffles<G>{g});
  }

  SEL_DEVICE bool together(bool condition) { return team_.together(condition); }
  SEL_DEVICE bool writes() const { return writes_; }
  SEL_DEVICE u32 count_valid() { return count_below(kMaxKey<K>); }
  SEL_DEVICE Found find(int, u32 rank) const { return {key_at(rank), rank}; }
  SEL_DEVICE K high_key(Found, const Position &position) const { return key_at(position.high); }

  SEL_DEVICE i64 index_of(Found found) {
    return row_.find(found.key, found.rank - count_below(found.key));
  }

private:
  using Word = Shuffled<K>; // a narrower key would be widened for every step

  SEL_DEVICE K key_at(u32 rank) const {
    const int holder = g_.lane() - team_.member + int(rank / N);
    return K(g_.shuffle(item_at<N>(keys_, int(rank % N)), holder));
  }

  SEL_DEVICE u32 count_below(Word bound) {
    u32 count = 0;
#pragma unroll
    for (const Word key : keys_) count = G::add_greater(count, 0, bound, key);
    return team_.sum(count);
  }

  G &g_;
  Team<G> &team_;
  const Row<K> &row_;
  bool writes_;
  Word keys_[N];
};

// The method for TeamSelect.
template <int N> struct Sorting {
  template <class G, class K> using Ranked = SortedShares<G, K, N>;
  template <class K> static constexpr int kResident = N <= kPolicy.team_items(sizeof(K)) ? 3 : 2;
  static constexpr bool kIsWithinSubGroup = true;
};

} // namespace sel::bitonic
