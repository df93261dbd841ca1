// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// In reduce, a team takes a chunk of least_extreme_chunk <= elements <= extreme_chunk.
SEL_THRESHOLD(least_extreme_chunk, 64);
SEL_THRESHOLD(extreme_chunk, 32768);
// An item takes a chunk of a column by itself if rows >= extreme_columns.
SEL_THRESHOLD(extreme_columns, 8);
// It takes the whole of one, or of a contiguous row with n <= extreme_item_length, if rows >=
// extreme_item_rows * busy_groups,
SEL_THRESHOLD(extreme_item_length, 16);
SEL_THRESHOLD(extreme_item_rows, 64);
// and several neighbouring columns if rows >= extreme_neighbour_rows * busy_groups.
SEL_THRESHOLD(extreme_neighbour_rows, 512);
// A sub-group takes a contiguous row by itself if rows >= extreme_many_rows * busy_groups.
SEL_THRESHOLD(extreme_many_rows, 2);

// host_reduce reads columns side by side if (neighbouring columns) >= host_extreme_columns.
SEL_THRESHOLD(host_extreme_columns, 4);
// It cuts rows into chunks until tasks >= host_extreme_tasks * threads.
SEL_THRESHOLD(host_extreme_tasks, 4);

} // namespace sel
