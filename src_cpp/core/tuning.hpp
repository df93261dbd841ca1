// Every threshold of the planner, and the sizes that are the same under every policy.
// `make sweep` measures both sides of each threshold. Tests shrink them to reach the paths for
// large inputs with small ones.
#pragma once

#include "core/common.hpp"
#include "core/policy.hpp"

namespace sel {

// No kernel needs more than this, so one set of kernels serves every device of a back end.
constexpr int kSubGroup = kPolicy.lanes;
constexpr int kGroup = 256;
constexpr int kSubGroups = kGroup / kSubGroup;
constexpr int kLocalBytes = 32 * 1024;

constexpr int kShortList = 8;    // the longest list of candidates that one item keeps
constexpr int kShortestList = 2; // and the shortest
constexpr int kSelectDigit = 11; // three passes settle 32 bits
constexpr int kSelectBins = 1 << kSelectDigit;
constexpr int kSortBins = 256;
constexpr u32 kLookBackLength = 1 << 30; // a count shares its word with two flags
constexpr int kFilterSlots = 3072;       // candidates that a group stages in local memory
constexpr int kFilterTargets = 16;       // that share its pass
constexpr int kLeastHeat = 16; // a tournament's workspace is at most a fifteenth of the input
constexpr int kGreatestHeat = 2 * kSubGroup; // a sub-group's packs of 64-bit keys
constexpr int kWalkStep = 128; // a chunk of primitives/gpu/walk.hpp is a multiple of this

// An item searches for so many needles in step: in rows, or within so many buckets of a guide.
constexpr int kCloseNeedles = 4;
constexpr u32 kCloseBuckets = 1024;

// In primitives/item_loop.hpp, an item does the work of up to so many, as long as so many items
// remain.
constexpr i64 kBriefRepeats = 8, kBriefItems = 1 << 20;

// What an item and a group load at once when they stream over a row.
template <class K> constexpr int kScanItems = kPolicy.scan_items(sizeof(K));
template <class K> constexpr int kScanTile = kScanItems<K> * kGroup;

constexpr i64 kCacheLine = 64;
constexpr i64 kHugePageBytes = 4 << 20; // from this size, an allocation asks for huge pages
constexpr int kHostLanes = 64;          // rows that the host sorts side by side
constexpr int kHostBlock = 1024;        // keys that the host encodes at a time; they stay in L1
constexpr int kHostLanesLength = 2048;
constexpr int kHostRankedLength = 64; // the longest lanes of 64-bit keys that get indices
constexpr int kHostTargets = 8;       // that share a pass, or a buffer that is not sorted
constexpr int kHostNeedles = 16;      // searches that a thread makes in step
constexpr int kBatchesPerThread = 32; // work is handed out this finely, to even out the threads
constexpr int kPiecesPerThread = 8;   // or this finely, where each piece has tables to add up
constexpr int kBucketsPerThread = 4;  // in a sort that more than two threads share

// The pitch of a tile of lanes, in elements. The extra cache line spreads a column over L1's sets.
constexpr int lane_pitch(int element_bytes) {
  return int((kHostLanes * element_bytes / kCacheLine | 1) * kCacheLine / element_bytes);
}

// X(name, default)
#define SEL_TUNING(X)                                                                              \
  /* Groups that keep a GPU busy, per compute unit. */                                             \
  X(groups_per_unit, 8)                                                                            \
  /* A workspace stays under a constant plus a share of the input, more for several targets. */    \
  X(workspace_floor, 4 << 20)                                                                      \
  X(workspace_percent, 9)                                                                          \
  X(several_targets_percent, 18)                                                                   \
  /* Where a row's targets are written one after another, more than so many need many rows. */     \
  X(serial_targets, 32)                                                                            \
                                                                                                   \
  /* network, short_list. Up to this length an item reads a contiguous row alone without waste. */ \
  X(item_row_length, 8)                                                                            \
  /* Rows needed to fill a GPU with one item each. */                                              \
  X(item_rows, 32768)                                                                              \
  /* short_list. The longest contiguous rows, and the most that one item takes of them. */         \
  X(list_row_length, 1024)                                                                         \
  X(list_share, 128)                                                                               \
                                                                                                   \
  /* bitonic. Beyond this length for each target, bisecting beats sorting. */                      \
  /* The same for bytes, and for 64-bit keys. */                                                   \
  X(bitonic_length, 512)                                                                           \
  X(byte_bitonic_length, 384)                                                                      \
  X(wide_bitonic_length, 128)                                                                      \
  /* The most targets. */                                                                          \
  X(bitonic_targets, 20)                                                                           \
                                                                                                   \
  /* buckets. A row may have so many elements for each row that there is. */                       \
  X(bucket_part, 512)                                                                              \
  /* The fewest elements to a group: where bitonic is good too, and elsewhere. */                  \
  X(bucket_elements_over_bitonic, 9000)                                                            \
  X(bucket_elements, 2048)                                                                         \
  /* For one target it takes columns alone: up to this depth, and with indices from this one. */   \
  X(bucket_depth, 65536)                                                                           \
  X(bucket_index_length, 1024)                                                                     \
  /* The most keys that it lists of one bin. */                                                    \
  X(bucket_list, 512)                                                                              \
  /* A claimed bin is planned to be so many times as full as the mean. */                          \
  X(bucket_crowding, 5)                                                                            \
                                                                                                   \
  /* merge, team. top_k sorts a row on chip up to this length, or above this share of it. */       \
  X(top_k_sort_length, 32)                                                                         \
  X(top_k_sort_percent, 25)                                                                        \
  /* Upper limits for these two; the tile shapes set lower ones. */                                \
  X(team_length, 8192)                                                                             \
  /* team bisects for up to so many targets. */                                                    \
  X(team_targets, 8)                                                                               \
  X(merge_length, 4096)                                                                            \
  /* One histogram settles a byte. Longer rows of bytes are sorted, and selected, by radix. */     \
  X(byte_length, 2048)                                                                             \
  X(byte_team_length, 4096)                                                                        \
                                                                                                   \
  /* tournament. It is held from this length, and from so many times k, for k up to a limit. */    \
  X(tournament_length, 2048)                                                                       \
  X(tournament_ratio, 32)                                                                          \
  X(tournament_count, 160)                                                                         \
  /* The most keys in its last round, which one team reads. */                                     \
  X(finals_keys, 8192)                                                                             \
                                                                                                   \
  /* radix_select. The fewest elements that are worth a group of their own. */                     \
  X(select_part, 4096)                                                                             \
  /* A row of fewer such parts stays with one group. */                                            \
  X(select_parts, 4)                                                                               \
  /* Each target reads the row for itself, so above so many a sort is faster. */                   \
  X(select_targets, 8)                                                                             \
  /* A top_k that must sort its results sorts the whole row if it keeps this share for each */     \
  /* byte of a key, or if the array has fewer elements than this. */                               \
  X(long_top_k_percent, 4)                                                                         \
  X(long_top_k_elements, 1 << 22)                                                                  \
                                                                                                   \
  /* bracket. From this length a sample pays on 32-bit keys; on others, from as many bytes. */     \
  X(bracket_length, 49152)                                                                         \
  /* The same for columns, on which each further pass costs more. */                               \
  X(column_bracket_length, 12288)                                                                  \
  /* Its launches cost more than further reads of fewer bytes; more so if top_k has to sort. */    \
  X(bracket_bytes, 24 << 20)                                                                       \
  X(bracket_sort_bytes, 128 << 20)                                                                 \
  /* It takes more targets than radix_select does only from this length, and up to so many. */     \
  X(long_bracket_length, 1 << 20)                                                                  \
  X(long_bracket_targets, 11)                                                                      \
  /* top_k samples only a row of more than so many times k. */                                     \
  X(bracket_top_k_ratio, 8)                                                                        \
  /* The sample is this fraction of the row, up to a limit. Ranks near an end need less. */        \
  X(sample_divisor, 16)                                                                            \
  X(tail_sample_divisor, 96)                                                                       \
  X(sample_limit, 32768)                                                                           \
  /* Targets share the sample but not their candidates, so up to so many raise a GPU's limit. */   \
  X(sample_targets, 4)                                                                             \
  /* Up to this length a sample of single elements would cost too many transactions. */            \
  X(sample_run_length, 1 << 22)                                                                    \
  X(sample_run, 8)                                                                                 \
  /* A bracket's half-width in tenths of a standard deviation: 3.6 misses one row in 3000. */      \
  X(bracket_decisigmas, 36)                                                                        \
  X(capacity_percent, 100)                                                                         \
  X(filter_chunk, 32768)                                                                           \
  /* If candidates are few, one group searches a row of up to so many parts after a miss. */       \
  X(lone_group_parts, 64)                                                                          \
                                                                                                   \
  /* sieve. The fewest and the most targets, the shortest row, and the least for a group. */       \
  X(sieve_targets, 12)                                                                             \
  X(sieve_most_targets, 400)                                                                       \
  X(sieve_length, 1 << 23)                                                                         \
  X(sieve_part, 32768)                                                                             \
  /* The fewest targets for bytes. */                                                              \
  X(byte_sieve_targets, 4)                                                                         \
                                                                                                   \
  /* radix_sort. In rows of fewer tiles, the totals for looking back pass the memory bound. */     \
  X(look_back_tiles, 8)                                                                            \
  X(radix_chunk_tiles, 16)                                                                         \
  /* Indices that lie further apart than this are sorted in dense rows, and then spread. */        \
  X(scatter_step, 2)                                                                               \
  /* From this length, a sort of 64-bit keys leaves out the digits that it can. */                 \
  X(chosen_digits_length, 1 << 21)                                                                 \
  /* The rest may leave each key in a run with so many others, on average. */                      \
  X(mended_run, 5)                                                                                 \
                                                                                                   \
  /* reduce. The least and the most elements that a team takes. */                                 \
  X(least_extreme_chunk, 64)                                                                       \
  X(extreme_chunk, 32768)                                                                          \
  /* From so many columns, an item takes each. */                                                  \
  X(extreme_columns, 8)                                                                            \
  /* From so many for each group that keeps the device busy, an item takes several. */             \
  X(extreme_neighbour_rows, 512)                                                                   \
  /* From so many rows for each such group, a sub-group takes each. */                             \
  X(extreme_many_rows, 2)                                                                          \
                                                                                                   \
  /* items. A search has a guide from so many needles, and from this length. */                    \
  X(guide_needles, 1 << 20)                                                                        \
  X(host_guide_needles, 2048)                                                                      \
  X(guide_length, 16)                                                                              \
  /* A bucket costs one search, so there are at least so many needles to each. */                  \
  X(needles_per_bucket, 8)                                                                         \
  /* A long row has so many elements to a bucket. */                                               \
  X(elements_per_bucket, 4)                                                                        \
  /* A short one has so many buckets to an element, as long as they stay in the cache. */          \
  X(buckets_per_element, 32)                                                                       \
  X(cached_buckets, 1 << 20)                                                                       \
  /* On a GPU, isin gives buckets digests if they have so many elements on average. */             \
  X(least_digest_fill, 2)                                                                          \
  X(most_digest_fill, 8)                                                                           \
  /* host_items. The most bits in isin's bitmap: in all, and for each needle. */                   \
  X(host_bitmap_bits, 1 << 24)                                                                     \
  X(host_bits_per_needle, 64)                                                                      \
  /* searchsorted takes blocks from so many needles to a row, with up to so many elements each. */ \
  X(host_block_needles, 16)                                                                        \
  X(host_needle_gap, 64)                                                                           \
                                                                                                   \
  /* census. The elements that are worth a group, and how often the groups may fill a GPU. */      \
  X(census_part, 65536)                                                                            \
  X(census_waves, 4)                                                                               \
  /* The host keeps several copies of a table of up to so many bins. */                            \
  X(host_copied_bins, 2048)                                                                        \
  /* distribute, runs. The shortest chunk, and the chunks that fill a GPU. */                      \
  X(walk_chunk, 1024)                                                                              \
  X(walkers, 16384)                                                                                \
                                                                                                   \
  /* The host. Elements that are worth a thread, and how many a needle's search counts for. */     \
  X(host_grain, 32768)                                                                             \
  X(host_needle_cost, 16)                                                                          \
  /* Threads share a row from this length, if whole rows would leave over 1 in so many idle. */    \
  X(host_split_length, 131072)                                                                     \
  X(host_idle_ratio, 4)                                                                            \
  /* host_lanes. The longest rows: of 32-bit keys alone, with indices, and in a selection with */  \
  /* indices of wide keys, whose rival is cheaper. */                                              \
  X(host_lanes_length, 1024)                                                                       \
  X(host_lanes_index_length, 512)                                                                  \
  X(host_lanes_select_length, 256)                                                                 \
  X(host_lanes_rows, 4)                                                                            \
  /* top_k streams over a row of more than so many times k instead. */                             \
  X(host_lanes_top_k_ratio, 16)                                                                    \
  /* But only beyond this length: of 32-bit keys, and of 64-bit ones. */                           \
  X(host_lanes_top_k_length, 192)                                                                  \
  X(host_lanes_wide_top_k_length, 40)                                                              \
  /* host_buckets. The shortest rows of 32-bit keys: for one target, and with its index. */        \
  X(host_bucket_length, 600)                                                                       \
  X(host_bucket_index_length, 300)                                                                 \
  /* The same for several targets, and for each of them. */                                        \
  X(host_bucket_several_length, 1500)                                                              \
  X(host_bucket_target_length, 250)                                                                \
  /* From so many targets it takes contiguous rows too. */                                         \
  X(host_bucket_row_targets, 3)                                                                    \
  /* host_bracket. The shortest row. */                                                            \
  X(host_bracket_length, 16384)                                                                    \
  /* Above so many targets, it loses to a sort, and host_select sorts its row. */                  \
  X(host_bracket_targets, 20)                                                                      \
  X(host_select_targets, 5)                                                                        \
  /* host_sort. It counts keys that span up to this range, and from this length deals the rest. */ \
  X(host_count_range, 1 << 17)                                                                     \
  X(host_deal_length, 1 << 17)                                                                     \
  /* host_top_k. A row of so many times the keys in its buffer takes a first limit at its end. */  \
  X(host_tail_ratio, 8)                                                                            \
  /* It reads the row for a closer limit once about one key in so many has passed. */              \
  X(host_pass_ratio, 32)                                                                           \
  /* A shorter row does that at once, if it has so many times k. */                                \
  X(host_pile_ratio, 4)                                                                            \
  /* host_reduce. From so many columns they are read side by side. Tasks for each thread. */       \
  X(host_extreme_columns, 4)                                                                       \
  X(host_extreme_tasks, 4)                                                                         \
                                                                                                   \
  /* summary. The longest slice to sort on chip, and the least part of a longer one. */            \
  X(summary_length, 4096)                                                                          \
  X(summary_part, 16384)                                                                           \
  /* Groups of items share a group of elements that is more than one in so many of its row. */     \
  X(summary_giants, 32)                                                                            \
  /* At most so many do, since as many are launched for each that a row could have. */             \
  X(summary_group_parts, 64)                                                                       \
  /* They share so many rounds of clipping. One of them makes any further rounds alone. */         \
  X(summary_rounds, 16)                                                                            \
  /* They have room to list this share of the elements for later passes. */                        \
  X(survivors_percent, 8)                                                                          \
  /* host_summary. Beyond this length, passes beat a sort for one weighted quantile. */            \
  X(host_summary_length, 4096)                                                                     \
  /* With weights and more than kHostTargets quantiles, lanes take slices up to this length. */    \
  X(host_weighed_lanes_length, 32)                                                                 \
  /* No longer slice is sorted, however many its targets. */                                       \
  X(host_summary_sort_length, 1 << 30)                                                             \
  /* regroup. With more groups, many of a tile's labels find no seat in local memory. */           \
  X(seated_groups, 512)                                                                            \
  /* With more groups, the host's cache cannot hold a line for each. */                            \
  X(host_open_groups, 16384)                                                                       \
  /* rankdata compares all pairs in rows up to this length. An item walks so many sorted ones. */  \
  X(rank_pairs_length, 64)                                                                         \
  X(rank_chunk, 8)                                                                                 \
  X(host_rank_chunk, 1024)                                                                         \
                                                                                                   \
  /* ranked. The longest rolling window; a longer one leaves a tile too few results. */            \
  X(ranked_window, 1920)                                                                           \
  /* wavelet. Its workspace, as a share of the input. */                                           \
  X(window_percent, 18)                                                                            \
  /* host_slide. The longest window, in bytes. */                                                  \
  X(host_slide_bytes, 512)                                                                         \
  /* A lane takes at least so many results, and so many for each element of the window. */         \
  X(host_slide_run, 256)                                                                           \
  X(host_slide_ratio, 8)                                                                           \
  /* host_square. The lines of a tile's results, and the bytes of each. */                         \
  X(host_square_lines, 32)                                                                         \
  X(host_square_bytes, 2048)                                                                       \
  /* host_ranked. The least elements in a tile, and how many windows' worth a filter's has. */     \
  X(host_ranked_tile, 4096)                                                                        \
  X(host_ranked_ratio, 8)                                                                          \
                                                                                                   \
  /* cut_team. The longest row. */                                                                 \
  X(cut_team_length, 1024)                                                                         \
  /* cut, host_cut. The most bins, and the most elements that the last pass lists. */              \
  X(cut_bins, 2048)                                                                                \
  X(cut_list, 512)                                                                                 \
  /* Groups share a row until a compute unit has so many, but each takes at least this part. */    \
  X(cut_groups_per_unit, 4)                                                                        \
  X(cut_part, 4096)                                                                                \
  /* They share so many histograms for k, and for p. From this length they share them all. */      \
  X(cut_rounds, 2)                                                                                 \
  X(cut_long_length, 1 << 20)                                                                      \
                                                                                                   \
  /* partition sorts up to this length times the pivots squared, and with more than so many. */    \
  X(partition_sort_length, 2048)                                                                   \
  X(partition_pivots, 4)                                                                           \
  /* The same for 16-bit types, whose sort is cheaper. */                                          \
  X(narrow_partition_pivots, 1)                                                                    \
  /* unique looks at the range of wider integers from this length, and counts up to this range. */ \
  X(census_length, 1 << 16)                                                                        \
  X(census_range, 1 << 18)                                                                         \
  /* isin converts its members from so many needles, unless they are so many times as many. */     \
  X(convert_needles, 256)                                                                          \
  X(convert_ratio, 8)                                                                              \
  /* With so many elements to a needle, and in all, searchsorted reads only part of a sorter. */   \
  X(sorter_ratio, 64)                                                                              \
  X(sorter_length, 16384)

struct Tuning {
#define SEL_FIELD(name, value) i64 name = value;
  SEL_TUNING(SEL_FIELD)
#undef SEL_FIELD
};

} // namespace sel
