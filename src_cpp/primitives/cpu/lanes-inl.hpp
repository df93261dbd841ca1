// A tile of up to kHostLanes neighbouring rows, one in each SIMD lane, and the way from its lanes
// to their results. Element i of lane w is at [i * lane_pitch + w]. Lanes past the last row are
// worked on, but never stored.
#if defined(SEL_PRIMITIVES_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_PRIMITIVES_LANES_INL
#undef SEL_PRIMITIVES_LANES_INL
#else
#define SEL_PRIMITIVES_LANES_INL
#endif

#include "primitives/cpu/blend-inl.hpp"
#include "primitives/cpu/grid-inl.hpp"

#include <hwy/highway.h>
#include <span>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// A count of a lane's elements. It is as wide as a key, so that their vectors have the same lanes.
template <class K> using LaneCount = std::conditional_t<sizeof(K) == 1, u16, K>;

inline i64 lane_tiles(const Rows &rows) { return ceil_div(rows.count, kHostLanes); }

struct LaneRows {
  const Rows &rows;
  i64 first;
  int count;

  LaneRows(const Rows &rows, i64 tile)
      : rows(rows), first(tile * kHostLanes),
        count(int(least<i64>(kHostLanes, rows.count - first))) {}

  // Calls visit(w, origin) for each lane.
  template <class Visit> HWY_INLINE void for_each_lane(Visit visit) const {
    const Dimension across = rows.batch[0];
    for_each_stretch(rows, first, count, [&](int done, int lanes, Origin at) HWY_ATTR {
      for (int w = 0; w < lanes; ++w)
        visit(done + w, Origin{at.in + w * across.in, at.out + w * across.out});
    });
  }

  // Writes the first lines of a tile of T as each row's first results.
  template <class T> void store(const T *from, int lines, T *results) const {
    scatter_rows(rows, first, count, from, {lane_pitch(sizeof(T)), 1}, lines, results);
  }
};

// Interpolates a result for each lane, in as few stretches as have evenly spaced results.
class LaneResults {
public:
  explicit LaneResults(const LaneRows &lanes) : step_(lanes.rows.batch[0].out) {
    i64 next = 0; // where the last stretch would go on
    for_each_stretch(lanes.rows, lanes.first, lanes.count, [&](int lane, int length, Origin at) {
      if (size_ == 0 || at.out != next) stretches_[size_++] = {lane, 0, at.out};
      stretches_[size_ - 1].count += length;
      next = at.out + length * step_;
    });
  }

  // `offset` leads from a row's first result to the one to write.
  template <class K, class Real>
  HWY_INLINE void write(const Blends<K, Real> &blends, const Blender<K, Real> &blender,
                        i64 offset) const {
    static_assert(Blends<K, Real>::kSize >= kHostLanes);
    for (const Stretch &stretch : std::span(stretches_, size_))
      blends.write(blender, stretch.count, stretch.out + offset, step_, stretch.lane);
  }

private:
  struct Stretch {
    int lane, count;
    i64 out;
  };

  i64 step_;
  Stretch stretches_[kHostLanes];
  int size_ = 0;
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
