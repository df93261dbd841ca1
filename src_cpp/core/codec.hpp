// The key codec: every dtype and ordering becomes "ascending unsigned integers".
#pragma once

#include "core/registers.hpp"
#include "core/types.hpp"

namespace sel {

struct Ordering {
  bool descending = false;
  bool nan_first = false;
  bool has_nodata = false;
  u64 nodata = 0; // in the bits of the input's type
};

// K is the unsigned integer as wide as the element; it holds raw bits and keys alike.
//
// Both zeros share a key, and so do all NaNs. `nodata` moves to the greatest key, and the integers
// above it each move down one, so even a full-range integer type needs no spare key. Therefore,
// with NaNs last, "missing" always means "the key is kMaxKey".
//
// Two types are integers once their bits are adjusted. A bool is true whatever its byte, but zero.
// A time's NaT is the least integer; where it has to be the greatest, subtracting one wraps it
// round.
template <class K> struct Codec {
  bool floating = false;
  bool has_nans = false; // or NaTs
  bool has_nodata = false;
  bool adjusted = false;
  K flip = 0;     // the sign bit of a signed type, with all bits inverted for descending
  K infinity = 0; // raw bits
  K quiet_nan = 0;
  K nan_key = kMaxKey<K>;
  K nodata_key = 0;
  K last_unmoved = kMaxKey<K>; // greater keys close the gap that nodata leaves

  Codec() = default; // the identity, for data that are keys already

  SEL_FN Codec(Type type, const Ordering &ordering) : floating(is_float(type)) {
    flip = floating || is_signed_integer(type) ? kSignBit<K> : K(0);
    if (ordering.descending) flip = K(~flip);
    if (floating) {
      infinity = K(infinity_bits(type));
      quiet_nan = K(quiet_nan_bits(type));
      if (ordering.nan_first) nan_key = 0;
    }
    has_nans = floating || type == Type::Time;
    adjusted =
        type == Type::Bool || (type == Type::Time && ordering.descending == ordering.nan_first);
    if (ordering.has_nodata) {
      nodata_key = encode(K(ordering.nodata));
      if (!has_nans) last_unmoved = nodata_key;
      has_nodata = true;
    }
  }

  SEL_FN bool can_be_missing() const { return has_nans || has_nodata; }

  // The widths leave no doubt about which type it is, and those in between never pay for the test.
  SEL_FN bool is_bool() const { return sizeof(K) == 1 && adjusted; }
  SEL_FN bool wraps_nat() const { return sizeof(K) == 8 && adjusted; }

  // The identity, but that it still makes every true bool 1.
  SEL_FN Codec unordered() const {
    Codec identity;
    identity.adjusted = is_bool();
    return identity;
  }

  // Whether several bit patterns share this key, so that only the input has the element's bits.
  SEL_FN bool is_shared(K key) const { return floating && (key == flip || key == nan_key); }

  SEL_FN K encode(K raw) const {
    const K key = floating ? encode_float(raw) : encode_integer(raw);
    return has_nodata ? move_nodata(key) : key;
  }

  // The run-time choices stand outside the loops, which then unroll or vectorise.
  template <class Count> SEL_FN void encode(const K *raw, K *keys, Count count) const {
    const Codec self = *this; // a copy cannot alias `keys`
    if (floating) {
      repeat(count, [&](int i) { keys[i] = self.encode_float(raw[i]); });
    } else if (is_bool() || wraps_nat()) {
      repeat(count, [&](int i) { keys[i] = self.encode_integer(raw[i]); });
    } else {
      repeat(count, [&](int i) { keys[i] = raw[i] ^ self.flip; });
    }
    if (has_nodata) repeat(count, [&](int i) { keys[i] = self.move_nodata(keys[i]); });
  }

  // In place, for 16-bit elements that lie two to a word, without nodata. No sum carries from one
  // half into the other.
  template <int N> SEL_FN void encode_pairs(u32 (&words)[N]) const {
    constexpr u32 kBoth = 0x10001, kSigns = 0x8000 * kBoth;
    if (!floating) return repeat(Unrolled<N>{}, [&](int i) { words[i] ^= flip * kBoth; });
    repeat(Unrolled<N>{}, [&](int i) {
      const u32 negative = words[i] >> 15 & kBoth;
      const u32 ascending = (words[i] ^ negative * 0x7fff ^ kSigns) + negative;
      const u32 nans = ((words[i] & ~kSigns) + (0x7fff - infinity) * kBoth) >> 15 & kBoth;
      const u32 key = ascending ^ kSigns ^ flip * kBoth;
      words[i] = key ^ ((key ^ nan_key * kBoth) & nans * 0xffff);
    });
  }

  // A shared key gives +0 or the quiet NaN.
  SEL_FN K decode(K key) const { return floating ? decode_float(key) : decode_integer(key); }

  SEL_FN K encode_float(K raw) const {
    const K magnitude = raw & K(~kSignBit<K>);
    const K negative = sign_mask(raw);
    const K key = K(K((magnitude ^ negative) - negative) ^ flip);
    return Signed(magnitude) > Signed(infinity) ? nan_key : key;
  }

  SEL_FN K decode_float(K key) const {
    const K value = key ^ flip;
    const K negative = sign_mask(value);
    const K raw = K(K((value ^ negative) - negative) | (value & kSignBit<K>));
    return key == nan_key ? quiet_nan : raw;
  }

  SEL_FN K encode_integer(K raw) const {
    return K(is_bool() ? least(raw, K(1)) : raw - wraps_nat()) ^ flip;
  }

  SEL_FN K decode_integer(K key) const {
    const K moved = key == kMaxKey<K> ? nodata_key : K(key + (key >= nodata_key));
    return ((has_nodata && !has_nans ? moved : key) ^ flip) + wraps_nat();
  }

private:
  using Signed = std::make_signed_t<K>;

  static SEL_FN K sign_mask(K bits) { return K(Signed(bits) >> (kBits<K> - 1)); }

  SEL_FN K move_nodata(K key) const {
    return key == nodata_key ? kMaxKey<K> : K(key - (key > last_unmoved));
  }
};

} // namespace sel
