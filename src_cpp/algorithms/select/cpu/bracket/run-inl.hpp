// The strategy is described in plan.hpp.
#include "algorithms/select/cpu/bracket/bracket_row-inl.hpp"
#include "algorithms/select/cpu/bracket/bracketed_keys-inl.hpp"
#include "algorithms/select/cpu/bracket/plan.hpp"
#include "algorithms/select/cpu/shortcuts-inl.hpp"
#include "primitives/cpu/selector-inl.hpp"
#include "primitives/find_bin.hpp"

#include <atomic>
#include <hwy/highway.h>
#include <mutex>
#include <numeric>
#include <optional>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Calls visit(keys, count, valid) for each block of [begin, end).
template <class K, class Visit>
HWY_INLINE void for_each_block(KeySource<K> &source, int piece, i64 begin, i64 end, Visit visit) {
  alignas(64) K keys[kHostBlock];
  for (i64 first = begin; first < end; first += kHostBlock) {
    const int count = int(least<i64>(kHostBlock, end - first));
    visit(keys, count, source.read(first, count, keys, piece));
  }
}

// Writes how far above `low` each key of a block lies that is at most `span` above it. It returns
// their number.
template <class K> HWY_INLINE int offsets_within(const K *keys, int count, K low, K span, K *to) {
  const Tag<K> d;
  int found = 0;
  for (int i = 0; i < count; i += hn::Lanes(d)) {
    const auto offsets = hn::Sub(hn::Load(d, keys + i), hn::Set(d, low));
    const auto within = hn::AndNot(hn::Gt(offsets, hn::Set(d, span)), hn::FirstN(d, count - i));
    found += int(hn::CompressStore(offsets, within, d, to + found));
  }
  return found;
}

// Settles a range by passes over the row. Each also finds the range's least and greatest key, so
// ties end the search early.
template <class K> KeyRange select_by_radix(KeySource<K> &source, int threads, KeyRange range) {
  while (!range.is_settled()) {
    const int shift = range.shift(kSelectDigit);
    const K low = K(range.low), span = K(range.high - range.low);
    i64 bins[kSelectBins] = {};
    Ends<K> ends;
    std::mutex adding;
    share_row(threads, pieces_for(threads), source.length, [&](i64, i64 begin, i64 end) {
      i64 own[kSelectBins] = {};
      Ends<K> own_ends;
      for_each_block(source, source.kNoPiece, begin, end,
                     [&](const K *keys, int count, int) HWY_ATTR {
                       K offsets[kHostBlock + 64];
                       const int found = offsets_within(keys, count, low, span, offsets);
                       own_ends = own_ends.with(offsets, found);
                       for (int i = 0; i < found; ++i) ++own[offsets[i] >> shift];
                     });
      const std::lock_guard lock(adding);
      for (int b = 0; b < kSelectBins; ++b) bins[b] += own[b];
      ends = {least(ends.low, own_ends.low), greatest(ends.high, own_ends.high)};
    });
    const auto bin =
        find_bin(range.rank, 0, int(span >> shift) + 1, [&](int b) { return bins[b]; });
    range = range.bin(bin.index, shift, bin.before);
    range.low = clamped<u64>(K(low + ends.low), range.low, range.high);
    range.high = clamped<u64>(K(low + ends.high), range.low, range.high);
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

template <class K>
BracketedKeys<K>::BracketedKeys(KeySource<K> &source, const Sampling &sampling, const Query &query,
                                void *scratch, int threads)
    : source_(source), sampling_(sampling), scratch_(static_cast<K *>(scratch)), threads_(threads),
      targets_(query.count) {
  std::atomic<i64> sampled = 0;
  share_row(threads, threads, sampling.size, [&, sampling](i64, i64 begin, i64 end) {
    for (i64 first = begin; first < end; first += kHostBlock) {
      const int count = int(least<i64>(kHostBlock, end - first));
      i64 places[kHostBlock];
      for (int s = 0; s < count; s += sampling.run)
        std::iota(places + s, places + s + sampling.run, sampling.index(first + s));
      sampled += source.read_at(places, count, scratch_ + first);
    }
  });
  const i64 valid = sampled;
  Selector<K> selector(scratch_, sampling.size);
  for (int target = 0; target < targets_; ++target) {
    const Position ranks = sampling.bounds(query, target, valid, source.length);
    // An upper bound among the missing elements would make hits of them all.
    const K high = ranks.high < valid ? selector.at(ranks.high) : source.last_valid_key;
    const i64 low_rank = least(ranks.low, valid - 1);
    tallies_[target] = {low_rank < 0 ? K(0) : selector.at(low_rank), high, 0, 0, 0, 0};
  }
}

template <class K> Ends<K> BracketedKeys<K>::ends_of_sample() const {
  return Ends<K>().with_valid(scratch_, sampling_.size);
}

// It completes the tallies, and leaves each target's candidates in the scratch, as far as they fit.
template <class K> i64 BracketedKeys<K>::filter() {
  const int targets = targets_;
  const i64 capacity = sampling_.capacity;
  i64 valid = 0;
  const auto add = [](i64 &total, i64 amount) {
    return std::atomic_ref(total).fetch_add(amount, std::memory_order_relaxed);
  };
  const auto filter_piece = [&](i64 piece, i64 begin, i64 end) {
    K staged[kHostTargets][2 * kHostBlock];
    BracketTally own[kHostTargets];
    i64 own_valid = 0;
    for (int t = 0; t < targets; ++t) own[t] = {tallies_[t].low, tallies_[t].high, 0, 0, 0, 0};
    const auto flush = [&](int t) {
      const i64 count = std::exchange(own[t].inside, 0), at = add(tallies_[t].inside, count);
      if (at + count <= capacity) std::copy_n(staged[t], count, scratch_ + t * capacity + at);
    };
    for_each_block(source_, int(piece), begin, end, [&](const K *keys, int count, int valid_here) {
      own_valid += valid_here;
      for (int t = 0; t < targets; ++t) {
        own[t].inside += filter_block(keys, count, own[t], staged[t] + own[t].inside);
        if (own[t].inside > kHostBlock / 2) flush(t);
      }
    });
    add(valid, own_valid);
    for (int t = 0; t < targets; ++t) {
      flush(t);
      add(tallies_[t].below, own[t].below);
      add(tallies_[t].at_low, own[t].at_low);
      add(tallies_[t].at_high, own[t].at_high);
    }
  };
  share_row(threads_, pieces_of_pass(threads_), source_.length, filter_piece);
  return valid;
}

template <class K> KeyRange BracketedKeys<K>::settle(int target, i64 rank, bool with_tie) {
  const BracketTally &tally = tallies_[target];
  const KeyRange range = tally.range_of(rank, kMaxKey<K>);
  if (!tally.is_inside(rank) || tally.inside > sampling_.capacity)
    return select_by_radix(source_, threads_, range);
  std::optional<Selector<K>> &selector = selectors_[target];
  if (!selector) selector.emplace(scratch_ + target * sampling_.capacity, tally.inside);
  return selector->settle(range.rank, with_tie);
}

template class BracketedKeys<u8>;
template class BracketedKeys<u16>;
template class BracketedKeys<u32>;
template class BracketedKeys<u64>;

// Unless it `counts`, every element is valid.
template <class K> class RowKeys final : public KeySource<K> {
public:
  RowKeys(const Row<K> &row, bool counts)
      : KeySource<K>(row.length, K(kMaxKey<K> - counts)), row_(row), counts_(counts) {}

  int read(i64 first, int count, K *keys, int) override {
    read_block(row_, first, count, keys);
    return valid_among(keys, count);
  }

  int read_at(const i64 *places, int count, K *keys) override {
    for (int i = 0; i < count; ++i) keys[i] = row_.raw(never_gathered(places[i]));
    row_.codec.encode(keys, keys, count);
    return valid_among(keys, count);
  }

private:
  int valid_among(const K *keys, int count) const {
    return counts_ ? int(count_valid(keys, count)) : count;
  }

  const Row<K> row_;
  const bool counts_;
};

template <class K, class Real>
void bracket_row(const RowTask<K> &task, const Sampling &sampling,
                 const Epilogue<K, Real> &epilogue, i64 out_step) {
  RowKeys<K> source(task.row, counts_valid(epilogue.query, task.row.codec));
  BracketedKeys<K> keys(source, sampling, epilogue.query, task.scratch, task.threads);
  const auto settle = [&](int target, i64 rank, bool with_tie) {
    return keys.settle(target, rank, with_tie);
  };
  epilogue.write(SettledRow(task, keys.filter(), settle), task.row, task.out, out_step);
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
