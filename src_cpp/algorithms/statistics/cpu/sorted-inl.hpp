// One slice, ranked in a thread's own memory.
#if defined(SEL_STATISTICS_SORTED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_STATISTICS_SORTED_INL
#undef SEL_STATISTICS_SORTED_INL
#else
#define SEL_STATISTICS_SORTED_INL
#endif

#include "algorithms/statistics/cpu/block-inl.hpp"
#include "algorithms/statistics/cpu/plan.hpp"
#include "algorithms/statistics/quantiles.hpp"
#include "algorithms/statistics/spread.hpp"
#include "primitives/cpu/selector-inl.hpp"

#include <algorithm>
#include <hwy/highway.h>
#include <optional>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// A ranked slice for statistics/quantiles.hpp, without weights. Unless it `sorts`, it selects each
// rank. Without `wants_indices`, `locate` gives only an element's bits.
template <class K> class SelectedKeys : public SoleReader {
public:
  SelectedKeys(const Slices<K> &slices, const Slice &slice,
               const host_statistics::SliceSpace &space, bool sorts, bool wants_indices = false)
      : slices_(slices), slice_(slice), keys_(static_cast<K *>(space.keys)),
        selector_(keys_, slice.length), keeps_zeros_(sorts && !wants_indices) {
    i64 kept = slice.length;
    if (slices.where.data || slices.order) {
      kept = 0;
      for (i64 first = 0; first < slice.length; first += kHostBlock) {
        const int count = int(least<i64>(kHostBlock, slice.length - first));
        kept += read_kept(slices, slice, first, count, keys_ + first);
      }
    } else {
      read_row(slices.elements(slice), keys_);
    }
    valid_ = slices.input.codec.can_be_missing() ? count_valid(keys_, slice.length) : kept;
    has_missing_ = valid_ < kept;
    if (sorts && slice.length > 0) selector_.sort(); // an empty group may have no memory
  }

  const K *keys() const { return keys_; }
  i64 total() const { return valid_; }
  bool has_missing() const { return has_missing_; }

  K key_at(i64 rank) {
    if (rank >= first_zero_ && rank < end_of_zeros_) return slices_.input.codec.flip;
    return rank < valid_ ? selector_.at(rank) : kMaxKey<K>;
  }

  statistics::Element<K> locate(K key, i64 rank) {
    if (rank == statistics::kFirstTie) {
      if (!first_missing_) first_missing_ = element_at(key, 0);
      return *first_missing_;
    }
    if (!keeps_zeros_) return element_at(key, selector_.settle(rank, true).rank);
    if (end_of_zeros_ == 0) restore_zeros();
    return {keys_[rank], 0};
  }

private:
  // Calls visit(index) for the kept elements with this key, in order, until it returns false.
  template <class Visit> void for_each_with(K key, Visit visit) const {
    SliceBlock<K> block(slices_, slice_);
    bool goes_on = true;
    for (i64 first = 0; first < slice_.length && goes_on; first += kHostBlock) {
      block.for_each(first, least(first + kHostBlock, slice_.length), [&] {
        u16 places[kHostBlock];
        int count = 0;
        for (int i = 0; i < block.count; ++i) {
          places[count] = u16(i);
          count += block.kept[i] & (block.keys[i] == key);
        }
        for (int i = 0; i < count && goes_on; ++i) goes_on = visit(block.index(places[i]));
      });
    }
  }

  statistics::Element<K> element_at(K key, i64 tie) const {
    const i64 found = index_of_tie(slices_, slice_, 1, key, tie);
    return {slices_.raw(slice_, found), found};
  }

  // Puts the zeros' own bits in place of their sorted keys, so one pass serves all quantiles.
  void restore_zeros() {
    const K zero = slices_.input.codec.flip;
    const auto [begin, end] = std::equal_range(keys_, keys_ + valid_, zero);
    first_zero_ = begin - keys_, end_of_zeros_ = end - keys_;
    i64 rank = first_zero_;
    for_each_with(zero, [&](i64 index) {
      keys_[rank] = slices_.raw(slice_, index);
      return ++rank < end_of_zeros_;
    });
  }

  const Slices<K> &slices_;
  const Slice &slice_;
  K *keys_;
  Selector<K> selector_;
  const bool keeps_zeros_;
  i64 valid_;
  bool has_missing_;
  i64 first_zero_ = 0, end_of_zeros_ = 0; // the ranks that `restore_zeros` has filled
  std::optional<statistics::Element<K>> first_missing_;
};

// Turns the magnitudes of a whole slice into its masses.
HWY_NOINLINE inline void to_masses(const WeightCodec codec, u64 largest, u64 *values, i64 count) {
  int shift = codec.shift_for(largest);
  for (bool may_change = codec.may_refine() && codec.has_masses(largest); may_change;) {
    u64 total = 0;
    for (i64 i = 0; i < count; ++i) total += codec.mass(values[i], shift);
    const int finer = codec.refined(shift, total);
    may_change = std::exchange(shift, finer) != finer;
  }
  for (i64 i = 0; i < count; ++i) values[i] = codec.mass(values[i], shift);
}

// The same with weights. It sorts entries, so that each key can find its mass.
template <class K> class SortedMasses : public SoleReader {
public:
  SortedMasses(const Slices<K> &slices, const Slice &slice,
               const host_statistics::SliceSpace &space, bool skips_missing)
      : slices_(slices), slice_(slice), entries_(static_cast<Entry *>(space.keys)),
        up_to_(static_cast<u64 *>(space.wide)) {
    u64 *magnitudes = static_cast<u64 *>(space.spare), largest = 0;
    const K last_valid = slices.last_valid_key();
    i64 kept = 0;
    SliceBlock<K> block(slices, slice);
    block.for_each(0, slice.length, [&] {
      block.weigh(magnitudes + block.first);
      for (int i = 0; i < block.count; ++i) {
        const bool is_valid = block.keys[i] <= last_valid;
        const bool counts = block.kept[i] && (is_valid || !skips_missing);
        const u64 magnitude = counts ? magnitudes[block.first + i] : 0;
        magnitudes[block.first + i] = magnitude;
        entries_[kept] = Packing<Entry>::pack(block.keys[i], block.first + i);
        kept += magnitude != 0;
        valid_ += magnitude != 0 && is_valid;
        largest = greatest(largest, magnitude);
      }
    });
    const WeightCodec &codec = slices.weights.codec;
    check_weights(slices.weights, largest);
    if (!codec.has_masses(largest)) kept = valid_ = 0;
    has_missing_ = valid_ < kept;
    sort_keys(entries_, kept);
    to_masses(codec, largest, magnitudes, slice.length);
    for (i64 i = 0; i < valid_; ++i)
      up_to_[i] = total_ += magnitudes[Packing<Entry>::index(entries_[i])];
  }

  i64 total() const { return total_; }
  bool has_missing() const { return has_missing_; }
  K key_at(i64 rank) const {
    return rank < total_ ? K(Packing<Entry>::key(entries_[place_of(rank)])) : kMaxKey<K>;
  }
  statistics::Element<K> locate(K, i64 rank) const {
    const Entry entry = entries_[rank == statistics::kFirstTie ? valid_ : place_of(rank)];
    const i64 index = slices_.index(slice_, Packing<Entry>::index(entry));
    return {slices_.raw(slice_, index), index};
  }

private:
  using Entry = std::conditional_t<sizeof(K) == 8, hwy::uint128_t, u64>;

  i64 place_of(i64 rank) const {
    return std::upper_bound(up_to_, up_to_ + valid_, u64(rank)) - up_to_;
  }

  const Slices<K> &slices_;
  const Slice &slice_;
  Entry *entries_;
  u64 *up_to_; // the mass up to each entry
  i64 valid_ = 0, total_ = 0;
  bool has_missing_;
};

template <class K, class Real>
void write_sorted(const statistics::QuantileEpilogue<K, Real> &quantiles, const Slices<K> &slices,
                  const Slice &slice, const host_statistics::SliceSpace &space) {
  if (slices.weights.data) {
    quantiles.write(SortedMasses<K>(slices, slice, space, quantiles.query.skip_missing), slice.out);
  } else {
    const bool sorts = quantiles.query.count > kHostTargets / 2 || sizeof(K) == 1;
    quantiles.write(SelectedKeys<K>(slices, slice, space, sorts, bool(quantiles.indices)),
                    slice.out);
  }
}

template <class K, class Real>
void write_sorted(const statistics::SpreadEpilogue<K, Real> &spread, const Slices<K> &slices,
                  const Slice &slice, const host_statistics::SliceSpace &space) {
  const SelectedKeys<K> sorted(slices, slice, space, true);
  Real *values = static_cast<Real *>(space.wide);
  to_reals(spread.reals, sorted.keys(), values, sorted.total());
  spread.write(SortedValues<Real>{{}, values, int(sorted.total())}, slice.out);
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
