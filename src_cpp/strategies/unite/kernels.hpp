// The steps are described in plan.hpp. Among equal keys, those of the first row come first.
#pragma once

#include "core/row.hpp"
#include "kernels/group.hpp"
#include "kernels/merge_path.hpp"

namespace sel::unite {

// An odd number, so that neighbouring items start in different banks of local memory.
constexpr int kItems = kUnionTile / kGroup;
constexpr int kBatch = 5; // loads in flight
static_assert(kItems % 2 == 1 && kItems % kBatch == 0);

template <class K> struct Merge {
  const K *first, *second;
  i64 first_length, second_length;
  Codec<K> codec;
  bool joins_nans;
  i64 tile;

  SEL_FN i64 start_of(i64 number) const {
    return least(number * tile, first_length + second_length);
  }
};

// An item for each tile, and one for the end.
template <class K> struct SplitTiles {
  Merge<K> merge;
  i64 *splits;

  SEL_FN void operator()(i64 tile) const {
    const auto precedes = [&](i64 i, i64 j) {
      return merge.codec.encode(merge.first[i]) <= merge.codec.encode(merge.second[j]);
    };
    splits[tile] =
        merge_path(merge.start_of(tile), merge.first_length, merge.second_length, precedes);
  }
};

// An item's stretch of the merge. The masks have a bit for each of its elements.
struct Stretch {
  int first_slot, second_slot; // of its next element from each row
  u32 from_second;
  u32 starts; // of runs
};

// A tile's elements have a slot each: those of the first row, and then those of the second.
template <class K> class Tile {
public:
  SEL_DEVICE Tile(const Merge<K> &merge, const i64 *splits, i64 number)
      : merge_(merge), in_first_(splits[number]), in_second_(merge.start_of(number) - in_first_),
        size_(int(merge.start_of(number + 1) - merge.start_of(number))),
        middle_(int(clamped<i64>(splits[number + 1] - in_first_, 0, size_))) {}

  SEL_DEVICE K raw(int slot) const {
    const K *first = merge_.first + in_first_, *second = merge_.second + (in_second_ - middle_);
    return (slot < middle_ ? first : second)[slot];
  }

  template <class G> SEL_DEVICE Stretch merge(G &g, K (&keys)[kUnionTile]) const {
    K previous = key_before();
    stage(g, keys);
    g.barrier();

    const int skipped = least(g.id() * kItems, size_);
    int i = merge_path(skipped, middle_, size_ - middle_, [&](int first, int second) {
      return keys[first] <= keys[middle_ + second];
    });
    int j = middle_ + skipped - i;
    if (i > 0) previous = keys[i - 1];
    if (j > middle_) previous = greatest(previous, keys[j - 1]);

    Stretch own{i, j, 0, in_first_ + in_second_ + skipped == 0};
    const bool parts_nans = merge_.codec.has_nans && !merge_.joins_nans;
    K x = keys[least(i, size_ - 1)], y = keys[least(j, size_ - 1)];
#pragma unroll
    for (int step = 0; step < kItems; ++step) {
      const bool second = (i >= middle_) | ((j < size_) & (y < x));
      const K key = second ? y : x;
      own.from_second |= u32(second) << step;
      own.starts |= u32((key != previous) | (parts_nans & (key == kMaxKey<K>))) << step;
      previous = key;
      i += !second;
      j += second;
      const K fresh = keys[least(second ? j : i, size_ - 1)];
      x = second ? x : fresh;
      y = second ? fresh : y;
    }
    own.starts &= low_bits(least(size_ - skipped, kItems));
    return own;
  }

private:
  // The last of the merge before this tile, or 0.
  SEL_DEVICE K key_before() const {
    const K x = merge_.codec.encode(merge_.first[greatest<i64>(in_first_ - 1, 0)]);
    const K y = merge_.codec.encode(merge_.second[greatest<i64>(in_second_ - 1, 0)]);
    return greatest<K>(in_first_ > 0 ? x : 0, in_second_ > 0 ? y : 0);
  }

  template <class G> SEL_DEVICE void stage(G &g, K (&keys)[kUnionTile]) const {
#pragma unroll
    for (int done = 0; done < kItems; done += kBatch) {
      K batch[kBatch];
#pragma unroll
      for (int j = 0; j < kBatch; ++j)
        batch[j] = raw(least((done + j) * kGroup + g.id(), size_ - 1));
      merge_.codec.encode(batch, batch, Unrolled<kBatch>{});
#pragma unroll
      for (int j = 0; j < kBatch; ++j) keys[(done + j) * kGroup + g.id()] = batch[j];
    }
  }

  const Merge<K> &merge_;
  i64 in_first_, in_second_; // where it starts
  int size_;
  int middle_; // clamped, since the sort of an input that has changed leaves the rows out of order
};

template <class K> struct CountStarts {
  Merge<K> merge;
  const i64 *splits;
  i64 *counts;

  static constexpr int kResident = 6;

  struct Local {
    K keys[kUnionTile];
    TeamLocal team;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const Stretch own = Tile<K>(merge, splits, g.index()).merge(g, local.keys);
    const u32 count = Team<G>(g, local.team, kGroup).sum(count_bits(own.starts));
    if (g.id() == 0) counts[g.index()] = count;
  }
};

template <class K> struct WriteStarts {
  Merge<K> merge;
  const i64 *splits;
  const i64 *offsets;
  K *values;

  static constexpr int kResident = 6;

  struct Local {
    union {
      K keys[kUnionTile];
      u16 slots[kUnionTile]; // of the elements that start runs, in their order
    };
    u32 sums[kSubGroups];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const int count = int(offsets[g.index() + 1] - offsets[g.index()]);
    if (count == 0) return;
    const Tile<K> tile(merge, splits, g.index());
    Stretch own = tile.merge(g, local.keys);

    u32 run = group_scan(g, u32(count_bits(own.starts)), local.sums);
#pragma unroll
    for (int step = 0; step < kItems; ++step) {
      const bool second = own.from_second >> step & 1;
      if (own.starts >> step & 1) local.slots[run++] = second ? own.second_slot : own.first_slot;
      own.first_slot += !second;
      own.second_slot += second;
    }
    g.barrier();

    // Keys have lost a zero's sign and a NaN's payload, so the elements come from the cache again.
    K *out = values + offsets[g.index()];
    for (int first = g.id(); first < count; first += kBatch * kGroup) {
      K batch[kBatch];
#pragma unroll
      for (int j = 0; j < kBatch; ++j)
        batch[j] = tile.raw(local.slots[least(first + j * kGroup, count - 1)]);
#pragma unroll
      for (int j = 0; j < kBatch; ++j) {
        if (first + j * kGroup < count) out[first + j * kGroup] = batch[j];
      }
    }
  }
};

} // namespace sel::unite
