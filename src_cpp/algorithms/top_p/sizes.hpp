// The histogram and the list of a search for the cut. search.hpp describes that search.
#pragma once

#include "algorithms/top_p/thresholds.hpp"
#include "core/task.hpp"

namespace sel::top_p {

constexpr int kMostBins = kSelectBins;
constexpr int kFewestBins = 4;
constexpr int kLongestList = 512;

// An element that the last pass leaves undecided.
struct Listed {
  u64 key;
  i64 index;
  u64 mass;
};

// A short row gets fewer bins and a shorter list, since both cost the same for every row.
struct TopPSizes {
  int bin_bits;
  int list_length;

  TopPSizes(i64 length, const Tuning &tuning)
      : bin_bits(bit_length(
                     clamped<i64>(least(length / 4, tuning[top_p_bins]), kFewestBins, kMostBins)) -
                 1),
        list_length(int(least(clamped<i64>(length / 16, 32, kLongestList), tuning[top_p_list]))) {}

  SEL_FN int bins() const { return 1 << bin_bits; }
};

// A search, as the groups that share a row leave it for each other, has at most so many bytes.
constexpr i64 kSearchBytes = 192;

} // namespace sel::top_p
