// A team finds the first least key of a chunk, or of the results of all chunks.
#pragma once

#include "core/row.hpp"
#include "kernels/group.hpp"

namespace sel::reduce {

template <class K> struct Extreme {
  Input<K> input;
  Output<K> output;
  i64 chunk;
  i64 chunks;
  K *partial_keys;
  i64 *partial_indices;
  int team_size;
  bool second; // read the partial results

  static constexpr int kResident = 5;
  using Local = TeamLocal;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    Team<G> team(g, local, team_size);
    const i64 rows = input.rows.count, teams = second ? rows : rows * chunks;
    const i64 task = least(team.index, teams - 1);
    const i64 part = task < rows ? 0 : task / rows, index = task - part * rows;
    const Origin at = input.rows.origin(index);
    Row<K> row = second ? Row<K>::of_keys(partial_keys + index * chunks, chunks) : input.row(at);
    if (!second) row.length = least(row.length, (part + 1) * chunk);

    // Padding never wins: a real element with the same key comes before it.
    K best = kMaxKey<K>;
    i64 where = part * chunk + team.member;
    for (i64 first = where; first < row.length; first += team.size * kScanItems) {
      K keys[kScanItems];
      row.load(keys, first, team.size);
      K lowest = keys[0];
#pragma unroll
      for (int j = 1; j < kScanItems; ++j) lowest = least(lowest, keys[j]);
      if (lowest < best) {
        best = lowest;
        where = first + lowest_bit(mask_of(keys, [&](K key) { return key == lowest; })) * team.size;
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
