// The passes of summary/search.hpp, over a slice of any length.
#if defined(SEL_HOST_SUMMARY_PASSES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_HOST_SUMMARY_PASSES_INL
#undef SEL_HOST_SUMMARY_PASSES_INL
#else
#define SEL_HOST_SUMMARY_PASSES_INL
#endif

#include "simd/threads.hpp"
#include "strategies/host_summary/block-inl.hpp"
#include "strategies/summary/search.hpp"

#include <atomic>
#include <hwy/highway.h>
#include <numeric>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

using summary::Findings;
using summary::Measure;
using summary::Pass;

// One thread's pass over a stretch of a slice.
template <class K, class Real> class PassReader {
public:
  Findings<Real> found = Findings<Real>::none();
  u64 bins[kSelectBins + 1] = {}; // the last takes what is out of range

  PassReader(const Slices<K> &slices, const Slice &slice, Type type, const Pass<K, Real> &pass)
      : block_(slices, slice), reals_{type, slices.input.codec}, pass_(pass) {}

  void read(i64 begin, i64 end) {
    RunningMoments moments;
    block_.for_each(begin, end, [&] {
      mark_inside();
      if (pass_.measure == Measure::key) return tally(block_.keys);
      if (pass_.measure == Measure::weight) return weigh();
      if (pass_.measure == Measure::moments) return moments.add(sum());
      if (pass_.measure == Measure::distance) return tally_distances();
      tally_places();
    });
    found.moments = moments.template as<Real>();
  }

private:
  HWY_NOINLINE void mark_inside() {
    const summary::Window<K> window = pass_.window;
    u8 outside = 0;
    for (int i = 0, n = block_.count; i < n; ++i) {
      inside_[i] = block_.kept[i] & window.holds(block_.keys[i]);
      outside |= block_.kept[i] ^ inside_[i];
    }
    if (pass_.measure != Measure::weight) found.outside |= outside;
  }

  HWY_NOINLINE void weigh() {
    block_.weigh(masses_);
    u64 within = found.greatest, outside = found.outside;
    for (int i = 0, n = block_.count; i < n; ++i) {
      within = greatest(within, inside_[i] ? masses_[i] : 0);
      outside = greatest(outside, inside_[i] ? 0 : masses_[i]);
    }
    found.greatest = within, found.outside = outside;
  }

  HWY_NOINLINE summary::Moments<Real> sum() {
    Real values[kHostBlock];
    to_reals(reals_, block_.keys, values, block_.count);
    const Real middle = pass_.frame.origin * pass_.frame.unscale; // which adds nothing
    for (int i = 0, n = block_.count; i < n; ++i) values[i] = inside_[i] ? values[i] : middle;
    return block_moments(values, block_.count, pass_.frame);
  }

  HWY_NOINLINE void tally_distances() {
    Real values[kHostBlock];
    BitsOf<Real> distances[kHostBlock];
    to_reals(reals_, block_.keys, values, block_.count);
    const summary::Centre<Real> centre = pass_.centre;
    for (int i = 0, n = block_.count; i < n; ++i)
      distances[i] = std::bit_cast<BitsOf<Real>>(summary::absolute(centre.deviation(values[i])));
    tally(distances);
  }

  // Indices, or the bits that lie there.
  HWY_NOINLINE void tally_places() {
    u64 measures[kHostBlock] = {};
    for_each_set(inside_, [&](int i) {
      const i64 index = block_.index(i);
      measures[i] = pass_.measure == Measure::bits ? block_.slices.raw(block_.slice, index) : index;
    });
    tally(measures);
  }

  template <class Visit> HWY_INLINE void for_each_set(const u8 *flags, Visit visit) const {
    const Tag<u8> d;
    for (int first = 0; first < block_.count; first += hn::Lanes(d)) {
      const auto loaded = hn::LoadN(d, flags + first, block_.count - first);
      for (u64 set = hn::BitsFromMask(d, hn::Ne(loaded, hn::Zero(d))); set; set &= set - 1)
        visit(first + __builtin_ctzll(set));
    }
  }

  // After the first pass few elements are in range. Those are put together, and only they weighed.
  template <class M> HWY_NOINLINE void tally(const M *measures) {
    constexpr int kSparse = 8; // elements to a hit
    const M low = M(pass_.low), span = M(pass_.high - pass_.low);
    const int n = block_.count;
    for (int i = 0; i < n; ++i) inside_[i] &= M(measures[i] - low) <= span;
    const bool weighs = block_.slices.weights.data;
    if (count_if(inside_, n, [](u8 hit) { return hit; }) * kSparse > n) {
      if (weighs) block_.weigh(masses_);
      return count(measures, n, weighs);
    }
    M few[kHostBlock / kSparse];
    int hits = 0;
    for_each_set(inside_, [&](int i) {
      if (weighs) masses_[hits] = block_.magnitude(i);
      few[hits++] = measures[i];
    });
    std::fill_n(inside_, hits, 1);
    count(few, hits, weighs);
  }

  // Those that are marked inside. With weights, `masses_` has their magnitudes.
  template <class M> HWY_INLINE void count(const M *measures, int n, bool weighs) {
    if (weighs) {
      to_masses(block_.slices.weights.codec, pass_.weight_shift, masses_, n);
      for (int i = 0; i < n; ++i) inside_[i] &= masses_[i] != 0;
    }
    const M low = M(pass_.low), from = M(pass_.least_from), up_to = M(pass_.greatest_up_to);
    const int shift = pass_.shift;
    M lowest = kMaxKey<M>, highest = 0;
    u16 places[kHostBlock];
    for (int i = 0; i < n; ++i) {
      const M measure = measures[i];
      const bool hit = inside_[i];
      places[i] = hit ? u16(M(measure - low) >> shift) : u16(kSelectBins);
      lowest = least(lowest, (hit & (measure >= from)) ? measure : kMaxKey<M>);
      highest = greatest(highest, (hit & (measure <= up_to)) ? measure : M(0));
    }
    found.merge({lowest, highest, 0, {0, 0}});
    if (weighs) {
#pragma clang loop vectorize(disable) unroll_count(4)
      for (int i = 0; i < n; ++i) bins[places[i]] += masses_[i];
    } else {
#pragma clang loop vectorize(disable) unroll_count(4)
      for (int i = 0; i < n; ++i) ++bins[places[i]];
    }
  }

  SliceBlock<K> block_;
  const summary::Reals<K, Real> reals_;
  const Pass<K, Real> pass_;
  alignas(64) u8 inside_[kHostBlock];
  alignas(64) u64 masses_[kHostBlock];
};

// Leaves in `up_to` the mass up to each bin.
template <class K, class Real>
Findings<Real> make_pass(const Slices<K> &slices, const Slice &slice, Type type,
                         const Pass<K, Real> &pass, int threads, u64 *up_to) {
  constexpr int kMostPieces = 256;
  const int pieces = least(pieces_for(threads), kMostPieces), bins = pass.last_bin() + 1;
  Findings<Real> of_piece[kMostPieces];
  std::fill_n(of_piece, pieces, Findings<Real>::none());
  std::fill_n(up_to, bins, 0);
  share_row(threads, pieces, slice.length, [&](i64 piece, i64 begin, i64 end) {
    PassReader<K, Real> reader(slices, slice, type, pass);
    reader.read(begin, end);
    of_piece[piece] = reader.found;
    if (pieces == 1) return void(std::copy_n(reader.bins, bins, up_to));
    for (int bin = 0; bin < bins; ++bin)
      std::atomic_ref(up_to[bin]).fetch_add(reader.bins[bin], std::memory_order_relaxed);
  });
  std::partial_sum(up_to, up_to + bins, up_to);
  // In a fixed order, so that every run gets the same sums.
  for (int piece = 1; piece < pieces; ++piece) of_piece[0].merge(of_piece[piece]);
  return of_piece[0];
}

template <class K, class Real, template <class, class> class Statistic>
void summarise_in_passes(const Statistic<K, Real> &statistic, const summary::Question<K> &asked,
                         Type type, int threads) {
  summary::Search<Statistic<K, Real>> search{};
  Pass<K, Real> pass{};
  u64 up_to[kSelectBins];
  for (search.start(statistic, asked.slices, pass); pass.measure != Measure::none;) {
    const Findings<Real> found = make_pass(asked.slices, asked.slice, type, pass, threads, up_to);
    search.advance(statistic, asked, pass, found, [&](i64 bin) { return i64(up_to[bin]); });
  }
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
