// How the kernels of long_slices.hpp find their work. A *slot* is one target of one slice.
//
// With groups of elements, only the device knows which slices are long, and there is no list of
// them. But a slice that is longer than `above` covers one or more multiples of `above` in its row.
// So there is a slot for each multiple, and the first one within a slice stands for that slice.
// The work-groups of the others help to read it, so a slice gets more of them the longer it is.
#pragma once

#include "algorithms/statistics/search.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::statistics {

// The slots of one target of a slice, which lie SliceSlots::step() apart.
struct SlotRun {
  int earlier; // than the one that was asked about
  int count;
};

// The slots of the slices with above < length <= up_to.
template <class K> struct SliceSlots {
  Slices<K> slices;
  Divisor above;
  i64 up_to;
  Divisor targets, rows; // their numbers
  const u32 *longest;    // null, or a length that no slice of more than `above` exceeds

  SEL_FN i64 step() const { return targets.value() * rows.value(); }
  SEL_FN bool are_all_idle() const { return longest && *longest <= above.value(); }

  // Its slice is empty if the slot lies in none. All lanes of a sub-group must ask.
  template <class G> SEL_DEVICE Question<K> question(G &g, i64 slot, SlotRun &run) const {
    const auto [rest, target] = targets.divide(slot);
    const auto [multiple, row] = rows.divide(rest);
    const i64 place = multiple * above.value();
    const i64 group = sub_group_partition_point(
        g, slices.groups - 1, [&](i64 earlier) { return slices.starts[earlier + 1] <= place; });
    Slice slice = slices.slice(row, group);
    const i64 end = slice.first + slice.length;
    const auto multiples_before = [&](i64 at) {
      return above.divide(at + above.value() - 1).quotient;
    };
    const i64 first = multiples_before(slice.first);
    run = {int(multiple - first), slices.starts ? int(multiples_before(end) - first) : 1};
    const bool is_inside = place >= slice.first && place < end;
    if (!is_inside || slice.length <= above.value() || slice.length > up_to) slice.length = 0;
    return {slices, slice, int(target)};
  }
};

} // namespace sel::statistics
