// A map from keys to a few bins that keeps their order, and spreads the keys of a sample evenly.
//
// The bins cut a window round the sample into equal stretches of keys, and the outer two also take
// all that lies beyond. Two things would crowd a bin:
//
//   Half of all float keys lie next to zero, where the data seldom do. So a gap of small
//   magnitudes is cut out of the window, and joins the bins on either side of zero.
//   Zero itself is the commonest tie, as in rainfall. It has a bin of its own.
#pragma once

#include "core/codec.hpp"

namespace sel {

template <class T> struct Span {
  T low;
  T high;
};

template <class K> struct Scale {
  using Word = std::conditional_t<sizeof(K) == 8, u64, u32>;

  Word low, high; // the window
  Word gap_low, gap_high;
  u32 shift; // a bin has 2^shift keys
  K zero;    // its key

  // From a sample's least and greatest key. Of 2^bits bins, it leaves the last unused.
  static SEL_FN Scale of(K lowest, K highest, int bits, const Codec<K> &codec, bool cuts_gap) {
    Scale scale{lowest, highest, lowest, lowest, 0, codec.flip};
    if (cuts_gap && codec.floating && lowest <= scale.zero && scale.zero <= highest) {
      const Word below = scale.zero - lowest, above = highest - scale.zero;
      const Word binade = codec.infinity & (0 - codec.infinity); // the keys from 1.0 up to 2.0
      // With this many binades left, the bins beside zero are about as full as the others.
      const int binades = (bits - 2) * (below == 0 || above == 0 ? 2 : 1);
      const Word gap = greatest(greatest(below, above), binades * binade) - binades * binade;
      scale.gap_low = scale.zero - least(gap, below);
      scale.gap_high = scale.zero + least(gap, above);
    }
    // Zero makes three bins of one.
    const Word width = (scale.gap_low - lowest) + (highest - scale.gap_high),
               last = (1 << bits) - 4;
    scale.shift = greatest(bit_length(width) - bits, 0);
    scale.shift += (width >> scale.shift) > last;
    // A sample falls short of its row, so bins that are left over go to both ends.
    const Word spare = (last - (width >> scale.shift)) / 2 << scale.shift;
    scale.low -= least<Word>(spare, lowest);
    // It may stop one short of kMaxKey. DPC++ would mistranslate a plain saturating sum.
    scale.high += least<Word>(spare, (kMaxKey<K> - highest) & ~Word(1));
    return scale;
  }

  SEL_FN u32 bin(Word key) const {
    const Word along = clamped(key, low, gap_low) + clamped(key, gap_high, high) - (low + gap_high);
    const Word before_zero = zero - (zero != 0), after_zero = zero + (zero != kMaxKey<K>);
    return u32(along >> shift) + u32(clamped(key, before_zero, after_zero) - before_zero);
  }

  // The keys of a bin other than zero's.
  SEL_FN Span<K> keys_of(u32 wanted) const {
    const bool is_below = wanted < bin(zero);
    const Word first = Word(wanted - (is_below ? 0 : (zero != 0) + (zero != kMaxKey<K>))) << shift;
    const Word last = first + ((Word(1) << shift) - 1), gap = gap_low - low; // along the window
    const K from = first == 0 ? 0 : K(first <= gap ? low + first : gap_high + (first - gap));
    const K to = last >= gap + (high - gap_high)
                     ? kMaxKey<K>
                     : K(last < gap ? low + last : gap_high + (last - gap));
    return is_below ? Span<K>{from, least(to, K(zero - 1))}
                    : Span<K>{greatest(from, K(zero + 1)), to};
  }

  // The same for any bin.
  SEL_FN Span<K> keys_of_any(u32 wanted) const {
    return wanted == bin(zero) ? Span<K>{zero, zero} : keys_of(wanted);
  }

  // The first key of `from` to `to` whose bin is at least `wanted`, or else `to`.
  SEL_FN K first_key(u32 wanted, K from, K to) const {
    while (from < to) {
      const K middle = K(from + K(to - from) / 2);
      const bool reached = bin(middle) >= wanted;
      from = reached ? from : K(middle + 1);
      to = reached ? middle : to;
    }
    return from;
  }
};

} // namespace sel
