// The modes of sorted keys, with a row in each SIMD lane.
#if defined(SEL_MODE_COMMONEST_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_MODE_COMMONEST_INL
#undef SEL_MODE_COMMONEST_INL
#else
#define SEL_MODE_COMMONEST_INL
#endif

#include "primitives/cpu/blocks-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K> struct LaneModes {
  hn::Vec<Tag<K>> keys, counts;
};

// As `commonest` in algorithms/mode/commonest.hpp. The length must fit in a key.
template <class K>
HWY_INLINE LaneModes<K> commonest_in_lanes(const K *sorted, int pitch, int length,
                                           hn::Vec<Tag<K>> valid) {
  const Tag<K> d;
  const auto one = hn::Set(d, 1);
  auto before = hn::Load(d, sorted), mode = before, run = one, most = one, index = one;
  for (int i = 1; i < length; ++i, index = hn::Add(index, one)) {
    const auto key = hn::Load(d, sorted + i * pitch);
    run = hn::MaskedAddOr(one, hn::And(hn::Eq(key, before), hn::Lt(index, valid)), run, one);
    mode = hn::IfThenElse(hn::Gt(run, most), key, mode);
    most = hn::Max(most, run);
    before = key;
  }
  return {mode, hn::Min(most, valid)};
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
