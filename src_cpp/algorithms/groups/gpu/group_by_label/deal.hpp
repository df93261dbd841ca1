// The two kernels that deal a tile of elements, of which a call takes one. It counts in its first
// launch, and moves in its second.
//
// To count, or to find an element its place, is to add to its label's counter. If every element did
// that alone, a large group would have all items wait on one address. So the elements of a tile
// first add to a *seat* in local memory, and each seat then adds to its counter once.
#pragma once

#include "algorithms/groups/gpu/group_by_label/plan.hpp"
#include "algorithms/groups/labels.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::group_by_label {

// The arguments of both kernels, and their first and last steps.
template <class K> struct Deal {
  static constexpr int N = kDealItems;

  Labels<K> labels;
  Counter *counters;
  Moved elements, weights;
  bool moves; // false in the first launch

protected:
  template <class Step> static SEL_DEVICE void for_each_of(u32 bits, Step step) {
#pragma unroll
    for (int j = 0; j < N; ++j) {
      if (bits >> j & 1) step(j);
    }
  }

  // Register j has the tile's element id + j * kGroup. Returns a bit for each that is kept.
  template <class G> SEL_DEVICE u32 load(G &g, u32 (&groups)[N]) const {
    K raws[N];
    const int real = labels.row.load(raws, g.index() * kDealTile, g.id(), kGroup);
    u32 kept = low_bits(real) & mask_of(raws, [&](K raw) { return raw < labels.limit; });
    for (int j = 0; labels.where.data && j < real; ++j)
      kept &= ~(u32(!labels.where.keeps(0, g.index() * kDealTile + g.id() + j * kGroup)) << j);
#pragma unroll
    for (int j = 0; j < N; ++j) groups[j] = u32(raws[j]);
    return kept;
  }

  // Moves the tile's element source(j) to places[j].
  template <class G, class Source>
  SEL_DEVICE void move(G &g, u32 kept, const u32 (&places)[N], Source source) const {
    const auto move_one = [&](const Moved &operand) SEL_INLINED {
      with_width(operand.from, operand.bytes, [&]<class T>(const T *from) SEL_INLINED {
        T values[N];
        for_each_of(kept, [&](int j) {
          const i64 index = g.index() * kDealTile + source(j);
          values[j] = from ? from[operand.stride(index)] : T(index);
        });
        for_each_of(kept, [&](int j) {
          static_cast<T *>(operand.to)[least<i64>(places[j], labels.row.length - 1)] = values[j];
        });
      });
    };
    move_one(elements);
    if (weights.to) move_one(weights);
  }
};

// Every group has a seat. The tile is put in the order of its labels before it moves, so that
// neighbouring items write neighbouring places.
template <class K> struct DealSeated : Deal<K> {
  static constexpr int N = kDealItems;
  static constexpr int kResident = 4;

  u32 seats;

  struct Local {
    u32 counts[kMostSeats]; // and then, from a seat's slots to their places
    u16 starts[kMostSeats]; // the first slot of each seat
    u32 slots[kDealTile];   // an element's seat, above its number in the tile
    u32 sums[kSubGroups];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    u32 groups[N], turns[N];
    const u32 kept = this->load(g, groups);
    for (u32 seat = g.id(); seat < seats; seat += kGroup) local.counts[seat] = 0;
    g.barrier();
    this->for_each_of(kept, [&](int j) { turns[j] = g.local_add(&local.counts[groups[j]], 1); });
    g.barrier();
    if (!this->moves) {
      for (u32 seat = g.id(); seat < seats; seat += kGroup) {
        if (local.counts[seat] != 0) g.global_add(&this->counters[seat].low, local.counts[seat]);
      }
      return;
    }

    const u32 count = claim_places(g, local);
    g.barrier();
    this->for_each_of(kept, [&](int j) {
      local.slots[local.starts[groups[j]] + turns[j]] = groups[j] << 16 | (g.id() + j * kGroup);
    });
    g.barrier();
    u32 slots[N], places[N];
    const u32 filled = low_bits((count + kGroup - 1 - g.id()) / kGroup);
    this->for_each_of(filled, [&](int j) {
      slots[j] = local.slots[g.id() + j * kGroup];
      places[j] = local.counts[slots[j] >> 16] + g.id() + j * kGroup;
    });
    this->move(g, filled, places, [&](int j) { return slots[j] & 0xffff; });
  }

private:
  // Gives each seat its slots and its places, and returns the number of slots. Each sub-group takes
  // a stretch of the seats.
  template <class G> SEL_DEVICE u32 claim_places(G &g, Local &local) const {
    constexpr int kBatch = 4; // the additions that an item has in flight
    const u32 stretch = (seats + kGroup - 1) / kGroup * kSubGroup;
    const u32 first = g.sub_group() * stretch, end = least(first + stretch, seats);
    u32 own = 0;
    for (u32 seat = first + g.lane(); seat < end; seat += kSubGroup) own += local.counts[seat];
    u32 passed = g.shuffle(group_scan(g, own, local.sums), 0);
    for (u32 batch = first; batch < end; batch += kBatch * kSubGroup) {
      u32 counts[kBatch], places[kBatch] = {};
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const u32 seat = batch + i * kSubGroup + g.lane();
        counts[i] = seat < end ? local.counts[seat] : 0;
        if (counts[i] != 0) places[i] = g.global_add(&this->counters[seat].low, counts[i]);
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const u32 seat = batch + i * kSubGroup + g.lane();
        const u32 up_to = passed + sub_group_scan(g, counts[i]), start = up_to - counts[i];
        if (seat < end) local.starts[seat] = u16(start), local.counts[seat] = places[i] - start;
        passed = g.shuffle(up_to, kSubGroup - 1);
      }
    }
    return total_of(g, local.sums);
  }
};

// The groups are too many for that, so a tile's labels compete for the seats. Those that get none
// add to their counters alone.
template <class K> struct DealCompeting : Deal<K> {
  static constexpr int N = kDealItems, kSeats = 512;

  u32 *turns; // null, unless the plan `keeps_turns`

  struct Local {
    u32 claims[kSeats];
    u32 holders[kSeats];
    u32 counts[kSeats]; // and then, where the holder's elements go
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const i64 first = g.index() * kDealTile + g.id();
    u32 groups[N], places[N];
    const u32 kept = this->load(g, groups);
    if (this->moves && turns) {
      this->for_each_of(kept, [&](int j) {
        places[j] = this->counters[groups[j]].low + turns[first + j * kGroup];
      });
    } else {
      add_to_counters(g, local, groups, kept, places);
    }
    if (this->moves) {
      this->move(g, kept, places, [&](int j) { return g.id() + j * kGroup; });
    } else if (turns) {
      this->for_each_of(kept, [&](int j) { turns[first + j * kGroup] = places[j]; });
    }
  }

private:
  // If the launch has a use for them, `places` get the counts before each addition.
  template <class G>
  SEL_DEVICE void add_to_counters(G &g, Local &local, const u32 (&groups)[N], u32 kept,
                                  u32 (&places)[N]) const {
    Counter *const counters = this->counters;
    for (int seat = g.id(); seat < kSeats; seat += kGroup)
      local.claims[seat] = local.counts[seat] = 0;
    g.barrier();

    // Each item offers two of its labels, so a common one is offered often.
    this->for_each_of(kept & (1u | 1u << N / 2), [&](int j) {
      const u32 seat = groups[j] % kSeats;
      if (g.local_add(&local.claims[seat], 1) == 0) local.holders[seat] = groups[j];
    });
    g.barrier();

    const bool wants_places = this->moves || turns;
    u32 seated = 0;
    this->for_each_of(kept, [&](int j) {
      const u32 label = groups[j], seat = label % kSeats;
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
      this->for_each_of(seated, [&](int j) { places[j] += local.counts[groups[j] % kSeats]; });
  }
};

} // namespace sel::group_by_label
