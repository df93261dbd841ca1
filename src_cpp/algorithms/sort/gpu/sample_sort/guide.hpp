// How an entry finds its bucket, which is the number of splitters that are less than it.
//
// A search of 255 splitters would take eight steps. So the range of their keys is cut into equal
// *cells*, and a table says how many splitters come before each cell. Mostly one step is left.
//
// Where many keys are equal, splitters are too. The search is then among the distinct ones, and a
// key that equals one has a span of buckets to choose from. A bare key may go to any of them. An
// entry must keep its order, so it compares its index with those of the splitters.
#pragma once

#include "algorithms/sort/gpu/sample_sort/plan.hpp"
#include "primitives/gpu/key_scaling.hpp"

namespace sel::sample_sort {

template <class K> struct SplitterGuide {
  K low, high; // the first splitter and the last
  LeadingBits<K> window;
  // The widest gap between splitters gets no cells. Among floats of both signs, the numbers near
  // zero would otherwise take nearly all of them.
  u32 gap_begin, gap_end;
  Scaling scaling;
  int first_step; // of the search among the splitters from the cell's on, or 0
  K has_ties;

  SEL_FN u32 cell(K key) const {
    const u32 distance = window(clamped(key, low, high));
    return scaling(distance - (clamped(distance, gap_begin, gap_end) - gap_begin));
  }
};

// How many distinct splitters come before each of some neighbouring cells.
struct alignas(kCellsPerBucket) Cells {
  u8 splitters_before[kCellsPerBucket];
};

// The buckets that may have a key, with 8 bits of fraction: the first and the last have other keys
// too, and so get a smaller part of this one.
struct alignas(4) BucketSpan {
  u16 begin, end;
};

// Line b of a segment's tables. Splitters past the last are greater than any entry.
template <class K> struct Line {
  Cells cells;
  K key;           // of the splitter after bucket b
  K distinct;      // the b-th of the distinct splitters' keys
  u32 index;       // of the former
  BucketSpan span; // of the latter
};

// A copy would read padding, which is never written.
static_assert(std::has_unique_object_representations_v<SplitterGuide<u32>> &&
              std::has_unique_object_representations_v<SplitterGuide<u64>>);
static_assert(sizeof(SplitterGuide<u64>) <= kGuideBytes);
static_assert(sizeof(Line<u32>) == line_bytes(4) && sizeof(Line<u64>) == line_bytes(8));

} // namespace sel::sample_sort
