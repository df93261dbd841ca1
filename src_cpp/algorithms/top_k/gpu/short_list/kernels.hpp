// Each member of a team streams over its share of a row, and keeps the L best entries in order.
#pragma once

#include "algorithms/top_k/gpu/short_list/plan.hpp"
#include "algorithms/top_k/lengths.hpp"
#include "core/row.hpp"
#include "primitives/gpu/entry.hpp"
#include "primitives/gpu/group.hpp"
#include "primitives/sorting_network.hpp"

namespace sel::short_list {

// Teams past the last row repeat it, so that they reach every collective, and write nothing.
template <class K, int L> struct ShortList {
  Input<K> input;
  Lengths lengths;
  Output<K> output;
  bool from_top; // reverses keys and indices, and so the whole stable order
  int first;     // the entries first..last of the list are the results
  int last;
  int team_size;

  static constexpr int kResident = 4;
  using Local = TeamLocal;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const Team<G> team(g, local, team_size);
    const i64 number = least(team.index, input.rows.count - 1);
    const Origin at = input.rows.origin(number);
    const Row<K> row = lengths.cut(input.row(at), number);
    const K key_flip = from_top ? kMaxKey<K> : K(0);
    const u32 index_flip = from_top ? u32(longest_row(sizeof(K))) : 0;

    Entry list[L];
    repeat(Unrolled<L>{}, [&](int j) { list[j] = Entry::last(); });
    for (u32 start = 0; start < u32(row.length); start += kLoads * team.size) {
      K keys[kLoads];
      const int real = row.load(keys, start, team.member, team.size);
      take_in<kLoads>(list, [&](int i) {
        const u32 index = start + i * team.size + team.member;
        return i < real ? Entry::of(keys[i] ^ key_flip, index ^ index_flip) : Entry::last();
      });
    }
    for (int mask = 1; mask < team.size; mask *= 2) join(g, list, mask);

    if (team.member != 0 || team.index >= input.rows.count) return;
#pragma unroll
    for (int j = 0; j < L; ++j) {
      if (j < first || j > last) continue;
      output.store(at.out + (j - first) * input.rows.out_step, row, list[j].key() ^ key_flip,
                   least(list[j].index() ^ index_flip, u32(input.rows.length - 1)));
    }
  }

private:
  using Entry = ShortEntry<K>;
  static constexpr int kLoads = least(8, 2 * kPolicy.list_batch(sizeof(Entry))); // in flight
  static constexpr int kBatch = least(L, kPolicy.list_batch(sizeof(Entry)));

  // Takes in entry(0) to entry(N - 1), a sorted batch at a time. The lesser of each entry and its
  // mirror image in the batch are the best L, rising and then falling.
  template <int N, class EntryAt> static SEL_DEVICE void take_in(Entry (&list)[L], EntryAt entry) {
#pragma unroll
    for (int done = 0; done < N; done += kBatch) {
      Entry batch[kBatch];
      bool improves = L < kShortList; // a shorter list takes less work than the test
#pragma unroll
      for (int i = 0; i < kBatch; ++i) improves |= (batch[i] = entry(done + i)) < list[L - 1];
      if (!improves) continue;
      sort_network<0, kBatch>(batch, OrderByLess{});
#pragma unroll
      for (int i = 0; i < kBatch; ++i) list[L - 1 - i] = least(list[L - 1 - i], batch[i]);
      sort_bitonic<0, L>(list, OrderByLess{});
    }
  }

  // Leaves two members with the best of both their lists.
  template <class G> static SEL_DEVICE void join(G &g, Entry (&list)[L], int mask) {
    const auto others = [&](Entry own) {
      return own.with_words([&](auto word) { return g.shuffle_xor(word, mask); });
    };
#pragma unroll
    for (int j = 0; 2 * j < L; ++j) {
      const Entry front = list[j], back = list[L - 1 - j];
      list[j] = least(front, others(back));
      list[L - 1 - j] = least(back, others(front));
    }
    sort_bitonic<0, L>(list, OrderByLess{});
  }
};

} // namespace sel::short_list
