#pragma once

#include "algorithms/windows/gpu/bisect/plan.hpp"

namespace sel::bisect {

template <class K> struct BisectWindow {
  Filtering<K> filtering;
  Tiling tiling;

  SEL_DEVICE void operator()(i64 item) const {
    const Lines<K> &lines = filtering.lines;
    const FilterTile tile = tiling[item];
    const Origin image = filtering.images.origin(tile.image);
    const auto count_below = [&](K bound) SEL_INLINED {
      u32 count = 0;
      filtering.visit_window(image, tile.corner,
                             [&](K raw) SEL_INLINED { count += lines.codec.encode(raw) < bound; });
      return count;
    };

    const u32 valid = lines.codec.can_be_missing() ? count_below(kMaxKey<K>) : filtering.area();
    K key = 0; // the greatest that at most half of the valid keys lie below
#pragma unroll 1
    for (K bit = kSignBit<K>; bit != 0; bit >>= 1) {
      if (count_below(key | bit) <= valid / 2) key |= bit;
    }
    *filtering.result(image, tile.corner) = lines.is_zero(key)
                                                ? filtering.zero_at(valid / 2, image, tile.corner)
                                                : lines.codec.decode(key);
  }
};

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Filter> &job) {
  backend.items(BisectWindow<K>{Filtering<K>(job), plan.tiling}, plan.tiling.count());
}

} // namespace sel::bisect
