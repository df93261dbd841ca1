// What one group does in one launch of Narrow: which searches it works on, in what state it finds
// them, and which elements it reads for them.
//
// A target has a lower search, and if it is interpolated an upper one too. While their ranges are
// the same, one pass serves both.
#pragma once

#include "algorithms/select/gpu/radix_select/wave.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::radix_select {

// A search while a group works on it.
struct OpenSearch {
  KeyRange range;
  bool in_candidates;
  bool listable; // the range holds so few keys that listing them settles it
};

// The searches of one target, in local memory.
struct TargetSearches {
  static constexpr i64 kUncounted = -1;

  OpenSearch sides[2]; // the lower and the upper
  i64 valid;           // the row's elements that are not missing, or kUncounted before any pass

  // Takes them up from the launch before, if there was one; else from the bracket, if there is one.
  template <class K>
  SEL_DEVICE void resume(const Wave<K> &wave, const RankSearch *before, i64 bracket) {
    if (before) {
      const RankSearch *first = before + bracket * wave.sides(), *last = first + wave.sides() - 1;
      sides[0] = {copy_of(first->range), first->in_candidates != 0, false};
      sides[1] = {copy_of(last->range), last->in_candidates != 0, false};
      valid = first->valid;
    } else if (wave.sampling.size != 0) {
      const i64 counted = counts_valid(wave.query, wave.input.codec)
                              ? wave.space.valid[wave.row_of(bracket)].value()
                              : wave.input.rows.length;
      const BracketTally tally = wave.space.brackets[bracket].tally();
      const Position position = wave.position(bracket, counted);
      sides[0] = within_bracket(wave, tally, position.low, counted);
      sides[1] = within_bracket(wave, tally, position.high, counted);
      valid = counted;
    } else {
      sides[0] = sides[1] = {{0, kMaxKey<K>, 0}, false, false};
      valid = kUncounted;
    }
  }

  // For the next launch.
  SEL_DEVICE RankSearch saved(int side) const {
    return {copy_of(sides[side].range), valid, 0, sides[side].in_candidates, 0, 0, 0};
  }

private:
  // Field by field. After one block copy between global and local memory, Intel's compiler would
  // test every pointer in the kernel for which of the two it points to.
  static SEL_DEVICE KeyRange copy_of(const KeyRange &range) {
    return {range.low, range.high, range.rank};
  }

  template <class K>
  static SEL_DEVICE OpenSearch within_bracket(const Wave<K> &wave, const BracketTally &tally,
                                              i64 rank, i64 valid) {
    if (rank >= valid) return {{kMaxKey<K>, kMaxKey<K>, rank - valid}, false, false};
    const bool in_candidates = tally.is_inside(rank) && tally.inside <= wave.sampling.capacity;
    return {tally.range_of(rank, kMaxKey<K>), in_candidates, false};
  }
};

template <class K> struct Assignment {
  i64 bracket;
  i64 first_search;         // among those of the wave
  int first_side, end_side; // of TargetSearches::sides. An idle group has none
  Row<K> source;            // the row, or the bracket's candidates
  i64 part, parts;          // it reads every `parts`-th tile of those, from `part` on

  // Brings the target's searches to local memory too.
  //
  // The groups of the upper searches come last. Most are idle, since the lower search's groups
  // serve both while their ranges are the same, and in between the others they would idle half the
  // device.
  template <class G>
  static SEL_DEVICE Assignment of(G &g, const Wave<K> &wave, const RankSearch *before,
                                  TargetSearches &target) {
    const auto [turn, bracket] = wave.brackets.divide(g.index());
    const int side = turn >= wave.parts;
    const i64 part = turn - side * wave.parts;
    if (g.id() == 0) target.resume(wave, before, bracket);
    g.barrier();

    const OpenSearch &lower = target.sides[0], &upper = target.sides[1], &own = target.sides[side];
    const bool joined = wave.sides() == 2 && lower.in_candidates == upper.in_candidates &&
                        lower.range.has_keys_of(upper.range);
    const Row<K> source =
        own.in_candidates ? wave.candidates(bracket) : wave.row(wave.row_of(bracket));
    const i64 parts = own.range.is_settled() ? 1 : wave.parts_for(source.length);
    const bool idle = (joined && side == 1) || part >= parts;
    const int end_side = idle ? side : side + 1 + joined;
    return {bracket, bracket * wave.sides() + side, side, end_side, source, part, parts};
  }

  SEL_DEVICE bool is_idle() const { return first_side == end_side; }
  SEL_DEVICE bool is_shared() const { return parts > 1; }

  // Then a bin may pass 32 bits, so the sums of the parts stay in global memory.
  SEL_DEVICE bool has_wide_sums() const { return source.length >> 31 != 0; }

  // The first of its searches whose range is not yet one key, or `end_side`.
  SEL_DEVICE int first_open(const TargetSearches &target) const {
    int open = first_side;
    while (open < end_side && target.sides[open].range.is_settled()) ++open;
    return open;
  }
};

} // namespace sel::radix_select
