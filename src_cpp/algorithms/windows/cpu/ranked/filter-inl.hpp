// A filter over a sorted tile. The table has a line for each result along each axis, with the ranks
// that its window reaches along that axis. It is stored word by word, so that the lanes of a vector
// search the windows of neighbouring results.
#if defined(SEL_RANKED_FILTER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_RANKED_FILTER_INL
#undef SEL_RANKED_FILTER_INL
#else
#define SEL_RANKED_FILTER_INL
#endif

#include "algorithms/windows/cpu/ranked/tile-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K> class HostRankedFilter {
  static constexpr int kVectors = 4; // that are searched together

  // The lines that have an element, along z, y and x.
  struct alignas(8) Reach {
    struct {
      u8 first, end;
    } along[4]; // the last is unused
  };

public:
  HostRankedFilter(const Filtering<K> &filtering, const host_ranked::Space &space, int pitch,
                   const FilterTile &own, Triple<int> most)
      : filtering_(filtering), image_(filtering.images.origin(own.image)), corner_(own.corner),
        results_{int(least<i64>(most.z, filtering.z.length - corner_.z)),
                 int(least<i64>(most.y, filtering.y.length - corner_.y)),
                 int(least<i64>(most.x, filtering.lines.axis.length - corner_.x))},
        tile_(space), reaches_(static_cast<Reach *>(space.index)), table_(space.bits),
        pitch_(pitch) {}

  void run() {
    read();
    tile_.sort(filtering_.lines.codec, places_);
    fill_table();
    const int lanes = kVectors * int(hn::Lanes(Tag<u64>()));
    for (int z = 0; z < results_.z; ++z) {
      for (int y = 0; y < results_.y; ++y) {
        for (int x = 0; x < results_.x; x += lanes) search({z, y, x}, least(lanes, results_.x - x));
      }
    }
  }

private:
  Triple<int> first_lines() const { return {0, results_.z, results_.z + results_.y}; }

  HWY_NOINLINE void read() {
    const Lines<K> lines = filtering_.lines;
    const Triple<int> first = first_lines();
    const i64 width = results_.x + lines.axis.size - 1;
    const auto along = [](int axis, int line, i64 place, i64 size, int count) {
      Reach reach{};
      reach.along[axis] = {u8(line + greatest<i64>(place - size + 1, 0)),
                           u8(line + least<i64>(place + 1, count))};
      return std::bit_cast<u64>(reach);
    };
    // The first line is filled last, since the others take their reach along x from it.
    u64 *reaches = reinterpret_cast<u64 *>(reaches_);
    for (i64 x = 0; x < width; ++x) reaches[x] = along(2, first.x, x, lines.axis.size, results_.x);
    const i64 height = results_.y + filtering_.y.size - 1,
              depth = results_.z + filtering_.z.size - 1;
    for (i64 line = depth * height - 1; line >= 0; --line) {
      const i64 z = line / height, y = line % height;
      read_places(lines, filtering_.line(image_, corner_.z + z, corner_.y + y), corner_.x, width,
                  tile_.raw + line * width);
      const u64 shared = along(0, first.z, z, filtering_.z.size, results_.z) |
                         along(1, first.y, y, filtering_.y.size, results_.y);
      for (i64 x = 0; x < width; ++x) reaches[line * width + x] = reaches[x] | shared;
    }
    places_ = depth * height * width;
  }

  // An element flips its bit where its lines start and where they end.
  HWY_NOINLINE void fill_table() const {
    const SortedTile<K> tile = tile_;
    const Reach *reaches = reaches_;
    const int used = results_.z + results_.y + results_.x;
    const bool is_flat = results_.z == 1; // then the line along z has every element
    for (i64 first = 0; first < places_; first += 64) {
      u64 *word = table_ + first / 64 * pitch_;
      std::fill_n(word, pitch_, 0);
      for (int bit = 0, end = int(least<i64>(64, places_ - first)); bit < end; ++bit) {
        const Reach reach = reaches[never_gathered(tile.position(first + bit))];
        const auto flip = [&](int axis) SEL_INLINED {
          word[reach.along[axis].first] ^= u64(1) << bit;
          word[reach.along[axis].end] ^= u64(1) << bit;
        };
        if (!is_flat) flip(0);
        flip(1);
        flip(2);
      }
      for (int line = 1; line < used; ++line) word[line] ^= word[line - 1];
      if (is_flat) word[0] = ~u64(0);
    }
  }

  // Writes `count` results along x.
  HWY_NOINLINE void search(Triple<int> at, int count) const {
    const Tag<i64> d;
    const Tag<u64> du;
    constexpr int kLanes = hn::MaxLanes(d);
    static_assert(kVectors * kLanes <= host_ranked::kLinesAtOnce);
    const Triple<int> first = first_lines(), line{first.z + at.z, first.y + at.y, first.x + at.x};
    const i64 pitch = pitch_, words = ceil_div(places_, 64);
    const u64 *table = table_;
    const auto members = [&](i64 word, u64 among, int vector) SEL_INLINED {
      const u64 *lines = table + word * pitch;
      const auto bits = hn::And(hn::LoadU(du, lines + line.x + vector * kLanes),
                                hn::Set(du, lines[line.z] & lines[line.y] & among));
      return hn::BitCast(d, hn::PopulationCount(bits));
    };

    // `left` counts down from the wanted rank. Until it is negative, `passed` and `skipped` follow.
    hn::Vec<Tag<i64>> left[kVectors], passed[kVectors], skipped[kVectors];
#pragma unroll
    for (int v = 0; v < kVectors; ++v) {
      auto valid = hn::Set(d, filtering_.area());
      u64 among = ~u64(0) << tile_.valid % 64;
      for (i64 word = tile_.valid / 64; word < words; ++word, among = ~u64(0))
        valid = hn::Sub(valid, members(word, among, v));
      const auto is_result = hn::FirstN(d, greatest(count - v * kLanes, 0));
      skipped[v] = left[v] = hn::IfThenElse(is_result, hn::ShiftRight<1>(valid), hn::Set(d, -1));
      passed[v] = hn::Zero(d);
    }
    for (i64 word = 0; word < words; ++word) {
      auto all = hn::Set(d, -1);
#pragma unroll
      for (int v = 0; v < kVectors; ++v) {
        left[v] = hn::Sub(left[v], members(word, ~u64(0), v));
        const auto has_arrived = hn::IsNegative(left[v]);
        passed[v] = hn::IfThenElse(has_arrived, passed[v], hn::Set(d, word + 1));
        skipped[v] = hn::IfThenElse(has_arrived, skipped[v], left[v]);
        all = hn::And(all, left[v]);
      }
      if (hn::AllTrue(d, hn::IsNegative(all))) break;
    }

    i64 word_of[kVectors * kLanes], skipped_of[kVectors * kLanes];
#pragma unroll
    for (int v = 0; v < kVectors; ++v) {
      hn::StoreU(passed[v], d, word_of + v * kLanes);
      hn::StoreU(skipped[v], d, skipped_of + v * kLanes);
    }
    const Lines<K> lines = filtering_.lines;
    const SortedTile<K> tile = tile_;
    K *to = filtering_.result(image_, {corner_.z + at.z, corner_.y + at.y, corner_.x + at.x});
    for (int i = 0; i < count; ++i) {
      const u64 *word = table + never_gathered(word_of[i] * pitch);
      const u64 bits = word[line.z] & word[line.y] & word[line.x + i];
      const i64 position = tile.position(64 * word_of[i] + nth_bit(bits, skipped_of[i]));
      to[i * lines.axis.out_step] = lines.picked(tile.keys[position], tile.raw[position]);
    }
  }

  const Filtering<K> &filtering_;
  const Origin image_;
  const Triple<i64> corner_;
  const Triple<int> results_;
  SortedTile<K> tile_;
  Reach *const reaches_; // by position
  u64 *const table_;     // [word][line]
  const int pitch_;
  i64 places_ = 0;
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
