// The strategy is described in plan.hpp.
#include "algorithms/ragged/cpu/lanes-inl.hpp"
#include "algorithms/ragged/cpu/rows-inl.hpp"
#include "algorithms/ragged/offsets.hpp"

#include <hwy/highway.h>
#include <stdexcept>
#include <string>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

namespace ragged_rows {

// What a request does with a queue of short rows, and with one long row.
template <class K> struct Ways {
  std::function<void(const QueuedRows<K> &)> queued;
  std::function<void(const LongRow<K> &)> single;
};

template <class K> class Dealer {
public:
  template <class R>
  Dealer(const host_ragged::Strategy &plan, const Job<R> &job, const RaggedRows<K> &rows)
      : plan_(plan), rows_(rows),
        first_space_(plan.space(job, static_cast<char *>(job.workspace) + plan.gathered_bytes)),
        merges_(list_merges(int(ceil_div(plan.lanes_length, kBlock)), merge_table_)) {}

  void deal(const Ways<K> &ways) const {
    const i64 pieces = pieces_for(plan_.threads), first_work = work_before(0);
    const i64 piece_work = (work_before(rows_.count) - first_work) / pieces + 1;
    const auto first_row = [&](i64 piece) {
      return partition_point(
          rows_.count, [&](i64 row) { return work_before(row) < first_work + piece * piece_work; });
    };
    share(plan_.threads, pieces, [&](int worker, i64 piece) {
      deal_piece(ways, space_of(worker), first_row(piece), first_row(piece + 1));
    });

    // A row that all threads share is longer than the steps of this search.
    for (i64 place = plan_.alone_length; place < rows_.starts[rows_.count];) {
      const i64 row =
          partition_point(rows_.count, [&](i64 r) { return rows_.starts[r + 1] <= place; });
      if (length_of(row) > plan_.alone_length)
        ways.single(long_row(row, first_space_.keys, plan_.shared_bytes, plan_.threads));
      place = greatest(place + plan_.alone_length, rows_.starts[row + 1]);
    }
  }

private:
  i64 work_before(i64 row) const { return rows_.work_before(row, host_ragged::kRowWeight); }
  i64 length_of(i64 row) const { return rows_.starts[row + 1] - rows_.starts[row]; }

  host_ragged::Space space_of(int worker) const {
    const auto own = [&](void *at) {
      return static_cast<char *>(at) + worker * first_space_.bytes;
    };
    return {own(first_space_.keys), own(first_space_.entries), own(first_space_.scratch), 0};
  }

  LongRow<K> long_row(i64 row, void *scratch, i64 scratch_bytes, int threads) const {
    const i64 start = rows_.starts[row];
    return {
        {rows_.stretch(start, length_of(row)), {}, 0, scratch, threads, row}, start, scratch_bytes};
  }

  HWY_NOINLINE void deal_piece(const Ways<K> &ways, const host_ragged::Space &space, i64 first,
                               i64 end) const {
    const i64 *const starts = rows_.starts, lanes_length = plan_.lanes_length;
    Queue queues[kClasses];
    const auto flush = [&](int number) {
      const int lines = int(least<i64>(kClassLengths[number], lanes_length));
      ways.queued(QueuedRows<K>(rows_, queues[number], lines, space, merges_));
      queues[number].count = 0;
    };
    for (i64 row = first; row < end; ++row) {
      const i64 length = starts[row + 1] - starts[row];
      if (HWY_LIKELY(length <= lanes_length)) {
        __builtin_prefetch(rows_.data + starts[row] * rows_.step);
        Queue &queue = queues[kClassOf[length]];
        queue.rows[queue.count++] = row;
        if (queue.count == kHostLanes) flush(kClassOf[length]);
      } else if (length <= plan_.alone_length) {
        ways.single(long_row(row, space.scratch, plan_.alone_bytes, 1));
      }
    }
    for (int number = 0; number < kClasses; ++number) {
      if (queues[number].count != 0) flush(number);
    }
  }

  const host_ragged::Strategy &plan_;
  const RaggedRows<K> rows_;
  const host_ragged::Space first_space_;
  BlockMerge merge_table_[host_ragged::kLongestInLanes / kBlock * kMergesPerBlock];
  const std::span<const BlockMerge> merges_;
};

// The same rows, with the elements moved to where their indices are in `order`.
template <class K> RaggedRows<K> gathered(RaggedRows<K> rows, int threads, K *to) {
  const i64 count = rows.starts[rows.count];
  if (count == 0) return rows;
  share_row(threads, threads, count, [&](i64, i64 begin, i64 end) {
    const RaggedRows<K> own = rows;
    for (i64 i = begin; i < end; ++i) to[i] = own.data[never_gathered(index_at(own, i) * own.step)];
  });
  rows.data = to, rows.step = 1;
  return rows;
}

template <class K> void copy_outside(const RaggedRows<K> rows, const Output<K> output) {
  for (const auto &[begin, end] : {std::pair<i64, i64>{0, rows.starts[0]},
                                   std::pair<i64, i64>{rows.starts[rows.count], rows.length}}) {
    for (i64 i = begin; output.values && i < end; ++i) output.values[i] = value_at(rows, i);
    for (i64 i = begin; output.indices && i < end; ++i) output.indices.set(i, i);
  }
}

// `starts` have been copied from offsets of this type, and `place` is the first that is bad.
[[noreturn]] inline void refuse_offsets(const i64 *starts, i64 place, Type type, i64 length) {
  const auto described = [&](i64 i) {
    const int spare = 64 - 8 * size_of(type);
    return "offsets[" + std::to_string(i) + "] is " +
           (is_signed_integer(type) ? std::to_string(i64(u64(starts[i]) << spare) >> spare)
                                    : std::to_string(u64(starts[i])));
  };
  if (place > 0 && u64(starts[place]) < u64(starts[place - 1]))
    throw std::invalid_argument("offsets must not fall, but " + described(place - 1) + " and " +
                                described(place));
  throw std::invalid_argument("offsets must be from 0 to the length of x, " +
                              std::to_string(length) + ", but " + described(place));
}

} // namespace ragged_rows

template <class K>
void run_strategy(const host_ragged::Strategy &plan, const Job<op::CheckOffsets> &job) {
  const ragged::GivenOffsets<K> offsets(job);
  i64 *const starts = job.request.starts.data;
  const auto is_bad = [starts, limit = u64(offsets.limit)](i64 i) {
    return (u64(starts[i]) > limit) | (starts[i] < starts[greatest<i64>(i - 1, 0)]);
  };
  // The copies are checked, since the offsets may change. Each block but for its first is checked
  // while it is in the cache.
  std::atomic<bool> has_bad = false;
  share(plan.threads, ceil_div(offsets.count, kHostBlock), [&](int, i64 block) HWY_ATTR {
    const ragged::GivenOffsets<K> own = offsets;
    const i64 begin = block * kHostBlock, end = least(begin + kHostBlock, own.count);
    for (i64 i = begin; i < end; ++i) starts[i] = i64(own[i]);
    u64 bad = 0;
    for (i64 i = begin + 1; i < end; ++i)
      bad |= (u64(starts[i]) > own.limit) | (starts[i] < starts[i - 1]);
    if (bad) has_bad = true;
  });
  i64 place = 0;
  while (place < offsets.count && !is_bad(place)) place += has_bad ? 1 : kHostBlock;
  if (place >= offsets.count) return;
  if (job.request.refuses_bad)
    ragged_rows::refuse_offsets(starts, place, job.type, job.request.length);
  std::fill_n(starts, offsets.count, 0);
}

template <class K>
void run_strategy(const host_ragged::Strategy &plan, const Job<op::RaggedSort> &job) {
  using namespace ragged_rows;
  RaggedRows<K> rows(job);
  const Output<K> output = output_of<K>(job);
  const i64 k = job.request.k;
  if (rows.order) rows = gathered(rows, plan.threads, static_cast<K *>(job.workspace));
  if (k == 0) copy_outside(rows, output);
  const auto queued = [&](const QueuedRows<K> &own) {
    if (k != 0) return top_k_queued(own, output, k);
    output.indices ? argsort_queued(own, output) : sort_queued(own, output.values);
  };
  const auto single = [&](const LongRow<K> &row) {
    k != 0 ? top_k_long(plan, job, row) : sort_long(plan, job, row);
  };
  Dealer<K>(plan, job, rows).deal({std::ref(queued), std::ref(single)});
}

template <class K>
void run_strategy(const host_ragged::Strategy &plan, const Job<op::Quantiles> &job) {
  using namespace ragged_rows;
  statistics::with_statistic<K>(job, [&](const auto &quantiles) {
    const auto queued = [&](const QueuedRows<K> &own) {
      select_queued(own, quantiles, job.request.group_step);
    };
    const auto single = [&](const LongRow<K> &row) { select_long(plan, job, quantiles, row); };
    Dealer<K>(plan, job, RaggedRows<K>(job)).deal({std::ref(queued), std::ref(single)});
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
