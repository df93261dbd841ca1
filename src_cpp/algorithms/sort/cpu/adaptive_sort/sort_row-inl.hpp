// The sort of one row, for other strategies too. It is compiled only once, in run-inl.hpp.
#if defined(SEL_ADAPTIVE_SORT_SORT_ROW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_ADAPTIVE_SORT_SORT_ROW_INL
#undef SEL_ADAPTIVE_SORT_SORT_ROW_INL
#else
#define SEL_ADAPTIVE_SORT_SORT_ROW_INL
#endif

#include "algorithms/sort/cpu/adaptive_sort/plan.hpp"
#include "primitives/cpu/rows-inl.hpp"

namespace sel::HWY_NAMESPACE::sorting {

// Writes the task's values, its indices, or both.
template <class K>
void sort_row(const host_adaptive_sort::SortSizes &sizes, const RowTask<K> &task);

} // namespace sel::HWY_NAMESPACE::sorting

#endif
