// The strategy is described in plan.hpp.
#include "algorithms/select/cpu/bracket/bracket_row-inl.hpp"
#include "algorithms/select/cpu/bracket/plan.hpp"
#include "algorithms/select/cpu/shortcuts-inl.hpp"
#include "primitives/cpu/selector-inl.hpp"
#include "primitives/find_bin.hpp"

#include <atomic>
#include <hwy/highway.h>
#include <optional>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Settles a range by passes over the row.
template <class K> KeyRange select_by_radix(const RowTask<K> &task, KeyRange range) {
  while (!range.is_settled()) {
    const int shift = range.shift(kSelectDigit);
    const K low = K(range.low), span = K(range.high - range.low);
    std::atomic<i64> bins[kSelectBins] = {};
    share_row(task.threads, pieces_for(task.threads), task.row.length,
              [&](i64, i64 begin, i64 end) {
                i64 own[kSelectBins + 1] = {};
                for_each_block(task.row, begin, end, [&](const K *keys, i64, int count) {
                  for (int i = 0; i < count; ++i)
                    ++own[K(keys[i] - low) <= span ? K(keys[i] - low) >> shift : kSelectBins];
                  return true;
                });
                for (int b = 0; b < kSelectBins; ++b)
                  bins[b].fetch_add(own[b], std::memory_order_relaxed);
              });
    const auto bin =
        find_bin(range.rank, 0, int(span >> shift) + 1, [&](int b) { return bins[b].load(); });
    range = range.bin(bin.index, shift, bin.before);
  }
  return range;
}

// Counts a padded block against a bracket, and appends the keys strictly inside it to `kept`.
template <class K>
HWY_INLINE int filter_block(const K *keys, int count, BracketTally &tally, K *kept) {
  using Signed = std::make_signed_t<K>;
  const Tag<K> d;
  const Tag<Signed> ds;
  const K low = K(tally.low), high = K(tally.high);
  // AVX2 compares only signed integers, so the sign bit is flipped once for both bounds.
  const auto sign = hn::Set(ds, Signed(kSignBit<K>));
  const auto lows = hn::Xor(hn::Set(ds, Signed(low)), sign),
             highs = hn::Xor(hn::Set(ds, Signed(high)), sign);
  const int padded = int(round_up(count, 64));
  i64 below = 0, hits = 0;
#pragma unroll 4
  for (int i = 0; i < padded; i += hn::Lanes(d)) {
    const auto v = hn::Load(d, keys + i);
    const auto flipped = hn::Xor(hn::BitCast(ds, v), sign);
    const auto less = hn::Lt(flipped, lows);
    below += int(hn::CountTrue(ds, less));
    hits += int(hn::CompressStore(
        v, hn::RebindMask(d, hn::ExclusiveNeither(less, hn::Gt(flipped, highs))), d, kept + hits));
  }
  if (high == kMaxKey<K>) hits -= padded - count;
  tally.below += below;
  const i64 at_low = count_if(kept, hits, [low](K key) { return key == low; });
  const i64 at_high = low == high ? 0 : count_if(kept, hits, [high](K key) { return key == high; });
  tally.at_low += at_low;
  tally.at_high += at_high;
  if (at_low + at_high == 0 || at_low + at_high == hits) return int(hits - at_low - at_high);
  int inside = 0;
  for (int i = 0; i < hits; ++i) {
    const K key = kept[inside] = kept[i];
    inside += (key != low) & (key != high);
  }
  return inside;
}

// Starts a tally for each target, with its bounds.
template <class K>
void find_brackets(const RowTask<K> &task, const Sampling sampling, const Query &query,
                   BracketTally *tallies) {
  K *sample = static_cast<K *>(task.scratch);
  const Row<K> row = task.row;
  share_row(task.threads, task.threads, sampling.size, [&](i64, i64 begin, i64 end) {
    for (i64 s = begin; s < end; s += sampling.run) {
      const i64 first = sampling.index(s);
      for (int j = 0; j < sampling.run; ++j) sample[s + j] = row.raw(first + j);
    }
  });
  row.codec.encode(sample, sample, int(sampling.size));
  const i64 valid =
      counts_valid(query, row.codec) ? count_valid(sample, sampling.size) : sampling.size;
  Selector<K> selector(sample, sampling.size);
  for (int target = 0; target < query.count; ++target) {
    const Position ranks = sampling.bounds(query, target, valid, row.length);
    // An upper bound among the missing elements would make hits of them all.
    const K top = counts_valid(query, row.codec) ? K(kMaxKey<K> - 1) : kMaxKey<K>;
    const K high = ranks.high < valid ? selector.at(ranks.high) : top;
    const i64 low_rank = least(ranks.low, valid - 1);
    tallies[target] = {low_rank < 0 ? K(0) : selector.at(low_rank), high, 0, 0, 0, 0};
  }
}

// The one pass: completes the tallies, and leaves each target's candidates in the scratch, as far
// as they fit. Returns the number of valid elements, if the query depends on it.
template <class K>
i64 filter_row(const RowTask<K> &task, const Query &query, i64 capacity, BracketTally *tallies) {
  const int targets = query.count;
  const bool counts = counts_valid(query, task.row.codec);
  K *candidates = static_cast<K *>(task.scratch);
  i64 valid = counts ? 0 : task.row.length;
  const auto add = [](i64 &total, i64 amount) {
    return std::atomic_ref(total).fetch_add(amount, std::memory_order_relaxed);
  };
  const auto filter_piece = [&](i64, i64 begin, i64 end) {
    K staged[kHostTargets][2 * kHostBlock];
    BracketTally own[kHostTargets];
    i64 own_valid = 0;
    for (int t = 0; t < targets; ++t) own[t] = {tallies[t].low, tallies[t].high, 0, 0, 0, 0};
    const auto flush = [&](int t) {
      const i64 count = std::exchange(own[t].inside, 0), at = add(tallies[t].inside, count);
      if (at + count <= capacity) std::copy_n(staged[t], count, candidates + t * capacity + at);
    };
    for_each_block(task.row, begin, end, [&](const K *keys, i64, int count) {
      if (counts) own_valid += count_valid(keys, count);
      for (int t = 0; t < targets; ++t) {
        own[t].inside += filter_block(keys, count, own[t], staged[t] + own[t].inside);
        if (own[t].inside > kHostBlock / 2) flush(t);
      }
      return true;
    });
    add(valid, own_valid);
    for (int t = 0; t < targets; ++t) {
      flush(t);
      add(tallies[t].below, own[t].below);
      add(tallies[t].at_low, own[t].at_low);
      add(tallies[t].at_high, own[t].at_high);
    }
  };
  share_row(task.threads, pieces_for(task.threads), task.row.length, filter_piece);
  return valid;
}

template <class K, class Real>
void bracket_row(const RowTask<K> &task, const Sampling &sampling,
                 const Epilogue<K, Real> &epilogue, i64 out_step) {
  BracketTally tallies[kHostTargets];
  find_brackets(task, sampling, epilogue.query, tallies);
  const i64 valid = filter_row(task, epilogue.query, sampling.capacity, tallies);

  K *candidates = static_cast<K *>(task.scratch);
  std::optional<Selector<K>> selectors[kHostTargets];
  const auto settle = [&](int t, i64 rank, bool with_tie) {
    const KeyRange range = tallies[t].range_of(rank, kMaxKey<K>);
    if (!tallies[t].is_inside(rank) || tallies[t].inside > sampling.capacity)
      return select_by_radix(task, range);
    if (!selectors[t]) selectors[t].emplace(candidates + t * sampling.capacity, tallies[t].inside);
    return selectors[t]->settle(range.rank, with_tie);
  };
  epilogue.write(SettledRow(task, valid, settle), task.row, task.out, out_step);
}

template void bracket_row(const RowTask<u8> &, const Sampling &, const Epilogue<u8, float> &, i64);
template void bracket_row(const RowTask<u8> &, const Sampling &, const Epilogue<u8, double> &, i64);
template void bracket_row(const RowTask<u16> &, const Sampling &, const Epilogue<u16, float> &,
                          i64);
template void bracket_row(const RowTask<u16> &, const Sampling &, const Epilogue<u16, double> &,
                          i64);
template void bracket_row(const RowTask<u32> &, const Sampling &, const Epilogue<u32, float> &,
                          i64);
template void bracket_row(const RowTask<u32> &, const Sampling &, const Epilogue<u32, double> &,
                          i64);
template void bracket_row(const RowTask<u64> &, const Sampling &, const Epilogue<u64, float> &,
                          i64);
template void bracket_row(const RowTask<u64> &, const Sampling &, const Epilogue<u64, double> &,
                          i64);

template <class K>
void run_strategy(const host_bracket::Strategy &plan, const Job<op::Select> &job) {
  const Query &query = job.request.query;
  const i64 step = job.rows.out_step;
  with_epilogue<K>(job, [&](const auto &epilogue) {
    for_each_row<K>(plan, job, [&](RowTask<K> task) {
      if (select_by_shortcut(task, epilogue, step, 3)) return;
      auto batch = epilogue;
      for (int first = 0; first < query.count; first += kHostTargets) {
        batch.query = query.from(first, kHostTargets);
        bracket_row(task, plan.sampling, batch, step);
        task.out += kHostTargets * step;
      }
    });
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
