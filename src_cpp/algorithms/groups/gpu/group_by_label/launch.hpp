// The kernel, which counts in its first launch and moves in its second.
#pragma once

#include "algorithms/groups/gpu/group_by_label/plan.hpp"
#include "algorithms/groups/labels.hpp"
#include "primitives/gpu/walk.hpp"

namespace sel::group_by_label {

// To count, or to find an element its place, is to add to its label's counter. If every element did
// that alone, a large group would have all items wait on one address. So a tile's labels compete
// for the seats of a small table, and those that get one add as one.
template <class K> struct Deal {
  static constexpr int N = kPolicy.pass_items(sizeof(K));
  static constexpr int kTile = N * kGroup, kSeats = 512;

  Labels<K> labels;
  Counter *counters;
  u32 *turns; // null, unless the plan `keeps_turns`
  const void *elements;
  Stride element_stride;
  int element_bytes;
  void *moved; // null in the first launch

  struct Local {
    u32 claims[kSeats];
    u32 holders[kSeats];
    u32 counts[kSeats]; // and then, where the holder's elements go
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const i64 first = g.index() * kTile + g.id();
    K raws[N];
    const int real = labels.row.load(raws, g.index() * kTile, g.id(), kGroup);
    u32 kept = low_bits(real) & mask_of(raws, [&](K raw) { return raw < labels.limit; });
    for (int j = 0; labels.where.data && j < real; ++j)
      kept &= ~(u32(!labels.where.keeps(0, first + j * kGroup)) << j);

    u32 places[N];
    if (moved && turns) {
      for_each_of(kept,
                  [&](int j) { places[j] = counters[raws[j]].low + turns[first + j * kGroup]; });
    } else {
      add_to_counters(g, local, raws, kept, places);
    }
    if (moved) {
      move(first, kept, places);
    } else if (turns) {
      for_each_of(kept, [&](int j) { turns[first + j * kGroup] = places[j]; });
    }
  }

private:
  template <class Step> static SEL_DEVICE void for_each_of(u32 bits, Step step) {
#pragma unroll
    for (int j = 0; j < N; ++j) {
      if (bits >> j & 1) step(j);
    }
  }

  // If the launch has a use for them, `places` get the counts before each addition.
  template <class G>
  SEL_DEVICE void add_to_counters(G &g, Local &local, const K (&raws)[N], u32 kept,
                                  u32 (&places)[N]) const {
    for (int seat = g.id(); seat < kSeats; seat += kGroup)
      local.claims[seat] = local.counts[seat] = 0;
    g.barrier();

    // Each item offers two of its labels, so a common one is offered often.
    for_each_of(kept & (1u | 1u << N / 2), [&](int j) {
      const u32 label = u32(raws[j]), seat = label % kSeats;
      if (g.local_add(&local.claims[seat], 1) == 0) local.holders[seat] = label;
    });
    g.barrier();

    const bool wants_places = moved || turns;
    u32 seated = 0;
    for_each_of(kept, [&](int j) {
      const u32 label = u32(raws[j]), seat = label % kSeats;
      if (local.claims[seat] != 0 && local.holders[seat] == label) {
        seated |= 1u << j;
        places[j] = g.local_add(&local.counts[seat], 1);
      } else if (wants_places) {
        places[j] = g.global_add(&counters[label].low, 1);
      } else {
        g.global_add(&counters[label].low, 1); // which need not wait for an answer
      }
    });
    g.barrier();
    for (int seat = g.id(); seat < kSeats; seat += kGroup) {
      if (local.counts[seat] != 0)
        local.counts[seat] = g.global_add(&counters[local.holders[seat]].low, local.counts[seat]);
    }
    g.barrier();
    if (wants_places)
      for_each_of(seated, [&](int j) { places[j] += local.counts[u32(raws[j]) % kSeats]; });
  }

  SEL_DEVICE void move(i64 first, u32 kept, const u32 (&places)[N]) const {
    with_width(elements, element_bytes, [&]<class T>(const T *from) {
      T values[N];
      for_each_of(kept, [&](int j) {
        const i64 index = first + j * kGroup;
        values[j] = from ? from[element_stride(index)] : T(index);
      });
      for_each_of(kept, [&](int j) {
        static_cast<T *>(moved)[least<i64>(places[j], labels.row.length - 1)] = values[j];
      });
    });
  }
};

// The sums turn a group's count into its start. A move that adds to that leaves the group's end, so
// then group g counts in starts[g + 1].
template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::GroupByLabel> &job) {
  i64 *const counts = job.request.starts.data + !plan.keeps_turns;
  Deal<K> kernel{.labels = Labels<K>(job),
                 .counters = reinterpret_cast<Counter *>(counts),
                 .turns = plan.keeps_turns ? static_cast<u32 *>(job.workspace) : nullptr,
                 .elements = job.request.elements.data,
                 .element_stride = job.request.elements.rows.stride,
                 .element_bytes = job.request.moved_bytes(),
                 .moved = nullptr};
  const i64 tiles = ceil_div(job.rows.length, kernel.kTile);
  backend.zero(job.request.starts.data, (job.request.groups + 1) * sizeof(i64));
  backend.groups(kernel, tiles, kGroup);
  backend.groups(SumCounts{counts, job.request.groups, nullptr}, 1, kGroup);
  kernel.moved = job.request.moved.data;
  backend.groups(kernel, tiles, kGroup);
}

} // namespace sel::group_by_label
