// Reads a tile's worth of a bucket into a group's registers, as if its runs were one stretch.
//
// First the items take the runs. Each notes how far its run lies from the slots that it is to fill,
// at the run's first slot and at every 32nd. Then the items take the slots, and each looks up the
// nearest such note. So the loads are evenly shared, however long or short the runs are.
#pragma once

#include "algorithms/sort/gpu/sample_sort/level.hpp"
#include "primitives/gpu/share.hpp"

namespace sel::sample_sort {

// In local memory. The notes themselves are in `distances`, which the caller lends.
template <class E> class RunReader {
public:
  static constexpr int N = kItems<E>;

  using Distances = u32[kTile<E>];

  // Notes the runs for the tile that begins at the bucket's entry `first`. It looks at those from
  // `cursor` on, until it has passed the entry `end`. If those are all the runs, it returns the
  // bucket's place in the row. It ends with a barrier.
  template <class G>
  SEL_DEVICE RowSegment note_runs(G &g, Distances &distances, const Bucket<E> &bucket,
                                  Cursor cursor, u32 first, u32 end) {
    if (g.id() < int(kTile<E> / 32)) heads_[g.id()] = 1;
    RowSegment seen{bucket.segment_start, cursor.position};
    for (u32 batch = cursor.run; batch < bucket.runs && seen.length < end; batch += 2 * kGroup) {
      const u32 number = batch + 2 * g.id();
      const bool has_runs = batch + 2 * kSubGroup * g.sub_group() < bucket.runs;
      Run one{}, other{};
      u32 begins = 0, inclusive = 0;
      if (has_runs) {
        one = bucket.run(number), other = bucket.run(number + 1);
        begins = g.sum(one.begin + other.begin);
        inclusive = sub_group_scan(g, one.length + other.length);
      }
      if (g.lane() == kSubGroup - 1)
        begins_[g.sub_group()] = begins, lengths_[g.sub_group()] = inclusive;
      g.barrier();
      if (has_runs) {
        const u32 after = seen.length + total_of(g, lengths_, g.sub_group()) + inclusive;
        note(g, distances, number, one, after - other.length - one.length, first);
        note(g, distances, number + 1, other, after - other.length, first);
      }
      seen.start += total_of(g, begins_);
      seen.length += total_of(g, lengths_);
      g.barrier();
    }
    return seen;
  }

  // Registers past the first `count` slots get the first entry again.
  template <class G>
  SEL_DEVICE void load(G &g, const Distances &distances, const Bucket<E> &bucket, int count,
                       E (&entries)[N]) const {
    const auto share = Share<N>::of(g, count);
    const u32 first = share.slot(g, 0), word = first / 32, first_source = distances[0];
    share.for_each([&](int j) SEL_INLINED {
      const u32 offset = share.slot(g, j) - first, bit = offset % 32 + g.lane();
      const u32 head = highest_bit(heads_[word + offset / 32] & ~u32(0) >> (31 - bit));
      const u32 source = distances[(word + offset / 32) * 32 + head] + first + offset;
      entries[j] = bucket.entries.get(j < share.real ? source : first_source);
    });
  }

private:
  u32 heads_[kTile<E> / 32]; // a bit for each slot that has a note
  u32 lengths_[kSubGroups], begins_[kSubGroups];

  template <class G>
  SEL_DEVICE void note(G &g, Distances &distances, u32 number, Run run, u32 position, u32 first) {
    const u32 slot = greatest(position, first) - first;
    const u32 end = least(greatest(position + run.length, first) - first, kTile<E>);
    if (slot < end && slot % 32 != 0) g.local_add(&heads_[slot / 32], 1u << slot % 32);
    const u32 distance = number * kTile<E> + run.begin - (position - first);
    const bool is_long = slot + 32 * kSubGroup < end;
#pragma unroll 1
    for (u32 at = slot; at < (is_long ? slot + 1 : end); at = (at | 31) + 1)
      distances[at] = distance;
    // The whole sub-group helps with a long run, such as sorted input has.
    for (u32 lanes = g.ballot(is_long); lanes != 0; lanes &= lanes - 1) {
      const int lane = lowest_bit(lanes);
      const u32 its_end = g.shuffle(end, lane), its_distance = g.shuffle(distance, lane);
      for (u32 at = (g.shuffle(slot, lane) | 31) + 1 + 32 * g.lane(); at < its_end;
           at += 32 * kSubGroup)
        distances[at] = its_distance;
    }
  }
};

} // namespace sel::sample_sort
