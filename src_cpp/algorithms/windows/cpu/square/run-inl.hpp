// A thread takes a tile at a time. Each median takes the place of its window's first key.
#include "algorithms/windows/cpu/ranked/filter-inl.hpp"
#include "algorithms/windows/cpu/square/plan.hpp"
#include "algorithms/windows/cpu/windows-inl.hpp"
#include "algorithms/windows/square_median.hpp"
#include "primitives/cpu/threads.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K> struct SquareTile {
  using Vector = hn::Vec<Tag<K>>;

  const Filtering<K> &filtering;
  Origin image;
  Triple<i64> corner;
  int height, width; // of the results
  K *keys;
  int pitch;
  bool has_missing = false, has_negative_zeros = false;

  // The networks take pairs of lines, so it may read one more than is needed.
  HWY_NOINLINE void read() {
    const Tag<K> d;
    const Lines<K> lines = filtering.lines;
    const int size = int(lines.axis.size), lanes = int(hn::Lanes(d));
    const int count = width + size - 1;
    auto missing = hn::MaskFalse(d), negative_zeros = hn::MaskFalse(d);
    for (int y = 0; y < height + height % 2 + size - 1; ++y) {
      K *to = keys + y * pitch;
      const K *line = filtering.line(image, corner.z, corner.y + y);
      for (int x = 0; x < count; x += lanes) {
        const K *from = to + x;
        if (line && lines.axis.step == 1 && lines.axis.are_inside(corner.x + x, lanes)) {
          from = line + (corner.x + x - lines.axis.before);
        } else {
          hn::Store(hn::Set(d, 1), d, to + x); // a plain element, for the lanes that are left over
          read_places(lines, line, corner.x + x, least(lanes, count - x), to + x);
        }
        Vector key = hn::LoadU(d, from);
        negative_zeros = hn::Or(negative_zeros, hn::Eq(key, hn::Set(d, kSignBit<K>)));
        encode_vectors<K, 1>(lines.codec, &key);
        missing = hn::Or(missing, hn::Eq(key, hn::Set(d, kMaxKey<K>)));
        hn::Store(key, d, to + x);
      }
    }
    has_missing = lines.codec.can_be_missing() && !hn::AllFalse(d, missing);
    has_negative_zeros = lines.codec.floating && !hn::AllFalse(d, negative_zeros);
  }

  template <int Size> HWY_NOINLINE HWY_FLATTEN void find_medians() const {
    const Tag<K> d;
    const i64 step = pitch;
    // The networks leave the memory idle, so they fetch this tile's results and the next one's
    // keys.
    const K *results = filtering.result(image, corner);
    const K *next = filtering.data + image.in + corner.y * filtering.y.step + corner.x + width;
    int fetched = 0; // of their current lines
    const auto fetch = [&, width = width, in = filtering.y.step, out = filtering.y.out_step] {
      prefetch<2>(results + fetched, 1);
      prefetch<2>(next + fetched, 1);
      if ((fetched += hn::Lanes(d)) < width) return;
      fetched = 0;
      results += out;
      next += in;
    };
    for (K *column = keys, *end = keys + width; column < end; column += hn::Lanes(d)) {
      square_medians<Size, Vector>(
          height + height % 2, OrderVectors{},
          [&](int y, int i, Vector &key) { key = hn::LoadU(d, column + y * step + i); },
          [&](int y, const Vector &median) {
            hn::Store(median, d, column + y * step);
            fetch();
          });
    }
  }

  template <int Size> HWY_NOINLINE HWY_FLATTEN void find_medians_of_valid() const {
    constexpr int kArea = Size * Size;
    const Tag<K> d;
    for (int y = 0; y < height; ++y) {
      for (K *at = keys + y * pitch, *end = at + width; at < end; at += hn::Lanes(d)) {
        Vector window[kArea], valid = hn::Set(d, kArea);
#pragma unroll
        for (int i = 0; i < kArea; ++i) {
          window[i] = hn::LoadU(d, at + i / Size * pitch + i % Size);
          valid = hn::Add(valid, hn::VecFromMask(d, hn::Eq(window[i], hn::Set(d, kMaxKey<K>))));
        }
        sort_network<0, kArea>(window, OrderVectors{});
        const Vector rank = hn::ShiftRight<1>(valid);
        Vector median = window[0];
#pragma unroll
        for (int i = 1; i <= kArea / 2; ++i)
          median = hn::IfThenElse(hn::Eq(rank, hn::Set(d, i)), window[i], median);
        hn::Store(median, d, at);
      }
    }
  }

  bool needs_signs() const {
    for (int y = 0; has_negative_zeros && y < height; ++y) {
      if (contains(keys + y * pitch, width, filtering.lines.codec.flip)) return true;
    }
    return false;
  }

  HWY_NOINLINE void write() const {
    const Codec<K> codec = filtering.lines.codec;
    const i64 step = filtering.lines.axis.out_step;
    for (int y = 0; y < height; ++y) {
      K *medians = keys + y * pitch;
      K *to = filtering.result(image, {corner.z, corner.y + y, corner.x});
      if (step == 1) {
        decode_keys(codec, medians, to, width);
      } else {
        for (int x = 0; x < width; ++x) to[never_gathered(x * step)] = codec.decode(medians[x]);
      }
    }
  }

  void write_by_ranks(const host_ranked::Strategy &plan, const host_ranked::Space &space,
                      i64 image_number) const {
    for (int y = 0; y < height; y += plan.results.y) {
      for (int x = 0; x < width; x += plan.results.x) {
        const FilterTile part{image_number, {corner.z, corner.y + y, corner.x + x}};
        const Triple<int> most{1, least(plan.results.y, height - y),
                               least(plan.results.x, width - x)};
        HostRankedFilter<K>(filtering, space, plan.pitch, part, most).run();
      }
    }
  }
};

template <class K>
void run_strategy(const host_square::Strategy &plan, const Job<op::Filter> &job) {
  const Filtering<K> filtering(job);
  const Tiling &tiling = plan.tiling;
  share(plan.threads, tiling.count(), [&](int worker, i64 task) {
    const auto [image, corner] = tiling[task];
    void *space = static_cast<char *>(job.workspace) + worker * plan.space_bytes(job);
    SquareTile<K> tile{filtering,
                       filtering.images.origin(image),
                       corner,
                       int(least<i64>(tiling.results.y, job.request.window.y.length - corner.y)),
                       int(least<i64>(tiling.results.x, job.request.window.x.length - corner.x)),
                       static_cast<K *>(space),
                       plan.pitch};
    tile.read();
    square::with_size<host_square::kLargest>(job.request, [&](auto size) {
      constexpr int kSize = decltype(size)::value;
      if (tile.has_missing) return tile.template find_medians_of_valid<kSize>();
      tile.template find_medians<kSize>();
    });
    if (tile.needs_signs())
      return tile.write_by_ranks(plan.for_zeros, plan.for_zeros.space(job, space), image);
    tile.write();
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
