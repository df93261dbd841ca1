// The results of short_rows.hpp and tiles.hpp for quantiles; results.hpp explains the members. The
// items that have sorted a row share its targets, where they have the registers for that.
#pragma once

#include "algorithms/ragged/gpu/tiles.hpp"
#include "algorithms/ragged/sorted_keys.hpp"

namespace sel::ragged {

template <class K, class Real> struct QuantileResults {
  static constexpr bool kMerges = false;

  statistics::QuantileEpilogue<K, Real> epilogue;
  i64 row_step; // between the results of two rows

  SEL_FN u32 kept() const { return kMaxKey<u32>; }
  SEL_FN void renew(u32 small) {
    Query &query = epilogue.query;
    make_afresh(small, epilogue.blender.type, query.method, query.count, query.first);
  }
  SEL_FN bool needs_bits(const RaggedRows<K> &rows) const {
    return rows.codec.floating && !epilogue.interpolates();
  }

  template <class G>
  SEL_DEVICE void write_outside(G &, const RaggedRows<K> &, i64, i64, i64) const {}

  template <class G, class Slots>
  SEL_DEVICE void write_round(G &g, const RaggedRows<K> &rows, Slots &slots, const RowRound &round,
                              bool loses_bits) const {
    if (g.lane() < round.rows && round.own_row.length == 0) {
      for (int target = 0; target < epilogue.query.count; ++target)
        epilogue_for(rows).write_empty((i64(round.first_row) + g.lane()) * row_step, target);
    }
    const RowRound::LanePart &part = round.part;
    const int members = kHasSpareRegisters ? part.members : 1;
    if (part.length == 0 || part.member >= members) return;
    const auto key = [&](int rank) {
      return K(slots[round.first_slot + part.offset + rank].key());
    };
    const SortedKeys sorted(rows, round.start + part.offset, int(part.length), key, loses_bits);
    epilogue_for(rows).write(sorted, (i64(round.first_row) + part.lane) * row_step,
                             kHasSpareRegisters ? part.member : 0, members);
  }

  template <class G, class Slots>
  SEL_DEVICE void write_tile(G &g, const RaggedRows<K> &rows, Slots &slots, const RowTile &tile,
                             int count, bool loses_bits) const {
    if (g.id() >= epilogue.query.count) return;
    const auto key = [&](int rank) { return K(slots[rank].key()); };
    epilogue_for(rows).write(SortedKeys(rows, tile.row_start, count, key, loses_bits),
                             tile.row * row_step, g.id(), kGroup);
  }

private:
  // The same, but the compiler sees that it has the rows' codec and no indices.
  SEL_FN statistics::QuantileEpilogue<K, Real> epilogue_for(const RaggedRows<K> &rows) const {
    statistics::QuantileEpilogue<K, Real> same = epilogue;
    same.blender.codec = rows.codec, same.indices = {};
    return same;
  }
};

} // namespace sel::ragged
