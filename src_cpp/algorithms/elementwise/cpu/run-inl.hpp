// The strategy is described in plan.hpp.
#include "algorithms/elementwise/cpu/plan.hpp"
#include "algorithms/elementwise/gpu/launch.hpp"
#include "primitives/cpu/threads.hpp"

#include <hwy/highway.h>
#include <stdexcept>
#include <string>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K, class R>
void run_strategy(const host_elementwise::Strategy &plan, const Job<R> &job) {
  ItemThreads backend{plan.threads};
  elementwise::launch<K>(backend, plan, job);
}

// `out` is the index's place among the others.
[[noreturn]] HWY_NOINLINE inline void refuse_stray(const op::Take &request, i64 index, i64 out,
                                                   i64 length) {
  const bool may_be_cut = request.indices.type == Type::UInt64;
  const std::string stray =
      may_be_cut ? std::to_string(static_cast<const u64 *>(request.indices.data)[out])
                 : std::to_string(index);
  throw std::out_of_range("indices must lie on an axis of length " + std::to_string(length) +
                          ", but has " + stray);
}

// A line is a stretch of results with even steps: along one row, or across neighbouring rows.
template <class T, class Index>
void take_lines(int threads, const Job<op::Take> &job, Index indices) {
  constexpr i64 kPiece = 16 * kHostBlock, kShortRow = 8, kLongRowBytes = 1 << 20, kAhead = 48;
  const Rows rows = job.rows;
  const i64 count = job.request.count;
  const bool along = rows.out_step == 1 && count >= least(rows.batch[0].size, kShortRow);
  const Dimension line = along ? Dimension{count, 0, 1} : rows.batch[0];
  const i64 rows_per_line = along ? 1 : line.size, lines_per_row = along ? 1 : count;
  // A task is a piece of a long line, or a block of short lines.
  const i64 pieces = ceil_div(line.size, kPiece), block = ceil_div(kHostBlock, line.size);
  const i64 blocks = ceil_div(lines_per_row, block);

  const auto take_piece = [=, &request = job.request,
                           x = static_cast<const T *>(job.request.x.data),
                           values = static_cast<T *>(job.request.values.data)](i64 task) {
    const i64 first_place = task % blocks * block, piece = task / blocks;
    const i64 end_place = least(first_place + block, lines_per_row), length = rows.length;
    const Origin at = rows.origin(piece / pieces * rows_per_line);
    const i64 begin = piece % pieces * kPiece, end = least(begin + kPiece, line.size);
    const Stride stride = rows.stride;
    // In a long row, most elements would miss the cache, one after another.
    const bool is_long = length * i64(sizeof(T)) > kLongRowBytes;
    const auto fetch = [&](i64 out) {
      __builtin_prefetch(x + at.in + stride(elementwise::taken(indices[out], length)), 0, 2);
    };
    const i64 fetched = along && is_long ? end - kAhead : 0;
    for (i64 place = first_place; place < end_place; ++place) {
      const i64 first_out = at.out + place * rows.out_step;
      if (is_long && place + kAhead < end_place) fetch(first_out + kAhead * rows.out_step);
      for (i64 i = begin; i < end; ++i) {
        if (i < fetched) fetch(first_out + i + kAhead);
        const i64 out = first_out + i * line.out, index = indices[out];
        const bool is_plain = HWY_LIKELY(u64(index) < u64(length));
        if (!is_plain && (index >= 0 || index < -length) && request.refuses_strays)
          refuse_stray(request, index, out, length);
        const i64 element = is_plain ? index : elementwise::taken(index, length);
        values[out] = x[at.in + i * line.in + stride(element)];
      }
    }
  };
  ItemThreads{threads}.items(take_piece, rows.count / rows_per_line * pieces * blocks);
}

template <class K>
void run_strategy(const host_elementwise::Strategy &plan, const Job<op::Take> &job) {
  with_element<K>(job.type, [&]<class T>(T) {
    const GivenIndices indices{job.request.indices.data, job.request.indices.type};
    if (indices.type == Type::Int64) {
      take_lines<T>(plan.threads, job, static_cast<const i64 *>(indices.data));
    } else if (indices.type == Type::Int32) {
      take_lines<T>(plan.threads, job, static_cast<const i32 *>(indices.data));
    } else {
      take_lines<T>(plan.threads, job, indices);
    }
  });
}

template <class K>
void run_strategy(const host_elementwise::Strategy &plan, const Job<op::FillAround> &job) {
  constexpr i64 kPiece = 64 * kHostBlock;
  const elementwise::FillAroundKernel<K> all(job);
  const Rows &rows = job.rows;
  const i64 pieces = ceil_div(rows.length, kPiece), step = rows.stride.step;
  share(plan.threads, rows.count * pieces, [&](int, i64 task) {
    const Origin at = rows.origin(task / pieces);
    const i64 first = task % pieces * kPiece, length = least(rows.length - first, kPiece);
    K *const out = all.x + at.in + first * step;
    const K fill = all.fill;
    for (i64 i = 0; i < length; ++i) out[i * step] = fill;
    for (i64 j = 0; j < all.count; ++j) {
      const i64 listed = at.out + j * rows.out_step, i = all.indices.get(listed) - first;
      if (u64(i) < u64(length)) out[i * step] = all.kept[listed];
    }
  });
}

// Contiguous rows are copied and filled in pieces.
template <class K>
void run_strategy(const host_elementwise::Strategy &plan, const Job<op::Truncate> &job) {
  constexpr i64 kPiece = 16 * kHostBlock;
  const Rows &rows = job.rows;
  ItemThreads threads{plan.threads};
  if (job.request.indices.data || !rows.stride.is_unit() || rows.out_step != 1)
    return elementwise::launch<K>(threads, plan, job);
  with_element<K>(job.type, [&]<class T>(T) {
    const elementwise::TruncateKernel<T> kernel = elementwise::truncate_kernel<K, T>(job);
    const i64 pieces = ceil_div(rows.length, kPiece);
    share(plan.threads, rows.count * pieces, [&](int, i64 task) {
      const Origin at = rows.origin(task / pieces);
      const i64 begin = task % pieces * kPiece, end = least(begin + kPiece, rows.length);
      const i64 cut = clamped(kernel.lengths.integer(task / pieces), begin, end);
      std::copy(kernel.input + at.in + begin, kernel.input + at.in + cut,
                kernel.output + at.out + begin);
      std::fill(kernel.output + at.out + cut, kernel.output + at.out + end, kernel.fill);
    });
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
