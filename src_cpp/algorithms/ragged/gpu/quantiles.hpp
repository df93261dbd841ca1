// The results of short_rows.hpp and tiles.hpp for quantiles; results.hpp explains the members. The
// items that have sorted a row share its targets.
#pragma once

#include "algorithms/ragged/gpu/tiles.hpp"
#include "algorithms/ragged/sorted_keys.hpp"

namespace sel::ragged {

template <class K, class Real> struct QuantileResults {
  static constexpr bool kMerges = false;

  statistics::QuantileEpilogue<K, Real> epilogue;
  i64 row_step; // between the results of two rows

  SEL_FN u32 kept() const { return kMaxKey<u32>; }
  SEL_FN bool needs_bits(const RaggedRows<K> &rows) const {
    return rows.codec.floating && !epilogue.interpolates();
  }

  template <class G>
  SEL_DEVICE void write_outside(G &, const RaggedRows<K> &, i64, i64, i64) const {}

  template <class G, class Slots>
  SEL_DEVICE void write_round(G &g, const RaggedRows<K> &rows, Slots &slots, const Round &round,
                              bool loses_bits) const {
    if (g.lane() < round.rows && round.known.length == 0) {
      for (int target = 0; target < epilogue.query.count; ++target)
        epilogue.write_empty((i64(round.first_row) + g.lane()) * row_step, target);
    }
    const Round::Part &part = round.part;
    if (part.length == 0) return;
    const auto key = [&](int rank) {
      return K(slots[round.first_slot + part.offset + rank].key());
    };
    epilogue.write(
        SortedKeys(rows.stretch(round.start + part.offset, part.length), key, loses_bits),
        (i64(round.first_row) + part.lane) * row_step, part.member, part.members);
  }

  template <class G, class Slots>
  SEL_DEVICE void write_tile(G &g, const RaggedRows<K> &rows, Slots &slots, const Tile &tile,
                             int count, bool loses_bits) const {
    if (g.id() >= epilogue.query.count) return;
    const auto key = [&](int rank) { return K(slots[rank].key()); };
    epilogue.write(SortedKeys(rows.stretch(tile.row_start, count), key, loses_bits),
                   tile.row * row_step, g.id(), kGroup);
  }
};

} // namespace sel::ragged
