// The passes of search.hpp, over a slice with weights.
#if defined(SEL_STATISTICS_PASSES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_STATISTICS_PASSES_INL
#undef SEL_STATISTICS_PASSES_INL
#else
#define SEL_STATISTICS_PASSES_INL
#endif

#include "algorithms/statistics/cpu/block-inl.hpp"
#include "algorithms/statistics/cpu/search.hpp"
#include "primitives/cpu/threads.hpp"

#include <bit>
#include <hwy/highway.h>
#include <mutex>
#include <numeric>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

using host_statistics::Findings;
using host_statistics::Measure;
using host_statistics::Pass;

// A bit for each element of a block. The arrays that it is given have room for a whole block.
class Marks {
public:
  explicit Marks(int count) : words_(int(ceil_div(count, 64))) {
    std::fill_n(bits_, words_, ~u64(0));
    bits_[words_ - 1] >>= words_ * 64 - count;
  }

  // Unmarks those whose values are not in [low, high].
  template <class T> HWY_INLINE void keep_within(const T *values, T low, T high) {
    const Tag<T> d;
    const auto from = hn::Set(d, low), span = hn::Set(d, T(high - low));
    for (int word = 0; word < words_; ++word) {
      u64 outside = 0;
#pragma unroll
      for (int i = 0; i < 64; i += hn::MaxLanes(d)) {
        const auto offsets = hn::Sub(hn::LoadU(d, values + 64 * word + i), from);
        outside |= hn::BitsFromMask(d, hn::Gt(offsets, span)) << i;
      }
      bits_[word] &= ~outside;
    }
  }

  HWY_INLINE Marks without(const Marks &other) const {
    Marks rest = *this;
    for (int word = 0; word < words_; ++word) rest.bits_[word] &= ~other.bits_[word];
    return rest;
  }

  HWY_INLINE int count() const {
    int count = 0;
    for (int word = 0; word < words_; ++word) count += std::popcount(bits_[word]);
    return count;
  }

  template <class Visit> HWY_INLINE void for_each(Visit visit) const {
    for (int word = 0; word < words_; ++word) {
      for (u64 rest = bits_[word]; rest; rest &= rest - 1)
        visit(64 * word + std::countr_zero(rest));
    }
  }

  // Puts the marked values together. `to` has room for a vector more, and may be `values`.
  template <class T> HWY_INLINE void compress(const T *values, T *to) const {
    const Tag<T> d;
    for (int i = 0; i < 64 * words_; i += hn::Lanes(d)) {
      const u64 bits = bits_[i / 64] >> i % 64;
      const auto marked = hn::LoadMaskBits(d, reinterpret_cast<const u8 *>(&bits));
      to += hn::CompressStore(hn::LoadU(d, values + i), marked, d, to);
    }
  }

private:
  u64 bits_[kHostBlock / 64];
  int words_;
};

// One thread's pass over a stretch of a slice.
template <class K> class PassReader {
public:
  Findings found;

  // It adds to `bins`.
  PassReader(const Slices<K> &slices, const Slice &slice, const Pass &pass, u64 *bins)
      : block_(slices, slice), weights_(slices.weights), pass_(pass), bins_(bins) {}

  void read(i64 begin, i64 end) {
    block_.for_each(begin, end, [&]() HWY_ATTR {
      Marks marks(block_.count);
      if (block_.slices.where.data) marks.keep_within<u8>(block_.kept, 1, 1);
      if (pass_.measure == Measure::key) return tally(block_.keys, marks);
      marks.keep_within(block_.keys, K(pass_.picked), K(pass_.picked));
      tally_places(marks);
    });
  }

private:
  static constexpr int kRoom = kHostBlock + 64;

  // Indices, or the bits that lie there.
  HWY_NOINLINE void tally_places(const Marks &marks) {
    u64 measures[kHostBlock];
    marks.for_each([&](int i) {
      const i64 index = block_.index(i);
      measures[i] = pass_.measure == Measure::bits ? block_.slices.raw(block_.slice, index) : index;
    });
    tally(measures, marks);
  }

  template <class M> HWY_NOINLINE void tally(const M *measures, const Marks &marks) {
    Marks hits = marks;
    hits.keep_within(measures, M(pass_.low), M(pass_.high));
    const int count = hits.count();
    constexpr int kSparse = 16; // elements to a hit. After the first pass there are often more
    if (count * kSparse < block_.count && !pass_.weighs_all) {
      hits.for_each([&](int i) { count_one(measures[i], i); });
    } else if (size_of(weights_.type) == 8) {
      count_weighed<u64>(measures, marks, hits);
    } else {
      count_weighed<u32>(measures, marks, hits);
    }
  }

  HWY_INLINE void count_one(u64 measure, int i) {
    const u64 magnitude = weights_.magnitude(block_.slice.weights, block_.index(i));
    const u64 mass = weights_.codec.mass(magnitude, pass_.weight_shift);
    if (mass == 0) return;
    bins_[(measure - pass_.low) >> pass_.shift] += mass;
    if (measure >= pass_.least_from) found.least = least(found.least, measure);
    if (measure <= pass_.greatest_up_to) found.greatest = greatest(found.greatest, measure);
  }

  template <class Word, class M>
  HWY_INLINE void count_weighed(const M *measures, const Marks &marks, Marks hits) {
    Word magnitudes[kRoom];
    block_.weigh(magnitudes);
    if (pass_.weighs_all)
      marks.without(hits).for_each(
          [&](int i) { found.outside = greatest<u64>(found.outside, magnitudes[i]); });
    hits.keep_within<Word>(magnitudes, 1, kMaxKey<Word>);
    const int count = hits.count();
    M together[kRoom];
    if (count < block_.count) {
      hits.compress(magnitudes, magnitudes);
      hits.compress(measures, together), measures = together;
    }
    found.heaviest = greatest<u64>(found.heaviest, Ends<Word>{}.with(magnitudes, count).high);
    const WeightCodec codec = weights_.codec;
    const int shift = pass_.weight_shift;
    if (pass_.is_guess && count > 0 && codec.shift_for(found.heaviest) < shift) return;
    u64 masses[kHostBlock];
    if (weights_.type == Type::Float32) {
      const WeightCodec::Float32Masses mass_of(shift);
      for (int i = 0; i < count; ++i) masses[i] = mass_of(u32(magnitudes[i]));
    } else {
      for (int i = 0; i < count; ++i) masses[i] = codec.mass(magnitudes[i], shift);
    }
    if (pass_.only_totals) return void(bins_[0] += std::reduce(masses, masses + count));
    count_all(measures, count, masses);
  }

  // All are in range, and have mass.
  template <class M> HWY_INLINE void count_all(const M *measures, int count, const u64 *masses) {
    u64 *const bins = bins_;
    const M low = M(pass_.low), from = M(pass_.least_from), up_to = M(pass_.greatest_up_to);
    const int shift = pass_.shift;
    M lowest = kMaxKey<M>, highest = 0;
    u32 places[kHostBlock];
    for (int i = 0; i < count; ++i) {
      const M measure = measures[i];
      places[i] = u32(M(measure - low) >> shift);
      lowest = least(lowest, M(measure | (M(measure >= from) - 1)));
      highest = greatest(highest, M(measure & (0 - M(measure <= up_to))));
    }
    found.merge({lowest, highest, 0, 0});
    constexpr int kLine = kCacheLine / sizeof(u32);
    int done = 0;
    for (; done + kLine <= count; done += kLine) {
      block_.fetch_ahead(done);
      repeat(Unrolled<kLine>{}, [&](int i) { bins[places[done + i]] += masses[done + i]; });
    }
#pragma clang loop vectorize(disable)
    for (; done < count; ++done) bins[places[done]] += masses[done];
  }

  SliceBlock<K> block_;
  const Weights &weights_;
  const Pass pass_;
  u64 *const bins_;
};

// Leaves in `up_to` the mass up to each bin.
template <class K>
Findings make_pass(const Slices<K> &slices, const Slice &slice, const Pass &pass, int threads,
                   u64 *up_to) {
  const int bins = pass.last_bin() + 1;
  Findings found;
  std::mutex adding;
  std::fill_n(up_to, bins, 0);
  share_row(threads, pieces_for(threads), slice.length, [&](i64, i64 begin, i64 end) {
    u64 own[kSelectBins];
    if (threads > 1) std::fill_n(own, bins, 0);
    PassReader<K> reader(slices, slice, pass, threads > 1 ? own : up_to);
    reader.read(begin, end);
    if (threads == 1) return void(found = reader.found);
    const std::lock_guard lock(adding);
    found.merge(reader.found);
    for (int bin = 0; bin < bins; ++bin) up_to[bin] += own[bin];
  });
  std::partial_sum(up_to, up_to + bins, up_to);
  return found;
}

template <class K, class Real>
void write_in_passes(const statistics::QuantileEpilogue<K, Real> &quantiles,
                     const Slices<K> &slices, const Slice &slice, int threads) {
  // The passes that weigh every element are the same for all targets, so the others start from the
  // last of the first target's.
  Pass opening = host_statistics::first_pass(slices, slice);
  Findings of_all;
  u64 all_up_to[kSelectBins], up_to[kSelectBins];
  for (int target = 0; target < quantiles.query.count; ++target) {
    host_statistics::WeighedSearch<K, Real> search(quantiles, slices, slice, target, opening);
    if (target > 0) search.advance(of_all, all_up_to);
    while (search.pass.measure != Measure::none && search.pass.weighs_all) {
      of_all = make_pass(slices, slice, opening = search.pass, threads, all_up_to);
      const u64 outside = quantiles.query.skip_missing ? 0 : of_all.outside;
      if (opening.is_guess) check_weights(slices.weights, greatest(of_all.heaviest, outside));
      search.advance(of_all, all_up_to);
    }
    while (search.pass.measure != Measure::none)
      search.advance(make_pass(slices, slice, search.pass, threads, up_to), up_to);
  }
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
