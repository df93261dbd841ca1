// The operations. A request says what one launch computes for each row of its operand `x`, and its
// `Operands` name the memory that it touches. array_select/_engine/requests.py has the same list.
//
// Unless a request says otherwise, results are arrays of their own, so a strategy may use them as
// scratch.
#pragma once

#include "algorithms/windows/window_axis.hpp"
#include "core/codec.hpp"
#include "core/layout.hpp"
#include "core/query.hpp"

#include <array>
#include <memory>
#include <optional>
#include <vector>

namespace sel {

enum class IndexType : u8 { none, int32, int64 };
enum class Side : u8 { left, right, contains, lacks };

constexpr int kMaxOperands = 8;
constexpr int kMaxPivots = 4; // in one Distribute

// A request's list of any length. Plans are copied often, so the copies share it.
template <class T> using Shared = std::shared_ptr<const std::vector<T>>;

namespace op {

// What the operations that rank a row's elements have in common. Their `x` is real.
struct Ranking {
  static constexpr std::array kOperands = {"x", "values", "indices"};
  struct Operands {
    const void *x;
    void *values;  // null if none are wanted
    void *indices; // the same
  };

  Ordering ordering;
  IndexType index_type = IndexType::none;

  bool has_indices() const { return index_type != IndexType::none; }
  bool has_wide_indices() const { return index_type == IndexType::int64; }
};

// The stable order of the row: its values or its indices, never both.
struct Sort : Ranking {
  static constexpr auto kName = "sort";
};

// The first k of the stable order, with their indices. A plan may leave their order to OrderTop.
struct TopK : Ranking {
  static constexpr auto kName = "top_k";
  i64 k;
  bool by_index; // the results are wanted in index order
};

// Puts the results of a TopK in the order that it asked for, in place.
struct OrderTop : TopK {
  static constexpr auto kName = "order_top";
};

// Ranks or quantiles.
struct Select : Ranking {
  static constexpr auto kName = "select";
  Query query;
  Shared<Target> targets; // the query's table
  bool float64;           // interpolate in float64
};

// The same, of rows that are sorted already. Its indices are therefore ranks.
struct SelectSorted : Select {
  static constexpr auto kName = "select_sorted";
};

// One quantile of the valid elements of a window, for each element of the row. It has no indices.
struct Roll : Select {
  static constexpr auto kName = "roll";
  WindowAxis axis;
  u64 constant;  // the bits beyond a constant border
  i64 min_count; // at least 1. A window with fewer valid elements gives what an empty slice gives
};

// The element of rank valid / 2 in a window, for each element of an image. Its rows are the images,
// and have the length 1. Where an image has only two axes, `z` is a placeholder.
struct Filter {
  static constexpr auto kName = "filter";
  static constexpr std::array kOperands = {"x", "values"};
  struct Operands {
    const void *x;
    void *values;
  };

  Ordering ordering;
  WindowAxis z, y, x;
  u64 constant;
};

// An operand with the shape of `x`, and strides of its own.
struct Beside {
  Shared<i64> strides; // null if there is no such operand
  Type type;
  Rows rows; // laid out together with those of `x`

  explicit operator bool() const { return strides != nullptr; }
};

// What the operations that read only some of a row's elements have in common.
struct Filtered {
  Beside where;       // bools
  bool where_is_mask; // so that it is the true ones that are skipped
  Beside weights;
};

// Quantiles of the elements that `where` leaves, each counted by its weight. With `starts`, a row
// is several groups, each with results of its own.
struct Quantiles : Select, Filtered {
  static constexpr auto kName = "quantiles";
  static constexpr std::array kOperands = {"x",      "where",  "weights", "order",
                                           "starts", "values", "indices", "empty"};
  struct Operands {
    const void *x;
    const u8 *where;     // this and the next three may be null
    const void *weights; // never with groups
    const u32 *order;    // from Regroup. Without it, the elements are in that order already
    const i64 *starts;   // from Regroup
    void *values;
    void *indices;
    u8 *empty; // null, or whether nothing was valid. It lies as the results of one target do
  };

  bool has_groups;
  i64 groups;      // 1 without `starts`
  i64 group_step;  // between the results of two groups
  i64 empty_index; // for a row with nothing valid
  // The host's code then throws for a negative or non-finite weight. Otherwise its slice is empty.
  bool refuses_bad_weights;
};

// How far a row's valid elements lie from their centre. With `mean`, these are the statistics after
// sigma clipping. Without, `spread` is the median absolute deviation, and the only result.
struct Spread : Ranking, Filtered {
  static constexpr auto kName = "spread";
  static constexpr std::array kOperands = {"x",      "where", "mean",  "median",
                                           "spread", "count", "lower", "upper"};
  struct Operands {
    const void *x;
    const u8 *where;
    void *mean;
    void *median;
    void *spread;
    i64 *count;
    void *lower;
    void *upper;
  };

  bool float64; // the precision of the arithmetic
  bool clips;
  double factor; // for a median absolute deviation
  double sigmas_below, sigmas_above;
  int rounds;
  bool around_mean; // or else around the median
  bool by_mad;      // or else by the standard deviation
  bool tightens;    // a round's bounds are never wider than the earlier ones
};

// Sorts one row by its labels, which are `x`. It drops the elements that `where` skips, and those
// whose label is not in [0, groups). On a GPU, the order within a group is not fixed.
struct Regroup {
  static constexpr auto kName = "regroup";
  static constexpr std::array kOperands = {"x", "where", "elements", "moved", "starts"};
  struct Operands {
    const void *x;
    const u8 *where;
    const void *elements; // if null, their indices are moved, as uint32
    void *moved;
    i64 *starts; // of each group in `moved`, then the end of the last, and then a spare
  };

  Beside where;
  bool where_is_mask;
  Beside elements;
  i64 groups;
};

// A row of floats, with `fill` in place of all but a prefix of its descending order: the first k,
// and of those the fewest whose share of their softmax reaches p. `values` may be `x`.
struct KeepTop {
  static constexpr auto kName = "keep_top";
  static constexpr std::array kOperands = {"x", "counts", "shares", "values"};
  struct Operands {
    const void *x;
    const void *counts; // null, or integers: each row's k
    const void *shares; // null, or floats: each row's p
    void *values;
  };

  Beside counts, shares;
  std::optional<i64> count; // of all rows
  std::optional<double> share;
  u64 fill;
  bool float64;
};

// A row, with `fill` in place of the elements whose index is not less than the row's own length.
// With `indices`, those are the elements' indices, and `values` may be `x` or `indices`.
struct Truncate {
  static constexpr auto kName = "truncate";
  static constexpr std::array kOperands = {"x", "lengths", "indices", "values"};
  struct Operands {
    const void *x;
    const void *lengths; // integers
    void *indices;       // null, or they lie as the values do
    void *values;
  };

  Beside lengths;
  IndexType index_type;
  u64 fill; // of both parts, for a complex type
};

// Each element's place in the order of its row, from 1. A NaN's is NaN.
struct Rank {
  static constexpr auto kName = "rank";
  static constexpr std::array kOperands = {"x", "order", "ranks"};
  struct Operands {
    const void *x;
    const void *order; // null for short rows. Or `x` is sorted, and this argsort lies as the ranks
    void *ranks;
  };

  enum class Ties : u8 { average, min, max, dense, ordinal } ties;
  IndexType order_type;
  Type rank_type;   // int64, float32 or float64
  bool spreads_nan; // one NaN makes all ranks of its row NaN
};

// Puts the key of each element into some bits of a uint32 or uint64, and that of `next`'s above it.
struct PackKeys {
  static constexpr auto kName = "pack_keys";
  static constexpr std::array kOperands = {"x", "next", "packed"};
  struct Operands {
    const void *x;
    const void *next; // null, or as wide as `x`
    void *packed;
  };

  Ordering ordering;
  Beside next;
  Ordering next_ordering;
  bool wide;
  int shift; // the lower bits are kept, and the higher ones cleared
};

// The first of the stable order.
struct Extreme : Ranking {
  static constexpr auto kName = "extreme";
};

// The stable order of the row if elements between two pivots counted as equal: its values or its
// int64 indices, never both. The results are dense, and `x` is wider than a byte.
struct Distribute : Ranking {
  static constexpr auto kName = "distribute";
  static constexpr std::array kOperands = {"x", "values", "indices", "pivots"};
  struct Operands {
    const void *x;
    void *values;
    void *indices;
    const void *pivots; // ascending values. Dense, with the axes of the results
  };

  int pivot_count;

  int classes() const { return 2 * pivot_count + 1; }
};

// Looks for each needle in `x`, which is one sorted row.
struct Search {
  static constexpr auto kName = "search";
  static constexpr std::array kOperands = {"x", "needles", "answers", "has_greatest"};
  struct Operands {
    const void *x;
    const void *needles;    // dense
    void *answers;          // int64 places for the sides left and right, else bools
    const u8 *has_greatest; // null, unless `x` comes from ConvertMembers
  };

  Type needle_type;
  i64 needle_count;
  Side side;

  bool gives_places() const { return side == Side::left || side == Side::right; }
};

// Writes the members of a set in the type of `x`, which is one dense, real row. For a member that
// the type cannot hold exactly it writes NaN, or else the type's greatest value.
struct ConvertMembers {
  static constexpr auto kName = "convert_members";
  static constexpr std::array kOperands = {"x", "members", "has_greatest"};
  struct Operands {
    void *x;
    const void *members; // dense
    u8 *has_greatest;    // zero beforehand. It is set if the greatest value really is a member
  };

  Type member_type;
};

// The same for many rows, each with needles of its own, and for rows that a sorter puts in order.
struct SearchRows {
  static constexpr auto kName = "search_rows";
  static constexpr std::array kOperands = {"x", "needles", "places", "sorter"};
  struct Operands {
    const void *x;
    const void *needles; // dense rows
    i64 *places;         // dense rows. -1 where the search met an index that is out of range
    const void *sorter;  // null, or rows that follow each other
  };

  Type needle_type;
  i64 needle_count; // to a row
  Side side;        // left or right
  Type sorter_type;
  i64 sorter_step;
};

// values[row, j] = x[row, indices[row, j]]. The indices have the layout of the values. A negative
// one counts from the end, and one that is out of range takes the nearest element.
struct Take {
  static constexpr auto kName = "take";
  static constexpr std::array kOperands = {"x", "indices", "values"};
  struct Operands {
    const void *x;
    const void *indices;
    void *values;
  };

  Type index_type;
  i64 count; // to a row
};

// What Copy and Fill have in place of rows, since these allow only a few dimensions.
struct Grid {
  static constexpr int kMaxDimensions = 32;

  int count = 0;
  Dimension dimensions[kMaxDimensions]; // innermost first
};

struct Copy {
  static constexpr auto kName = "copy";
  static constexpr std::array kOperands = {"x", "values"};
  struct Operands {
    const void *x;
    void *values;
  };

  Grid grid;
};

// Overwrites `x`, which is real.
struct Fill {
  static constexpr auto kName = "fill";
  static constexpr std::array kOperands = {"x"};
  struct Operands {
    void *x;
  };

  Grid grid;
  u64 bits;
};

// Overwrites `x`, one dense row of uint64, with constants. They travel as the arguments of kernels,
// since a copy from the host would wait, and a CUDA graph could not capture it.
struct Write {
  static constexpr auto kName = "write";
  static constexpr std::array kOperands = {"x"};
  struct Operands {
    u64 *x;
  };

  Shared<u64> words;
};

// Unsigned keys that put one row of complex numbers in NumPy's order.
struct ComplexKeys {
  static constexpr auto kName = "complex_keys";
  static constexpr std::array kOperands = {"x", "major", "minor"};
  struct Operands {
    const void *x;
    u64 *major;
    u64 *minor; // complex64 needs none
  };

  Ordering ordering;
  bool lumps_nans; // all numbers with a NaN are equal, as argmax wants
};

// The runs of equal elements in one dense, sorted row, which is taken in so many chunks.
struct Runs {
  i64 chunks;
  bool joins_nans; // or else each is a run of its own
};

struct CountRuns : Runs {
  static constexpr auto kName = "count_runs";
  static constexpr std::array kOperands = {"x", "offsets", "total"};
  struct Operands {
    const void *x;
    i64 *offsets; // the runs that start before each chunk, and then all runs
    i64 *total;   // all runs again, to be downloaded
  };
};

// All results but the values may be null.
struct WriteRuns : Runs {
  static constexpr auto kName = "write_runs";
  static constexpr std::array kOperands = {"x",       "offsets", "order", "values",
                                           "indices", "inverse", "counts"};
  struct Operands {
    const void *x;
    const i64 *offsets;
    const i64 *order; // for `indices` and `inverse`: where each sorted element came from
    void *values;     // each run's first element
    i64 *indices;     // and where that came from
    i64 *inverse;     // the run of each element before it was sorted
    i64 *counts;
  };
};

// The distinct values of one row of integers or bools, ascending, and how often each occurs. Both
// results have room for `bins`, the number of values that the row may span.
struct Census {
  static constexpr auto kName = "census";
  static constexpr std::array kOperands = {"x", "least", "values", "counts", "total"};
  struct Operands {
    const void *x;
    const void *least; // the row's least value. Null for 8 and 16 bits, where every value has a bin
    void *values;
    i64 *counts;
    i64 *total; // of distinct values
  };

  i64 bins;
};

} // namespace op
} // namespace sel
