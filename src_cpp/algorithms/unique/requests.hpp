// The requests behind the unique functions.
#pragma once

#include "core/request.hpp"

namespace sel::op {

// The runs of equal elements in one dense, sorted row, which is taken in so many chunks.
struct Runs {
  Read x;
  Operand<i64> offsets; // the runs that start before each chunk, and then all runs
  i64 chunks;
  bool joins_nans; // or else each is a run of its own
};

// Writes the offsets.
struct CountRuns : Runs {
  Operand<i64> total; // all runs again, to be downloaded

  SEL_REQUEST("count_runs", x, offsets, total, chunks, joins_nans)
};

// All results but the values are optional.
struct WriteRuns : Runs {
  Operand<const i64> order; // for `indices` and `inverse`: where each sorted element came from
  Written values;           // each run's first element
  Operand<i64> indices;     // and where that came from
  Operand<i64> inverse;     // the run of each element before it was sorted
  Operand<i64> counts;

  SEL_REQUEST("write_runs", x, offsets, order, values, indices, inverse, counts, chunks, joins_nans)
};

// The distinct values of one row of integers or bools, ascending, and how often each occurs. Both
// results have room for `bins`, the number of values that the row may span.
struct CountValues {
  Read x;
  Read least; // the row's least value. Absent for 8 and 16 bits, where every value has a bin
  Written values;
  Operand<i64> counts;
  Operand<i64> total; // of distinct values
  i64 bins;

  SEL_REQUEST("count_values", x, least, values, counts, total, bins)
};

} // namespace sel::op
