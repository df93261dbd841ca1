// The percentiles of a ranked tile. Each column of results has a *pivot*, which is the rank of its
// last result, and knows how many members of its window lie below that. Moving down a line updates
// those counts for a vector of columns at once. The next result is then a few members away from the
// pivot, and is found by testing the places of the ranks around it.
#if defined(SEL_RANKED_FILTER_PERCENTILES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_RANKED_FILTER_PERCENTILES_INL
#undef SEL_RANKED_FILTER_PERCENTILES_INL
#else
#define SEL_RANKED_FILTER_PERCENTILES_INL
#endif

#include "algorithms/windows/cpu/ranked_filter/tile-inl.hpp"

#include <hwy/highway.h>
#include <numeric>
#include <span>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K> class PivotSearch {
  static constexpr int kChunk = host_ranked_filter::kChunk;
  static constexpr int kVectors = 2; // of columns, that share the offsets of a run

public:
  explicit PivotSearch(const RankedSpan<K> &tile)
      : tile_(tile), width_(tile.results.x), pivots_(column_array(0)), below_(column_array(1)),
        valid_(column_array(2)), wanted_(column_array(3)), open_(column_array(4)),
        first_missing_(column_array(5)) {}

  void run() {
    const Filtering<K> &filtering = tile_.filtering;
    const i64 pitch = tile_.plan.column_pitch();
    const bool has_missing = tile_.valid < tile_.count;
    std::fill_n(wanted_, pitch, filtering.rank);
    std::fill_n(pivots_, pitch, filtering.percentile.rank(tile_.valid));
    std::fill_n(first_missing_, pitch, tile_.valid);
    for (int z = 0; z < tile_.results.z; ++z) {
      for (int y = 0; y < tile_.results.y; ++y) {
        count_below(pivots_, below_, z, y);
        if (has_missing) {
          count_below(first_missing_, valid_, z, y);
          for (int x = 0; x < width_; ++x) wanted_[x] = i32(filtering.percentile.rank(valid_[x]));
        }
        if (tile_.plan.is_cell) {
          search<false>({z, y, 0});
        } else {
          search<true>({z, y, 0});
        }
        write({z, y, 0});
      }
    }
  }

private:
  i32 *column_array(int number) const {
    return tile_.space.columns + number * tile_.plan.column_pitch();
  }

  // Below the first line, `counts` must be those of the line above.
  HWY_NOINLINE void count_below(const i32 *bounds, i32 *counts, int z, int y) const {
    const Tag<i32> d;
    const int lanes = int(hn::Lanes(d));
    const u32 pitch = u32(tile_.plan.span.x);
    const std::span runs(*tile_.plan.runs);
    const i32 *line = reinterpret_cast<const i32 *>(tile_.space.ranks) +
                      tile_.position({z, greatest(y - 1, 0), 0});
    for (int x = 0; x < width_; x += kVectors * lanes) {
      hn::Vec<Tag<i32>> bound[kVectors], entered[kVectors], left[kVectors];
      for (int v = 0; v < kVectors; ++v) {
        bound[v] = hn::Load(d, bounds + x + v * lanes);
        entered[v] = y == 0 ? hn::Zero(d) : hn::Load(d, counts + x + v * lanes);
        left[v] = hn::Zero(d);
      }
      const auto add = [&](hn::Vec<Tag<i32>> *sums, u32 offset) HWY_ATTR {
        for (int v = 0; v < kVectors; ++v) {
          const auto is_less = hn::Lt(hn::LoadU(d, line + x + offset + v * lanes), bound[v]);
          sums[v] = hn::MaskedAddOr(sums[v], is_less, sums[v], hn::Set(d, 1));
        }
      };
      if (y == 0) {
        for (const auto run : runs) {
          for (u32 offset = run.first; offset < run.end; offset += pitch) add(entered, offset);
        }
      } else {
        for (const auto run : runs) add(left, run.first), add(entered, run.end);
      }
      for (int v = 0; v < kVectors; ++v)
        hn::Store(hn::Sub(entered[v], left[v]), d, counts + x + v * lanes);
    }
  }

  // Moves each pivot to its result. All columns that are still open look at one chunk of ranks in
  // turn, so that no branch depends on how far one of them has to go.
  template <bool IsBox> HWY_NOINLINE void search(Triple<int> first) const {
    const Tag<u32> d;
    const Filtering<K> &filtering = tile_.filtering;
    const PackedPlaces packed = tile_.packed;
    const u32 x_mask = ~(~0u << packed.x_bits), y_mask = ~(~0u << packed.y_bits) << packed.x_bits;
    const u32 last = packed(
        {int(filtering.z.size - 1), int(filtering.y.size - 1), int(filtering.lines.axis.size - 1)});
    const u32 *places = tile_.space.places, origin = packed(first);
    const u64 *is_cell = IsBox ? nullptr : tile_.plan.is_cell->data();
    const bool is_flat = tile_.plan.span.z == 1;
    i32 *pivots = pivots_, *below = below_, *open = open_;
    const i32 *wanted = wanted_;

    // A field that is less than the window's own borrows, and so comes out too great.
    const auto members = [&](const u32 *chunk, u32 window) HWY_ATTR {
      u64 bits = 0;
#pragma unroll
      for (int i = 0; i < kChunk; i += hn::MaxLanes(d)) {
        const auto at = hn::Sub(hn::LoadU(d, chunk + i), hn::Set(d, window));
        auto is_inside = hn::MaskedLe(hn::Le(at, hn::Set(d, last)), hn::And(at, hn::Set(d, x_mask)),
                                      hn::Set(d, last & x_mask));
        if (!is_flat)
          is_inside =
              hn::MaskedLe(is_inside, hn::And(at, hn::Set(d, y_mask)), hn::Set(d, last & y_mask));
        bits |= hn::BitsFromMask(d, is_inside) << i;
      }
      for (u64 rest = IsBox ? 0 : bits; rest != 0; rest &= rest - 1) {
        const int i = __builtin_ctzll(rest);
        const u32 at = chunk[i] - window;
        bits ^= (~is_cell[at / 64] >> at % 64 & 1) << i;
      }
      return bits;
    };

    std::iota(open, open + width_, 0);
    for (int count = width_, kept; count > 0; count = kept) {
      kept = 0;
      for (int i = 0; i < count; ++i) {
        const int x = open[i];
        const i32 goes_down = wanted[x] < below[x] ? -1 : 0;
        const i32 start = pivots[x] - (kChunk & goes_down);
        const u64 bits = members(places + start, origin + x);
        const i32 found = i32(hwy::PopCount(bits)), before = below[x] - (found & goes_down);
        const i32 is_here = u32(wanted[x] - before) < u32(found) ? -1 : 0;
        const i32 skipped = (wanted[x] - before) & is_here, passes = ~is_here & ~goes_down;
        pivots[x] = start + (nth_bit(bits | u64(1) << 63, skipped) & is_here) + (kChunk & passes);
        below[x] = before + skipped + (found & passes);
        open[kept] = x;
        kept += 1 + is_here;
      }
    }
  }

  HWY_NOINLINE void write(Triple<int> first) const {
    const RankedSpan<K> tile = tile_;
    const Lines<K> lines = tile.filtering.lines;
    const K *raw = static_cast<const K *>(tile.space.raw);
    const u32 plane = tile.position({1, 0, 0}), pitch = tile.position({0, 1, 0});
    const K missing = lines.codec.decode(kMaxKey<K>);
    K *to = tile.filtering.result(tile.image, tile.corner + first);
    const i32 *pivots = pivots_;
    for (int x = 0, width = width_; x < width; ++x) {
      const Triple<int> at = tile.packed[tile.space.places[never_gathered(pivots[x])]];
      const K own = raw[at.z * plane + at.y * pitch + at.x];
      to[x * lines.axis.out_step] = u32(pivots[x]) >= tile.valid ? missing
                                    : lines.codec.is_bool()      ? K(own != 0)
                                                                 : own;
    }
  }

  const RankedSpan<K> &tile_;
  const int width_;
  i32 *const pivots_, *const below_, *const valid_, *const wanted_;
  i32 *const open_;          // the columns whose search goes on
  i32 *const first_missing_; // the same rank for each column
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
