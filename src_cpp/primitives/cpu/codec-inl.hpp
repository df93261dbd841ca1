// The key codec on vectors, and the way back to the bits that keys lose.
#if defined(SEL_PRIMITIVES_CODEC_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_PRIMITIVES_CODEC_INL
#undef SEL_PRIMITIVES_CODEC_INL
#else
#define SEL_PRIMITIVES_CODEC_INL
#endif

#include "primitives/cpu/blocks-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Codec::encode, for vectors that are to stay in registers.
template <class K, int N>
HWY_INLINE void encode_vectors(const Codec<K> &codec, hn::Vec<Tag<K>> *v) {
  using Signed = std::make_signed_t<K>;
  const Tag<K> d;
  const Tag<Signed> ds;
  const auto flip = hn::Set(d, codec.flip);
  if (codec.floating) {
    const auto infinity = hn::Set(ds, Signed(codec.infinity));
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const auto magnitude = hn::BitCast(ds, hn::AndNot(hn::Set(d, kSignBit<K>), v[i]));
      const auto value = hn::IfNegativeThenNegOrUndefIfZero(hn::BitCast(ds, v[i]), magnitude);
      v[i] = hn::IfThenElse(hn::RebindMask(d, hn::Gt(magnitude, infinity)),
                            hn::Set(d, codec.nan_key), hn::Xor(hn::BitCast(d, value), flip));
    }
  } else {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (codec.is_bool()) v[i] = hn::Min(v[i], hn::Set(d, 1));
      if (codec.wraps_nat()) v[i] = hn::Sub(v[i], hn::Set(d, 1));
      v[i] = hn::Xor(v[i], flip);
    }
  }
  if (!codec.has_nodata) return;
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const auto moves = hn::VecFromMask(d, hn::Gt(v[i], hn::Set(d, codec.last_unmoved)));
    const auto is_nodata = hn::VecFromMask(d, hn::Eq(v[i], hn::Set(d, codec.nodata_key)));
    v[i] = hn::Or(hn::Add(v[i], moves), is_nodata);
  }
}

// Whether decoding the keys of these floats would lose a zero's sign or a NaN's payload.
template <class K> HWY_INLINE bool is_lossy(const Codec<K> &codec, const K *raw, i64 count) {
  using Signed = std::make_signed_t<K>;
  if (!codec.floating) return false;
  const K infinity = codec.infinity, quiet_nan = codec.quiet_nan;
  K lossy = 0;
  for (i64 i = 0; i < count; ++i) {
    const bool nan = Signed(raw[i] & K(~kSignBit<K>)) > Signed(infinity);
    lossy |= K(raw[i] == kSignBit<K>) | K(nan & (raw[i] != quiet_nan));
  }
  return lossy != 0;
}

// The same for the first `lanes` lanes of vectors.
template <class K, int N>
HWY_INLINE bool loses_bits(const Codec<K> &codec, const hn::Vec<Tag<K>> *v, int lanes) {
  const Tag<K> d;
  const Tag<std::make_signed_t<K>> ds;
  const auto sign = hn::Set(d, kSignBit<K>);
  auto lossy = hn::MaskFalse(d);
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const auto nan = hn::Gt(hn::BitCast(ds, hn::AndNot(sign, v[i])),
                            hn::BitCast(ds, hn::Set(d, codec.infinity)));
    const auto odd_nan =
        hn::AndNot(hn::Eq(v[i], hn::Set(d, codec.quiet_nan)), hn::RebindMask(d, nan));
    lossy = hn::Or(lossy, hn::Or(hn::Eq(v[i], sign), odd_nan));
  }
  return !hn::AllFalse(d, lossy) && hn::FindKnownFirstTrue(d, lossy) < size_t(greatest(lanes, 0));
}

template <class K>
HWY_INLINE void decode_keys(const Codec<K> &shared, const K *keys, K *raw, i64 count) {
  const Codec<K> codec = shared;
  if (codec.floating) {
    for (i64 i = 0; i < count; ++i) raw[i] = codec.decode_float(keys[i]);
  } else {
    for (i64 i = 0; i < count; ++i) raw[i] = codec.decode_integer(keys[i]);
  }
}

// Gives the zeros and NaNs of a sorted row their own bits back, in input order. A row that has
// changed meanwhile may have more of them than there is room for.
template <class K> void restore_shared(const Row<K> &row, K *sorted, i64 step) {
  const Codec<K> codec = row.codec;
  const auto start_of = [&](K key) {
    return partition_point(row.length, [&](i64 i) { return codec.encode(sorted[i * step]) < key; });
  };
  i64 zero = start_of(codec.flip), nan = start_of(codec.nan_key);
  for_each_block(row, 0, row.length, [&](const K *keys, i64 first, int count) {
    if (count_if(keys, count,
                 [&](K key) { return (key == codec.flip) | (key == codec.nan_key); }) == 0)
      return true;
    for (int i = 0; i < count; ++i) {
      if (keys[i] == codec.nan_key && nan < row.length) {
        sorted[nan++ * step] = row.raw(first + i);
      } else if (keys[i] == codec.flip && zero < row.length) {
        sorted[zero++ * step] = row.raw(first + i);
      }
    }
    return true;
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
