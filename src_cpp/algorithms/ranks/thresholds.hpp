// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// rankdata compares all pairs if n <= rank_pairs_length, and sorts longer rows. The bound is
// rank_pairs_row_length for contiguous rows, which sort faster, and on a CPU
// host_rank_pairs_length.
SEL_THRESHOLD(rank_pairs_length, 40);
SEL_THRESHOLD(rank_pairs_row_length, 12);
SEL_THRESHOLD(host_rank_pairs_length, 64);
// An item walks chunk = rank_chunk sorted elements, or for dense ranks max(8 * rank_chunk, n /
// 2^16).
SEL_THRESHOLD(rank_chunk, 8);
// A thread walks chunk = min(host_rank_chunk, kHostBlock).
SEL_THRESHOLD(host_rank_chunk, 1024);

} // namespace sel
