// The passes of radix select. They read a bracket's candidates where those hold the answer, and
// otherwise the row, so they are exact whatever the bracket did.
//
// A group that has a search to itself makes all of its passes in one launch. Groups that share a
// search make one pass in each launch: they add up their histograms, and whichever arrives last
// narrows the range. So no group waits for another.
#pragma once

#include "algorithms/select/gpu/radix_select/histogram.hpp"
#include "algorithms/select/gpu/radix_select/wave.hpp"

namespace sel::radix_select {

// A search while a group works on it.
struct Progress {
  KeyRange range;
  bool in_candidates;
  bool listable; // the range holds so few keys that listing them settles it
};

struct NarrowLocal {
  Histogram histogram;
  Progress sides[2]; // the lower and the upper search of an interpolated target
  i64 valid;         // kUncounted until the first pass over the row
  u32 arrival;

  static constexpr i64 kUncounted = -1;
};

struct NarrowBytesLocal : NarrowLocal {
  ByteCounts copies;
};

// What one group does in one launch.
template <class K> struct Share {
  i64 bracket;
  i64 first_search; // among those of the wave
  int first_side;   // its searches are these of NarrowLocal::sides: both if they start with one
  int end_side;     // range, and none for an idle group
  Row<K> source;    // the row, or the candidates
  i64 part;         // it reads every `parts`-th tile, from this one on
  i64 parts;

  // Then a bin may pass 32 bits, so the sums of the parts stay in global memory.
  SEL_DEVICE bool has_wide_sums() const { return source.length >> 31 != 0; }

  // The first of the searches that is not yet one key, or `end_side`.
  SEL_DEVICE int first_open(const NarrowLocal &local) const {
    int open = first_side;
    while (open < end_side && local.sides[open].range.is_settled()) ++open;
    return open;
  }
};

template <class K> struct Narrow {
  static constexpr int kResident = 4;
  static constexpr bool kLists = sizeof(K) >= 4; // a second pass settles a narrower key anyway
  using Local = std::conditional_t<sizeof(K) == 1, NarrowBytesLocal, NarrowLocal>;

  Wave<K> wave;
  // A group may start after the last one with work has finished, so a launch never writes what it
  // reads. `before` is null in the first.
  const Search *before;
  Search *after;

  template <class G> SEL_DEVICE void operator()(G &group, Local &local) const {
    Share<K> share = take_share(group, local);
    if (share.first_side == share.end_side) return;
    for (u32 turn = 0;; ++turn) {
      const int open = share.first_open(local);
      if (open == share.end_side) break;
      G g = group.afresh(turn);
      share.first_search = afresh(share.first_search, turn);
      const Progress pass = local.sides[open];
      const bool is_first_pass = local.valid == Local::kUncounted;
      read(g, local, share, pass);
      if (share.parts > 1 && !add_up_parts(g, local, share)) return;
      if (g.id() == 0 && is_first_pass) learn_ranks(g, local, share);
      g.barrier();
      for (int s = open; s < share.end_side; ++s) narrow(g, local, share, s, pass);
      g.barrier();
      if (share.parts > 1) {
        clear_sums(g, share);
        break;
      }
    }
    if (share.first_side + group.id() < share.end_side) {
      const Progress &own = local.sides[share.first_side + group.id()];
      after[share.first_search + group.id()] = {
          copy_of(own.range), local.valid, 0, own.in_candidates, 0, 0, 0};
    }
  }

private:
  // The groups of the upper searches come last. Most are idle, since the lower search's groups
  // serve both while their ranges are the same, and in between the others they would idle half the
  // device.
  template <class G> SEL_DEVICE Share<K> take_share(G &g, Local &local) const {
    const auto [turn, bracket] = wave.brackets.divide(g.index());
    const int side = turn >= wave.parts;
    const i64 part = turn - side * wave.parts;
    if (g.id() == 0) resume(bracket, local);
    g.barrier();

    const Progress &lower = local.sides[0], &upper = local.sides[1];
    const bool joined = wave.sides() == 2 && lower.in_candidates == upper.in_candidates &&
                        lower.range.has_keys_of(upper.range);
    const Progress &own = local.sides[side];
    const Row<K> source =
        own.in_candidates ? wave.candidates(bracket) : wave.row(wave.row_of(bracket));
    const i64 parts = own.range.is_settled() ? 1 : wave.parts_for(source.length);
    const bool idle = (joined && side == 1) || part >= parts;
    const int end_side = idle ? side : side + 1 + joined;
    return {bracket, bracket * wave.sides() + side, side, end_side, source, part, parts};
  }

  // Takes up a target's searches: from the launch before, from the bracket, or from nothing.
  SEL_DEVICE void resume(i64 bracket, Local &local) const {
    Progress &lower = local.sides[0], &upper = local.sides[1];
    if (before) {
      const Search *first = before + bracket * wave.sides(), *last = first + wave.sides() - 1;
      lower = {copy_of(first->range), first->in_candidates != 0, false};
      upper = {copy_of(last->range), last->in_candidates != 0, false};
      local.valid = first->valid;
    } else if (wave.sampling.size != 0) {
      const i64 valid = counts_valid(wave.query, wave.input.codec)
                            ? wave.space.valid[wave.row_of(bracket)].value()
                            : wave.input.rows.length;
      const Tally tally = wave.space.brackets[bracket].tally();
      const Position position = wave.position(bracket, valid);
      lower = within_bracket(tally, position.low, valid);
      upper = within_bracket(tally, position.high, valid);
      local.valid = valid;
    } else {
      lower = upper = {{0, kMaxKey<K>, 0}, false, false};
      local.valid = Local::kUncounted;
    }
  }

  // Field by field. After one block copy between global and local memory, Intel's compiler would
  // test every pointer in the kernel for which of the two it points to.
  static SEL_DEVICE KeyRange copy_of(const KeyRange &range) {
    return {range.low, range.high, range.rank};
  }

  SEL_DEVICE Progress within_bracket(const Tally &tally, i64 rank, i64 valid) const {
    if (rank >= valid) return {{kMaxKey<K>, kMaxKey<K>, rank - valid}, false, false};
    const bool in_candidates = tally.is_inside(rank) && tally.inside <= wave.sampling.capacity;
    return {tally.range_of(rank, kMaxKey<K>), in_candidates, false};
  }

  // Reads this group's part of the source, for the keys in the range of `pass`.
  template <class G>
  static SEL_DEVICE void read(G &g, Local &local, const Share<K> &share, const Progress &pass) {
    Histogram &histogram = local.histogram;
    if constexpr (sizeof(K) == 1) {
      histogram.count_bytes(g, local.copies, share.source, pass.range, share.part, share.parts);
    } else if (kLists && pass.listable) {
      histogram.list(g, share.source, pass.range);
    } else {
      histogram.count(g, share.source, pass.range, share.part, share.parts);
    }
  }

  // Adds this group's histogram to the sums. Returns whether it was the last to do so, and then
  // has the sums in place of its histogram, if they fit.
  template <class G> SEL_DEVICE bool add_up_parts(G &g, Local &local, const Share<K> &share) const {
    Counter *sums = sums_of(share);
    u32 *bins = local.histogram.bins;
    for (int b = g.id(); b <= kSelectBins; b += kGroup) {
      if (bins[b] == 0) continue;
      if (share.has_wide_sums()) {
        add(g, sums[b], bins[b]);
      } else {
        g.global_add(&sums[b].low, bins[b]); // needs no answer, so no wait
      }
    }
    g.fence();
    g.barrier();
    if (g.id() == 0) local.arrival = g.global_add(&after[share.first_search].arrivals, 1);
    g.barrier();
    g.fence();
    if (local.arrival + 1 != share.parts) return false;

    if (share.has_wide_sums()) return true;
    const int own = afresh(g.id(), local.arrival);
#pragma unroll
    for (int b = 0; b <= kSelectBins; b += kGroup) {
      if (b + own <= kSelectBins) bins[b + own] = g.global_load(&sums[b + own].low);
    }
    g.barrier();
    return true;
  }

  // The first pass over a row also counts its valid elements, on which the ranks depend.
  template <class G> SEL_DEVICE void learn_ranks(G &g, Local &local, const Share<K> &share) const {
    const i64 counted = share.has_wide_sums() ? load(g, sums_of(share)[kSelectBins])
                                              : local.histogram.bins[kSelectBins];
    local.valid = wave.input.codec.can_be_missing() ? counted : share.source.length;
    const Position position = wave.position(share.bracket, local.valid);
    local.sides[0].range.rank = position.low;
    local.sides[1].range.rank = position.high;
  }

  // Moves search `s` into the bin that holds its rank, if the pass was over its range.
  template <class G>
  SEL_DEVICE void narrow(G &g, Local &local, const Share<K> &share, int s,
                         const Progress &pass) const {
    Histogram &histogram = local.histogram;
    Progress search = local.sides[s];
    if (!search.range.has_keys_of(pass.range)) return;
    if (kLists && pass.listable) {
      search.range = histogram.settle(g, search.range.rank);
    } else {
      const auto wide_sum = [&](int b) { return u64(load(g, sums_of(share)[b])); };
      const Bin bin = share.has_wide_sums()
                          ? histogram.template find<2>(g, search.range.rank, wide_sum)
                          : histogram.find(g, search.range.rank);
      search.range = search.range.bin(bin.index, search.range.shift(kSelectDigit), bin.before);
      search.listable = bin.count <= kSubGroup;
    }
    g.barrier();
    if (g.id() == 0) local.sides[s] = search;
  }

  // For the next launch.
  template <class G> SEL_DEVICE void clear_sums(G &g, const Share<K> &share) const {
    for (int b = g.id(); b <= kSelectBins; b += kGroup) sums_of(share)[b] = {};
  }

  SEL_DEVICE Counter *sums_of(const Share<K> &share) const {
    return wave.space.histograms + share.first_search * (kSelectBins + 1);
  }

  template <class G> static SEL_DEVICE i64 load(G &g, Counter &counter) {
    return Counter{g.global_load(&counter.low), g.global_load(&counter.high)}.value();
  }
};

} // namespace sel::radix_select
