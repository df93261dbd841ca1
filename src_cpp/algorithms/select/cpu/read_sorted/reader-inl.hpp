// Reads many quantiles off sorted rows. Rows with as many valid elements share their positions.
#if defined(SEL_READ_SORTED_READER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_READ_SORTED_READER_INL
#undef SEL_READ_SORTED_READER_INL
#else
#define SEL_READ_SORTED_READER_INL
#endif

#include "algorithms/select/sorted_row.hpp"
#include "primitives/cpu/blend-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Epilogue::write for one sorted row after another, all of one length.
template <class K, class Real> class SortedReader {
public:
  SortedReader(const Epilogue<K, Real> &epilogue, i64 out_step)
      : epilogue_(epilogue), out_step_(out_step) {}

  void write(const Row<K> &row, i64 out) {
    const SortedRow<K> ranked{{}, row};
    const Query &query = epilogue_.query;
    if (!epilogue_.interpolates()) return epilogue_.write(ranked, row, out, out_step_);
    const bool lacks = counts_valid(query, row.codec) && row.key(row.length - 1) == kMaxKey<K>;
    const i64 valid = lacks ? ranked.count_valid() : row.length;
    for (int first = 0; first < query.count; first += kSize) {
      const int count = least(kSize, query.count - first);
      if (first != first_ || valid != valid_) place(row, first, count, valid);
      for (int i = 0; i < count; ++i)
        blends_.low[i] = row.data[lows_[i]], blends_.high[i] = row.data[highs_[i]];
      row.codec.encode(blends_.low, blends_.low, count);
      row.codec.encode(blends_.high, blends_.high, count);
      blends_.write(epilogue_, count, out + first * out_step_, out_step_);
    }
  }

private:
  static constexpr int kSize = Blends<K, Real>::kSize;

  void place(const Row<K> &row, int first, int count, i64 valid) {
    const Query query = epilogue_.query;
    for (int i = 0; i < count; ++i) {
      const Position position = query.position(first + i, valid, row.length);
      lows_[i] = row.stride(position.low), highs_[i] = row.stride(position.high);
      blends_.weights[i] = weight_from_bits<Real>(position.weight);
    }
    first_ = first, valid_ = valid;
  }

  const Epilogue<K, Real> &epilogue_;
  const i64 out_step_;
  // The offsets and weights of the targets from `first_` on, in a row with `valid_` elements.
  int first_ = -1;
  i64 valid_ = 0;
  i64 lows_[kSize], highs_[kSize];
  Blends<K, Real> blends_;
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
