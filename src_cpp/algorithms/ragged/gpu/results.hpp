// The results of short_rows.hpp and tiles.hpp, for a sort or a top-k. Those kernels ask for:
//
//   kMerges          whether rows of several tiles are wanted
//   kept             how many of a row's sorted entries are needed
//   renew            passes its settings through make_afresh
//   needs_bits       whether a zero's sign or a NaN's payload matters, which bare keys lose
//   write_outside    writes what belongs to no row, for a share of the work
//   write_round      writes the sorted rows of a round
//   write_tile       writes a sorted tile
#pragma once

#include "algorithms/ragged/gpu/runs.hpp"
#include "algorithms/ragged/gpu/short_rows.hpp"

namespace sel::ragged {

template <class K, class E> struct OrderResults {
  static constexpr bool kMerges = true;

  Output<K> output;
  u32 k; // or 0, for a sort
  SortedRuns<K, E> runs;

  SEL_FN u32 kept() const { return kIndexed<E> ? runs.kept : kMaxKey<u32>; }
  SEL_FN void renew(u32 small) { make_afresh(small, k, runs.kept, output.indices.wide); }
  SEL_FN bool needs_bits(const RaggedRows<K> &rows) const { return rows.codec.floating; }

  template <class G>
  SEL_DEVICE void write_outside(G &g, const RaggedRows<K> &rows, i64 from, i64 to,
                                i64 weight) const {
    if (k != 0) return;
    const Row<K> x = rows.whole();
    const auto copy = [&](i64 begin, i64 end) SEL_INLINED {
#pragma unroll 1
      for (i64 i = begin + g.lane(); i < end; i += kSubGroup) output.store(i, x, x.key(i), i);
    };
    const i64 all_rows = rows.count * weight;
    copy(from, least(to, rows.starts[0]));
    copy(greatest(from - all_rows, rows.starts[rows.count]), least(to - all_rows, rows.length));
  }

  template <class G, class Slots>
  SEL_DEVICE void write_round(G &g, const RaggedRows<K> &rows, Slots &slots, const RowRound &round,
                              bool loses_bits) const {
    if constexpr (kIndexed<E>) {
      if (k != 0) return write_first_k(g, rows, slots, round);
    }
    write(rows, slots, round.first_slot, round.elements, round.start, g.lane(), kSubGroup);
    if constexpr (!kIndexed<E> && sizeof(K) > 1) {
      if (loses_bits) restore(g, rows, slots, round);
    }
  }

  template <class G, class Slots>
  SEL_DEVICE void write_tile(G &g, const RaggedRows<K> &rows, Slots &slots, const RowTile &tile,
                             int count, bool) const {
    write_run(g, rows, slots, tile, 0, tile.number, 0, int(least(u32(count), runs.kept)));
  }

  // Writes `count` slots to the run that merge number `merge` reads, after `skipped` of its
  // entries. If the row needs no such merge, the run is its result.
  template <class G, class Slots>
  SEL_DEVICE void write_run(G &g, const RaggedRows<K> &rows, Slots &slots, const RowTile &tile,
                            int merge, u32 first_tile, u32 skipped, int count) const {
    if (merge == runs.merges_of(tile)) {
      const i64 out = k != 0 ? i64(tile.row) * k : tile.row_start;
      return write(rows, slots, 0, count, out + skipped, g.id(), kGroup);
    }
    const auto run = runs.run(tile, merge, first_tile).from(skipped);
#pragma unroll 4
    for (int slot = g.id(); slot < count; slot += kGroup) {
      if constexpr (kIndexed<E>) {
        run.set(slot, slots[slot]);
      } else {
        run.set(slot, {K(slots[slot].key())});
      }
    }
  }

private:
  // One of `members` items writes its part of `count` slots, as the results from `out` on.
  template <class Slots>
  SEL_DEVICE void write(const RaggedRows<K> &rows, Slots &slots, int first, int count, i64 out,
                        int member, int members) const {
    const auto write_all = [&](auto *results, auto result_of) SEL_INLINED {
      results += out;
#pragma unroll 4
      for (int i = member; i < count; i += members) results[i] = result_of(slots[first + i]);
    };
    const Row<K> x = rows.whole();
    if constexpr (kIndexed<E>) {
      const auto index_of = [](E entry) { return entry.index(); };
      if (output.indices.wide) {
        write_all(static_cast<u64 *>(output.indices.data), index_of);
      } else {
        write_all(static_cast<u32 *>(output.indices.data), index_of);
      }
      if (output.values)
        write_all(output.values, [&](E entry) { return x.bits(K(entry.key()), entry.index()); });
    } else if (x.codec.floating) {
      write_all(output.values, [&](auto entry) { return x.codec.decode_float(K(entry.key())); });
    } else {
      write_all(output.values, [&](auto entry) { return x.codec.decode_integer(K(entry.key())); });
    }
  }

  // The round's results are one stretch too. Of a long row's, it fills only the places left over.
  template <class G, class Slots>
  SEL_DEVICE void write_first_k(G &g, const RaggedRows<K> &rows, Slots &slots,
                                const RowRound &round) const {
    const u32 rows_ahead = kSubGroup / k, ranks_ahead = kSubGroup % k;
    u32 row = g.lane() / k, rank = g.lane() % k;
    const i64 end = (i64(round.first_row) + round.rows) * k;
    for (i64 first = i64(round.first_row) * k; first < end; first += kSubGroup) {
      const i64 out = first + g.lane();
      const int offset = g.shuffle(round.own_row.offset, row % kSubGroup);
      const bool is_left_over = rank >= g.shuffle(round.own_row.length, row % kSubGroup);
      if (out < end && (is_left_over || int(row) >= round.listed)) {
        const E entry = slots[round.first_slot + (is_left_over ? 0 : offset + rank)];
        output.values[out] = is_left_over ? K(0) : rows.whole().bits(K(entry.key()), entry.index());
        output.indices.set(out, is_left_over ? -1 : i64(entry.index()));
      }
      row += rows_ahead, rank += ranks_ahead;
      if (rank >= k) ++row, rank -= k;
    }
  }

  // Copies the zeros and NaNs of each lane's part over those that have been written, in their
  // order.
  template <class G, class Slots>
  SEL_DEVICE void restore(G &g, const RaggedRows<K> &rows, Slots &slots,
                          const RowRound &round) const {
    using namespace sample_sort;
    constexpr int N = kLaneItems<E>;
    const RowRound::LanePart &part = round.part;
    const Row<K> row = rows.stretch(round.start + part.offset, part.length);
    const int first = part.member * N, end = least(first + N, int(part.length));
    Tally own = 0;
    for (int i = first; i < end; ++i) own += kind_of(row.codec, row.key(i));
    const Tally before = sub_group_scan(g, own) - own;
    const Tally in_row = before - g.shuffle(before, g.lane() - part.member);
    g.sub_barrier(); // other lanes have written to those places
    if (own == 0) return;

    const auto count_below = [&](K key) {
      return partition_point(part.length, [&](u32 rank) {
        return slots[round.first_slot + part.offset + rank].key() < key;
      });
    };
    u32 zero = count_below(row.codec.flip) + zeros_in(in_row);
    u32 nan = count_below(row.codec.nan_key) + nans_in(in_row);
    for (int i = first; i < end; ++i) {
      const K raw = row.raw(i);
      const Tally kind = kind_of(row.codec, row.codec.encode(raw));
      const u32 rank = kind == kZero ? zero : nan;
      // The rank can be too great only if the input has changed since it was sorted.
      if (kind != 0 && rank < part.length) output.values[round.start + part.offset + rank] = raw;
      zero += kind == kZero, nan += kind == kNan;
    }
  }
};

} // namespace sel::ragged
