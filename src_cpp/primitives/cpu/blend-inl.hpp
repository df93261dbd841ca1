// Interpolates many results at once, so that the arithmetic vectorises and takes no branches.
#if defined(SEL_PRIMITIVES_BLEND_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_PRIMITIVES_BLEND_INL
#undef SEL_PRIMITIVES_BLEND_INL
#else
#define SEL_PRIMITIVES_BLEND_INL
#endif

#include "core/blender.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// The operands of up to kSize results.
template <class K, class Real> struct Blends {
  static constexpr int kSize = 128;

  K low[kSize], high[kSize];
  Real weights[kSize];

  // Writes `count` of them, from `first` on, at `out`, `out + step`, ...
  HWY_INLINE void write(const Blender<K, Real> &blender, int count, i64 out, i64 step,
                        int first = 0) const {
    if (step == 1) return write_densely(blender, first, first + count, out - first);
    Real results[kSize];
    write_densely({blender.type, blender.codec, results}, first, first + count, -first);
    const auto spread = [&]<class T>(T *to) {
      const T *from = reinterpret_cast<const T *>(results);
      for (int i = 0; i < count; ++i) to[out + i * step] = from[i];
    };
    if (blender.codec.floating) return spread(static_cast<K *>(blender.values));
    spread(static_cast<BitsOf<Real> *>(blender.values));
  }

private:
  // The stores cannot alias a copy of the blender.
  HWY_NOINLINE void write_densely(const Blender<K, Real> blender, int first, int end,
                                  i64 out) const {
    if (blender.is_time()) {
      for (int i = first; i < end; ++i) blender.interpolate(out + i, low[i], high[i], weights[i]);
    } else if (blender.codec.floating) {
      for (int i = first; i < end; ++i)
        blender.interpolate_floating(out + i, low[i], high[i], weights[i]);
    } else {
      for (int i = first; i < end; ++i)
        blender.interpolate_integral(out + i, low[i], high[i], weights[i]);
    }
  }
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
