// What the host's strategies for moving windows share.
#if defined(SEL_WINDOWS_WINDOWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_WINDOWS_WINDOWS_INL
#undef SEL_WINDOWS_WINDOWS_INL
#else
#define SEL_WINDOWS_WINDOWS_INL
#endif

#include "algorithms/windows/rolling.hpp"
#include "primitives/cpu/blend-inl.hpp"
#include "primitives/cpu/codec-inl.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// The bits of `count` elements that lie `step` apart. A masked one gets those of a missing one.
template <class K>
HWY_INLINE void read_elements(const Lines<K> &lines, const K *from, i64 step, i64 count, K *to) {
  if (step == 1) {
    std::copy_n(from, count, to);
  } else {
    for (i64 i = 0; i < count; ++i) to[i] = from[never_gathered(i * step)];
  }
  if (!lines.mask) return;
  const u8 *flags = lines.mask + (from - lines.data);
  const K missing = lines.codec.decode(kMaxKey<K>);
  if (step == 1) {
    for (i64 i = 0; i < count; ++i) to[i] = flags[i] ? missing : to[i];
  } else {
    for (i64 i = 0; i < count; ++i) to[i] = flags[never_gathered(i * step)] ? missing : to[i];
  }
}

// As Lines::raw, but with the mask.
template <class K> HWY_INLINE K read_place(const Lines<K> &lines, const K *line, i64 place) {
  const i64 source = line ? lines.axis.source(place) : -1;
  if (source < 0) return lines.outside;
  const K *at = line + never_gathered(source * lines.axis.step);
  return lines.mask && lines.mask[at - lines.data] ? lines.codec.decode(kMaxKey<K>) : *at;
}

// The bits of the elements at `count` places of a line.
template <class K>
HWY_NOINLINE void read_places(const Lines<K> &lines, const K *line, i64 first, i64 count, K *to) {
  const WindowAxis &axis = lines.axis;
  const i64 begin = line ? clamped<i64>(axis.before - first, 0, count) : count;
  const i64 end = clamped(axis.before + axis.length - first, begin, count);
  for (i64 i = 0; i < begin; ++i) to[i] = read_place(lines, line, first + i);
  for (i64 i = end; i < count; ++i) to[i] = read_place(lines, line, first + i);
  if (begin == end) return;
  const K *from = line + (first + begin - axis.before) * axis.step;
  read_elements(lines, from, axis.step, end - begin, to + begin);
}

template <class K> HWY_INLINE bool contains(const K *values, i64 count, K wanted) {
  K found = 0;
  for (i64 i = 0; i < count; ++i) found |= K(values[i] == wanted);
  return found != 0;
}

// The ranks that up to Targets rolling quantiles want, by the count of valid elements. Working them
// out takes longer than the rest of a result, and the count changes slowly, so the latest are kept.
template <class K, class Real, int Targets = 1> class WantedRanks {
public:
  struct WindowRanks {
    i64 valid = -1;
    i64 low, high;
    Real weight; // kNothing if the count is too small for a result
  };
  static constexpr Real kNothing = -1;

  WantedRanks(const Rolling<K, Real> &rolling, int first_target)
      : rolling_(rolling), first_target_(first_target) {}

  // `target` counts from the first.
  HWY_INLINE const WindowRanks &operator()(int target, i64 valid) {
    WindowRanks &ranks = kept_[valid % kKept][target];
    if (HWY_UNLIKELY(ranks.valid != valid)) ranks = worked_out(target, valid);
    return ranks;
  }

private:
  static constexpr u64 kKept = Targets == 1 ? 128 : 32;

  HWY_NOINLINE WindowRanks worked_out(int target, i64 valid) const {
    if (valid < rolling_.min_count) return {valid, 0, 0, kNothing};
    const Position position = rolling_.position(first_target_ + target, valid);
    return {valid, position.low, position.high, weight_from_bits<Real>(position.weight)};
  }

  const Rolling<K, Real> &rolling_;
  const int first_target_;
  WindowRanks kept_[kKept][Targets];
};

// Interpolates `count` results, to `out`, `out + step`, ... of the job's values.
template <class K, class Real>
HWY_INLINE void write_blends(const Rolling<K, Real> &rolling, Blends<K, Real> &blends, int count,
                             i64 out, i64 step) {
  constexpr Real kNothing = WantedRanks<K, Real>::kNothing;
  using Bits = BitsOf<Real>;
  if (!contains(reinterpret_cast<Bits *>(blends.weights), count, std::bit_cast<Bits>(kNothing)))
    return blends.write(rolling.blender, count, out, step);
  bool is_nothing[Blends<K, Real>::kSize];
  for (int i = 0; i < count; ++i) {
    is_nothing[i] = blends.weights[i] == kNothing;
    blends.weights[i] = greatest<Real>(blends.weights[i], 0);
  }
  blends.write(rolling.blender, count, out, step);
  for (int i = 0; i < count; ++i) {
    if (is_nothing[i]) rolling.write_nothing(never_gathered(out + i * step));
  }
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
