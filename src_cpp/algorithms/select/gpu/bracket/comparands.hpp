// An item's portion of a tile, for the comparisons that KeepCandidates makes of all of its keys at
// once.
#pragma once

#include "primitives/gpu/portion.hpp"

namespace sel::bracket {

// Each mask has a bit for each key. With Policy::pairs_keys, a 16-bit key lies in the upper half of
// a word, whatever the lower has. Two of them are then encoded together, and need no unpacking.
template <class G, class K, int N> class Comparands {
  using Layout = Portion<K, N>;
  using Word = std::conditional_t<sizeof(K) == 2 && kPolicy.pairs_keys, u32, K>;
  static constexpr int kSpare = kBits<Word> - kBits<K>;

public:
  SEL_DEVICE Comparands(const Row<K> &row, i64 start, int member) : member_(member) {
    if constexpr (kSpare != 0) {
      const bool is_whole = start + N * kGroup <= row.length && row.stride.is_unit();
      if (is_whole && !row.codec.has_nodata && Pack<K, kPack<K>>::is_aligned(row.data + start)) {
        load_pairs(row, start);
        return;
      }
    }
    const Layout own(row, start, member);
    repeat(Unrolled<N>{}, [&](int j) { words_[j] = Word(Word(own.keys[j]) << kSpare); });
    real_ = own.real();
  }

  SEL_DEVICE u32 real() const { return real_; }
  SEL_DEVICE int offset(u32 j) const { return Layout::offset(j, member_, kGroup); }

  SEL_DEVICE u32 from(K bound) const { return mask_from<G>(words_, Word(Word(bound) << kSpare)); }
  SEL_DEVICE u32 above(K bound) const {
    return mask_above<G>(words_, Word(Word(bound) << kSpare | low_bits(kSpare)));
  }

private:
  using Pairs = Pack<u32, kPack<u32>>;

  static SEL_DEVICE const u32 *words_at(const Row<K> &row, i64 index) {
    return reinterpret_cast<const u32 *>(row.data + index);
  }

  SEL_DEVICE void load_pairs(const Row<K> &row, i64 start) {
    u32 pairs[N / 2];
#pragma unroll
    for (int j = 0; j < N; j += kPack<K>)
      Pairs::load(words_at(row, start + offset(j)), pairs + j / 2);
    row.codec.encode_pairs(pairs);
    repeat(Unrolled<N / 2>{},
           [&](int i) { words_[2 * i] = pairs[i] << kSpare, words_[2 * i + 1] = pairs[i]; });
  }

  Word words_[N];
  u32 real_ = low_bits(N);
  int member_;
};

} // namespace sel::bracket
