// The strategy is described in plan.hpp.
#if defined(SEL_HOST_ITEMS_RUN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_HOST_ITEMS_RUN_INL
#undef SEL_HOST_ITEMS_RUN_INL
#else
#define SEL_HOST_ITEMS_RUN_INL
#endif

#include "simd/blocks-inl.hpp"
#include "simd/threads.hpp"
#include "strategies/host_items/plan.hpp"
#include "strategies/host_items/search-inl.hpp"
#include "strategies/items/launch.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K, class R> void run_strategy(const host_items::Strategy &plan, const Job<R> &job) {
  ItemThreads backend{plan.threads};
  items::launch<K>(backend, plan, job);
}

// A line is a stretch of results with even steps: along one row, or across neighbouring rows.
template <class T, class Index>
void take_lines(int threads, const Job<op::Take> &job, Index indices) {
  constexpr i64 kPiece = 16 * kHostBlock, kShortRow = 8;
  const Rows rows = job.rows;
  const i64 count = job.request.count;
  const bool along = rows.out_step == 1 && count >= least(rows.batch[0].size, kShortRow);
  const Dimension line = along ? Dimension{count, 0, 1} : rows.batch[0];
  const i64 rows_per_line = along ? 1 : line.size, lines_per_row = along ? 1 : count;
  const i64 pieces = ceil_div(line.size, kPiece);

  const auto take_piece = [=, x = static_cast<const T *>(job.operands.x),
                           values = static_cast<T *>(job.operands.values)](i64 task) {
    const i64 place = task % lines_per_row, piece = task / lines_per_row;
    const Origin at = rows.origin(piece / pieces * rows_per_line);
    const i64 begin = piece % pieces * kPiece, end = least(begin + kPiece, line.size);
    const i64 length = rows.length, first_out = at.out + place * rows.out_step;
    const Stride stride = rows.stride;
    for (i64 i = begin; i < end; ++i) {
      const i64 out = first_out + i * line.out, index = indices[out];
      const bool is_plain = HWY_LIKELY(u64(index) < u64(length));
      values[out] = x[at.in + i * line.in + stride(is_plain ? index : items::taken(index, length))];
    }
  };
  ItemThreads{threads}.items(take_piece, rows.count / rows_per_line * pieces * lines_per_row);
}

template <class K> void run_strategy(const host_items::Strategy &plan, const Job<op::Take> &job) {
  items::with_element<K>(job.type, [&]<class T>(T) {
    const GivenIndices indices{job.operands.indices, job.request.index_type};
    if (indices.type == Type::Int64) {
      take_lines<T>(plan.threads, job, static_cast<const i64 *>(indices.data));
    } else if (indices.type == Type::Int32) {
      take_lines<T>(plan.threads, job, static_cast<const i32 *>(indices.data));
    } else {
      take_lines<T>(plan.threads, job, indices);
    }
  });
}

// Each pivot adds one to its own label, and two to those of the elements after it.
template <class K> void run_strategy(const host_items::Strategy &plan, const Job<op::Label> &job) {
  constexpr i64 kPiece = 16 * kHostBlock;
  const Input<K> input = input_of<K>(job);
  const i64 length = job.rows.length, pieces = ceil_div(length, kPiece);
  const i64 pivot_count = job.request.pivot_count;
  share(plan.threads, job.rows.count * pieces, [&](int, i64 task) {
    const Origin at = job.rows.origin(task / pieces);
    const Row<K> row = input.row(at);
    const i64 *pivots = job.operands.pivots + at.out / length * pivot_count;
    const auto label_block = [&](const K *keys, i64 first, int count) {
      K labels[kHostBlock] = {};
      for (i64 p = 0; p < pivot_count; ++p) {
        const K pivot = row.key(pivots[p]);
        const int early = int(clamped<i64>(pivots[p] - first, 0, count));
        for (int i = 0; i < early; ++i) labels[i] += 2 * (keys[i] > pivot);
        for (int i = early; i < count; ++i) labels[i] += 2 * (keys[i] >= pivot);
        if (first + early == pivots[p] && early < count) --labels[early];
      }
      std::copy_n(labels, count, job.operands.labels + at.out + first);
      return true;
    };
    const i64 begin = task % pieces * kPiece;
    for_each_block(row, begin, least(begin + kPiece, length), label_block);
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
