// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// bitonic is good if targets <= bitonic_targets and n <= length * targets. Beyond that, bisecting
// beats sorting. The length is byte_bitonic_length for bytes, wide_bitonic_length for 64-bit keys,
// and else bitonic_length.
SEL_THRESHOLD(bitonic_targets, 20);
SEL_THRESHOLD(bitonic_length, 512);
SEL_THRESHOLD(byte_bitonic_length, 384);
SEL_THRESHOLD(wide_bitonic_length, 128);

// team applies if n <= min(team_length, the keys that a group holds under the policy).
SEL_THRESHOLD(team_length, 8192);
// It is good if targets <= team_targets, since it bisects for each,
SEL_THRESHOLD(team_targets, 8);
// and for contiguous rows of bytes only if n <= byte_team_length, since one histogram settles them.
SEL_THRESHOLD(byte_team_length, 4096);

// buckets is good if n <= bucket_part * rows, since its rivals give a long row many groups,
SEL_THRESHOLD(bucket_part, 512);
// and n * (rows to a group) >= bucket_elements, or >= bucket_elements_over_bitonic where bitonic is
// good too.
SEL_THRESHOLD(bucket_elements, 2048);
SEL_THRESHOLD(bucket_elements_over_bitonic, 9000);
// For one target it also needs columns with n <= bucket_depth, and with indices n >=
// bucket_index_length.
SEL_THRESHOLD(bucket_depth, 65536);
SEL_THRESHOLD(bucket_index_length, 1024);
// It plans for bucket_crowding * n / bins keys in a claimed bin,
SEL_THRESHOLD(bucket_crowding, 5);
// and lists a bin if its keys are <= bucket_list. A fuller one takes another round.
SEL_THRESHOLD(bucket_list, 512);

// radix_select is good if targets <= select_targets. Each reads the row, so more lose to a sort.
SEL_THRESHOLD(select_targets, 8);
// Up to n / select_part groups share a search,
SEL_THRESHOLD(select_part, 4096);
// but one has it alone if n < select_parts * select_part, since each shared pass is a launch,
SEL_THRESHOLD(select_parts, 4);
// or if a bracket has room for fewer candidates than that and n <= lone_group_parts * select_part.
SEL_THRESHOLD(lone_group_parts, 64);

// bracket is good if n >= bracket_length * 4 / bytes, or for columns, on which each further pass
// costs more, n >= column_bracket_length;
SEL_THRESHOLD(bracket_length, 49152);
SEL_THRESHOLD(column_bracket_length, 12288);
// and rows * n * bytes * targets >= bracket_bytes, below which its launches cost more than the
// reads that it saves. A top_k with k > merge_length, which has to sort, needs bracket_sort_bytes;
SEL_THRESHOLD(bracket_bytes, 24 << 20);
SEL_THRESHOLD(bracket_sort_bytes, 128 << 20);
// and targets <= select_targets, or <= long_bracket_targets if n >= long_bracket_length;
SEL_THRESHOLD(long_bracket_length, 1 << 20);
SEL_THRESHOLD(long_bracket_targets, 11);
// and for top_k, k < n / bracket_top_k_ratio.
SEL_THRESHOLD(bracket_top_k_ratio, 8);
// A group filters a chunk of at most filter_chunk elements.
SEL_THRESHOLD(filter_chunk, 32768);

// For bracket and host_bracket, sample = min(n / sample_divisor, sample_limit). A top_k with k < n
// / sample_divisor needs less, and divides by tail_sample_divisor.
SEL_THRESHOLD(sample_divisor, 16);
SEL_THRESHOLD(tail_sample_divisor, 96);
SEL_THRESHOLD(sample_limit, 32768);
// On a GPU the limit is sample_limit * min(targets, sample_targets).
SEL_THRESHOLD(sample_targets, 4);
// If n <= sample_run_length, it is taken in runs of sample_run neighbours, to save transactions.
SEL_THRESHOLD(sample_run_length, 1 << 22);
SEL_THRESHOLD(sample_run, 8);
// A bracket's half-width is bracket_decisigmas / 10 standard deviations of the rank in the sample.
// With 3.6, it misses in one row of 3000.
SEL_THRESHOLD(bracket_decisigmas, 36);
// Room for candidates = the planned room * capacity_percent / 100. Tests lower it to overflow them.
SEL_THRESHOLD(capacity_percent, 100);

// multi_select is good for contiguous rows if n >= multi_select_length and multi_select_targets <=
// targets <= multi_select_most_targets. For bytes, the lower bound is byte_multi_select_targets.
SEL_THRESHOLD(multi_select_length, 1 << 23);
SEL_THRESHOLD(multi_select_targets, 12);
SEL_THRESHOLD(byte_multi_select_targets, 4);
SEL_THRESHOLD(multi_select_most_targets, 400);
// Its reads take min(n / multi_select_part, busy_groups) groups.
SEL_THRESHOLD(multi_select_part, 32768);

// host_buckets is good for columns, and for contiguous rows if targets > host_quickselect_targets,
// or with bytes < 4, targets >= host_bucket_row_targets,
SEL_THRESHOLD(host_bucket_row_targets, 3);
// provided that n >= shortest * 4 / bytes. For one target, shortest = host_bucket_length, or with
// indices host_bucket_index_length.
SEL_THRESHOLD(host_bucket_length, 600);
SEL_THRESHOLD(host_bucket_index_length, 300);
// For several, shortest = max(host_bucket_several_length, host_bucket_target_length * targets).
SEL_THRESHOLD(host_bucket_several_length, 1500);
SEL_THRESHOLD(host_bucket_target_length, 250);

// host_quickselect sorts its row if targets > host_quickselect_targets.
SEL_THRESHOLD(host_quickselect_targets, 5);
// host_bracket is good if n >= host_bracket_length and targets <= host_quickselect_targets. If n >=
// host_split_length and bytes > 2, the second bound is host_bracket_targets.
SEL_THRESHOLD(host_bracket_length, 16384);
SEL_THRESHOLD(host_bracket_targets, 20);

} // namespace sel
