// The elements that the windows of a group's tile span, and the block of each sub-group.
#pragma once

#include "algorithms/windows/gpu/ranked_filter/plan.hpp"
#include "primitives/gpu/entry.hpp"
#include "primitives/gpu/group.hpp"
#include "primitives/sampling.hpp"

namespace sel::ranked_filter {

struct FootprintBits {
  const u64 *table; // null for a box
  Triple<int> size;
  int pitch;

  // Bit i says whether place x + i of this line is a cell, for the first kSubGroup bits. The line
  // may lie outside the window along y, and x is from -kSubGroup to size.x.
  SEL_DEVICE u32 bits(int z, int y, int x) const {
    const bool is_inside = u32(y) < u32(size.y);
    u32 found;
    if (table) {
      const u32 line = z * size.y + (is_inside ? y : 0);
      found = u32(table[line * pitch + (u32(x + 32) >> 5)] >> (x & 31));
    } else {
      found = low_bits(least(size.x - x, 32)) & ~low_bits(greatest(-x, 0));
    }
    return is_inside ? found & low_bits(kSubGroup) : 0;
  }
};

// What all groups of a launch share.
template <class K> struct Windows {
  Filtering<K> filtering;
  Tiling tiling;
  Triple<int> blocks;
  Triple<int> span;
  PackedPlaces packed;
  FootprintBits footprint;
};

// An entry has an element's key and its packed place, so entries are in the stable order. Rounds
// that go down complement both, and then work as those that go up do.
template <class K> class Span {
public:
  using E = TightEntry<Shuffled<K>>;

  const Windows<K> &windows;
  bool goes_down = false;

  template <class G>
  SEL_DEVICE Span(G &g, const Windows<K> &windows)
      : windows(windows), tile_(windows.tiling[g.index()]),
        image_(windows.filtering.images.origin(tile_.image)) {}

  // Below and above every entry.
  static SEL_DEVICE E first() { return E::of(0, 0); }
  static SEL_DEVICE E last() { return E::of(kMaxKey<K>, ~u32(0)); }

  SEL_DEVICE E entry(K key, u32 place) const {
    return E::of(goes_down ? K(~key) : key, goes_down ? ~place - 1 : place);
  }
  SEL_DEVICE u32 place_of(E entry) const { return goes_down ? ~entry.index() - 1 : entry.index(); }

  SEL_DEVICE K raw_at(u32 place) const {
    return windows.filtering.raw(image_, tile_.corner + windows.packed[place]);
  }
  SEL_DEVICE E entry_at(u32 place) const {
    return entry(windows.filtering.lines.codec.encode(raw_at(place)), place);
  }

  // One of `count` samples, each from its own stretch of the span.
  SEL_DEVICE E sample(u32 number, u32 count) const {
    const u32 width = windows.span.x, height = windows.span.y, places = windows.span.product();
    const u32 stretch = places / count;
    const u32 at =
        number * stretch + least(number, places % count) + u32(Sampling::anywhere(number, stretch));
    const u32 line = at / width;
    return entry_at(windows.packed({int(line / height), int(line % height), int(at % width)}));
  }

  // The first result of this sub-group's block, within the tile.
  template <class G> SEL_DEVICE Triple<int> block(G &g) const {
    const Triple<int> counts = windows.blocks;
    const int band = g.sub_group() >> lowest_bit(counts.x);
    return {band >> lowest_bit(counts.y), (band & (counts.y - 1)) * kRows,
            (g.sub_group() & (counts.x - 1)) * kSubGroup};
  }

  // Within the block. The lanes take the columns from the last to the first, since an element's
  // place in a window falls as the window's column rises.
  template <class G> static SEL_DEVICE int column(G &g) { return kSubGroup - 1 - g.lane(); }

  // How many of an item's kRows results exist.
  template <class G> SEL_DEVICE int rows(G &g) const {
    const Triple<int> at = block(g);
    const Triple<int> counts = windows.filtering.results_from(tile_.corner, windows.tiling.results);
    return at.z < counts.z && at.x + column(g) < counts.x ? clamped(counts.y - at.y, 0, kRows) : 0;
  }

  template <class G> SEL_DEVICE void write(G &g, int row, u32 place) const {
    const Lines<K> &lines = windows.filtering.lines;
    const K raw = raw_at(place);
    write_bits(g, row, lines.picked(lines.codec.encode(raw), raw));
  }

  template <class G> SEL_DEVICE void write_bits(G &g, int row, K bits) const {
    const Triple<int> at = block(g);
    *windows.filtering.result(image_, tile_.corner +
                                          Triple<int>{at.z, at.y + row, at.x + column(g)}) = bits;
  }

  // Adds the entries in [low, high) to `list`, as far as there is room, and counts them all in
  // `count`. Returns whether this item met a missing element.
  template <int Room, class G, class List>
  SEL_DEVICE bool collect(G &g, E low, E high, List &list, u32 &count) const {
    const Triple<int> span = windows.span;
    bool has_missing = false;
#pragma unroll 1
    for (int z = 0, y = g.sub_group();; y += kSubGroups) {
      for (; y >= span.y; y -= span.y) ++z;
      if (z >= span.z) return has_missing;
      const K *line = line_at(z, y);
#pragma unroll 1
      for (int first = 0; first < span.x; first += kSubGroup) {
        const int x = least(first + g.lane(), span.x - 1);
        const K key = key_at(line, x);
        has_missing |= windows.filtering.lines.is_missing(key);
        const E own = entry(key, windows.packed({z, y, x}));
        const bool is_below = own < low, is_within = own < high;
        const bool is_taken = (first + g.lane() < span.x) & !is_below & is_within;
        const u32 takers = g.ballot(is_taken);
        if (takers == 0) continue;
        const u32 start = g.lane() == 0 ? g.local_add(&count, count_bits(takers)) : 0;
        const u32 slot = g.shuffle(start, 0) + count_bits(takers & low_bits(g.lane()));
        if (is_taken && slot < Room) list[slot] = own;
      }
    }
  }

  // For each of an item's windows, its members that are less than `bound`. A ballot gives a line of
  // the span as bits, and each lane shifts those to its own column.
  template <class G> SEL_DEVICE void count_below(G &g, E bound, int (&counts)[kRows]) const {
    const FootprintBits &footprint = windows.footprint;
    const Triple<int> at = block(g);
    repeat(Unrolled<kRows>{}, [&](int row) { counts[row] = 0; });
    const int height = least(footprint.size.y + kRows - 1, windows.span.y - at.y);
#pragma unroll 1
    for (int z = 0; z < footprint.size.z; ++z) {
#pragma unroll 1
      for (int y = 0; y < height; ++y) {
        const K *line = line_at(at.z + z, at.y + y);
        const auto lesser = [&](int first) SEL_INLINED {
          const int x = least(at.x + first + g.lane(), windows.span.x - 1);
          return g.ballot(entry(key_at(line, x), windows.packed({at.z + z, at.y + y, x})) < bound);
        };
        u32 here = lesser(0);
#pragma unroll 1
        for (int x = 0; x < footprint.size.x; x += kSubGroup) {
          const u32 next = lesser(x + kSubGroup);
          const u32 own = u32((u64(next) << kSubGroup | here) >> column(g));
          repeat(Unrolled<kRows>{}, [&](int row) SEL_INLINED {
            counts[row] += count_bits(own & footprint.bits(z, y - row, x));
          });
          here = next;
        }
      }
    }
  }

private:
  SEL_DEVICE const K *line_at(int z, int y) const {
    return windows.filtering.line(image_, tile_.corner.z + z, tile_.corner.y + y);
  }

  SEL_DEVICE K key_at(const K *line, int x) const {
    const Lines<K> &lines = windows.filtering.lines;
    return lines.codec.encode(lines.raw(line, tile_.corner.x + x));
  }

  FilterTile tile_;
  Origin image_;
};

} // namespace sel::ranked_filter
