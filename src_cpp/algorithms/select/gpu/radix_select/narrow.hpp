// The passes of radix select. Each has these phases:
//
//   count_keys    counts the keys of the search's range into bins, or lists them if they are few
//   add_up_parts  if groups share the search, adds their bins; only the last of them goes on
//   learn_ranks   in a row's first pass, turns its count of valid elements into the wanted ranks
//   narrow        moves each search into the bin that holds its rank
//
// A group that has a search to itself repeats them until the range is one key. Groups that share a
// search make one pass in each launch. The passes read a bracket's candidates where those hold the
// answer, and otherwise the row, so they are exact whatever the bracket did.
#pragma once

#include "algorithms/select/gpu/radix_select/assignment.hpp"
#include "algorithms/select/gpu/radix_select/histogram.hpp"

namespace sel::radix_select {

struct NarrowLocal {
  RadixHistogram histogram;
  TargetSearches target;
  Arrival arrival;
};

struct NarrowBytesLocal : NarrowLocal {
  ByteCounts copies;
};

template <class K> struct Narrow {
  static constexpr int kResident = 4;
  static constexpr bool kLists = sizeof(K) >= 4; // a second pass settles a narrower key anyway

  using Local = std::conditional_t<sizeof(K) == 1, NarrowBytesLocal, NarrowLocal>;

  Wave<K> wave;
  // A group may start after the last one with work has finished, so a launch never writes what it
  // reads. `before` is null in the first.
  const RankSearch *before;
  RankSearch *after;

  template <class G> SEL_DEVICE void operator()(G &group, Local &local) const {
    TargetSearches &target = local.target;
    Assignment<K> own = Assignment<K>::of(group, wave, before, target);
    if (own.is_idle()) return;

    for (u32 turn = 0;; ++turn) {
      const int open = own.first_open(target);
      if (open == own.end_side) break;
      G g = group.afresh(turn);
      own.first_search = afresh(own.first_search, turn);
      const OpenSearch pass = target.sides[open];
      const bool lacks_ranks = target.valid == target.kUncounted;

      count_keys(g, local, own, pass);
      if (own.is_shared() && !add_up_parts(g, local, own)) return;
      if (g.id() == 0 && lacks_ranks) learn_ranks(g, local, own);
      g.barrier();
      for (int side = open; side < own.end_side; ++side) narrow(g, local, own, side, pass);
      g.barrier();

      if (own.is_shared()) {
        clear_sums(g, own);
        break;
      }
    }
    if (own.first_side + group.id() < own.end_side)
      after[own.first_search + group.id()] = target.saved(own.first_side + group.id());
  }

private:
  template <class G>
  static SEL_DEVICE void count_keys(G &g, Local &local, const Assignment<K> &own,
                                    const OpenSearch &pass) {
    RadixHistogram &histogram = local.histogram;
    if constexpr (sizeof(K) == 1) {
      histogram.count_bytes(g, local.copies, own.source, pass.range, own.part, own.parts);
    } else if (kLists && pass.listable) {
      histogram.list(g, own.source, pass.range);
    } else {
      histogram.count(g, own.source, pass.range, own.part, own.parts);
    }
  }

  // Returns whether this group is the last. It then has the sums in place of its own histogram, if
  // they fit.
  template <class G>
  SEL_DEVICE bool add_up_parts(G &g, Local &local, const Assignment<K> &own) const {
    Counter *sums = sums_of(own);
    u32 *bins = local.histogram.bins;
    flush_bins(g, bins, kSelectBins + 1, [&](int bin, u32 count) SEL_INLINED {
      if (own.has_wide_sums()) {
        add(g, sums[bin], count);
      } else {
        g.global_add(&sums[bin].low, count); // needs no answer, so no wait
      }
    });
    if (!local.arrival.is_last(g, &after[own.first_search].arrivals, own.parts)) return false;
    if (own.has_wide_sums()) return true;

    const int id = afresh(g.id(), local.arrival.earlier);
#pragma unroll
    for (int first = 0; first <= kSelectBins; first += kGroup) {
      if (first + id <= kSelectBins) bins[first + id] = g.global_load(&sums[first + id].low);
    }
    g.barrier();
    return true;
  }

  template <class G>
  SEL_DEVICE void learn_ranks(G &g, Local &local, const Assignment<K> &own) const {
    TargetSearches &target = local.target;
    const i64 counted = own.has_wide_sums() ? load(g, sums_of(own)[kSelectBins])
                                            : local.histogram.bins[kSelectBins];
    target.valid = wave.input.codec.can_be_missing() ? counted : own.source.length;
    const Position position = wave.position(own.bracket, target.valid);
    target.sides[0].range.rank = position.low;
    target.sides[1].range.rank = position.high;
  }

  // It leaves the search alone if the pass was over another range.
  template <class G>
  SEL_DEVICE void narrow(G &g, Local &local, const Assignment<K> &own, int side,
                         const OpenSearch &pass) const {
    RadixHistogram &histogram = local.histogram;
    OpenSearch search = local.target.sides[side];
    if (!search.range.has_keys_of(pass.range)) return;
    if (kLists && pass.listable) {
      search.range = histogram.settle(g, search.range.rank);
    } else {
      const auto wide_sum = [&](int bin) { return u64(load(g, sums_of(own)[bin])); };
      const Bin<i64> bin = own.has_wide_sums()
                               ? histogram.template find<2>(g, search.range.rank, wide_sum)
                               : histogram.find(g, search.range.rank);
      search.range = search.range.bin(bin.index, search.range.shift(kSelectDigit), bin.before);
      search.listable = bin.count <= kSubGroup;
    }
    g.barrier();
    if (g.id() == 0) local.target.sides[side] = search;
  }

  // For the next launch.
  template <class G> SEL_DEVICE void clear_sums(G &g, const Assignment<K> &own) const {
    for (int bin = g.id(); bin <= kSelectBins; bin += kGroup) sums_of(own)[bin] = {};
  }

  SEL_DEVICE Counter *sums_of(const Assignment<K> &own) const {
    return wave.space.histograms + own.first_search * (kSelectBins + 1);
  }

  template <class G> static SEL_DEVICE i64 load(G &g, Counter &counter) {
    return Counter{g.global_load(&counter.low), g.global_load(&counter.high)}.value();
  }
};

} // namespace sel::radix_select
