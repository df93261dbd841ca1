// Every threshold of the planner, and the tile shapes that the kernels are compiled for.
// `make sweep` measures both sides of each threshold. Tests shrink them to reach the paths for
// large inputs with small ones.
#pragma once

#include "core/common.hpp"

namespace sel {

// No kernel needs more than this, so one set of kernels serves every device.
constexpr int kSubGroup = 32;
constexpr int kGroup = 256;
constexpr int kSubGroups = kGroup / kSubGroup;
constexpr int kLocalBytes = 32 * 1024;

constexpr int kNetworkLength = 32; // the longest row that one item sorts in registers
constexpr int kShortList = 8;      // the longest list of candidates that one item keeps
constexpr int kSelectDigit = 11;   // three passes settle 32 bits
constexpr int kSelectBins = 1 << kSelectDigit;
constexpr int kSortBins = 256;
constexpr u32 kLookBackLength = 1 << 30; // a count shares its word with two flags
constexpr int kScanItems = 16; // keys that an item loads at once when it streams over a row
constexpr int kScanTile = kScanItems * kGroup;
constexpr int kFilterSlots = 3072; // candidates that a group stages in local memory
constexpr int kLeastHeat = 16;     // a tournament's workspace is at most a fifteenth of the input
constexpr int kGreatestHeat = 64;  // a sub-group's packs of 64-bit keys
constexpr int kRunChunk = 64;      // elements or counts that one item walks in `unique`

// Keys per item, by their size in bytes.
constexpr int team_items(int key_bytes) { return key_bytes == 8 ? 16 : 32; }
constexpr int merge_items(int entry_bytes) { return entry_bytes == 16 ? 8 : 16; }
constexpr int radix_items(int key_bytes) { return key_bytes == 8 ? 15 : 30; } // fills kLocalBytes

constexpr int kHostLanes = 64;   // rows that the host sorts side by side
constexpr int kHostBlock = 1024; // keys that the host encodes at a time; they stay in L1
constexpr int kHostLanesLength = 2048;
constexpr int kHostRankedLength = 64; // the longest lanes of 64-bit keys that get indices

// X(name, default)
#define SEL_TUNING(X)                                                                              \
  /* Up to this length an item reads a contiguous row alone without wasting transactions. */       \
  X(item_row_length, 8)                                                                            \
  /* Rows needed to fill a GPU with one item each. */                                              \
  X(item_rows, 32768)                                                                              \
  /* Above this share of a row, in percent, top_k sorts the row on chip. */                        \
  X(top_k_sort_percent, 25)                                                                        \
  /* Upper limits for the on-chip strategies; the tile shapes set lower ones. */                   \
  X(team_length, 8192)                                                                             \
  X(merge_length, 4096)                                                                            \
  /* Longer rows of bytes are sorted by radix, and from twice the length selected so too. */       \
  X(byte_length, 2048)                                                                             \
  /* top_k holds a tournament from this length, and from so many times k, for k up to a limit. */  \
  X(tournament_length, 2048)                                                                       \
  X(tournament_ratio, 32)                                                                          \
  X(tournament_count, 160)                                                                         \
  /* The most keys in its last round, which one team reads. */                                     \
  X(finals_keys, 8192)                                                                             \
  /* From this length a sample pays for itself on 32-bit keys; on others, from as many bytes. */   \
  X(bracket_length, 49152)                                                                         \
  /* The same for columns, on which each further pass costs more. */                               \
  X(column_bracket_length, 12288)                                                                  \
  /* The sample is this fraction of the row, within limits. Ranks near an end need less. */        \
  X(sample_divisor, 16)                                                                            \
  X(tail_sample_divisor, 96)                                                                       \
  X(sample_limit, 32768)                                                                           \
  /* Up to this length a sample of single elements would cost too many transactions. */            \
  X(sample_run_length, 1 << 22)                                                                    \
  X(sample_run, 8)                                                                                 \
  /* A bracket's half-width in tenths of a standard deviation: 3.6 misses one row in 3000. */      \
  X(bracket_decisigmas, 36)                                                                        \
  X(capacity_percent, 100)                                                                         \
  /* Groups that keep a GPU busy, per compute unit. */                                             \
  X(groups_per_unit, 8)                                                                            \
  X(filter_chunk, 32768)                                                                           \
  X(select_part, 16384)                                                                            \
  X(extreme_chunk, 32768)                                                                          \
  /* In shorter rows, the totals for looking back would pass the memory bound. */                  \
  X(look_back_tiles, 8)                                                                            \
  X(radix_chunk_tiles, 16)                                                                         \
  /* Long rows go in waves, to keep the workspace under a share of the input plus a constant. */   \
  X(workspace_percent, 9)                                                                          \
  X(workspace_floor, 4 << 20)                                                                      \
  /* Above this many quantiles, one sort is cheaper than their passes. */                          \
  X(sort_quantiles, 32)                                                                            \
  /* Up to this length, partition sorts. */                                                        \
  X(partition_sort_length, 1024)                                                                   \
  /* The host: elements worth a thread, and the length from which threads share a row. */          \
  X(host_grain, 32768)                                                                             \
  X(host_split_length, 131072)                                                                     \
  /* The longest rows that the host takes side by side: 32-bit keys alone, and with indices. */    \
  X(host_lanes_length, 1024)                                                                       \
  X(host_lanes_index_length, 512)                                                                  \
  X(host_lanes_rows, 4)                                                                            \
  X(host_bracket_length, 16384)

struct Tuning {
#define SEL_FIELD(name, value) i64 name = value;
  SEL_TUNING(SEL_FIELD)
#undef SEL_FIELD
};

} // namespace sel
