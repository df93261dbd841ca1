// What kernels may ask of a back end, and the collectives built from it.
//
// An item kernel is a functor `void operator()(i64 item) const`. A group kernel has a type `Local`,
// its local memory, and `template <class G> void operator()(G &group, Local &) const`. G offers:
//
//   index()  size()  id()  sub_group()  lane()    which group; its items; this item's place
//   afresh(small)                                 a copy, whose lane() has passed through `afresh`
//   barrier()  sub_barrier()  fence()             the group's; the sub-group's; device-wide order
//   ballot(bool)  shuffle(v, lane)  shuffle_xor(v, mask)                        over a sub-group
//   sum(u32)  min(u32)  max(u32)                                                likewise
//   local_add  global_add  global_max  global_load  global_store                relaxed, on u32
//   add_greater(x, y, a, b)                       x + y + (a > b), the inner step of selection
//   load_block(at, keys)                          optional: keys[j] = at[j * kSubGroup + lane()]
//   order_halves(a, b)                            optional: orders both 16-bit halves of two words
//
// A kernel may state `kResident`, the groups that should fit on a compute unit at once.
// Every lane of a sub-group reaches each collective. No group waits for another, unless the plan's
// device has `groups_progress`.
//
// A back end runs these in the order of its calls: `items(kernel, count)`,
// `groups(kernel, count, size)` and `zero(at, bytes)`. None of them waits for the device.
#pragma once

#include "core/counter.hpp"
#include "core/registers.hpp"
#include "core/sizes.hpp"

namespace sel {

// A key as lanes can pass it to each other.
template <class K> using Shuffled = std::conditional_t<sizeof(K) == 8, u64, u32>;

// Bit j says whether keys[j] passes the test.
template <class K, int N, class Test> SEL_DEVICE u32 mask_of(const K (&keys)[N], Test test) {
  u32 bits = 0;
#pragma unroll
  for (int j = 0; j < N; ++j) {
    if (test(keys[j])) bits |= 1u << j;
  }
  return bits;
}

// N is a power of two, so the xor counts down. With a subtraction, the CPU runtime's unoptimised
// code loads keys[-1] through an unsigned index, and crashes.
template <class G, class K, int N> SEL_DEVICE u32 mask_above(const K (&keys)[N], K bound) {
  u32 bits = 0;
#pragma unroll
  for (int j = 0; j < N; ++j) bits = G::add_greater(bits, bits, keys[j ^ (N - 1)], bound);
  return bits;
}

template <class G, class K, int N> SEL_DEVICE u32 mask_from(const K (&keys)[N], K bound) {
  return mask_above<G>(keys, K(bound - 1)) | (bound == 0 ? ~u32(0) >> (32 - N) : 0);
}

SEL_FN u32 low_bits(int count) { return u32((u64(1) << count) - 1); }

// Returns the count before the addition, modulo 2^32.
template <class G> SEL_DEVICE u32 add(G &g, Counter &counter, u32 amount) {
  const u32 before = g.global_add(&counter.low, amount);
  if (before + amount < before) g.global_add(&counter.high, 1);
  return before;
}

template <class G> SEL_DEVICE u32 sub_group_min(G &g, u32 value) { return g.min(value); }

// The upper halves decide first.
template <class G> SEL_DEVICE u64 sub_group_min(G &g, u64 value) {
  const u32 upper = g.min(u32(value >> 32));
  return u64(upper) << 32 | g.min(u32(value >> 32) == upper ? u32(value) : ~u32(0));
}

template <class G> SEL_DEVICE u32 sub_group_max(G &g, u32 value) { return g.max(value); }

template <class G> SEL_DEVICE u64 sub_group_max(G &g, u64 value) {
  const u32 upper = g.max(u32(value >> 32));
  return u64(upper) << 32 | g.max(u32(value >> 32) == upper ? u32(value) : 0);
}

template <class G> SEL_DEVICE u32 sub_group_sum(G &g, u32 value) { return g.sum(value); }

// The lower half is added in two pieces, which leaves each room for its carries.
template <class G> SEL_DEVICE u64 sub_group_sum(G &g, u64 value) {
  const u32 lower = u32(value);
  return (u64(g.sum(u32(value >> 32))) << 32) + (u64(g.sum(lower >> 16)) << 16) +
         g.sum(lower & 0xffff);
}

// The sum over the lanes up to and including this one.
template <class G, class T> SEL_DEVICE T sub_group_scan(G &g, T value) {
#pragma unroll
  for (int distance = 1; distance < kSubGroup; distance *= 2) {
    const T other = g.shuffle(value, (g.lane() - distance) & (kSubGroup - 1));
    if (g.lane() >= distance) value += other;
  }
  return value;
}

// partition_point for a whole sub-group, each of whose lanes makes one probe of a step.
template <class G, class Index, class Before>
SEL_DEVICE Index sub_group_partition_point(G &g, Index count, Before before) {
  Index first = 0;
  while (count > 0) {
    const Index step = (count - 1) / kSubGroup + 1, ahead = step * (g.lane() + 1);
    const bool passes = before(first + least(ahead, count) - 1) & (ahead <= count);
    const Index passed = step * count_bits(g.ballot(passes));
    first += passed, count = least(step - 1, count - passed);
  }
  return first;
}

// The sum over the items before this one. A barrier must come before `sums` is used again.
template <class G, class T, class Sum>
SEL_DEVICE T group_scan(G &g, T value, Sum (&sums)[kSubGroups]) {
  const T inclusive = sub_group_scan(g, value);
  if (g.lane() == kSubGroup - 1) sums[g.sub_group()] = inclusive;
  g.barrier();
  const T of_one_sub_group = T(sums[g.lane() % kSubGroups]);
  return inclusive - value + sub_group_sum(g, g.lane() < g.sub_group() ? of_one_sub_group : T(0));
}

// The sum of what the first `count` sub-groups have left in local memory, as in group_scan.
template <class G>
SEL_DEVICE u32 total_of(G &g, const u32 (&sums)[kSubGroups], int count = kSubGroups) {
  const u32 sum = sums[g.lane() % kSubGroups];
  return g.sum(g.lane() < count ? sum : 0);
}

// In local memory, for one vote of a group of kGroup items. The vote is also a barrier.
struct Votes {
  u32 ballots[kSubGroups];

  template <class G> SEL_DEVICE bool any(G &g, bool condition) {
    const u32 own = g.ballot(condition);
    if (g.lane() == 0) ballots[g.sub_group()] = own;
    g.barrier();
    u32 all = 0;
#pragma unroll
    for (const u32 ballot : ballots) all |= ballot;
    return all != 0;
  }
};

struct TeamLocal {
  u64 partial[2][kSubGroups]; // the halves alternate, so that one barrier a reduction is enough
};

// The items that share a row, as launch_teams arranged them.
template <class G> class Team {
public:
  const int size;
  const int member;
  const int slot;  // among the teams of this group
  const i64 index; // among all teams

  SEL_DEVICE Team(G &g, TeamLocal &local, int size)
      : size(size), member(g.id() & (size - 1)), slot(g.id() >> lowest_bit(size)),
        index(g.index() * (g.size() >> lowest_bit(size)) + slot), g_(g), local_(local) {}

  // `index` again, for a team of at least a sub-group. This way a compiler can tell that all lanes
  // agree on it, and keeps what follows from it once for them all.
  SEL_DEVICE i64 common_index() const {
    return size > kSubGroup ? g_.index() : g_.index() * (g_.size() / kSubGroup) + g_.sub_group();
  }

  SEL_DEVICE u32 sum(u32 value) {
    const auto plus = [](u32 a, u32 b) { return a + b; };
    return across_sub_groups(size >= kSubGroup ? g_.sum(value) : across_lanes(value, plus), plus);
  }

  SEL_DEVICE u64 wide_sum(u64 value) {
    const auto plus = [](u64 a, u64 b) { return a + b; };
    return across_sub_groups(
        size >= kSubGroup ? sub_group_sum(g_, value) : across_lanes(value, plus), plus);
  }

  // Every member gets the same sum, and so does every run.
  template <class Real> SEL_DEVICE Real real_sum(Real value) {
    using Bits = Shuffled<Real>;
    const auto plus = [](Bits a, Bits b) {
      return std::bit_cast<Bits>(std::bit_cast<Real>(a) + std::bit_cast<Real>(b));
    };
    return std::bit_cast<Real>(
        across_sub_groups(across_lanes(std::bit_cast<Bits>(value), plus), plus));
  }

  template <class T> SEL_DEVICE T min(T value) {
    using Wide = Shuffled<T>;
    const auto lesser = [](Wide a, Wide b) { return least(a, b); };
    return T(across_sub_groups(size >= kSubGroup ? sub_group_min(g_, Wide(value))
                                                 : across_lanes(Wide(value), lesser),
                               lesser));
  }

  template <class T> SEL_DEVICE T max(T value) {
    using Wide = Shuffled<T>;
    const auto greater = [](Wide a, Wide b) { return greatest(a, b); };
    return T(across_sub_groups(size >= kSubGroup ? sub_group_max(g_, Wide(value))
                                                 : across_lanes(Wide(value), greater),
                               greater));
  }

  // Teams of one sub-group must loop together: whether any of them has more to do.
  // `condition` is the same throughout a team.
  SEL_DEVICE bool together(bool condition) {
    return size >= kSubGroup ? condition : g_.ballot(condition) != 0;
  }

  SEL_DEVICE void barrier() {
    if (size > kSubGroup) {
      g_.barrier();
    } else {
      g_.sub_barrier();
    }
  }

private:
  template <class T, class Combine> SEL_DEVICE T across_lanes(T value, Combine combine) {
    for (int mask = least(size, kSubGroup) / 2; mask > 0; mask /= 2) {
      value = combine(value, g_.shuffle_xor(value, mask));
    }
    return value;
  }

  template <class T, class Combine> SEL_DEVICE T across_sub_groups(T value, Combine combine) {
    if (size <= kSubGroup) return value;
    u64 *partial = local_.partial[half_ ^= 1];
    if (g_.lane() == 0) partial[g_.sub_group()] = value;
    g_.barrier();
    value = T(partial[0]);
    for (int s = 1; s < size / kSubGroup; ++s) value = combine(value, T(partial[s]));
    return value;
  }

  G &g_;
  TeamLocal &local_;
  int half_ = 0;
};

} // namespace sel
