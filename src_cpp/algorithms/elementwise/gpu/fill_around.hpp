// FillAround takes a row a piece at a time: it fills the piece, and puts back what is kept of it.
#pragma once

#include "algorithms/elementwise/requests.hpp"
#include "core/loads.hpp"
#include "core/task.hpp"

namespace sel::elementwise {

template <class K> struct FillAroundKernel {
  static constexpr int kItems = kScanItems<K>, kPiece = kScanTile<K>;

  K *x;
  Rows rows;
  const K *kept;
  Indices indices;
  i64 count;
  K fill;
  Divisor pieces; // to a row

  struct Local {};

  explicit FillAroundKernel(const Job<op::FillAround> &job)
      : x(static_cast<K *>(job.request.x.data)), rows(job.rows),
        kept(static_cast<const K *>(job.request.kept.data)),
        indices(indices_of(job.request.indices)), count(job.request.count),
        fill(K(job.request.bits)), pieces(ceil_div(rows.length, kPiece)) {}

  // A group takes a piece.
  template <class G> SEL_DEVICE void operator()(G &g, Local &) const {
    const auto [row, piece] = pieces.divide(g.index());
    const Origin at = rows.origin(row);
    const i64 first = piece * kPiece, step = rows.stride.step;
    const u32 length = u32(least<i64>(rows.length - first, kPiece));
    K *const out = x + at.in + first * step;
    if (length == kPiece && step == 1 && Pack<K, kPack<K>>::is_aligned(out)) {
      K pack[kPack<K>];
      repeat(Unrolled<kPack<K>>{}, [&](int i) { pack[i] = fill; });
#pragma unroll
      for (int j = 0; j < kItems; j += kPack<K>)
        Pack<K, kPack<K>>::store(pack, out + j * kGroup + g.id() * kPack<K>);
    } else {
#pragma unroll 4
      for (u32 i = g.id(); i < length; i += kGroup) out[i * step] = fill;
    }
    g.barrier();
    for (i64 j = g.id(); j < count; j += kGroup) {
      const i64 listed = at.out + j * rows.out_step, i = indices.get(listed) - first;
      if (u64(i) < length) out[i * step] = kept[listed];
    }
  }
};

} // namespace sel::elementwise
