// A request describes a call, and a plan says how it will run. The plan is a pure function of the
// request, the device's facts and the tuning table.
#pragma once

#include "core/codec.hpp"
#include "core/layout.hpp"
#include "core/sampling.hpp"
#include "core/tuning.hpp"

#include <optional>
#include <vector>

namespace sel {

#define SEL_OPERATIONS(X)                                                                          \
  X(sort)                                                                                          \
  X(top_k)                                                                                         \
  X(select)                                                                                        \
  X(extreme)                                                                                       \
  /* The rest are one item for each result: see kernels/elementwise.hpp, search.hpp, runs.hpp. */  \
  X(select_sorted)                                                                                 \
  X(label)                                                                                         \
  X(search)                                                                                        \
  X(take)                                                                                          \
  X(copy)                                                                                          \
  X(complex_keys)                                                                                  \
  X(runs)                                                                                          \
  X(differences)                                                                                   \
  X(digit_counts)

#define SEL_STRATEGIES(X)                                                                          \
  X(copy)                                                                                          \
  X(network)                                                                                       \
  X(short_list)                                                                                    \
  X(team)                                                                                          \
  X(merge)                                                                                         \
  X(tournament)                                                                                    \
  X(radix_select)                                                                                  \
  X(bracket)                                                                                       \
  X(radix_sort)                                                                                    \
  X(reduce)                                                                                        \
  X(items)                                                                                         \
  X(host_lanes)                                                                                    \
  X(host_select)                                                                                   \
  X(host_bracket)                                                                                  \
  X(host_top_k)                                                                                    \
  X(host_sort)                                                                                     \
  X(host_reduce)                                                                                   \
  X(host_items)

#define SEL_ENUMERATOR(name) name,
enum class Operation : u8 { SEL_OPERATIONS(SEL_ENUMERATOR) };
enum class Strategy : u8 { SEL_STRATEGIES(SEL_ENUMERATOR) };
#undef SEL_ENUMERATOR

enum class Side : u8 { left, right, contains, lacks };

// The part of a request that the kernels need as it is.
struct Options {
  Operation operation = Operation::sort;
  Type type = Type::Float32;
  Ordering ordering;
  i64 count = 1; // results to a row; for `label`, pivots; for `search`, needles
  bool values = true;
  bool indices = false;
  bool wide_indices = true;
  bool by_index = false; // top_k: leave the results in index order
  bool float64 = false;  // select: interpolate in float64
  Type needle_type = Type::Float32;
  Side side = Side::left;
  u64 constant = 0; // `copy` without an input: the bits to write; `digit_counts`: bits known
};

struct Request : Options {
  std::vector<i64> shape;
  std::vector<i64> strides;
  std::vector<i64> out_strides; // for each input axis; those of reduced axes are ignored
  std::vector<int> axes;        // reduced, rising
  i64 out_step = 1;
  Method method = Method::Rank;
  bool skip_missing = false;
  std::vector<i64> ranks;
  std::vector<double> quantiles;
  std::vector<double> shifts;
};

struct Device {
  bool is_cpu = false;
  i64 compute_units = 1;
  i64 local_bytes = kLocalBytes;
  i64 max_group = kGroup;
  bool has_float64 = true;
  bool groups_progress = false; // a group that has started goes on while others wait for it
};

// How the radix sort places a tile in its row. A row of one tile needs none.
enum class Offsets : u8 { none, counted, looked_back };

// A tournament's rounds: each has a key for every heat of the one before. Round 0 is the row.
struct Rounds {
  i64 elements = 0;
  int heat_bits = 0;
  int last = 0;
  i64 pitch = 0; // the keys of all later rounds of one row

  SEL_FN i64 length(int round) const { return ((elements - 1) >> round * heat_bits) + 1; }
  SEL_FN i64 offset(int round) const {
    i64 sum = 0;
    for (int r = 1; r < round; ++r) sum += round_up(length(r), kLeastHeat); // keeps packs aligned
    return sum;
  }
};

struct Plan : Options {
  Strategy strategy = Strategy::items;
  Rows rows;
  std::vector<Dimension> dimensions; // `copy` alone, which has no limit on them but its own
  Query query;
  i64 workspace_bytes = 0;
  bool ordered = true; // false if top_k's k is too large to put in order on chip

  int team = 1;  // items that share a row, or a chunk of it
  i64 chunk = 0; // elements that one team or group takes
  i64 parts = 1; // groups that share a row in radix select
  i64 part = 0;  // the fewest elements worth such a group
  i64 wave = 0;  // rows that share the workspace at a time
  Sampling sampling;
  Rounds rounds;
  Offsets offsets = Offsets::none;

  int threads = 1;
  bool brief = false; // too little work to hand to another thread
  bool split = false; // host threads share each row
  i64 panel = 0;      // strided rows that a host thread gathers at a time

  bool on_host() const { return strategy >= Strategy::host_lanes; }
  int key_bytes() const { return size_of(type); }
  i64 chunks() const { return ceil_div(rows.length, chunk); }
  int searches_per_row() const { return query.count * (query.interpolates() ? 2 : 1); }
  // The radix sort leaves indices in dense rows, and spreads them over the columns afterwards.
  bool spreads() const { return indices && rows.out_step > 2; }
  // Candidates carry 32-bit indices where the call needs any.
  bool keeps_positions() const { return indices && rows.length >> 32 == 0; }
};

// The results are dense arrays of their own, so a strategy may use them as scratch.
struct Buffers {
  const void *input;
  void *values;
  void *indices;
  void *workspace;
  const void *other; // the second input of `label`, `search`, `take`, `runs` and `digit_counts`
};

Query make_query(const Request &request);

// Empty if the input's strides cannot be read in place. `forced` is taken wherever it applies.
// Throws std::invalid_argument, naming the limit, for what no strategy supports.
std::optional<Plan> make_plan(const Request &request, const Device &device, const Tuning &tuning,
                              std::optional<Strategy> forced);

} // namespace sel
