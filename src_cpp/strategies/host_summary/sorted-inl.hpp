// One slice, sorted in a thread's own memory.
#if defined(SEL_HOST_SUMMARY_SORTED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_HOST_SUMMARY_SORTED_INL
#undef SEL_HOST_SUMMARY_SORTED_INL
#else
#define SEL_HOST_SUMMARY_SORTED_INL
#endif

#include "simd/keys.hpp"
#include "strategies/host_summary/block-inl.hpp"
#include "strategies/host_summary/plan.hpp"
#include "strategies/summary/quantiles.hpp"
#include "strategies/summary/spread.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// A ranked slice for summary/quantiles.hpp, without weights.
template <class K> class SortedKeys : public SoleReader {
public:
  SortedKeys(const Slices<K> &slices, const Slice &slice, const host_summary::Space &space)
      : slices_(slices), slice_(slice), keys_(static_cast<K *>(space.keys)) {
    SliceBlock<K> block(slices, slice);
    i64 kept = 0;
    block.for_each(0, slice.length, [&]() HWY_ATTR {
      K *HWY_RESTRICT to = keys_ + block.first;
      for (int i = 0, n = block.count; i < n; ++i)
        to[i] = block.kept[i] ? block.keys[i] : kMaxKey<K>;
      kept += count_if(block.kept, block.count, [](u8 flag) { return flag; });
    });
    valid_ = slices.input.codec.can_be_missing() ? count_valid(keys_, slice.length) : kept;
    has_missing_ = valid_ < kept;
    sort_keys(keys_, slice.length);
  }

  const K *keys() const { return keys_; }
  i64 total() const { return valid_; }
  bool has_missing() const { return has_missing_; }
  K key_at(i64 rank) const { return rank < valid_ ? keys_[rank] : kMaxKey<K>; }

  i64 index_of(K key, i64 rank) const {
    i64 tie =
        rank == summary::kFirstTie ? 0 : keys_ + rank - std::lower_bound(keys_, keys_ + rank, key);
    i64 index = 0;
    SliceBlock<K> block(slices_, slice_);
    for (i64 first = 0; first < slice_.length && tie >= 0; first += kHostBlock) {
      block.for_each(first, least(first + kHostBlock, slice_.length), [&] {
        for (int i = 0; i < block.count && tie >= 0; ++i) {
          tie -= block.kept[i] & (block.keys[i] == key);
          if (tie < 0) index = block.index(i);
        }
      });
    }
    return index;
  }

private:
  const Slices<K> &slices_;
  const Slice &slice_;
  K *keys_;
  i64 valid_;
  bool has_missing_;
};

// The same with weights. It sorts entries, so that each key can find its mass.
template <class K> class SortedMasses : public SoleReader {
public:
  SortedMasses(const Slices<K> &slices, const Slice &slice, const host_summary::Space &space,
               bool skips_missing)
      : entries_(static_cast<Entry *>(space.keys)), up_to_(static_cast<u64 *>(space.wide)) {
    u64 *magnitudes = static_cast<u64 *>(space.spare), largest = 0;
    const K last_valid = slices.last_valid_key();
    i64 kept = 0;
    SliceBlock<K> block(slices, slice);
    block.for_each(0, slice.length, [&] {
      block.weigh(magnitudes + block.first);
      for (int i = 0; i < block.count; ++i) {
        const bool is_valid = block.keys[i] <= last_valid;
        const u64 magnitude = is_valid || !skips_missing ? magnitudes[block.first + i] : 0;
        entries_[kept] = Packing<Entry>::pack(block.keys[i], block.first + i);
        kept += magnitude != 0;
        valid_ += magnitude != 0 && is_valid;
        largest = greatest(largest, magnitude);
      }
    });
    if (!WeightCodec::has_masses(largest)) kept = valid_ = 0;
    has_missing_ = valid_ < kept;
    sort_keys(entries_, kept);
    const WeightCodec &codec = slices.weights.codec;
    const int shift = codec.shift_for(largest);
    for (i64 i = 0; i < valid_; ++i)
      up_to_[i] = total_ += codec.mass(magnitudes[Packing<Entry>::index(entries_[i])], shift);
  }

  i64 total() const { return total_; }
  bool has_missing() const { return has_missing_; }
  K key_at(i64 rank) const {
    return rank < total_ ? K(Packing<Entry>::key(entries_[place_of(rank)])) : kMaxKey<K>;
  }
  i64 index_of(K, i64 rank) const {
    return Packing<Entry>::index(entries_[rank == summary::kFirstTie ? valid_ : place_of(rank)]);
  }

private:
  using Entry = std::conditional_t<sizeof(K) == 8, hwy::uint128_t, u64>;

  i64 place_of(i64 rank) const {
    return std::upper_bound(up_to_, up_to_ + valid_, u64(rank)) - up_to_;
  }

  Entry *entries_;
  u64 *up_to_; // the mass up to each entry
  i64 valid_ = 0, total_ = 0;
  bool has_missing_;
};

template <class K, class Real>
void summarise_sorted(const summary::Quantiles<K, Real> &quantiles, const Slices<K> &slices,
                      const Slice &slice, const host_summary::Space &space) {
  if (slices.weights.data) {
    quantiles.write(SortedMasses<K>(slices, slice, space, quantiles.query.skip_missing), slices,
                    slice);
  } else {
    quantiles.write(SortedKeys<K>(slices, slice, space), slices, slice);
  }
}

template <class K, class Real>
void summarise_sorted(const summary::Spread<K, Real> &spread, const Slices<K> &slices,
                      const Slice &slice, const host_summary::Space &space) {
  const SortedKeys<K> sorted(slices, slice, space);
  Real *values = static_cast<Real *>(space.wide);
  to_reals(spread.reals, sorted.keys(), values, sorted.total());
  spread.write(SortedValues<Real>{{}, values, int(sorted.total())}, slice.out);
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
