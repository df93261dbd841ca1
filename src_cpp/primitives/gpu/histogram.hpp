// Histograms in a group's local memory: clearing them, summing them, and sharing one among groups.
//
// Groups that share a histogram never wait for each other. Each adds its own to sums in global
// memory, and whichever arrives last goes on with those.
#pragma once

#include "primitives/find_bin.hpp"
#include "primitives/gpu/group.hpp"

namespace sel {

// A barrier must come before the bins are used.
template <class G> SEL_DEVICE void clear_bins(G &g, u32 *bins, int count) {
  for (int bin = g.id(); bin < count; bin += kGroup) bins[bin] = 0;
}

// Calls add(bin, count) for each bin that is not empty. A barrier must come after the counting.
template <class G, class Add>
SEL_DEVICE void flush_bins(G &g, const u32 *bins, int count, Add add) {
  for (int bin = g.id(); bin < count; bin += kGroup) {
    if (bins[bin] != 0) add(bin, bins[bin]);
  }
}

// The neighbouring bins that one item has in a scan.
template <class Count> struct ItemBins {
  int first, end;
  Count before; // the sum of the bins of all earlier items
  Count sum;    // of its own

  SEL_DEVICE bool hold(Count rank) const { return Count(rank - before) < sum; }

  template <class CountOf> SEL_DEVICE Bin<Count> find(Count rank, CountOf count_of) const {
    const Bin<Count> bin = find_bin<Count>(rank - before, first, end, count_of);
    return {bin.index, before + bin.before, bin.count};
  }

  // Calls visit(Bin) for each, which may overwrite its count.
  template <class CountOf, class Visit>
  SEL_DEVICE void for_each(CountOf count_of, Visit visit) const {
    Count running = before;
    for (int index = first; index < end; ++index) {
      const Count count = count_of(index);
      visit(Bin<Count>{index, running, count});
      running += count;
    }
  }
};

// Gives each item of the group `each` neighbouring bins, and sums them. An item asks for `InFlight`
// counts at a time. `sums` is as for group_scan, and afterwards adds up to the total.
template <int InFlight = 8, class G, class CountOf, class Sum>
SEL_DEVICE auto scan_bins(G &g, int each, CountOf count_of, Sum (&sums)[kSubGroups]) {
  using Count = decltype(count_of(0));
  const int first = g.id() * each;
  Count sum = 0;
#pragma unroll InFlight
  for (int j = 0; j < each; ++j) sum += count_of(first + j);
  return ItemBins<Count>{first, first + each, group_scan(g, sum, sums), sum};
}

// In local memory, for groups that share a piece of work.
struct Arrival {
  u32 earlier; // the groups that arrived before this one

  // Whether this group is the last of so many to get here. If so, it sees all that they wrote
  // before. `arrivals` is in global memory, and starts as zero.
  template <class G> SEL_DEVICE bool is_last(G &g, u32 *arrivals, u32 groups) {
    g.fence();
    g.barrier();
    if (g.id() == 0) earlier = g.global_add(arrivals, 1);
    g.barrier();
    g.fence();
    return earlier + 1 == groups;
  }
};

// Sums of 64 bits, in halves that 32-bit atomics can add to. The functions for a whole group take
// the item's `id`, which the caller may have passed through `afresh`, and the `count` of bins in
// use.
template <int Bins> struct WideHistogram {
  u32 low[Bins];
  u32 high[Bins];

  SEL_FN u64 operator[](i64 bin) const { return u64(high[bin]) << 32 | low[bin]; }
  SEL_FN void set(int bin, u64 sum) { low[bin] = u32(sum), high[bin] = u32(sum >> 32); }

  // An addition has two steps, so that an item can start several before it waits for any.
  template <class G> SEL_DEVICE u32 add_low(G &g, int bin, u64 amount) {
    return u32((g.local_add(&low[bin], u32(amount)) + amount) >> 32);
  }
  template <class G> SEL_DEVICE void add_high(G &g, int bin, u32 carry) {
    if (carry != 0) g.local_add(&high[bin], carry);
  }
  template <class G> SEL_DEVICE void add(G &g, int bin, u64 amount) {
    add_high(g, bin, add_low(g, bin, amount));
  }

  // It ends with a barrier.
  template <class G> SEL_DEVICE void clear(G &g, int id, int count) {
    for (int bin = id; bin < count; bin += kGroup) set(bin, 0);
    g.barrier();
  }

  // An item starts all of its additions before it looks at any, so that it waits for memory once.
  template <class G> SEL_DEVICE void add_to(G &g, int id, Counter *sums, int count) const {
    const auto own = [&](int bin) SEL_INLINED { return bin < count ? (*this)[bin] : 0; };
    u32 before[kEach];
#pragma unroll
    for (int j = 0, bin = id; j < kEach; ++j, bin += kGroup)
      before[j] = u32(own(bin)) != 0 ? g.global_add(&sums[bin].low, u32(own(bin))) : 0;
#pragma unroll
    for (int j = 0, bin = id; j < kEach; ++j, bin += kGroup) {
      const u32 carry = u32((own(bin) + before[j]) >> 32);
      if (carry != 0) g.global_add(&sums[bin].high, carry);
    }
  }

  // Replaces the bins with those sums, and clears them for the next pass. A barrier must follow.
  SEL_DEVICE void take_from(int id, Counter *sums, int count) {
    Counter found[kEach];
#pragma unroll
    for (int j = 0, bin = id; j < kEach; ++j, bin += kGroup)
      found[j] = bin < count ? sums[bin] : Counter{};
#pragma unroll
    for (int j = 0, bin = id; j < kEach; ++j, bin += kGroup) {
      low[bin] = found[j].low, high[bin] = found[j].high;
      if (bin < count) sums[bin] = {};
    }
  }

  static constexpr int kEach = Bins / kGroup; // bins to an item
};

} // namespace sel
