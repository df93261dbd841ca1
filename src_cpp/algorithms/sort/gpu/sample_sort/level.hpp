// The entries that a level of the sample sort has dealt, and how a bucket's runs are found in them.
#pragma once

#include "algorithms/sort/gpu/sample_sort/plan.hpp"
#include "primitives/gpu/entry.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::sample_sort {

template <class E> constexpr int kItems = kPolicy.tile_items(sizeof(E));
template <class E> constexpr u32 kTile = tile_of(sizeof(E));

// Entries in global memory. Those of 12 bytes lie in two arrays, so that each access is aligned.
template <class E> struct DealtEntries {
  static constexpr bool kInParts = sizeof(E) > 8;

  std::conditional_t<kInParts, u64, E> *main;
  u32 *positions;

  SEL_FN DealtEntries from(i64 at) const {
    return {main + at, kInParts ? positions + at : nullptr};
  }

  SEL_FN E get(u32 at) const {
    if constexpr (kInParts) {
      return E::of(main[at], positions[at]);
    } else {
      return main[at];
    }
  }

  SEL_FN void set(u32 at, E entry) const {
    if constexpr (kInParts) {
      main[at] = entry.key();
      positions[at] = entry.index();
    } else {
      main[at] = entry;
    }
  }
};

struct Run {
  u32 begin; // in its tile
  u32 length;
};

// One bucket of a segment that has been dealt: a run in each of the segment's tiles.
template <class E> struct Bucket {
  DealtEntries<E> entries; // the segment's
  u32 segment_start;
  u32 runs;
  const u16 *ends;
  u32 step;     // in `ends`, to the next tile
  u32 previous; // and back to the bucket before, or 0 if there is none

  // Runs past the last are empty. No load has a condition, so several can be in flight.
  SEL_FN Run run(u32 number) const {
    const u16 *at = ends + (number < runs ? number * step : 0);
    const u32 before = *(at - previous), end = *at;
    const u32 begin = previous != 0 ? before : 0;
    return {number < runs ? begin : 0, number < runs ? end - begin : 0};
  }
};

template <class E> struct DealtLevel : LevelSpace {
  DealtEntries<E> entries;
  i64 length; // of a row
  int fan_out, places;
  u32 tile_step, bucket_step; // in `ends`

  static SEL_FN u32 tiles_of(RowSegment segment) {
    return segment.length / kTile<E> + (segment.length % kTile<E> != 0);
  }

  // Adding the segment's number leaves room for the last tile of each, which is not full.
  static SEL_FN u32 first_tile(RowSegment segment, u32 number) {
    return segment.start / kTile<E> + number;
  }

  SEL_FN u16 *ends_of(i64 row, u32 tile, u32 bucket) const {
    return ends + row * tiles * fan_out + (tile * tile_step + bucket * bucket_step);
  }

  SEL_FN Bucket<E> bucket(i64 row, u32 segment_number, u32 number) const {
    const RowSegment segment = bounds[row * segments + segment_number];
    return {entries.from(row * length + segment.start),
            segment.start,
            tiles_of(segment),
            ends_of(row, first_tile(segment, segment_number), number),
            tile_step,
            number > 0 ? bucket_step : 0};
  }
};

} // namespace sel::sample_sort
