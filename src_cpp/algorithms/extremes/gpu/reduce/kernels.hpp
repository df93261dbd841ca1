// A team finds the first least key of a chunk, or of the results of all chunks.
#pragma once

#include "algorithms/extremes/gpu/reduce/plan.hpp"
#include "primitives/gpu/entry.hpp"
#include "primitives/gpu/portion.hpp"

namespace sel::reduce {

template <class K> struct FindExtreme {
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
    const i64 teams = rows.value() * (second ? 1 : chunks), task = least(team.index, teams - 1);
    const Least own = least_of_share(team, rows.divide(task));
    const K key = team.min(own.key);
    const u32 offset = team.min(own.key == key ? own.offset : ~u32(0));
    if (team.member != 0 || team.index >= teams) return;

    const auto [part, index] = rows.divide(afresh(task, offset));
    const i64 where = part * chunk + offset;
    if (second || chunks == 1) {
      const Origin at = input.rows.origin(index);
      output.store(at.out, input.row(at), key,
                   second ? partial_indices[index * chunks + where] : where);
    } else {
      partial_keys[index * chunks + part] = key;
      partial_indices[index * chunks + part] = where;
    }
  }

private:
  struct Least {
    K key;
    u32 offset; // in the chunk
  };

  // A chunk is a whole number of tiles. If every key is kMaxKey, like the padding, its first wins.
  template <class G> SEL_DEVICE Least least_of_share(const Team<G> &team, Division task) const {
    const auto [part, index] = task;
    const Row<K> row =
        second ? Row<K>::of_keys(partial_keys + index * chunks, chunks) : input.row(index);
    const i64 start = part * chunk;
    const u32 length = u32(second ? chunks : least(chunk, row.length - start));
    Least best{kMaxKey<K>, 0};
    for (u32 tile = 0; tile < length; tile += team.size * kScanItems<K>) {
      const Portion<K> own(row, start + tile, team.member, team.size);
      improve(best, own, tile);
    }
    return best;
  }

  static SEL_DEVICE void improve(Least &best, const Portion<K> &own, u32 tile) {
    if constexpr (sizeof(K) <= 2) { // so a key has room for its place beside it
      auto lowest = ShortEntry<K>::last();
#pragma unroll
      for (int j = 0; j < kScanItems<K>; ++j)
        lowest = least(lowest, ShortEntry<K>::of(own.keys[j], j));
      if (lowest.key() < best.key) best = {lowest.key(), tile + own.offset(lowest.index())};
    } else {
      K lowest = own.keys[0];
#pragma unroll
      for (const K key : own.keys) lowest = least(lowest, key);
      if (lowest < best.key) {
        const u32 equal = mask_of(own.keys, [&](K key) { return key == lowest; });
        best = {lowest, tile + own.offset(lowest_bit(equal))};
      }
    }
  }
};

// An item walks along one row, or down a few neighbouring columns, which share the work on their
// addresses.
template <class K, int kNeighbours> struct ItemExtremes {
  Input<K> input;
  Output<K> output;
  Divisor items; // to a line of columns

  SEL_FN void operator()(i64 item) const {
    const Dimension across = input.rows.batch[0];
    const auto [line, place] = items.divide(item);
    // The last item of a line overlaps the one before it.
    const i64 own = place * kNeighbours, first = least(own, across.size - kNeighbours);
    Origin at = input.rows.origin(line * across.size + first);

    ShortEntry<K> best[kNeighbours];
    repeat(Unrolled<kNeighbours>{}, [&](int c) { best[c] = ShortEntry<K>::last(); });
    const u32 last = u32(input.rows.length) - 1;
    for (u32 start = 0; start <= last; start += kLines) {
      // Past the end it reads the last line again, which then loses to itself.
      K keys[kLines * kNeighbours];
#pragma unroll
      for (int i = 0; i < kLines; ++i) {
        const K *from = input.data + at.in + least(start + i, last) * input.rows.stride.step;
        repeat(Unrolled<kNeighbours>{}, [&](int c) { keys[i * kNeighbours + c] = from[c]; });
      }
      input.codec.encode(keys, keys, Unrolled<kLines * kNeighbours>{});
#pragma unroll
      for (int j = 0; j < kLines * kNeighbours; ++j) {
        ShortEntry<K> &kept = best[j % kNeighbours];
        kept = least(kept, ShortEntry<K>::of(keys[j], start + j / kNeighbours));
      }
    }
#pragma unroll
    for (int c = 0; c < kNeighbours; ++c, ++at.in, at.out += across.out) {
      if (first + c >= own) output.store(at.out, input.row(at), best[c].key(), best[c].index());
    }
  }

private:
  static constexpr int kLines = (sizeof(K) == 8 ? 2 : 4) * (kNeighbours == 1 ? 2 : 1); // in flight
};

} // namespace sel::reduce
