// An N-d array seen as rows: where each row starts, and where its elements lie.
// All offsets and strides count elements.
#pragma once

#include "core/divisor.hpp"

#include <array>
#include <optional>
#include <span>
#include <vector>

namespace sel {

// The offset of a row's i-th element, over up to three reduced dimensions.
struct Stride {
  // Each time an inner dimension runs out, the offset jumps.
  struct Wrap {
    u64 reciprocal = 0; // ceil(2^64 / period): exact division for 32-bit indices
    i64 jump = 0;

    SEL_FN i64 offset(u32 i) const {
      const u64 low = u64(u32(reciprocal)) * i >> 32;
      return i64(((reciprocal >> 32) * i + low) >> 32) * jump;
    }
  };

  i64 step = 1;
  bool wraps = false;
  Wrap wrap[2];

  SEL_FN bool is_unit() const { return step == 1 && !wraps; }
  SEL_FN i64 wrapped(i64 i) const {
    return never_gathered(i * step + wrap[0].offset(u32(i)) + wrap[1].offset(u32(i)));
  }
  SEL_FN i64 operator()(i64 i) const { return wraps ? wrapped(i) : i * step; }
};

// Where a row starts in the input and in the results. Values and indices share one layout.
struct Origin {
  i64 in;
  i64 out;
};

struct Dimension {
  i64 size = 1;
  i64 in = 0;
  i64 out = 0;
};

// Up to N dimensions, innermost first, that number the places of an array.
template <int N> struct Lattice {
  int dimensions = 1;
  Dimension batch[N];
  Divisor sizes[N - 1]; // of all but the outermost, ready to divide by

  void assign(std::span<const Dimension> given) {
    dimensions = int(given.size());
    for (int d = 0; d < dimensions; ++d) {
      batch[d] = given[d];
      if (d + 1 < dimensions) sizes[d] = Divisor(given[d].size);
    }
  }

  // A recursion and not a loop, so that no variable indexes a kernel's argument.
  template <int D = 0> SEL_FN Origin origin(i64 place, Origin at = {0, 0}) const {
    const auto moved = [&](i64 by) {
      return Origin{at.in + by * batch[D].in, at.out + by * batch[D].out};
    };
    if constexpr (D + 1 < N) {
      if (D + 1 < dimensions) {
        const auto [outer, inner] = sizes[D].divide(place);
        return origin<D + 1>(outer, moved(inner));
      }
    }
    return moved(place);
  }
};

constexpr int kMaxBatchDimensions = 4;

// The lattice of rows is by rising input stride, so that neighbouring rows lie close.
struct Rows : Lattice<kMaxBatchDimensions> {
  i64 count = 1;
  i64 length = 1;
  Stride stride;
  i64 out_step = 1; // between the results of one row

  // Whether the next row is nearer than the next element, as on a leading axis.
  SEL_FN bool are_columns() const {
    const i64 across = batch[0].in < 0 ? -batch[0].in : batch[0].in;
    return count > 1 && across < (stride.step < 0 ? -stride.step : stride.step);
  }

  // The results of these rows as an input, `kept` to a row.
  Rows results(i64 kept) const;
};

// Drops dimensions of size one and joins those that continue each other, innermost first.
// `any_order` lets it sort them by input stride beforehand.
std::vector<Dimension> collapse(std::vector<Dimension> outermost_first, bool any_order);

// A dimension of an input, and of other arrays of its shape, such as a mask and weights.
constexpr int kMaxCoOperands = 3;
struct JointDimension : Dimension {
  i64 co_strides[kMaxCoOperands] = {};
};

// The rows of so many arrays: the input's, and then its co-operands'. A row's number, and an
// element's index in it, mean the same place in each. `any_order` says that the result does not
// depend on the order within a row.
//
// It is empty if the dimensions do not collapse far enough; those of a contiguous copy always do.
std::vector<Rows> make_rows(const std::vector<JointDimension> &batch,
                            const std::vector<JointDimension> &reduced, i64 out_step,
                            bool any_order, int arrays = 1);

} // namespace sel
