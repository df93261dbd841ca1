#pragma once

#include "algorithms/windows/gpu/square/plan.hpp"
#include "algorithms/windows/square_median.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::square {

template <class K, int Size> struct SquareFilter {
  static constexpr int kLines = lines_per_item(sizeof(K));
  static constexpr int kLoads = kLines + Size / 2; // of each item
  static constexpr int kResident = sizeof(K) == 8 ? (Size == 7 ? 1 : 2) : 5 - Size / 2;

  Filtering<K> filtering;
  Tiling tiling;

  struct Local {
    K keys[2 * kLoads][kColumns];
    Votes irregular;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const FilterTile tile = tiling[g.index()];
    const Origin image = filtering.images.origin(tile.image);
    const int column = g.id() % kColumns, half = g.id() / kColumns;
    const Triple<i64> corner = tile.corner;

    const bool is_irregular = local.irregular.any(
        g, load(local, image, {corner.z, corner.y, corner.x + column}, half * kLoads, column));

    const int top = half * kLines;
    const Triple<i64> first{corner.z, corner.y + top, corner.x + column};
    if (column >= tiling.results.x || !filtering.has_result(first)) return;
    const int count = int(least<i64>(kLines, filtering.y.length - first.y));
    K *results = filtering.result(image, first);
    if (is_irregular) {
      for (int y = 0; y < count; ++y) {
        results[y * filtering.y.out_step] =
            median_of_valid(local, top + y, column, image, {first.z, first.y + y, first.x});
      }
      return;
    }
    square_medians<Size, Shuffled<K>>(
        count + count % 2, OrderByLess{},
        [&](int y, int i, Shuffled<K> &key) SEL_INLINED { key = local.keys[top + y][column + i]; },
        [&](int y, K key) SEL_INLINED {
          if (y < count) results[y * filtering.y.out_step] = filtering.lines.codec.decode(key);
        });
  }

private:
  // Fills part of a column, and returns whether the networks cannot take some element of it.
  SEL_DEVICE bool load(Local &local, Origin image, Triple<i64> top, int from, int column) const {
    const Lines<K> &lines = filtering.lines;
    bool is_irregular = false;
    const auto keep = [&](int y, K raw, K key) SEL_INLINED {
      local.keys[from + y][column] = key;
      is_irregular |= lines.is_missing(key) || lines.is_negative_zero(raw);
    };
    const i64 x = lines.axis.source(top.x), first = top.y + from;
    if (x >= 0 && filtering.y.are_inside(first, kLoads)) {
      const K *at = filtering.line(image, top.z, first) + x * lines.axis.step;
      K raw[kLoads], keys[kLoads];
      repeat(Unrolled<kLoads>{}, [&](int y) { raw[y] = at[y * filtering.y.step]; });
      lines.codec.encode(raw, keys, Unrolled<kLoads>{});
      repeat(Unrolled<kLoads>{}, [&](int y) { keep(y, raw[y], keys[y]); });
    } else {
#pragma unroll 1
      for (int y = 0; y < kLoads; ++y) {
        const K raw = filtering.raw(image, {top.z, first + y, top.x});
        keep(y, raw, lines.codec.encode(raw));
      }
    }
    return is_irregular;
  }

  SEL_DEVICE K median_of_valid(const Local &local, int top, int column, Origin image,
                               Triple<i64> at) const {
    const Lines<K> &lines = filtering.lines;
    Shuffled<K> keys[Size * Size];
    int valid = 0;
#pragma unroll
    for (int i = 0; i < Size * Size; ++i) {
      keys[i] = local.keys[top + i / Size][column + i % Size];
      valid += !lines.is_missing(K(keys[i]));
    }
    sort_network<0, Size * Size>(keys, OrderByLess{});
    const K key = K(item_at<Size * Size / 2 + 1>(keys, valid / 2));
    return lines.is_zero(key) ? filtering.zero_at(valid / 2, image, at) : lines.codec.decode(key);
  }
};

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Filter> &job) {
  with_size<kPolicy.square_size(sizeof(K))>(job.request, [&](auto size) {
    backend.groups(SquareFilter<K, decltype(size)::value>{Filtering<K>(job), plan.tiling},
                   plan.tiling.count(), kGroup);
  });
}

} // namespace sel::square
