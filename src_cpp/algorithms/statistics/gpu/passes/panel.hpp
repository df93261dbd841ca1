// Slices that are not sorted on chip are read in passes. A work-group takes a *panel* of
// neighbouring slices, whose items share them as primitives/gpu/members.hpp says. Member 0 of a
// slice is its *leader*, so all leaders are in the first sub-group.
//
// Each element has a *measure*, which orders as an unsigned integer. A *search* looks for the
// measure at one rank, and narrows a range that holds it. It works as in select/gpu/buckets:
//
//   count    a pass adds up the masses of a range in bins, and each search shrinks to its bin
//   list     a pass lists the measures of bins that have few, and the searches finish among those
//   locate   a pass counts the ties of a picked element by their index
//
// A *goal* says what the measures and ranks are, and writes the results. There is one for quantiles
// and one for the robust statistics. It has the types below, and:
//
//   prepare(panel)        a leader sets its slice up, so that it can be measured
//   measure(...)          the Values of some elements, whose keys are their measures. It returns
//                         which of them take part and lie in the range
//   open(panel)           after a question's first pass, it gives the searches their ranks. It
//                         returns false if that pass has to be repeated
//   next(panel)           when all searches have ended, the leaders set the next pass, if any
//   finish(panel)         after the last pass
//
// These structs lie in local memory, so they have no constructors.
#pragma once

#include "algorithms/select/gpu/buckets/search.hpp"
#include "algorithms/select/scale.hpp"
#include "algorithms/statistics/gpu/passes/sizes.hpp"
#include "algorithms/statistics/slices.hpp"
#include "primitives/gpu/histogram.hpp"
#include "primitives/gpu/members.hpp"
#include "primitives/gpu/settings_afresh.hpp"

namespace sel::statistics {

enum class PassKind : u8 { none, count, list, locate };

// Ways to combine findings.
struct TakeLeast {
  template <class T> SEL_FN T operator()(T a, T b) const { return least(a, b); }
};
struct TakeGreatest {
  template <class T> SEL_FN T operator()(T a, T b) const { return greatest(a, b); }
};
struct TakeSum {
  template <class T> SEL_FN T operator()(T a, T b) const { return a + b; }
};

// Member s of a slice has its search s.
template <class M> struct PanelSearch : buckets::BucketSearch<M, u64> {
  u16 bin;         // while it claims one
  u16 first, room; // that bin's place in the list. Without room, it is listed only as survivors
  u8 owner;        // the item whose search keeps that place's cursor
  bool claims;
  bool is_in_survivors; // all elements of its range are
  bool is_located;      // it needs no index, or has that in place of its rank

  static SEL_FN PanelSearch of(Span<M> range, u64 rank) {
    return {{range.low, range.high, rank}, 0, 0, 0, 0, false, false, true};
  }

  SEL_FN bool is_within(Span<M> range) const {
    return this->low >= range.low && this->high <= range.high;
  }
};

// What the next pass does in one slice.
template <class M> struct SlicePass {
  Span<M> range;
  Scale<M> scale; // of the last count
  bool is_active;
  bool reads_survivors, keeps_survivors; // see sharing.hpp
};

template <class Goal> struct SliceState {
  Slice slice;
  SlicePass<typename Goal::Measure> pass;
  typename Goal::Progress progress;
};

struct PanelHeader {
  PassKind kind;   // of the next pass
  bool is_opening; // it is the first of a question
  bool is_first;   // it counts all that the slices have
  bool repeats;    // the leaders' vote on the last pass
  int first_target;
};

template <class Goal> struct PanelLocal {
  using M = typename Goal::Measure;
  static constexpr PanelCapacity kCapacity = PanelCapacity::of(sizeof(M), Goal::kWeighs);
  static constexpr int kBins = kCapacity.bins, kSlots = kCapacity.slots;
  // Without weights, only huge slices need masses. They use a quarter of the bins.
  static constexpr int kMassBins = Goal::kWeighs ? kBins : kBins / 4;

  struct MeasureList {
    u64 masses[Goal::kWeighs ? kSlots : 1];
    M keys[kSlots];
  };

  // What lasts from one pass to the next.
  PanelHeader header;
  SliceState<Goal> slices[kSubGroup];
  PanelSearch<M> searches[Goal::kSearches]; // by item
  u16 sketch[Goal::kHasSketch ? kBins : 2];

  // [bin][slice]. In a list pass, a claimed bin has kClaimed plus its owner instead.
  u32 counts[kBins + kGroup]; // and then a cursor into the list for each item
  union {
    WideHistogram<kMassBins> masses;
    MeasureList list;
  };
  typename Goal::Findings found[kSubGroup];
  u32 survivors[kSubGroup]; // how many this group has of each slice
  MemberSums<u64> sums;
};

// One item's view of its group's panel.
template <class G, class Goal> class Panel {
public:
  using K = typename Goal::Key;
  using M = typename Goal::Measure;
  using Local = PanelLocal<Goal>;
  static constexpr int kBins = Local::kBins, kBinsEach = kBins / kGroup;
  static constexpr u32 kClaimed = 1u << 31;

  G &g;
  Local &local;
  const Slices<K> &slices;
  const PanelShape &shape;
  const RowMembers<G, u64> members;
  const u32 survivor_room; // of this group, for each slice. It is 0 unless the panel is shared

  SEL_DEVICE Panel(G &g, Local &local, const Slices<K> &slices, const PanelShape &shape,
                   u32 survivor_room, u32 stage)
      : g(g), local(local), slices(slices), shape(shape),
        members(g, local.sums, shape.slices, stage), survivor_room(survivor_room) {}

  // The same view. An Intel GPU would otherwise keep each address of its state in a register.
  SEL_DEVICE Panel afresh(u32 stage) const {
    return {g, local, slices, shape, survivor_room, kHasSpareRegisters ? 0 : stage};
  }

  SEL_DEVICE SliceState<Goal> &own() const { return local.slices[members.row]; }
  SEL_DEVICE typename Goal::Findings &found() const { return local.found[members.row]; }
  SEL_DEVICE bool is_leader() const { return members.member == 0; }
  SEL_DEVICE bool has_search() const { return members.member < shape.searches; }
  SEL_DEVICE int item_of(int member) const { return member * members.rows + members.row; }
  SEL_DEVICE PanelSearch<M> &search(int member) const { return local.searches[item_of(member)]; }
  SEL_DEVICE u32 &cursor(int item) const { return local.counts[kBins + item]; }

  // For the first sub-group: whether the condition holds for any leader.
  SEL_DEVICE bool any_leader(bool condition) const {
    return g.ballot(is_leader() && condition) != 0;
  }

  // A slice has 2^bin_bits() bins.
  SEL_DEVICE int bin_bits() const {
    return lowest_bit(members.size * kBinsEach) - shape.unused_bin_bits();
  }
  SEL_DEVICE int word_of(u32 bin) const { return item_of(int(bin)); }
  SEL_DEVICE bool has_masses() const { return Goal::kWeighs || shape.is_huge; }

  SEL_DEVICE u64 mass_of(int bin) const {
    const int word = word_of(bin);
    if (!has_masses()) return local.counts[word];
    return word < Local::kMassBins ? local.masses[word] : 0;
  }

  // Each member adds up neighbouring bins, for members.total() and bin_of. It starts at another of
  // them than the next member does, and so in another bank.
  SEL_DEVICE void add_up_bins() const {
    const auto bin = [&](int j) {
      return members.member * kBinsEach + (members.member + j) % kBinsEach;
    };
    u64 mass = 0;
    u32 count = 0;
    if (has_masses()) {
#pragma unroll 4
      for (int j = 0; j < kBinsEach; ++j) mass += mass_of(bin(j));
    } else {
      repeat(Unrolled<kBinsEach>{}, [&](int j) { count += local.counts[word_of(bin(j))]; });
    }
    members.add_up(mass + count);
  }

  // The rank becomes that within the bin.
  SEL_DEVICE int bin_of(u64 &rank) const {
    const int first = members.member_with(rank) * kBinsEach;
    const Bin<u64> bin =
        find_bin(rank, first, first + kBinsEach, [&](int b) SEL_INLINED { return mass_of(b); });
    rank -= bin.before;
    return bin.index;
  }

  // Has a leader count a range in equal bins. Each of those is smaller, so searches do end.
  SEL_DEVICE void count_evenly(Span<M> range, const Codec<M> &codec) const {
    own().pass.range = range;
    own().pass.scale = Scale<M>::of(range.low, range.high, bin_bits(), codec, false);
  }

  // The leader gets what all members have found. It ends with a barrier.
  SEL_DEVICE void gather(const typename Goal::Findings &findings) const {
    int turn = 0;
    found().for_each_field(findings, [&](auto &all, auto value, auto combine) SEL_INLINED {
      members.reduce(turn++, value, combine, all);
    });
    g.barrier();
  }
};

} // namespace sel::statistics
