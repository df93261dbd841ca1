// A long slice without weights, by the method of host_bracket: a sample encloses each wanted rank,
// and one pass keeps what lies between. The robust statistics take such a pass for each question.
#if defined(SEL_STATISTICS_BRACKETED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_STATISTICS_BRACKETED_INL
#undef SEL_STATISTICS_BRACKETED_INL
#else
#define SEL_STATISTICS_BRACKETED_INL
#endif

#include "algorithms/select/cpu/bracket/bracketed_keys-inl.hpp"
#include "algorithms/statistics/cpu/block-inl.hpp"
#include "algorithms/statistics/quantiles.hpp"
#include "algorithms/statistics/spread_search.hpp"

#include <atomic>
#include <hwy/highway.h>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// What a slice's brackets may use.
struct BracketMeans {
  Sampling sampling;
  void *scratch;
  int threads;
};

template <class K> class SliceKeys final : public KeySource<K> {
public:
  std::atomic<bool> has_missing = false;

  SliceKeys(const Slices<K> &slices, const Slice &slice)
      : KeySource<K>(slice.length, slices.last_valid_key()), slices_(slices), slice_(slice) {}

  int read(i64 first, int count, K *keys, int) override {
    const int kept = read_kept(slices_, slice_, first, count, keys);
    std::fill(keys + count, keys + round_up(count, 64), kMaxKey<K>);
    const int valid = valid_among(keys, count, kept);
    if (valid < kept && !has_missing.load(std::memory_order_relaxed)) has_missing = true;
    return valid;
  }

  int read_at(const i64 *places, int count, K *keys) override {
    int kept = 0;
    for (int i = 0; i < count; ++i) keys[i] = slices_.raw(slice_, index_at(places[i]));
    slices_.input.codec.encode(keys, keys, count);
    for (int i = 0; i < count; ++i) {
      const bool is_kept = slices_.where.keeps(slice_.where, index_at(places[i]));
      keys[i] |= K(K(is_kept) - 1);
      kept += is_kept;
    }
    return valid_among(keys, count, kept);
  }

private:
  i64 index_at(i64 place) const { return never_gathered(slices_.index(slice_, place)); }

  int valid_among(const K *keys, int count, int kept) const {
    return slices_.input.codec.can_be_missing() ? int(count_valid(keys, count)) : kept;
  }

  const Slices<K> &slices_;
  const Slice &slice_;
};

// A ranked slice for statistics/quantiles.hpp.
template <class K> class BracketedSlice : public SoleReader {
public:
  BracketedSlice(const Slices<K> &slices, const Slice &slice, const Query &query,
                 const BracketMeans &means)
      : slices_(slices), slice_(slice), threads_(means.threads), source_(slices, slice),
        keys_(source_, means.sampling, skipping(query), means.scratch, means.threads),
        total_(keys_.filter()) {}

  i64 total() const { return total_; }
  bool has_missing() const { return source_.has_missing; }

  // The ranks that are asked for next are those of this target.
  void turn_to(int target) { target_ = target; }

  K key_at(i64 rank) {
    return rank < total_ ? K(keys_.settle(target_, rank, false).low) : kMaxKey<K>;
  }

  statistics::Element<K> locate(K key, i64 rank) {
    const i64 tie = rank == statistics::kFirstTie ? 0 : keys_.settle(target_, rank, true).rank;
    const i64 index = index_of_tie(slices_, slice_, threads_, key, tie);
    return {slices_.raw(slice_, index), index};
  }

private:
  // The brackets are for the valid elements, whether or not a missing one spoils the result.
  static Query skipping(Query query) { return query.skip_missing = true, query; }

  const Slices<K> &slices_;
  const Slice &slice_;
  const int threads_;
  SliceKeys<K> source_;
  BracketedKeys<K> keys_;
  const i64 total_;
  int target_ = 0;
};

template <class K, class Real>
void write_bracketed(const statistics::QuantileEpilogue<K, Real> &quantiles,
                     const Slices<K> &slices, const Slice &slice, const BracketMeans &means) {
  auto batch = quantiles;
  for (int first = 0; first < quantiles.query.count; first += kHostTargets) {
    batch.query = quantiles.query.from(first, kHostTargets);
    BracketedSlice<K> ranked(slices, slice, batch.query, means);
    for (int target = 0; target < batch.query.count; ++target) {
      ranked.turn_to(target);
      batch.write(ranked, slice.out + first * quantiles.target_step, target, kHostTargets);
    }
    batch.empty = nullptr; // it has a flag for the slice, and not one for each target
  }
}

// The keys of the values or distances that a search asks about. Its pass also sums the values up.
template <class K, class Real> class MeasureKeys final : public KeySource<BitsOf<Real>> {
public:
  using M = BitsOf<Real>;
  using Search = statistics::SpreadSearch<Real>;

  MeasureKeys(const statistics::SpreadEpilogue<K, Real> &spread, const Slices<K> &slices,
              const Slice &slice, const Search &search, int pieces)
      : KeySource<M>(slice.length, kMaxKey<M> - 1), reals_(spread.reals), slices_(slices),
        slice_(slice), search_(search), sums_(spread.clips && search.asks == Search::Asks::values),
        pieces_(pieces) {}

  int read(i64 first, int count, M *keys, int piece) override {
    SliceBlock<K> block(slices_, slice_);
    block.read(first, count);
    Real values[kHostBlock];
    const int valid = measure(block.keys, block.kept, count, values, keys);
    std::fill(keys + count, keys + round_up(count, 64), kMaxKey<M>);
    if (!sums_ || piece == this->kNoPiece) return valid;
    pieces_[piece].moments.add(block_moments(values, count, search_.kept.frame));
    pieces_[piece].ends = pieces_[piece].ends.with_valid(keys, count);
    return valid;
  }

  int read_at(const i64 *places, int count, M *keys) override {
    K sampled[kHostBlock];
    u8 kept[kHostBlock];
    for (int i = 0; i < count; ++i) {
      const i64 index = never_gathered(slices_.index(slice_, places[i]));
      sampled[i] = slices_.raw(slice_, index), kept[i] = slices_.where.keeps(slice_.where, index);
    }
    slices_.input.codec.encode(sampled, sampled, count);
    Real values[kHostBlock];
    return measure(sampled, kept, count, values, keys);
  }

  // The pieces are added in a fixed order, so that every run gets the same sums.
  statistics::Summary<Real> summary(i64 count) const {
    Piece all;
    for (const Piece &piece : pieces_) {
      all.moments.add(piece.moments.template as<double>());
      all.ends = {least(all.ends.low, piece.ends.low), greatest(all.ends.high, piece.ends.high)};
    }
    return {count, values_of(all.ends), all.moments.template as<Real>()};
  }

  static statistics::Bounds<Real> values_of(Ends<M> ends) {
    return {statistics::real_of<Real>(ends.low), statistics::real_of<Real>(ends.high)};
  }

private:
  struct alignas(kCacheLine) Piece {
    RunningMoments moments;
    Ends<M> ends;
  };

  // An element that takes no part gets the value NaN. It returns the number of the others.
  HWY_NOINLINE int measure(const K *elements, const u8 *kept, int count, Real *HWY_RESTRICT values,
                           M *HWY_RESTRICT keys) const {
    to_reals(reals_, elements, values, count);
    const K last = slices_.last_valid_key();
    const statistics::Bounds<Real> bounds = search_.bounds;
    int valid = 0;
    for (int i = 0; i < count; ++i) {
      const bool takes_part = (kept[i] != 0) & (elements[i] <= last) & bounds.hold(values[i]);
      values[i] = takes_part ? values[i] : statistics::nan<Real>();
      valid += takes_part;
    }
    if (search_.asks == Search::Asks::distances) {
      const statistics::Centre<Real> centre = search_.centre;
      for (int i = 0; i < count; ++i) values[i] = statistics::absolute(centre.deviation(values[i]));
    }
    for (int i = 0; i < count; ++i) keys[i] = statistics::key_of(values[i]);
    return valid;
  }

  const statistics::Reals<K, Real> reals_;
  const Slices<K> &slices_;
  const Slice &slice_;
  const Search &search_;
  const bool sums_;
  std::vector<Piece> pieces_;
};

template <class K, class Real>
void write_bracketed(const statistics::SpreadEpilogue<K, Real> &spread, const Slices<K> &slices,
                     const Slice &slice, const BracketMeans &means) {
  using Source = MeasureKeys<K, Real>;
  using Asks = typename Source::Search::Asks;
  const Query median{
      .method = Method::Linear, .skip_missing = true, .count = 1, .first = {Query::kHalf}};
  typename Source::Search search{};
  for (search.start(spread); search.asks != Asks::nothing;) {
    Source source(spread, slices, slice, search, pieces_of_pass(means.threads));
    BracketedKeys<BitsOf<Real>> keys(source, means.sampling, median, means.scratch, means.threads);
    search.guess_frame(source.values_of(keys.ends_of_sample()),
                       statistics::real_of<Real>(keys.low_bound(0)));
    const i64 count = keys.filter();
    if (search.asks == Asks::values) search.take(source.summary(count));
    const auto at = [&](i64 rank) {
      return count > 0 ? statistics::real_of<Real>(keys.settle(0, rank, false).low) : 0;
    };
    search.advance(spread, slice.out, {at((count - 1) / 2), at(count / 2)});
  }
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
