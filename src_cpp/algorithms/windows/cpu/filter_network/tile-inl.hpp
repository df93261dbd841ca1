// A tile of keys. Each line has the channels of one place after those of the place before. A result
// takes the place of its window's first key, which no later window reads.
#if defined(SEL_FILTER_NETWORK_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_FILTER_NETWORK_TILE_INL
#undef SEL_FILTER_NETWORK_TILE_INL
#else
#define SEL_FILTER_NETWORK_TILE_INL
#endif

#include "algorithms/windows/cpu/filter_network/plan.hpp"
#include "algorithms/windows/cpu/windows-inl.hpp"
#include "primitives/cpu/grid-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K> struct NetworkTile {
  const Filtering<K> &filtering;
  const host_filter_network::Strategy &plan;
  Origin image; // of the first channel
  int channels; // the last band may have fewer than the plan, which leaves gaps
  Triple<i64> corner;
  Triple<int> results;
  K *keys;
  bool has_missing = false, has_negative_zeros = false;

  int width() const { return results.x * plan.channels; } // the lanes of a line of results
  K *line(int z, int y) const { return keys + i64(z) * plan.steps.z + y * plan.steps.y; }

  // Calls visit(z, y) for each line of results.
  template <class Visit> HWY_INLINE void for_each_line(Visit visit) const {
    for (int z = 0; z < results.z; ++z) {
      for (int y = 0; y < results.y; ++y) visit(z, y);
    }
  }

  HWY_NOINLINE void read() {
    const Tag<K> d;
    const Lines<K> lines = filtering.lines;
    const WindowAxis &axis = lines.axis;
    const int lanes = int(hn::Lanes(d)), step = plan.channels;
    const int places = int(results.x + axis.size - 1), count = places * step;
    // The keys from `begin` to `end` are whole vectors that can be loaded where they lie.
    const i64 skipped = axis.before - corner.x;
    const int inside = int(clamped<i64>(skipped + axis.length, 0, places)) * step / lanes * lanes;
    const int outside = int(round_up(clamped<i64>(skipped, 0, places) * step, lanes));
    const bool is_dense = axis.step == step && channels == step && outside < inside && !lines.mask;
    // The networks for squares take pairs of lines, so they may read one more than is needed.
    const int height = int(results.y + (plan.side ? results.y % 2 : 0) + filtering.y.size - 1);

    auto missing = hn::MaskFalse(d), negative_zeros = hn::MaskFalse(d);
    for (int z = 0; z < results.z + filtering.z.size - 1; ++z) {
      for (int y = 0; y < height; ++y) {
        K *to = line(z, y);
        const K *from = filtering.line(image, corner.z + z, corner.y + y);
        const int begin = from && is_dense ? outside : count,
                  end = from && is_dense ? inside : count;
        // The lanes past the line's end get a value that is neither a zero nor a NaN.
        hn::Store(hn::Set(d, 1), d, to + count / lanes * lanes);
        copy_places(from, 0, int(ceil_div(begin, step)), to);
        copy_places(from, end / step, places, to);
        for (int x = 0; x < count; x += lanes) {
          auto key = hn::LoadU(d, x >= begin && x < end ? from + (x - skipped * step) : to + x);
          negative_zeros = hn::Or(negative_zeros, hn::Eq(key, hn::Set(d, kSignBit<K>)));
          encode_vectors<K, 1>(lines.codec, &key);
          missing = hn::Or(missing, hn::Eq(key, hn::Set(d, kMaxKey<K>)));
          hn::Store(key, d, to + x);
        }
      }
    }
    has_missing = lines.codec.can_be_missing() && !hn::AllFalse(d, missing);
    has_negative_zeros = lines.codec.floating && !hn::AllFalse(d, negative_zeros);
  }

  bool needs_signs() const {
    bool found = false;
    if (has_negative_zeros) {
      for_each_line([&](int z, int y) {
        found |= contains(line(z, y), width(), filtering.lines.codec.flip);
      });
    }
    return found;
  }

  HWY_NOINLINE void write() const {
    const Codec<K> codec = filtering.lines.codec;
    const i64 step = filtering.lines.axis.out_step, across = filtering.images.batch[0].out;
    const bool is_dense = step == plan.channels && channels == step && (step == 1 || across == 1);
    for_each_line([&](int z, int y) {
      K *found = line(z, y), *to = filtering.result(image, corner + Triple<int>{z, y, 0});
      decode_keys(codec, found, is_dense ? to : found, width());
      if (!is_dense) copy_grid(found, {plan.channels, 1}, to, {step, across}, results.x, channels);
    });
  }

private:
  // The bits of the places from `first` to `end`, of a line that may lie beyond the border.
  HWY_INLINE void copy_places(const K *from, int first, int end, K *to) const {
    const Lines<K> &lines = filtering.lines;
    const int step = plan.channels;
    if (first == end) return;
    if (step == 1) return read_places(lines, from, corner.x + first, end - first, to + first);
    const WindowAxis &axis = lines.axis;
    for (int x = first, count; x < end; x += count) {
      const i64 source = from ? axis.source(corner.x + x) : -1;
      const bool is_dense =
          axis.step == step && channels == step && axis.are_inside(corner.x + x, 1);
      count = from && is_dense ? int(least<i64>(end - x, axis.length - source)) : 1;
      const int copied = source < 0 ? 0 : count * channels;
      if (copied) read_elements(lines, from + source * axis.step, 1, copied, to + x * step);
      std::fill(to + x * step + copied, to + (x + count) * step, lines.outside);
    }
  }
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
