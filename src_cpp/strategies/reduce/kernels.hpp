// A team finds the first least key of a chunk, or of the results of all chunks.
#pragma once

#include "kernels/portion.hpp"

namespace sel::reduce {

template <class K> struct Extreme {
  Input<K> input;
  Output<K> output;
  Divisor rows; // their number
  i64 chunk;
  i64 chunks;
  K *partial_keys;
  i64 *partial_indices;
  int team_size;
  bool second; // read the partial results

  static constexpr int kResident = 4;
  using Local = TeamLocal;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    Team<G> team(g, local, team_size);
    const i64 teams = rows.value() * (second ? 1 : chunks);
    const auto [part, index] = rows.divide(least(team.index, teams - 1));
    const Origin at = input.rows.origin(index);
    Row<K> row = second ? Row<K>::of_keys(partial_keys + index * chunks, chunks) : input.row(at);
    if (!second) row.length = least(row.length, (part + 1) * chunk);

    // If every key is kMaxKey, like the padding, the chunk's first element wins.
    K best = kMaxKey<K>;
    i64 where = part * chunk;
    for (i64 tile = where; tile < row.length; tile += team.size * kScanItems<K>) {
      const Portion<K> own(row, tile, team.member, team.size);
      K lowest = own.keys[0];
#pragma unroll
      for (int j = 1; j < kScanItems<K>; ++j) lowest = least(lowest, own.keys[j]);
      if (lowest < best) {
        best = lowest;
        where =
            tile + own.offset(lowest_bit(mask_of(own.keys, [&](K key) { return key == lowest; })));
      }
    }
    const K key = team.min(best);
    where = i64(team.min(best == key ? u64(where) : ~u64(0)));

    if (team.member != 0 || team.index >= teams) return;
    if (second || chunks == 1) {
      output.store(at.out, input.row(at), key,
                   second ? partial_indices[index * chunks + where] : where);
    } else {
      partial_keys[index * chunks + part] = key;
      partial_indices[index * chunks + part] = where;
    }
  }
};

} // namespace sel::reduce
