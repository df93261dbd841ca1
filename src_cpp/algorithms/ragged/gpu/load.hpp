// From a stretch of the rows to entries in registers.
#pragma once

#include "algorithms/ragged/gpu/plan.hpp"
#include "algorithms/sort/gpu/sample_sort/restore.hpp"
#include "primitives/gpu/share.hpp"

namespace sel::ragged {

using sample_sort::Tally;

// The entries that are sorted on chip.
template <class K> using Bare = BareKey<Shuffled<K>>;
template <class K> using Indexed = TightEntry<Shuffled<K>>;

// Register j gets the element at `first + offset(j)`. The share's padding gets a copy of that at
// `spare`, unless it `may_overread`. If it `tallies`, it returns the sub-group's Tally.
template <class K, class E, int N, class G, class Offset>
SEL_DEVICE Tally load_entries(G &g, const RaggedRows<K> &rows, Share<N> share, u32 first,
                              Offset offset, u32 spare, bool may_overread, bool tallies,
                              E (&entries)[N]) {
  u32 indices[N] = {};
  K raws[N];
#pragma unroll
  for (K &raw : raws) raw = 1; // neither a zero nor a NaN, so the tally passes it quickly
  const bool is_ordered = kIndexed<E> && rows.order;
  if (may_overread && rows.step == 1 && !is_ordered) {
    const K *const from = rows.data + first;
    share.for_each([&](int j) SEL_INLINED {
      raws[j] = from[offset(j)];
      indices[j] = first + offset(j);
    });
  } else {
    share.for_each([&](int j)
                       SEL_INLINED { indices[j] = j < share.real ? first + offset(j) : spare; });
    if (is_ordered) {
      share.for_each([&](int j) SEL_INLINED { indices[j] = rows.order[indices[j]]; });
      share.for_each([&](int j)
                         SEL_INLINED { indices[j] = least(indices[j], u32(rows.length - 1)); });
    }
    share.for_each([&](int j) SEL_INLINED { raws[j] = rows.data[indices[j] * rows.step]; });
  }
  Tally tally = 0;
  if constexpr (!kIndexed<E> && sizeof(K) > 1) {
    if (tallies) tally = sample_sort::tally_sub_group(g, rows.codec, raws, share.real);
  }
  share.for_each(
      [&](int j) SEL_INLINED {
        if (j % share.kTurn == 0)
          rows.codec.encode(raws + j, raws + j, Unrolled<Share<N>::kTurn>{});
      },
      [&](int j) SEL_INLINED { entries[j] = E::of(raws[j], indices[j]); });
  return tally;
}

} // namespace sel::ragged
