// From settled searches to results.
#pragma once

#include "algorithms/select/gpu/radix_select/wave.hpp"
#include "primitives/gpu/histogram.hpp"
#include "primitives/gpu/portion.hpp"

namespace sel::radix_select {

// An item for each target of each row.
template <class K, class Real> struct Reply {
  Wave<K> wave;
  Epilogue<K, Real> epilogue;

  SEL_DEVICE void operator()(i64 bracket) const {
    const int target = wave.target_of(bracket);
    const Origin at = wave.origin(wave.row_of(bracket));
    const RankSearch *searches = wave.space.searches + bracket * wave.sides();
    const SettledTarget<K> settled{
        {}, K(searches->range.low), K(searches[wave.sides() - 1].range.low), searches->index};
    epilogue.write_target(settled, wave.input.row(at), target,
                          wave.position(bracket, searches->valid),
                          at.out + target * wave.input.rows.out_step);
  }
};

// top_k: writes every element up to the located one in the stable order, in no particular order.
// Those are k, unless the row has changed since it was searched.
template <class K> struct Gather {
  Wave<K> wave;
  Output<K> output;

  static constexpr int kResident = 4;

  using Local = Arrival;

  template <class G> SEL_DEVICE void operator()(G &g, Local &arrival) const {
    const auto [part, index] = wave.rows.divide(g.index());
    const RankSearch &search = wave.space.searches[index];
    const BracketTally tally = wave.space.brackets[index].tally();
    const K last = K(search.range.low);
    // Candidates lack the keys at either bound. Only the upper bound's can be made up for cheaply.
    const bool listed = wave.space.positions && tally.at_low == 0 && last <= tally.high &&
                        tally.inside <= wave.sampling.capacity;
    Row<K> row = wave.row(index);
    if (listed) scan(g, index, part, wave.candidates(index), wave.positions(index), 0);
    if (listed) row.length = search.index + 1;
    if (!listed || last == tally.high) scan(g, index, part, row, nullptr, listed ? last : K(0));
    g.barrier();
    if (wave.parts > 1 && !arrival.is_last(g, &wave.space.searches[index].arrivals, wave.parts))
      return;
    if (g.id() == 0) fill_up(g, index);
  }

private:
  SEL_DEVICE i64 k() const { return wave.query.rank(0) + 1; }

  // Writes the results that no element was found for.
  template <class G> SEL_DEVICE void fill_up(G &g, i64 index) const {
    const Origin at = wave.origin(index);
    const Row<K> row = wave.input.row(at);
#pragma unroll 1
    for (i64 slot = g.global_load(&wave.space.gathered[index]); slot < k(); ++slot)
      output.store(at.out + slot * wave.input.rows.out_step, row, row.key(slot), slot);
  }

  template <class G>
  SEL_DEVICE void scan(G &g, i64 index, i64 part, const Row<K> &source, const u32 *positions,
                       K from) const {
    const RankSearch &search = wave.space.searches[index];
    const K last = K(search.range.low);
    const Origin at = wave.origin(index);
    const Row<K> row = wave.input.row(at);
    for_each_portion(
        source, part, wave.parts, g.id(), [&](const Portion<K> &own, i64 tile) SEL_INLINED {
          const auto position = [&](int j) {
            return positions ? i64(positions[tile + own.offset(j)]) : tile + own.offset(j);
          };
          u32 chosen =
              mask_of(own.keys, [&](K key) { return key >= from && key <= last; }) & own.real();
          for (u32 ties = mask_of(own.keys, [&](K key) { return key == last; }) & own.real();
               ties != 0; ties &= ties - 1) {
            if (position(lowest_bit(ties)) > search.index) chosen &= ~(ties & (0 - ties));
          }
          if (g.ballot(chosen != 0) == 0) return;
          const u32 inclusive = sub_group_scan(g, u32(count_bits(chosen)));
          u32 base = 0;
          if (g.lane() == kSubGroup - 1)
            base = g.global_add(&wave.space.gathered[index], inclusive);
          i64 slot = g.shuffle(base, kSubGroup - 1) + inclusive - count_bits(chosen);
          for (; chosen != 0 && slot < k(); chosen &= chosen - 1, ++slot) {
            const int j = lowest_bit(chosen);
            output.store(at.out + slot * wave.input.rows.out_step, row,
                         source.key(tile + own.offset(j)), position(j));
          }
        });
  }
};

} // namespace sel::radix_select
