// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// network is good if the rows are columns or n <= item_row_length. An item reads its row alone, and
// a longer contiguous row would waste most of each load.
SEL_THRESHOLD(item_row_length, 8);
// For a selection it is good if targets <= serial_targets or rows >= item_rows, since an item
// writes its row's targets one after another.
SEL_THRESHOLD(serial_targets, 32);

// merge applies if n <= min(merge_length, the keys that a group holds under the policy).
SEL_THRESHOLD(merge_length, 4096);
// It is good for contiguous rows of bytes only if n <= byte_length, since one radix pass sorts
// them.
SEL_THRESHOLD(byte_length, 2048);
// It is good for top_k if n <= top_k_sort_length or k > n * top_k_sort_percent / 100.
SEL_THRESHOLD(top_k_sort_length, 32);
SEL_THRESHOLD(top_k_sort_percent, 25);

// sample_sort deals a segment into at most sample_fan_out buckets.
SEL_THRESHOLD(sample_fan_out, 256);
// It takes the fewest levels that make the mean bucket <= tile * fullest_percent / 100,
SEL_THRESHOLD(fullest_percent, 66);
// and with those it aims at tile * filled_percent / 100,
SEL_THRESHOLD(filled_percent, 50);
// or at as little as least_bucket, if there would be fewer than two buckets for each unit.
SEL_THRESHOLD(least_bucket, 1024);
// If buckets are half full, its sample has bucket_samples * min(levels, 2) entries for each.
SEL_THRESHOLD(bucket_samples, 16);

// radix_sort looks back, where groups may wait, if n >= look_back_tiles * tile. In shorter rows the
// totals for that would pass the bound on memory.
SEL_THRESHOLD(look_back_tiles, 8);
// A group counts min(rows * tiles / busy_groups, radix_chunk_tiles) tiles, and at least one.
SEL_THRESHOLD(radix_chunk_tiles, 16);
// If a row's indices lie step > scatter_step apart, they are sorted in dense rows and then spread.
SEL_THRESHOLD(scatter_step, 2);
// Before a sample sort of 64-bit keys, it tries few_digits.hpp if n >= few_digits_length.
SEL_THRESHOLD(few_digits_length, 1 << 21);

// host_lanes is good if rows >= host_lanes_rows, and
SEL_THRESHOLD(host_lanes_rows, 4);
// without indices, n <= host_lanes_length * 4 / bytes, or twice that for a selection of 32-bit keys
// with targets >= host_lanes_targets;
SEL_THRESHOLD(host_lanes_length, 1024);
SEL_THRESHOLD(host_lanes_targets, 4);
// in a selection with indices and bytes >= 4, whose rival is cheaper, n <=
// host_lanes_select_length;
SEL_THRESHOLD(host_lanes_select_length, 256);
// otherwise with indices, n <= host_lanes_index_length.
SEL_THRESHOLD(host_lanes_index_length, 512);
// It leaves top_k to host_top_k if n > k * host_lanes_top_k_ratio, and
SEL_THRESHOLD(host_lanes_top_k_ratio, 16);
// for 64-bit keys, n > host_lanes_wide_top_k_length;
SEL_THRESHOLD(host_lanes_wide_top_k_length, 40);
// for others, n > host_lanes_top_k_length, or twice that for columns and for bytes < 4.
SEL_THRESHOLD(host_lanes_top_k_length, 192);

// host_adaptive_sort counts keys if their range is <= min(host_count_range, n / threads), or half
// of the latter without indices.
SEL_THRESHOLD(host_count_range, 1 << 17);
// It deals 8-byte items into buckets if n >= host_deal_length.
SEL_THRESHOLD(host_deal_length, 1 << 17);
// Beside indices, it gathers the values if one thread has the row, and n * bytes <=
// host_gathered_bytes.
SEL_THRESHOLD(host_gathered_bytes, 4 << 20);

} // namespace sel
