// A team reads a short slice once, sorts its keys in registers, and leaves them in local memory.
// There each member can read any rank. Dropped elements get kMaxKey, so the valid ones come first.
#pragma once

#include "algorithms/statistics/gpu/plan.hpp"
#include "algorithms/statistics/gpu/slice_portion.hpp"
#include "algorithms/statistics/quantiles.hpp"
#include "algorithms/statistics/spread.hpp"
#include "primitives/gpu/team_sort.hpp"

namespace sel::statistics {

template <class K, int N> struct ChipLocal {
  TeamLocal team;
  K lines[N][kChipGroup]; // an item's keys are a column, so neighbours never share a bank
};

// For sort_shares. Members of different sub-groups swap through the lines, taking them in turn, so
// that one barrier a swap is enough.
template <class G, class K, int N> struct ByLines {
  G &g;
  int id; // in the group
  K (&lines)[N][kChipGroup];

  template <class Step> SEL_DEVICE void across(int mask, Step step) const {
    if (mask < kSubGroup) return ByShuffles<G>{g}.across(mask, step);
    int line = 0;
    step([&](Shuffled<K> key) {
      K *swapped = lines[line++];
      swapped[id] = K(key);
      g.barrier();
      return Shuffled<K>(swapped[id ^ mask]);
    });
  }
};

// A team's slice. Teams without one get an empty one, so that they reach every collective.
template <class K> struct TeamSlice {
  const Slices<K> &slices;
  const Divisor &rows;
  i64 number; // by group of elements, and then by row
  bool is_real;

  // It takes many registers, so it is worked out where it is needed. `small` is as for `afresh`.
  SEL_FN Slice get(u32 small) const {
    const auto [group, row] = rows.divide(afresh(number, small));
    Slice slice = slices.slice(row, group);
    if (!is_real) slice.length = 0;
    return slice;
  }
};

// What the three kinds of sorted slices below have in common. All members make every call.
template <class G, class K, int N> class SortedSlice {
public:
  SEL_DEVICE SortedSlice(G &g, Team<G> &team, ChipLocal<K, N> &local, const TeamSlice<K> &own)
      : g_(g), team_(team), local_(local), slices_(own.slices), own_(own) {}

  SEL_DEVICE i64 out() const { return own_.get(count_).out; }
  SEL_DEVICE bool together(bool condition) { return team_.together(condition); }
  SEL_DEVICE bool writes() const { return own_.is_real && team_.member == 0; }
  SEL_DEVICE bool has_missing() const { return has_missing_; }

protected:
  SEL_DEVICE SlicePortion<K, N> read() const {
    return {slices_, own_.get(0), 0, team_.member, team_.size};
  }

  SEL_DEVICE u32 valid_of(const SlicePortion<K, N> &share) const {
    return share.such_that([last = slices_.last_valid_key()](K key) { return key <= last; });
  }

  // `kept` says which of the share's elements are not dropped.
  SEL_DEVICE void sort(const SlicePortion<K, N> &share, u32 kept) {
    Shuffled<K> keys[N];
#pragma unroll
    for (int j = 0; j < N; ++j) keys[j] = kept >> j & 1 ? share.keys[j] : kMaxKey<K>;
    const u32 valid = kept & valid_of(share);
    const u32 counts = team_.sum(count_bits(valid) | count_bits(kept & ~valid) << 16);
    count_ = int(counts & 0xffff);
    has_missing_ = counts >> 16;
    team_.barrier(); // the lines are free
    sort_shares(keys, team_, ByLines<G, K, N>{g_, column(), local_.lines});
    team_.barrier();
#pragma unroll
    for (int j = 0; j < N; ++j) local_.lines[j][column()] = K(keys[j]);
    team_.barrier();
  }

  SEL_DEVICE int column() const { return team_.slot * team_.size + team_.member; }

  SEL_DEVICE K key(u32 place) const {
    return local_.lines[place % N][team_.slot * team_.size + place / N];
  }

  // The element with the greatest index that has no more than `tie` of the mass before it, a bit at
  // a time. `mass_before(index)` is this member's part of that. Such indices have 32 bits.
  template <class Before> SEL_DEVICE Element<K> element_with(i64 tie, Before mass_before) {
    const u32 last = u32(slices_.input.rows.length - 1);
    u32 index = 0;
    for (u32 bit = u32(u64(1) << bit_length(last) >> 1); bit > 0; bit >>= 1) {
      if (team_.wide_sum(mass_before(index | bit)) <= u64(tie)) index |= bit;
    }
    index = least(index, last);
    return {slices_.raw(own_.get(index >> 2), index), index};
  }

  G &g_;
  Team<G> &team_;
  ChipLocal<K, N> &local_;
  const Slices<K> &slices_;
  const TeamSlice<K> &own_;
  bool has_missing_;
  int count_; // of valid elements
};

// A ranked slice for quantiles.hpp, without weights.
template <class G, class K, int N> class CountedSlice : public SortedSlice<G, K, N> {
public:
  SEL_DEVICE explicit CountedSlice(const SortedSlice<G, K, N> &base) : SortedSlice<G, K, N>(base) {
    const SlicePortion<K, N> share = this->read();
    this->sort(share, share.kept);
  }

  SEL_DEVICE int total() const { return this->count_; }
  SEL_DEVICE K key_at(i64 rank) const { return this->key(u32(rank)); }

  // This reads the slice again, to spare all other calls the registers.
  SEL_DEVICE Element<K> locate(K key, i64 rank) {
    const int place = greatest(int(rank), 0);
    const int tie = place - partition_point(place, [&](int i) { return key_at(i) < key; });
    const Slices<K> &slices = this->slices_;
    const Slice slice = this->own_.get(tie);
    const int member = this->team_.member, size = this->team_.size;
    u32 equal = 0, has_negative_zero = 0;
#pragma unroll 1
    for (int j = 0; j * size + member < int(slice.length); ++j) {
      const i64 index = slices.index(slice, j * size + member);
      const K bits = slices.raw(slice, index);
      const bool has_key = slices.input.codec.encode(bits) == key;
      has_negative_zero |= bits == kSignBit<K>;
      equal |= u32(has_key && slices.where.keeps(slice.where, index)) << j;
    }
    const bool has_plain_zeros = sizeof(K) > 1 && this->team_.max(has_negative_zero) == 0;
    const Element<K> found = this->element_with(tie, [&](u32 index) SEL_INLINED {
      u32 count = 0;
      for (u32 rest = equal; rest != 0; rest &= rest - 1)
        count += slices.index(slice, lowest_bit(rest) * size + member) < index;
      return count;
    });
    return {found.bits, found.index, has_plain_zeros};
  }
};

// The same with weights. The masses stay in registers, beside the keys as they were read.
template <class G, class K, int N> class WeighedSlice : public SortedSlice<G, K, N> {
public:
  SEL_DEVICE WeighedSlice(const SortedSlice<G, K, N> &base, bool skips_missing)
      : SortedSlice<G, K, N>(base), share_(this->read()) {
    share_.weigh(skips_missing ? this->valid_of(share_) : share_.kept, 0, masses_);
    u64 largest = 0;
#pragma unroll
    for (const u64 magnitude : masses_) largest = greatest(largest, magnitude);
    largest = this->team_.max(largest);

    const WeightCodec &codec = this->slices_.weights.codec;
    int shift = codec.shift_for(largest);
    if (codec.may_refine()) {
      u64 total = 0;
#pragma unroll
      for (const u64 magnitude : masses_) total += codec.mass(magnitude, shift);
      shift = codec.refined(shift, this->team_.wide_sum(total));
    }
#pragma unroll
    for (u64 &mass : masses_) mass = codec.has_masses(largest) ? codec.mass(mass, shift) : 0;
    this->sort(share_, mask_of(masses_, [](u64 mass) { return mass != 0; }));
  }

  SEL_DEVICE i64 total() { return mass_up_to(this->slices_.last_valid_key()); }

  // A search of the sorted keys, whose steps are as many for every team.
  SEL_DEVICE K key_at(i64 rank) {
    u32 place = 0;
    for (u32 step = this->team_.size * N / 2; step > 0; step /= 2) {
      if (mass_up_to(this->key(place + step - 1)) <= rank) place += step;
    }
    return this->key(place);
  }

  SEL_DEVICE Element<K> locate(K key, i64 rank) {
    const i64 lesser = this->team_.wide_sum(own_mass([&](int j) { return share_.keys[j] < key; }));
    const u32 equal = share_.such_that([&](K other) { return other == key; });
    const Segment segment = this->own_.get(equal);
    const int member = this->team_.member, size = this->team_.size;
    return this->element_with(rank == kFirstTie ? 0 : rank - lesser, [&](u32 index) SEL_INLINED {
      u32 counted = 0;
      for (u32 rest = equal; rest != 0; rest &= rest - 1) {
        const int j = lowest_bit(rest);
        counted |= u32(this->slices_.index(segment, j * size + member) < index) << j;
      }
      return own_mass([&](int j) { return counted >> j & 1; });
    });
  }

private:
  template <class Test> SEL_DEVICE u64 own_mass(Test test) const {
    u64 sum = 0;
#pragma unroll
    for (int j = 0; j < N; ++j) sum += test(j) ? masses_[j] : 0;
    return sum;
  }

  SEL_DEVICE i64 mass_up_to(K key) {
    return this->team_.wide_sum(own_mass([&](int j) { return share_.keys[j] <= key; }));
  }

  const SlicePortion<K, N> share_;
  u64 masses_[N];
};

// The valid elements, for spread.hpp.
template <class G, class K, class Real, int N> class SortedReals : public CountedSlice<G, K, N> {
public:
  SEL_DEVICE SortedReals(const SortedSlice<G, K, N> &base, const Reals<K, Real> &reals)
      : CountedSlice<G, K, N>(base), reals_(reals) {}

  SEL_DEVICE int count() const { return this->count_; }
  SEL_DEVICE Real value(int rank) const { return reals_.of(this->key(rank)); }

  SEL_DEVICE Moments<Real> moments(int begin, int end, Frame<Real> frame) {
    const int first = this->team_.member * N, id = this->column();
    Moments<Real> own{0, 0};
    const auto add_all = [&](auto real_of) {
#pragma unroll 4
      for (int j = greatest(begin - first, 0); j < least(end - first, N); ++j)
        own.add(frame.deviation(real_of(this->local_.lines[j][id])));
    };
    if (reals_.codec.floating) {
      add_all([&](K key) { return reals_.of_float(key); });
    } else {
      add_all([&](K key) { return reals_.of_integer(key); });
    }
    return {this->team_.real_sum(own.sum), this->team_.real_sum(own.squares)};
  }

private:
  const Reals<K, Real> &reals_;
};

// A group takes `batch` neighbouring slices, and of those the ones with above < length <= up_to.
template <class K, int N, class Statistic, bool Weighs = false> struct OnChip {
  Slices<K> slices;
  Statistic statistic;
  Divisor rows; // their number
  int above, up_to;
  int batch;

  static constexpr int kResident = 3;
  using Local = ChipLocal<K, N>;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const i64 first = g.index() * batch, count = rows.value() * slices.groups;
    const i64 end = least(first + batch, count);
    const int size = team_size(g, local, first, end);
    for (i64 next = first; next < end; next += g.size() >> lowest_bit(size)) {
      Team<G> team(g, local.team, afresh(size, u32(next - first)));
      const i64 number = least(next + team.slot, end - 1);
      const i64 length = length_of(number);
      const bool is_real = next + team.slot < end && length > above && length <= up_to;
      const bool has_work = team.together(is_real);
      const TeamSlice<K> own{slices, rows, number, is_real};
      if (has_work) write(statistic, SortedSlice<G, K, N>(g, team, local, own));
      if constexpr (!kFitsTeams) break; // one turn is enough, which spares registers
      // The next turn's team may start on either half of its sums.
      if (has_work && slices.starts) team.barrier();
    }
  }

private:
  // Whether a batch of groups of elements gets teams as large as it needs, in several turns.
  static constexpr bool kFitsTeams = !Weighs && requires { statistic.query; };

  SEL_FN i64 length_of(i64 number) const {
    return slices.segment(rows.divide(number).quotient).length;
  }

  // The smallest that holds each of the batch's short slices.
  template <class G> SEL_DEVICE int team_size(G &g, Local &local, i64 first, i64 end) const {
    if (!kFitsTeams || !slices.starts) return g.size() >> lowest_bit(batch);
    const i64 length = length_of(least(first + g.id(), end - 1));
    const u32 longest = Team<G>(g, local.team, kChipGroup).max(length <= up_to ? u32(length) : 0);
    g.barrier();
    return chip_team_for(longest, N, true);
  }

  template <class G, class Real>
  SEL_DEVICE void write(const QuantileEpilogue<K, Real> &quantiles,
                        const SortedSlice<G, K, N> &base) const {
    if constexpr (Weighs) {
      WeighedSlice<G, K, N> sorted(base, quantiles.query.skip_missing);
      quantiles.write(sorted, sorted.out());
    } else {
      CountedSlice<G, K, N> sorted(base);
      quantiles.write(sorted, sorted.out());
    }
  }

  template <class G, class Real>
  SEL_DEVICE void write(const SpreadEpilogue<K, Real> &spread,
                        const SortedSlice<G, K, N> &base) const {
    SortedReals<G, K, Real, N> sorted(base, spread.reals);
    spread.write(sorted, sorted.out());
  }
};

} // namespace sel::statistics
