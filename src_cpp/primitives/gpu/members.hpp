// How a group shares a few rows. Neighbouring items take neighbouring rows, so that they load
// neighbouring columns and count in different banks. Every sub-group has members of every row.
#pragma once

#include "primitives/find_bin.hpp"
#include "primitives/gpu/group.hpp"

namespace sel {

template <class Sum> struct MemberSums {
  Sum sums[kGroup];     // of each item
  Sum sub_sums[kGroup]; // [sub-group][row]
};

// The items on one row.
template <class G, class Sum> class RowMembers {
public:
  const int item; // this one, in the group
  const int rows; // of the group: a power of two, and at most kSubGroup
  const int row;  // this one, among those
  const int size;
  const int member;

  // Each `stage` of a kernel has its own, lest the addresses of all stages be kept in registers.
  SEL_DEVICE RowMembers(G &g, MemberSums<Sum> &local, int rows, u32 stage)
      : item(afresh(g.id(), stage)), rows(rows), row(item & (rows - 1)),
        size(kGroup >> lowest_bit(rows)), member(item >> lowest_bit(rows)), g_(g), sums_(local) {}

  // Takes a count from each member, for the next three functions. A barrier must come before it is
  // called again.
  SEL_DEVICE void add_up(Sum count) const {
    sums_.sums[item] = count;
    for (int mask = rows; mask < kSubGroup; mask *= 2) count += g_.shuffle_xor(count, mask);
    sums_.sub_sums[item] = count;
    g_.barrier();
  }

  SEL_DEVICE Sum total() const { return of_sub_groups(kSubGroups); }

  // The sum of the members before this one.
  SEL_DEVICE Sum before() const {
    Sum sum = of_sub_groups(item / kSubGroup);
    for (int other = item / kSubGroup * kSubGroup + row; other < item; other += rows)
      sum += sums_.sums[other];
    return sum;
  }

  // The member whose count holds `rank`, which loses the counts before it.
  SEL_DEVICE int member_with(Sum &rank) const {
    const int lanes = size / kSubGroups;
    const Bin<Sum> sub_group = find_bin(rank, 0, kSubGroups, [&](int s) SEL_INLINED {
      return sums_.sub_sums[s * kSubGroup + row];
    });
    rank -= sub_group.before;
    const Sum *sums = sums_.sums + sub_group.index * kSubGroup + row;
    const Bin<Sum> lane =
        find_bin(rank, 0, lanes, [&](int m) SEL_INLINED { return sums[m * rows]; });
    rank -= lane.before;
    return sub_group.index * lanes + lane.index;
  }

  // Combines the members' values in a fixed order, and has member 0 store the result. It uses the
  // memory of add_up, whose halves alternate with `turn`, so a barrier must part it from that.
  template <class T, class Combine>
  SEL_DEVICE void reduce(int turn, T value, Combine combine, T &result) const {
    using Bits = Shuffled<T>;
    for (int mask = rows; mask < kSubGroup; mask *= 2)
      value = combine(value, std::bit_cast<T>(g_.shuffle_xor(std::bit_cast<Bits>(value), mask)));
    Bits *partial = reinterpret_cast<Bits *>(turn % 2 ? sums_.sums : sums_.sub_sums);
    partial[item] = std::bit_cast<Bits>(value);
    g_.barrier();
    if (member != 0) return;
#pragma unroll 4
    for (int s = 1; s < kSubGroups; ++s)
      value = combine(value, std::bit_cast<T>(partial[s * kSubGroup + row]));
    result = value;
  }

protected:
  G &g_;

private:
  SEL_DEVICE Sum of_sub_groups(int count) const {
    Sum sum = 0;
    for (int s = 0; s < count; ++s) sum += sums_.sub_sums[s * kSubGroup + row];
    return sum;
  }

  MemberSums<Sum> &sums_;
};

} // namespace sel
