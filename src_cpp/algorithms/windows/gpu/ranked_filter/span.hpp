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

// The place of a box that has so many others before it, in C order.
SEL_FN Triple<int> place_in(Triple<int> box, u32 number) {
  const u32 line = number / u32(box.x);
  return {int(line / u32(box.y)), int(line % u32(box.y)), int(number % u32(box.x))};
}

// What all groups of a launch share.
template <class K> struct Windows {
  Filtering<K> filtering;
  Tiling tiling;
  Triple<int> blocks;
  Triple<int> span;
  Triple<int> stride; // the place of the span that has kGroup others before it
  PackedPlaces packed;
  FootprintBits footprint;
};

// An entry has an element's key and its packed place, so entries are in the stable order. Rounds
// that go down complement both, and then work as those that go up do.
template <class K> class TileSpan {
public:
  using E = TightEntry<Shuffled<K>>;

  const Windows<K> &windows;
  bool goes_down = false;

  template <class G>
  SEL_DEVICE TileSpan(G &g, const Windows<K> &windows)
      : windows(windows), tile_(windows.tiling[g.index()]),
        image_(windows.filtering.images.origin(tile_.image)) {
    const Filtering<K> &filtering = windows.filtering;
    const Triple<i64> corner = tile_.corner;
    is_inside_ = filtering.z.are_inside(corner.z, windows.span.z) &&
                 filtering.y.are_inside(corner.y, windows.span.y) &&
                 filtering.lines.axis.are_inside(corner.x, windows.span.x);
  }

  // Below and above every entry.
  static SEL_DEVICE E first() { return E::of(0, 0); }
  static SEL_DEVICE E last() { return E::of(kMaxKey<K>, ~u32(0)); }

  SEL_DEVICE E entry(K key, u32 place) const {
    return E::of(goes_down ? K(~key) : key, goes_down ? ~place - 1 : place);
  }
  SEL_DEVICE u32 place_of(E entry) const { return goes_down ? ~entry.index() - 1 : entry.index(); }

  SEL_DEVICE K key_of(E entry) const { return K(goes_down ? ~entry.key() : entry.key()); }

  SEL_DEVICE E entry_at(u32 place) const {
    return entry(windows.filtering.lines.codec.encode(raw_at(windows.packed[place])), place);
  }

  // One of `count` samples, each from its own stretch of the span.
  SEL_DEVICE E sample(u32 number, u32 count) const {
    const u32 places = windows.span.product(), stretch = places / count;
    const u32 first = number * stretch + least(number, places % count);
    const u32 chosen = first + u32(Sampling::anywhere(number, stretch));
    return entry_at(windows.packed(place_in(windows.span, chosen)));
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

  template <class G> SEL_DEVICE void write(G &g, int row, E entry) const {
    const Lines<K> &lines = windows.filtering.lines;
    const K key = key_of(entry);
    write_bits(g, row,
               lines.is_zero(key) ? raw_at(windows.packed[place_of(entry)])
                                  : lines.codec.decode(key));
  }

  template <class G> SEL_DEVICE void write_bits(G &g, int row, K bits) const {
    const Triple<int> at = block(g);
    *windows.filtering.result(image_, tile_.corner +
                                          Triple<int>{at.z, at.y + row, at.x + column(g)}) = bits;
  }

  // Adds the entries in [low, high) to `list`, as far as there is room, and counts them all in
  // `count`. If the whole span fits, it takes all and leaves `count` alone. Returns whether this
  // item met a missing element.
  template <int Room, class G, class List>
  SEL_DEVICE bool collect(G &g, E low, E high, List &list, u32 &count) const {
    constexpr int kBatch = kPolicy.span_loads;
    const Lines<K> &lines = windows.filtering.lines;
    const Triple<int> span = windows.span;
    const u32 places = span.product();
    Triple<int> at = place_in(span, g.id());
    bool has_missing = false;
#pragma unroll 1
    for (u32 first = 0; first < places; first += kBatch * kGroup) {
      K keys[kBatch];
      u32 packed[kBatch];
      const auto read_with = [&](auto read) SEL_INLINED {
        repeat(Unrolled<kBatch>{}, [&](int j) SEL_INLINED {
          const Triple<int> own{least(at.z, span.z - 1), at.y, at.x};
          packed[j] = windows.packed(own);
          keys[j] = read(own);
          advance(at);
        });
      };
      if (kBatch > 1 && is_inside_) {
        read_with([&](Triple<int> own) SEL_INLINED { return raw_inside(own); });
      } else {
        read_with([&](Triple<int> own) SEL_INLINED { return raw_at(own); });
      }
      lines.codec.encode(keys, keys, Unrolled<kBatch>{});
#pragma unroll
      for (int j = 0; j < kBatch; ++j) {
        has_missing |= lines.is_missing(keys[j]);
        const E own = entry(keys[j], packed[j]);
        u32 slot = first + j * kGroup + g.id();
        bool is_taken = slot < places;
        if (places > Room) {
          const bool is_below = own < low, is_within = own < high;
          is_taken &= !is_below & is_within;
          const u32 takers = g.ballot(is_taken);
          const u32 start = g.lane() == 0 ? g.local_add(&count, count_bits(takers)) : 0;
          slot = g.shuffle(start, 0) + count_bits(takers & low_bits(g.lane()));
        }
        if (is_taken && slot < Room) list[slot] = own;
      }
    }
    return has_missing;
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
  SEL_DEVICE K raw_at(Triple<int> at) const {
    return windows.filtering.raw(image_, tile_.corner + at);
  }

  // The same, for a span that reaches no border.
  SEL_DEVICE K raw_inside(Triple<int> at) const {
    const Filtering<K> &filtering = windows.filtering;
    const WindowAxis &z = filtering.z, &y = filtering.y, &x = filtering.lines.axis;
    const Triple<i64> corner = tile_.corner;
    const K *first = filtering.lines.data + image_.in + (corner.z - z.before) * z.step +
                     (corner.y - y.before) * y.step + (corner.x - x.before) * x.step;
    return first[u32(at.z) * z.step + u32(at.y) * y.step + u32(at.x) * x.step];
  }

  // By kGroup places.
  SEL_DEVICE void advance(Triple<int> &at) const {
    const Triple<int> span = windows.span, by = windows.stride;
    const bool leaves_line = at.x + by.x >= span.x;
    const bool leaves_plane = at.y + by.y + leaves_line >= span.y;
    at = {at.z + by.z + leaves_plane, at.y + by.y + leaves_line - (leaves_plane ? span.y : 0),
          at.x + by.x - (leaves_line ? span.x : 0)};
  }

  SEL_DEVICE const K *line_at(int z, int y) const {
    return windows.filtering.line(image_, tile_.corner.z + z, tile_.corner.y + y);
  }

  SEL_DEVICE K key_at(const K *line, int x) const {
    const Lines<K> &lines = windows.filtering.lines;
    return lines.codec.encode(lines.raw(line, tile_.corner.x + x));
  }

  FilterTile tile_;
  Origin image_;
  bool is_inside_;
};

} // namespace sel::ranked_filter
