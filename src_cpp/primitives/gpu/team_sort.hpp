// A team sorts the keys in its members' registers, by bitonic merges.
#pragma once

#include "primitives/gpu/group.hpp"
#include "primitives/sorting_network.hpp"

namespace sel {

// How members swap keys. `across(mask, step)` calls step(swap), where swap(key) gives what the
// member whose number differs by `mask` passed. This one is for teams within a sub-group.
template <class G> struct ByShuffles {
  G &g;

  template <class Step> SEL_DEVICE void across(int mask, Step step) const {
    step([&](auto key) { return g.shuffle_xor(key, mask); });
  }
};

// Leaves member m with the ranks from m * N on.
template <class Word, int N, class G, class Swaps>
SEL_DEVICE void sort_shares(Word (&keys)[N], const Team<G> &team, Swaps swaps) {
  const auto kept = [](Word own, Word other, bool keeps_greater) {
    return keeps_greater ? greatest(own, other) : least(own, other);
  };
  sort_network<0, N>(keys, OrderByLess{});
  // Each turn merges neighbouring runs of so many members each.
  for (int run = 1; run < team.size; run *= 2) {
    // Each key meets its mirror image in the other run. That leaves both runs bitonic, and the
    // lesser keys in the first.
    const bool in_second_run = team.member & run;
    swaps.across(2 * run - 1, [&](auto swap) {
#pragma unroll
      for (int j = 0; j < N / 2; ++j) {
        const Word front = keys[j], back = keys[N - 1 - j];
        keys[j] = kept(front, swap(back), in_second_run);
        keys[N - 1 - j] = kept(back, swap(front), in_second_run);
      }
    });
    // The steps of sort_bitonic: first across the members, and then within each.
    for (int gap = run / 2; gap > 0; gap /= 2) {
      swaps.across(gap, [&](auto swap) {
#pragma unroll
        for (Word &key : keys) key = kept(key, swap(key), team.member & gap);
      });
    }
    sort_bitonic<0, N>(keys, OrderByLess{});
  }
}

} // namespace sel
