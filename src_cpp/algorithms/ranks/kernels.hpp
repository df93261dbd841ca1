// Item kernels. The host shares their parts, and counts runs with Walk.
#pragma once

#include "algorithms/ranks/gpu/plan.hpp"
#include "core/slot.hpp"

namespace sel::ranks {

using Ties = op::Rank::Ties;

// Ranks travel doubled, so that an average is an integer. Zero stands for NaN.
struct RankResults {
  void *data;
  Type type;

  SEL_FN void set(i64 at, i64 doubled) const {
    if (type == Type::Float32) {
      static_cast<u32 *>(data)[at] =
          doubled ? std::bit_cast<u32>(float(doubled) * 0.5f) : u32(quiet_nan_bits(Type::Float32));
    } else {
      // The bits of doubled / 2 as a float64, which the device may lack. The leading one carries
      // into the exponent.
      const int bits = bit_length(doubled);
      const u64 real = (u64(1020 + bits) << 52) + (u64(doubled) << (53 - bits));
      static_cast<u64 *>(data)[at] = type == Type::Int64 ? u64(doubled >> 1)
                                     : doubled           ? real
                                                         : quiet_nan_bits(Type::Float64);
    }
  }
};

// What an equal element adds to a doubled rank, if it lies before or after. A lesser one adds 2.
struct TieShares {
  int before, after;

  static TieShares of(Ties ties) {
    return ties == Ties::average ? TieShares{1, 1}
           : ties == Ties::max   ? TieShares{2, 2}
           : ties == Ties::min   ? TieShares{0, 0}
                                 : TieShares{2, 0};
  }
};

template <class K> struct RankedRows {
  Input<K> input;
  RankResults ranks;
  TieShares shares;
  bool spreads_nan;

  explicit RankedRows(const Job<op::Rank> &job)
      : input(input_of<K>(job)), ranks{job.request.ranks.data, job.request.ranks.type},
        shares(TieShares::of(job.request.ties)), spreads_nan(job.request.spreads_nan) {}

  SEL_FN bool is_nan(K key) const { return input.codec.has_nans && key == kMaxKey<K>; }
};

// An item for each element.
template <class K> struct ComparePairs : RankedRows<K> {
  Slots slots;

  SEL_FN void operator()(i64 item) const {
    const Slot slot = slots[item];
    const Origin at = this->input.rows.origin(slot.row);
    const Row<K> row = this->input.row(at);
    const K own = row.key(slot.index);
    K last = own;
    int doubled = 2;
    for (int i = 0; i < int(row.length); ++i) {
      const K key = row.key(i);
      const int tie = i < slot.index   ? this->shares.before
                      : i > slot.index ? this->shares.after
                                       : 0;
      doubled += key < own ? 2 : key == own ? tie : 0;
      last = greatest(last, key);
    }
    const bool has_none = this->is_nan(this->spreads_nan ? last : own);
    this->ranks.set(at.out + slot.index * this->input.rows.out_step, has_none ? 0 : doubled);
  }
};

// A sorted row, and where its elements came from.
template <class K> struct ArgsortedRow {
  Row<K> row;
  Indices order;
  i64 out, out_step;

  // Clamped, since a row that changed while it was sorted may have got any order.
  SEL_FN i64 index(i64 place) const {
    return clamped<i64>(order.get(out + place * out_step), 0, row.length - 1);
  }
  SEL_FN K key(i64 place) const { return row.key(place); }

  // How many of the `room` places next to `place`, in a direction, have its key. Most runs are
  // short, so it looks nearby first.
  SEL_FN i64 equal_beside(K own, i64 place, int direction, i64 room) const {
    const auto is_equal = [&](i64 distance) { return key(place + direction * distance) == own; };
    i64 known = 0, reach = 1;
    for (; reach <= room && is_equal(reach); reach *= 16) known = reach;
    return known + partition_point(least(reach - 1, room) - known,
                                   [&](i64 i) { return is_equal(known + 1 + i); });
  }
};

// An item for each chunk. With `counts_only`, it leaves the runs that start there in its list.
template <class K> struct Walk : RankedRows<K> {
  Indices order;
  i64 chunk, chunks;
  Slots slots;
  bool is_dense;
  i64 *lists; // null, unless runs are counted
  bool counts_only;
  IndexedResult *pairs; // null, unless the ranks are left there for `unsort`

  Walk(const Strategy &plan, const Job<op::Rank> &job)
      : RankedRows<K>(job), order(indices_of(job.request.order)), chunk(plan.chunk),
        chunks(plan.chunks), slots(job.rows, plan.chunks), is_dense(plan.is_dense(job)),
        lists(plan.counts_runs(job) ? static_cast<i64 *>(job.workspace) : nullptr),
        counts_only(lists),
        pairs(plan.unsort ? static_cast<IndexedResult *>(this->ranks.data) : nullptr) {}

  SEL_FN ArgsortedRow<K> ordered(i64 row) const {
    const Origin at = this->input.rows.origin(row);
    return {this->input.row(at), order, at.out, this->input.rows.out_step};
  }

  SEL_FN void operator()(i64 item) const {
    const Slot slot = slots[item];
    const ArgsortedRow<K> sorted = ordered(slot.row);
    const i64 length = sorted.row.length, listed = slot.row * (chunks + 1) + slot.index;
    const i64 first = slot.index * chunk, end = least(first + chunk, length);
    const bool is_spoilt = this->spreads_nan && this->is_nan(sorted.key(length - 1));

    i64 runs = lists && !counts_only ? lists[listed] : 0;
    for (i64 place = first; place < end; place += kPiece) {
      const int count = int(least<i64>(end - place, kPiece));
      K keys[kPiece]; // the last one fills up the piece
#pragma unroll
      for (int j = 0; j < kPiece; ++j) keys[j] = sorted.row.raw(place + least(j, count - 1));
      sorted.row.codec.encode(keys, keys, Unrolled<kPiece>{});
      const i64 earlier = sorted.equal_beside(keys[0], place, -1, is_dense ? place > 0 : place);
      u32 starts = earlier == 0; // a bit for each element that starts a run
#pragma unroll
      for (int j = 1; j < kPiece; ++j) starts |= u32(keys[j] != keys[j - 1]) << j;
      const i64 runs_before = runs;
      runs += count_bits(starts);
      if (counts_only) continue;

      const i64 last = place + count - 1;
      const i64 later =
          sorted.equal_beside(keys[kPiece - 1], last, 1, is_dense ? 0 : length - 1 - last);
      u32 nans = is_spoilt ? ~u32(0) : 0;
#pragma unroll
      for (int j = 0; j < kPiece; ++j) nans |= u32(this->is_nan(keys[j])) << j;
      // A doubled rank is 2 + 2 * lesser + shares.before * (equal elements before this one) +
      // shares.after * (those after it). The place also counts the equal ones before it twice, so
      // those 2 come off their share.
      const int for_before = this->shares.before - 2, for_after = this->shares.after;
      const i64 for_earlier = for_before * earlier, for_later = for_after * later;
#pragma unroll 2
      for (int j = 0; j < count; ++j) {
        const u32 up_to = starts & ((2u << j) - 1), beyond = starts >> (j + 1);
        const int before = j - highest_bit(up_to | 1); // equal elements in the piece
        const int after = lowest_bit(beyond | 1u << (count - 1 - j));
        const i64 doubled = is_dense ? 2 * (runs_before + count_bits(up_to))
                                     : 2 * place +
                                           (2 * j + 2 + for_before * before + for_after * after) +
                                           (up_to ? 0 : for_earlier) + (beyond ? 0 : for_later);
        write(sorted, slot, place + j, nans >> j & 1 ? 0 : doubled);
      }
    }
    if (counts_only) lists[listed] = runs;
  }

private:
  static constexpr int kPiece = kScanItems<u64> / 2; // the keys that an item holds at a time

  SEL_FN void write(const ArgsortedRow<K> &sorted, Slot slot, i64 place, i64 doubled) const {
    if (!pairs) return this->ranks.set(sorted.out + sorted.index(place) * sorted.out_step, doubled);
    // The pairs' order is free, so those of neighbouring items are made neighbours.
    const u32 turn = u32(place - slot.index * chunk),
              in_last = u32(sorted.row.length - (chunks - 1) * chunk);
    const u32 at = turn * u32(chunks) + u32(slot.index) - (greatest(turn, in_last) - in_last);
    pairs[sorted.out + at] = {order.low_word(sorted.out + place), u32(doubled)};
  }
};

} // namespace sel::ranks
