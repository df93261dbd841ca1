// The epilogue of op::Quantiles. It sees a slice as its valid elements in order, each repeated as
// often as its mass says. So a rank counts mass, and without weights every mass is 1.
//
// A strategy that has sorted a slice supplies a ranked slice, which offers:
//
//   total()                the mass of the valid elements
//   has_missing()          whether an element is missing, and not dropped
//   key_at(rank)           any rank is safe to ask for
//   locate(key, rank)      the Element at that rank. With kFirstTie, the first with that key
//   together(), writes()   as in core/epilogue.hpp
#pragma once

#include "algorithms/statistics/slices.hpp"

namespace sel::statistics {

constexpr i64 kFirstTie = -1;

template <class K> struct Element {
  K bits;
  i64 index;                    // in its row
  bool has_plain_zeros = false; // whether the slice is known to have no negative zero
};

template <class K, class Real> struct QuantileEpilogue {
  Blender<K, Real> blender;
  Query query;
  Indices indices;
  u8 *empty;
  i64 empty_index;
  i64 target_step;

  SEL_FN bool interpolates() const { return sizeof(Real) == 8 || query.interpolates(); }

  // Whether the slice's answer is its first NaN.
  SEL_FN bool is_spoilt(bool has_missing) const { return has_missing && !query.skip_missing; }

  // Whether a pick depends on where its element is.
  SEL_FN bool needs_index(K key) const { return indices || blender.codec.is_shared(key); }

  // A Total of 32 bits is a plain count, whose kernel then needs no code for large masses.
  template <class Total> SEL_FN Position position(int target, Total total) const {
    Query own = query; // or else a compiler chooses between the addresses of `first` and the table
    own.first = {afresh(query.first.value, target), afresh(query.first.shift, target)};
    if constexpr (sizeof(Total) == 4) return own.position(target, total, total);
    return position_in_mass(own, target, total);
  }

  // `out` is where the slice's results start.
  SEL_FN void write_between(i64 out, int target, K low, K high, const Position &position) const {
    blender.interpolate(out + target * target_step, low, high, position);
    mark(out, false);
  }

  SEL_FN void write_pick(i64 out, int target, K bits, i64 index) const {
    static_cast<K *>(blender.values)[out + target * target_step] = bits;
    if (indices) indices.set(out + target * target_step, index);
    mark(out, false);
  }

  // NaN, NaT or nodata. Integers that have no nodata get any value, and `empty` tells.
  SEL_FN void write_empty(i64 out, int target) const {
    const i64 at = out + target * target_step;
    if (interpolates() && !blender.codec.has_nans) {
      static_cast<Real *>(blender.values)[at] = from_bits<Real>(quiet_nan_bits(kTypeOf<Real>));
    } else {
      const Codec<K> &codec = blender.codec;
      static_cast<K *>(blender.values)[at] = codec.can_be_missing() ? codec.decode(kMaxKey<K>) : 0;
    }
    if (indices) indices.set(at, empty_index);
    mark(out, true);
  }

  // Writes the targets first, first + step, ...
  template <class Ranked>
  SEL_DEVICE void write(Ranked &&ranked, i64 out, int first = 0, int step = 1) const {
    const bool spoilt = is_spoilt(ranked.has_missing());
    const auto total = ranked.total();
    const bool is_empty = total == 0 && !spoilt, writes = ranked.writes() && !is_empty;
    bool has_plain_zeros = false; // once that is known, a zero's bits need no search
    for (int target = first; target < query.count; target += step) {
      const i64 own_out = afresh(out, target);
      const Position at = position(target, afresh(total, target));
      const K found = ranked.key_at(at.low), low = spoilt ? kMaxKey<K> : found;
      if (interpolates()) {
        const K next = ranked.key_at(at.high);
        if (writes) write_between(own_out, target, low, spoilt ? low : next, at);
      } else {
        Element<K> element{0, 0};
        const bool is_located = ranked.together(!is_empty && !has_plain_zeros && needs_index(low));
        if (is_located) {
          element = ranked.locate(low, spoilt ? kFirstTie : at.low);
          has_plain_zeros = element.has_plain_zeros && !indices && !spoilt;
        }
        const K bits =
            is_located && blender.codec.is_shared(low) ? element.bits : blender.codec.decode(low);
        if (writes) write_pick(own_out, target, bits, element.index);
      }
      if (ranked.writes() && is_empty) write_empty(own_out, target);
    }
  }

private:
  SEL_FN void mark(i64 out, bool is_empty) const {
    if (empty) empty[out] = is_empty;
  }
};

// Calls `use` with the job's statistic, in the precision that it asks for.
template <class K, class Use> void with_statistic(const Job<op::Quantiles> &job, Use use) {
  with_epilogue<K>(job, [&]<class Real>(const Epilogue<K, Real> &epilogue) {
    use(QuantileEpilogue<K, Real>{epilogue, epilogue.query, epilogue.indices,
                                  job.request.empty.data, job.request.empty_index,
                                  job.rows.out_step});
  });
}

} // namespace sel::statistics
