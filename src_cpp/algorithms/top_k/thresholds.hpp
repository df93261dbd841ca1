// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// A top_k whose results need a sort of their own sorts the whole row instead if k > n * bytes *
// long_top_k_percent / 100, or if rows * n < long_top_k_elements.
SEL_THRESHOLD(long_top_k_percent, 4);
SEL_THRESHOLD(long_top_k_elements, 1 << 22);

// short_list is good for contiguous rows if n <= list_row_length,
SEL_THRESHOLD(list_row_length, 1024);
// and shares each among about n / list_share items.
SEL_THRESHOLD(list_share, 128);

// tournament is good if n >= tournament_length and k <= min(n / tournament_ratio,
// tournament_count).
SEL_THRESHOLD(tournament_length, 2048);
SEL_THRESHOLD(tournament_ratio, 32);
SEL_THRESHOLD(tournament_count, 160);
// It adds rounds until the last, which one team reads, has keys <= finals_keys.
SEL_THRESHOLD(finals_keys, 8192);

// threshold is good if k > tournament_count and threshold_length < n <= threshold_longest.
SEL_THRESHOLD(threshold_length, 8192);
SEL_THRESHOLD(threshold_longest, 1 << 22);
// Groups to a row = units * threshold_groups_per_unit / rows, or one if tiles <=
// threshold_lone_tiles.
SEL_THRESHOLD(threshold_groups_per_unit, 2);
SEL_THRESHOLD(threshold_lone_tiles, 4);
// Its sample has about n / threshold_stratum elements.
SEL_THRESHOLD(threshold_stratum, 160);

// host_top_k takes its first limit from the end of a stretch if its length >= host_tail_ratio *
// (the keys that fit in the buffer).
SEL_THRESHOLD(host_tail_ratio, 8);
// It reads the stretch for a closer limit once about length / host_pass_ratio keys have passed.
SEL_THRESHOLD(host_pass_ratio, 32);
// A shorter stretch takes the closer limit at once if length >= host_pile_ratio * k.
SEL_THRESHOLD(host_pile_ratio, 4);

} // namespace sel
