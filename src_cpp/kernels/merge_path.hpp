// The merge path: where the merge of two sorted runs stands, without making it up to there.
#pragma once

#include "core/common.hpp"

namespace sel {

// How many of the merge's first `taken` elements come from its first run. `precedes(i, j)` says
// whether element i of the first run comes before element j of the second.
template <class Index, class Precedes>
SEL_FN Index merge_path(Index taken, Index first_length, Index second_length, Precedes precedes) {
  Index low = greatest<Index>(0, taken - second_length), high = least(taken, first_length);
  while (low < high) {
    const Index middle = (low + high) >> 1;
    if (precedes(middle, taken - 1 - middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

} // namespace sel
