// A job of op::Roll, as its strategies see it.
#pragma once

#include "algorithms/windows/lines.hpp"
#include "algorithms/windows/requests.hpp"

namespace sel {

inline i64 sequence_length(const Task<op::Roll> &task) {
  return task.rows.count * task.request.axis.places();
}

// The input. It can be read as one *sequence*: the places of each row, after those of the one
// before. A window starts at every position, and has a result unless it runs into the next row.
template <class K> struct Series {
  Rows rows;
  Lines<K> lines;
  Divisor places; // of a row

  explicit Series(const Job<op::Roll> &job)
      : rows(job.rows), lines(job, job.request.axis), places(job.request.axis.places()) {}

  struct Spot {
    const K *line; // null beyond the last row
    i64 place;
    i64 out;
  };

  SEL_FN Spot spot(i64 position) const {
    const auto [row, place] = places.divide(position);
    const Origin at = rows.origin(least(row, rows.count - 1));
    return {row < rows.count ? lines.data + at.in : nullptr, place, at.out + place * rows.out_step};
  }

  SEL_FN bool has_result(Spot spot) const { return spot.line && spot.place < rows.length; }

  SEL_FN K raw_at(i64 position) const {
    const Spot own = spot(position);
    return lines.raw(own.line, own.place);
  }
};

// The input, and its results. Real is as in the epilogue.
template <class K, class Real> struct Rolling : Series<K> {
  using Series<K>::lines;

  Blender<K, Real> blender;
  Query query;
  i64 min_count, target_step;
  bool has_percentile; // in place of the query's quantile
  Percentile percentile;

  SEL_FN bool picks() const { return sizeof(Real) == 4 && !query.interpolates(); }
  SEL_FN bool keeps_dtype() const { return picks() || lines.codec.has_nans; }

  SEL_FN Position position(int target, i64 valid) const {
    if (!has_percentile) return query.position(target, valid, lines.axis.size);
    const i64 rank = percentile.rank(valid);
    return {rank, rank, 0};
  }

  SEL_FN K zero_at(i64 rank, const K *line, i64 result) const {
    return lines.zero_at(rank, [&](auto visit) SEL_INLINED {
      for (i64 i = 0; i < lines.axis.size; ++i) visit(lines.raw(line, result + i));
    });
  }

  SEL_FN void write_bits(i64 out, K bits) const { static_cast<K *>(blender.values)[out] = bits; }

  // For a window with fewer than `min_count` valid elements.
  SEL_FN void write_nothing(i64 out) const {
    if (keeps_dtype()) return write_bits(out, lines.codec.decode(kMaxKey<K>));
    static_cast<Real *>(blender.values)[out] = from_bits<Real>(quiet_nan_bits(kTypeOf<Real>));
  }

  // A zero comes out positive.
  SEL_FN void write_keys(i64 out, K low, K high, Real weight) const {
    if (low == high && keeps_dtype()) return write_bits(out, lines.codec.decode(low));
    blender.interpolate(out, low, high, weight);
  }

  // For a strategy that knows the elements at a position, and not only their keys.
  SEL_FN void write_elements(i64 out, K low, K high, const Position &position) const {
    const K key = lines.codec.encode(low);
    if (picks()) return write_bits(out, lines.picked(key, low));
    write_keys(out, key, lines.codec.encode(high), weight_from_bits<Real>(position.weight));
  }
};

// Calls `use` with the job as a Rolling, in the precision that it asks for.
template <class K, class Use> void with_rolling(const Job<op::Roll> &job, Use use) {
  with_epilogue<K>(job, [&]<class Real>(const Epilogue<K, Real> &epilogue) {
    const op::Roll &request = job.request;
    use(Rolling<K, Real>{Series<K>(job),
                         epilogue,
                         epilogue.query,
                         request.min_count,
                         request.target_step,
                         request.percentile.has_value(),
                         {request.percentile.value_or(0)}});
  });
}

} // namespace sel
