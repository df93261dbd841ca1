// Two windows, of which one lies a line below the other, have most of their cells in common. That
// *core* is sorted once for both, and each window then only sorts its own *extra* cells.
#pragma once

#include "algorithms/windows/network_window.hpp"
#include "core/registers.hpp"
#include "primitives/sorting_network.hpp"

#include <span>

namespace sel::filter_network {

// For up to N cells. The core is padded so that the wanted rank becomes N / 2.
template <int N> struct WindowPair {
  static constexpr int kExtras = least((N + 2) / 3, N / 4 + 3), kCore = N - kExtras;

  int core[kCore] = {}, extras[2][kExtras] = {}; // offsets from the upper window's first place
  int cells = 0;                                 // of the core. The rest of it is padding
  int least_end = 0;                             // of the padding that has the least key
  bool applies = false;

  WindowPair() = default;

  // `down` is the offset of the next line.
  WindowPair(const NetworkWindow<N> &window, int all, int down) {
    const std::span own(window.offsets, all);
    const auto has = [&](int offset) { return std::ranges::count(own, offset) != 0; };
    const int runs = int(std::ranges::count_if(own, [&](int at) { return !has(at - down); }));
    applies =
        runs <= kExtras && kExtras <= all && greatest(window.rank, all - window.rank) <= N / 2;
    if (!applies) return;
    // The extras need no padding, since cells of the core can stand in for it.
    int upper = 0, lower = 0, spare = kExtras - runs;
    for (const int at : own) {
      if (!has(at + down)) extras[1][lower++] = at + down;
      if (!has(at - down)) {
        extras[0][upper++] = at;
      } else if (spare-- > 0) {
        extras[0][upper++] = extras[1][lower++] = at;
      } else {
        core[cells++] = at;
      }
    }
    least_end = cells + N / 2 - window.rank;
  }

  // Calls write(0, key) for the upper window, and write(1, key) for the lower. No window has fewer
  // than Sure cells.
  template <int Sure, class Word, class K, class Write>
  SEL_FN void find(const K *keys, Write write) const {
    Word shared[kCore];
#pragma unroll
    for (int i = 0; i < kCore; ++i) {
      shared[i] = keys[core[i]];
      if (i >= Sure - kExtras && i >= cells) shared[i] = i < least_end ? 0 : kMaxKey<K>;
    }
    sort_network<0, kCore>(shared, OrderByLess{});
#pragma unroll
    for (int window = 0; window < 2; ++window) {
      Word own[kExtras];
      repeat(Unrolled<kExtras>{}, [&](int i) { own[i] = keys[extras[window][i]]; });
      sort_network<0, kExtras>(own, OrderByLess{});
      // The N / 2 + 1 least keys are some first ones of each run, and the greatest of those is
      // wanted.
      Word key = shared[N / 2];
      repeat(Unrolled<kExtras>{},
             [&](int i) { key = least(key, greatest(own[i], shared[N / 2 - 1 - i])); });
      write(window, K(key));
    }
  }
};

} // namespace sel::filter_network
