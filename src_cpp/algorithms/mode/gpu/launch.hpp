#pragma once

#include "algorithms/mode/kernels.hpp"
#include "primitives/gpu/group.hpp"
#include "primitives/sorting_network.hpp"

namespace sel::mode {

// For rows of up to N elements.
template <class K, int N> struct NetworkMode {
  Input<K> input;
  Where where;
  ModeResults<K> results;

  SEL_DEVICE void operator()(i64 item) const {
    const Origin at = input.rows.origin(item);
    const int length = int(input.rows.length);
    u32 kept = low_bits(length);
    if (where.data) {
      u8 flags[N];
      Row<u8>{where.data + where.rows.origin(item).in, length, where.rows.stride, {}}.load(flags,
                                                                                           0);
      kept &= mask_of(flags, [&](u8 flag) { return where.keeps(flag); });
    }
    K loaded[N];
    input.row(at).load(loaded, 0);
    if (input.codec.can_be_missing())
      kept &= mask_of(loaded, [](K key) { return key != kMaxKey<K>; });

    Shuffled<K> keys[N];
    repeat(Unrolled<N>{}, [&](int i) { keys[i] = loaded[i]; });
    if (where.data)
      repeat(Unrolled<N>{}, [&](int i) { keys[i] |= kept >> i & 1 ? 0 : kMaxKey<K>; });
    sort_network<0, N>(keys, OrderByLess{});
    const auto [key, count] = commonest(keys, count_bits(kept));
    results.write(at.out, {K(key), count});
  }
};

template <class K, int N = 8, class B> void launch_network(B &backend, const Job<op::Mode> &job) {
  if constexpr (N < kPolicy.network_items(sizeof(K))) {
    if (job.rows.length > N) return launch_network<K, 2 * N>(backend, job);
  }
  backend.items(NetworkMode<K, N>{input_of<K>(job), Where::of(job), ModeResults<K>(job)},
                job.rows.count);
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Mode> &job) {
  if (job.request.is_sorted) return find_in_sorted_rows<K>(backend, plan, job);
  launch_network<K>(backend, job);
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::DropElements> &job) {
  drop_elements<K>(backend, job);
}

} // namespace sel::mode
