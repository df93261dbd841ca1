// How the groups of kernel.hpp find their work. A *slot* is one batch of targets of one panel.
//
// With groups of elements, only the device knows which slices are long, and there is no list of
// them. If the groups are few, each has its slots. Otherwise, a slice that is longer than `above`
// covers one or more multiples of `above` in its row. So there is a slot for each multiple, and the
// first one within a slice stands for that slice. If work-groups share it, those of the other slots
// help to read it, so a slice gets more of them the longer it is.
#pragma once

#include "algorithms/statistics/slices.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::statistics {

// What a slot stands for.
struct SlotWork {
  i64 group, panel;
  int batch;
  // Its slices' slots lie SliceSlots::step() apart. The count is 0 if it has no slices.
  int earlier, count;
};

// The slots of the slices with above < length <= up_to.
struct SliceSlots {
  i64 above, up_to;
  Divisor spacing;         // `above`, or zero where each group has its slots
  Divisor batches, panels; // their numbers
  const u32 *longest;      // null, or a length that no slice of more than `above` exceeds

  SEL_FN i64 step() const { return batches.value() * panels.value(); }
  SEL_FN bool are_all_idle() const { return longest && *longest <= above; }

  // All lanes of a sub-group must ask.
  template <class G, class K>
  SEL_DEVICE SlotWork work_of(G &g, const Slices<K> &slices, i64 slot) const {
    const auto [rest, batch] = batches.divide(slot);
    const auto [multiple, panel] = panels.divide(rest);
    SlotWork work{multiple, panel, int(batch), 0, 1};
    const i64 place = multiple * spacing.value();
    if (spacing.value() != 0) {
      work.group = sub_group_partition_point(
          g, slices.groups - 1, [&](i64 earlier) { return slices.starts[earlier + 1] <= place; });
    }
    const Segment segment = slices.segment(work.group);
    if (spacing.value() != 0) {
      const auto multiples_before = [&](i64 at) {
        return spacing.divide(at + spacing.value() - 1).quotient;
      };
      const i64 first = multiples_before(segment.first), end = segment.first + segment.length;
      work.earlier = int(multiple - first);
      work.count = place >= segment.first && place < end ? int(multiples_before(end) - first) : 0;
    }
    if (segment.length <= above || segment.length > up_to) work.count = 0;
    return work;
  }
};

} // namespace sel::statistics
