// Steps over blocks of keys that the host strategies share.
// No -inl.hpp file has a guard: instances.cpp includes each once for every instruction set.

template <class K> using Tag = hn::ScalableTag<K>;

template <int kLocality = 3, class K> HWY_INLINE void prefetch(const K *first, i64 count) {
  for (i64 i = 0; i < count; i += 64 / sizeof(K)) __builtin_prefetch(first + i, 0, kLocality);
}

template <class K> HWY_INLINE void read_keys(const Row<K> &row, i64 first, int count, K *keys) {
  if (row.stride.is_unit()) return row.codec.encode(row.data + first, keys, count);
  const Row<K> own = row;
  for (int i = 0; i < count; ++i) keys[i] = own.raw(first + i);
  row.codec.encode(keys, keys, count);
}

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
    for (int i = 0; i < N; ++i) v[i] = hn::Xor(v[i], flip);
  }
  if (!codec.has_nodata) return;
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const auto moves = hn::VecFromMask(d, hn::Gt(v[i], hn::Set(d, codec.last_unmoved)));
    const auto is_nodata = hn::VecFromMask(d, hn::Eq(v[i], hn::Set(d, codec.nodata_key)));
    v[i] = hn::Or(hn::Add(v[i], moves), is_nodata);
  }
}

// Calls visit(keys, first, count) for each block of [begin, end), until it returns false.
// Past `count`, the block is padded with kMaxKey to a multiple of 64.
template <class K, class Visit>
HWY_INLINE void for_each_block(const Row<K> &row, i64 begin, i64 end, Visit visit) {
  constexpr int kPiece = 256 / sizeof(K);
  alignas(64) K keys[kHostBlock];
  for (i64 first = begin; first < end; first += kHostBlock) {
    const int count = int(least<i64>(kHostBlock, end - first));
    if (count == kHostBlock && row.stride.is_unit()) {
      // The hardware's prefetcher idles while a block is worked on, so ask for the next ones.
      for (int i = 0; i < kHostBlock; i += kPiece) {
        prefetch(row.data + first + i + 2 * kHostBlock, kPiece);
        row.codec.encode(row.data + first + i, keys + i, std::integral_constant<int, kPiece>{});
      }
    } else {
      read_keys(row, first, count, keys);
      std::fill(keys + count, keys + round_up(count, 64), kMaxKey<K>);
    }
    if (!visit(keys, first, count)) return;
  }
}

// Counts in the keys' own width, so that the loop stays at full vector width.
template <class K, class Test> HWY_INLINE i64 count_if(const K *keys, i64 count, Test test) {
  constexpr i64 kSpan = sizeof(K) == 1 ? 128 : 32768;
  i64 total = 0;
  for (i64 first = 0; first < count; first += kSpan) {
    K part = 0;
    for (i64 i = first; i < least(first + kSpan, count); ++i) part += test(keys[i]);
    total += part;
  }
  return total;
}

template <class K> HWY_INLINE K least_of(const K *keys, i64 count) {
  K result = kMaxKey<K>;
  for (i64 i = 0; i < count; ++i) result = least(result, keys[i]);
  return result;
}

// The place of the key that has `tie` equal ones before it. The block has it, and is padded.
template <class K> HWY_INLINE int place_of(const K *keys, K key, i64 tie) {
  const Tag<K> d;
  for (int i = 0;; i += hn::Lanes(d)) {
    for (u32 hits = u32(hn::BitsFromMask(d, hn::Eq(hn::Load(d, keys + i), hn::Set(d, key)))); hits;
         hits &= hits - 1) {
      if (tie-- == 0) return i + __builtin_ctz(hits);
    }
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

// Gives the zeros and NaNs of a sorted row their own bits back, in input order.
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
      if (keys[i] == codec.nan_key) {
        sorted[nan++ * step] = row.raw(first + i);
      } else if (keys[i] == codec.flip) {
        sorted[zero++ * step] = row.raw(first + i);
      }
    }
    return true;
  });
}

// to[c * to_pitch + r] = from[r * from_pitch + c], in squares of 16 bytes a side.
template <class T>
void transpose(const T *from, i64 from_pitch, T *to, i64 to_pitch, i64 rows, i64 columns) {
  constexpr int kSide = 16 / sizeof(T);
  const hn::Full128<T> d;
  if (rows < kSide || columns < kSide) {
    // The inner loop runs along the longer side, in stretches that stay in L1.
    const bool down = rows > columns;
    const i64 along = down ? rows : columns, in = down ? from_pitch : 1, out = down ? 1 : to_pitch;
    for (i64 first = 0; first < along; first += 256) {
      for (i64 line = 0; line < (down ? columns : rows); ++line) {
        const T *source = from + line * (down ? 1 : from_pitch);
        T *target = to + line * (down ? to_pitch : 1);
        const i64 end = least(first + 256, along);
#pragma clang loop vectorize(disable) unroll_count(8)
        for (i64 i = first; i < end; ++i) target[i * out] = source[i * in];
      }
    }
    return;
  }
  const auto square = [&](i64 r, i64 c) {
    hn::Vec<decltype(d)> v[kSide], w[kSide];
#pragma unroll
    for (int i = 0; i < kSide; ++i) v[i] = hn::LoadU(d, from + (r + i) * from_pitch + c);
#pragma unroll
    for (int round = 1; round < kSide; round *= 2) {
#pragma unroll
      for (int i = 0; i < kSide / 2; ++i) {
        w[2 * i] = hn::InterleaveLower(d, v[i], v[i + kSide / 2]);
        w[2 * i + 1] = hn::InterleaveUpper(d, v[i], v[i + kSide / 2]);
      }
#pragma unroll
      for (int i = 0; i < kSide; ++i) v[i] = w[i];
    }
#pragma unroll
    for (int i = 0; i < kSide; ++i) hn::StoreU(v[i], d, to + (c + i) * to_pitch + r);
  };
  // The inner loop runs along the side with the greater pitch, which is the one in main memory.
  const bool along_from = std::abs(from_pitch) != lane_pitch(sizeof(T)) &&
                          (rows > columns || to_pitch == lane_pitch(sizeof(T)));
  for (i64 outer = 0; outer < (along_from ? rows : columns); outer += kSide) {
    for (i64 inner = 0; inner < (along_from ? columns : rows); inner += kSide) {
      // The last square of a line overlaps the one before it.
      square(least(along_from ? outer : inner, rows - kSide),
             least(along_from ? inner : outer, columns - kSide));
    }
  }
}

// Copies a grid of a x b elements between any two layouts.
struct Steps {
  i64 a;
  i64 b;
};

template <class T>
HWY_INLINE void copy_grid(const T *from, Steps in, T *to, Steps out, i64 a, i64 b) {
  if (a == 1 && in.b == 1 && out.b == 1) return void(std::copy_n(from, b, to));
  if (in.b == 1 && out.a == 1) return transpose(from, in.a, to, out.b, a, b);
  if (in.a == 1 && out.b == 1) return transpose(from, in.b, to, out.a, b, a);
  for (i64 i = 0; i < a; ++i) {
    for (i64 j = 0; j < b; ++j) to[i * out.a + j * out.b] = from[i * in.a + j * in.b];
  }
}

// Calls visit(offset, count, origin) for each stretch of these rows that lies along one dimension.
template <class Visit>
HWY_INLINE void for_each_stretch(const Rows &rows, i64 first, int count, Visit visit) {
  for (int done = 0, length; done < count; done += length) {
    length =
        int(least<i64>(count - done, rows.batch[0].size - (first + done) % rows.batch[0].size));
    visit(done, length, rows.origin(first + done));
  }
}

// Copies `count` rows' raw elements. In `to`, steps.a parts the elements and steps.b the rows.
template <class K>
HWY_INLINE void gather_rows(const Input<K> &input, i64 first, int count, K *to, Steps steps) {
  const Rows &rows = input.rows;
  for_each_stretch(rows, first, count, [&](int done, int length, Origin at) {
    K *target = to + done * steps.b;
    if (!rows.stride.wraps) {
      return copy_grid(input.data + at.in, {rows.stride.step, rows.batch[0].in}, target, steps,
                       rows.length, length);
    }
    for (i64 i = 0; i < rows.length; ++i) {
      if (rows.batch[0].in == 1) prefetch<2>(input.data + at.in + rows.stride(i) + length, length);
      copy_grid(input.data + at.in + rows.stride(i), {0, rows.batch[0].in}, target + i * steps.a,
                steps, 1, length);
    }
  });
}

// The reverse, for `kept` results of each row.
template <class T>
HWY_INLINE void scatter_rows(const Rows &rows, i64 first, int count, const T *from, Steps steps,
                             i64 kept, T *to) {
  for_each_stretch(rows, first, count, [&](int done, int length, Origin at) {
    copy_grid(from + done * steps.b, steps, to + at.out, {rows.out_step, rows.batch[0].out}, kept,
              length);
  });
}
