// A tile of a filter, with the rank of each element and the place of each rank.
#if defined(SEL_RANKED_FILTER_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_RANKED_FILTER_TILE_INL
#undef SEL_RANKED_FILTER_TILE_INL
#else
#define SEL_RANKED_FILTER_TILE_INL
#endif

#include "algorithms/windows/cpu/ranked_filter/plan.hpp"
#include "algorithms/windows/cpu/sorted_tile-inl.hpp"

#include <hwy/highway.h>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// A *position* counts the tile's elements in C order. Its lines and planes keep the plan's lengths,
// also where the image ends sooner, since the plan's offsets depend on those.
template <class K> struct RankedSpan {
  const Filtering<K> &filtering;
  const host_ranked_filter::Strategy &plan;
  const host_ranked_filter::Space space;
  const Origin image;
  const Triple<i64> corner;
  const Triple<int> results;
  const PackedPlaces packed{plan.span};
  u32 count = 0;
  u32 valid = 0; // the ranks from this one on are missing

  u32 position(Triple<int> at) const {
    return u32((at.z * plan.span.y + at.y) * plan.span.x + at.x);
  }
  K key(u32 place) const { return static_cast<const K *>(space.keys)[position(packed[place])]; }

  HWY_NOINLINE void read_and_rank() {
    const Lines<K> lines = filtering.lines;
    const int width = int(plan.span.x), height = int(plan.span.y);
    const int planes = int(results.z + filtering.z.size - 1);
    SortedTile<K> tile{static_cast<K *>(space.raw), static_cast<K *>(space.keys), space.order};
    u32 *ranks = space.ranks, *places = space.places;
    for (int z = 0; z < planes; ++z) {
      for (int y = 0; y < height; ++y) {
        const u32 first = position({z, y, 0}), place = packed({z, y, 0});
        read_places(lines, filtering.line(image, corner.z + z, corner.y + y), corner.x, width,
                    tile.raw + first);
        u32 *own = ranks + first;
        for (int x = 0; x < width; ++x) own[x] = place + x;
      }
    }
    count = position({planes, 0, 0});
    tile.for_each_rank(lines.codec, count, [=](u32 position, u32 rank) {
      places[rank] = std::exchange(ranks[position], rank);
    });
    valid = u32(tile.valid);
    // What a search finds beyond the ends changes nothing, but it must not be left unset.
    std::fill_n(places - host_ranked_filter::kChunk, host_ranked_filter::kChunk, 0);
    std::fill_n(places + count, host_ranked_filter::kChunk, 0);
    std::fill_n(ranks + count, host_ranked_filter::kChunk, 0);
  }
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
