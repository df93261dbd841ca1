// The selection in one long row, for other strategies too. It is compiled only once, in
// run-inl.hpp.
#if defined(SEL_BRACKET_BRACKET_ROW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_BRACKET_BRACKET_ROW_INL
#undef SEL_BRACKET_BRACKET_ROW_INL
#else
#define SEL_BRACKET_BRACKET_ROW_INL
#endif

#include "primitives/cpu/rows-inl.hpp"
#include "primitives/sampling.hpp"

namespace sel::HWY_NAMESPACE {

// For up to kHostTargets targets.
template <class K, class Real>
void bracket_row(const RowTask<K> &task, const Sampling &sampling,
                 const Epilogue<K, Real> &epilogue, i64 out_step);

} // namespace sel::HWY_NAMESPACE

#endif
