// Copies between neighbouring rows of any layout and a dense tile.
#if defined(SEL_PRIMITIVES_GRID_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_PRIMITIVES_GRID_INL
#undef SEL_PRIMITIVES_GRID_INL
#else
#define SEL_PRIMITIVES_GRID_INL
#endif

#include "primitives/cpu/blocks-inl.hpp"

#include <algorithm>
#include <cstdlib>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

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
#pragma clang loop vectorize(disable)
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
  if (in.b == 1 && out.b == 1 && (a == 1 || b * i64(sizeof(T)) >= kCacheLine)) {
    for (i64 i = 0; i < a; ++i) std::copy_n(from + i * in.a, b, to + i * out.a);
    return;
  }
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

// Calls `use` with the indices as an array of their own width.
template <class Use> HWY_INLINE void with_index_array(Indices indices, Use use) {
  if (indices.wide) {
    use(static_cast<u64 *>(indices.data));
  } else {
    use(static_cast<u32 *>(indices.data));
  }
}

// The reverse of gather_rows, for `kept` results of each row.
template <class T>
HWY_INLINE void scatter_rows(const Rows &rows, i64 first, int count, const T *from, Steps steps,
                             i64 kept, T *to) {
  for_each_stretch(rows, first, count, [&](int done, int length, Origin at) {
    copy_grid(from + done * steps.b, steps, to + at.out, {rows.out_step, rows.batch[0].out}, kept,
              length);
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
