// How a group shares a few rows. Neighbouring items take neighbouring rows, so that they load
// neighbouring columns and count in different banks. Every sub-group has members of every row.
#pragma once

#include "algorithms/select/scale.hpp"
#include "primitives/find_bin.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::buckets {

template <class K> struct MembersLocal {
  Shuffled<K> words[2][kGroup];
  u32 sums[kGroup];     // of each item
  u32 sub_sums[kGroup]; // [sub-group][row]
};

// The items on one row.
template <class G, class K> class Members {
public:
  const int item; // this one, in the group
  const int rows; // of the group
  const int row;  // this one, among those
  const int size;
  const int member;

  // Each `stage` of a kernel has its own, lest the addresses of all stages be kept in registers.
  SEL_DEVICE Members(G &g, MembersLocal<K> &local, int rows, u32 stage)
      : item(afresh(g.id(), stage)), rows(rows), row(item & (rows - 1)),
        size(kGroup >> lowest_bit(rows)), member(item >> lowest_bit(rows)), g_(g), local_(local) {}

  // The least of each of the two, over the members.
  SEL_DEVICE Span<K> least_of(Shuffled<K> a, Shuffled<K> b) const {
    for (int mask = rows; mask < kSubGroup; mask *= 2) {
      a = least(a, g_.shuffle_xor(a, mask));
      b = least(b, g_.shuffle_xor(b, mask));
    }
    publish(a, b);
#pragma unroll 4
    for (int s = 0; s < kSubGroups; ++s) {
      a = least(a, local_.words[0][s * kSubGroup + row]);
      b = least(b, local_.words[1][s * kSubGroup + row]);
    }
    return {K(a), K(b)};
  }

  // Until the next call of this or of least_of, every member can ask for each other's two words.
  SEL_DEVICE void publish(Shuffled<K> a, Shuffled<K> b) const {
    g_.barrier();
    local_.words[0][item] = a;
    local_.words[1][item] = b;
    g_.barrier();
  }
  SEL_DEVICE Shuffled<K> published(int word, int by) const {
    return local_.words[word][by * rows + row];
  }

  // Takes a count from each member, for `total` and `member_with`. A barrier must come before it is
  // called again.
  SEL_DEVICE void add_up(u32 count) const {
    local_.sums[item] = count;
    for (int mask = rows; mask < kSubGroup; mask *= 2) count += g_.shuffle_xor(count, mask);
    local_.sub_sums[item] = count;
    g_.barrier();
  }

  SEL_DEVICE u32 total() const {
    u32 sum = 0;
    for (int s = 0; s < kSubGroups; ++s) sum += local_.sub_sums[s * kSubGroup + row];
    return sum;
  }

  // The member whose count holds `rank`, which loses the counts before it.
  SEL_DEVICE int member_with(u32 &rank) const {
    const int lanes = size / kSubGroups;
    const Bin<u32> sub_group = find_bin(rank, 0, kSubGroups, [&](int s) SEL_INLINED {
      return local_.sub_sums[s * kSubGroup + row];
    });
    rank -= sub_group.before;
    const u32 *sums = local_.sums + sub_group.index * kSubGroup + row;
    const Bin<u32> lane =
        find_bin(rank, 0, lanes, [&](int m) SEL_INLINED { return sums[m * rows]; });
    rank -= lane.before;
    return sub_group.index * lanes + lane.index;
  }

private:
  G &g_;
  MembersLocal<K> &local_;
};

} // namespace sel::buckets
