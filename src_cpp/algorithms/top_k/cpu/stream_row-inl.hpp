// The top-k of one row, for other strategies too. It is compiled only once, in run-inl.hpp.
#if defined(SEL_TOP_K_STREAM_ROW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_TOP_K_STREAM_ROW_INL
#undef SEL_TOP_K_STREAM_ROW_INL
#else
#define SEL_TOP_K_STREAM_ROW_INL
#endif

#include "algorithms/top_k/cpu/plan.hpp"
#include "primitives/cpu/rows-inl.hpp"

namespace sel::HWY_NAMESPACE {

// Writes the first k of the row, which has at least so many elements. `is_narrow` is as for the
// plan's `packs_narrow`.
template <class K>
void stream_row(const host_top_k::Strategy &plan, i64 k, bool by_index, bool is_narrow,
                const RowTask<K> &task);

} // namespace sel::HWY_NAMESPACE

#endif
