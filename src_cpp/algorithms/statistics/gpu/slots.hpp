// How the kernels of long_slices.hpp find their work. A *slot* is one target of one slice.
//
// With groups of elements, only the device knows which slices are long, and there is no list of
// them. But a slice that is longer than `above` covers a multiple of `above` in its row. So there
// is a slot for each multiple, and the first one within a slice stands for that slice. Most slots
// stand for none.
#pragma once

#include "algorithms/statistics/search.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::statistics {

// The slots of the slices with above < length <= up_to.
template <class K> struct SliceSlots {
  Slices<K> slices;
  i64 above, up_to;
  Divisor targets, rows; // their numbers

  // Its slice is empty if the slot stands for none. All lanes of a sub-group must ask.
  template <class G> SEL_DEVICE Question<K> question(G &g, i64 slot) const {
    const auto [rest, target] = targets.divide(slot);
    const auto [multiple, row] = rows.divide(rest);
    const i64 place = multiple * above;
    const i64 group = sub_group_partition_point(
        g, slices.groups - 1, [&](i64 earlier) { return slices.starts[earlier + 1] <= place; });
    Slice slice = slices.slice(row, group);
    const bool stands_for_it = place >= slice.first && place < slice.first + above;
    if (!stands_for_it || slice.length <= above || slice.length > up_to) slice.length = 0;
    return {slices, slice, int(target)};
  }
};

} // namespace sel::statistics
