// The step that every selection by histogram ends with.
#pragma once

#include "core/common.hpp"

namespace sel {

template <class Count> struct Bin {
  int index;
  Count before; // the sum of the bins before it
  Count count;
};

// The bin of [first, end) that holds `rank`: before <= rank < before + count. If the input has
// changed since it was counted, the counts may not reach the rank, and the last bin stands in.
template <class Count, class CountOf>
SEL_FN Bin<Count> find_bin(Count rank, int first, int end, CountOf count_of) {
  Bin<Count> bin{first, 0, count_of(first)};
  while (rank - bin.before >= bin.count && bin.index + 1 < end) {
    bin.before += bin.count;
    bin.count = count_of(++bin.index);
  }
  return bin;
}

} // namespace sel
