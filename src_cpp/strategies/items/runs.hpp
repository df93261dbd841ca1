// The runs of a sorted row. A first walk counts those that start in each chunk, a tree of sums
// numbers them, and a second walk writes them. Readers are those of search.hpp.
#pragma once

#include "core/tuning.hpp"

namespace sel::items {

template <class Reader> struct WalkRuns {
  Reader sorted;
  i64 length;
  bool joins_nans;
  i64 *counts;      // written by the first walk; for the second, the runs before each chunk
  i64 *starts;      // null in the first walk. The number of runs, their starts, and the length
  const i64 *order; // with `inverse`: where each sorted element came from
  i64 *inverse;

  template <class Element> SEL_FN bool differ(const Element &earlier, const Element &later) const {
    return sorted.is_nan(earlier) ? !joins_nans : earlier < later; // NaNs come last
  }

  SEL_FN void operator()(i64 chunk) const {
    const i64 first = chunk * kRunChunk, end = least(first + kRunChunk, length);
    i64 runs = starts ? counts[chunk] : 0;
    auto previous = sorted[greatest<i64>(first - 1, 0)];
    const bool within_run = first > 0 && !differ(previous, sorted[end - 1]);
    for (i64 i = within_run && !inverse ? end : first; i < end; ++i) {
      const auto current = sorted[i];
      if (i == 0 || differ(previous, current)) {
        ++runs;
        if (starts) starts[runs] = i;
      }
      if (inverse) inverse[order[i]] = runs - 1;
      previous = current;
    }
    if (!starts) {
      counts[chunk] = runs;
    } else if (end == length) {
      starts[0] = runs;
      starts[runs + 1] = length;
    }
  }
};

// Going up, each parent is the sum of its children. Going down, each count becomes the sum of all
// before it, starting from its parent's.
struct SumTree {
  i64 *children;
  i64 count;
  i64 *parents; // null above the root
  bool down;

  SEL_FN void operator()(i64 parent) const {
    i64 sum = down && parents ? parents[parent] : 0;
    for (i64 c = parent * kRunChunk; c < least((parent + 1) * kRunChunk, count); ++c) {
      const i64 child = children[c];
      if (down) children[c] = sum;
      sum += child;
    }
    if (!down) parents[parent] = sum;
  }
};

struct Differences {
  const i64 *input;
  i64 *output;

  SEL_FN void operator()(i64 i) const { output[i] = input[i + 1] - input[i]; }
};

} // namespace sel::items
