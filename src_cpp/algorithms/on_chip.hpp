// Launches for rows that fit in registers or local memory.
//
// A back end B offers `items(kernel, count)`, `groups(kernel, count, size)` and `zero(at, bytes)`,
// and runs them in order.
#pragma once

#include "algorithms/arguments.hpp"
#include "core/sizing.hpp"
#include "kernels/merge_sort.hpp"
#include "kernels/network.hpp"
#include "kernels/short_list.hpp"
#include "kernels/team_select.hpp"

namespace sel {

template <class B, class Kernel>
void launch_teams(B &backend, const Kernel &kernel, i64 teams, int team) {
  const int size = team_group_size(team);
  backend.groups(kernel, ceil_div(teams, size / team), size);
}

template <class K, int N, class B>
void run_network_of(B &backend, const Plan &plan, const Buffers &buffers) {
  const Input<K> input = input_of<K>(plan, buffers);
  if (plan.operation != Operation::select) {
    return backend.items(NetworkSort<K, N>{input, output_of<K>(plan, buffers), int(plan.count)},
                         plan.rows.count);
  }
  with_answer<K>(plan, buffers, [&]<class Real>(const Answer<K, Real> &answer) {
    if constexpr (N == kNetworkLength) {
      if (plan.query.last_rank(plan.rows.length) <= N / 2)
        return backend.items(NetworkSelect<K, Real, N, N / 2>{input, answer}, plan.rows.count);
    }
    backend.items(NetworkSelect<K, Real, N>{input, answer}, plan.rows.count);
  });
}

template <class K, class B> void run_network(B &backend, const Plan &plan, const Buffers &buffers) {
  if (plan.rows.length == 1) return run_network_of<K, 1>(backend, plan, buffers);
  if (plan.rows.length <= 8) return run_network_of<K, 8>(backend, plan, buffers);
  if (plan.rows.length <= 16) return run_network_of<K, 16>(backend, plan, buffers);
  run_network_of<K, kNetworkLength>(backend, plan, buffers);
}

template <class K, class B>
void run_short_list(B &backend, const Plan &plan, const Buffers &buffers) {
  const Input<K> input = input_of<K>(plan, buffers);
  const Output<K> output = output_of<K>(plan, buffers);
  const i64 rank = plan.query.targets[0].rank, from_end = plan.rows.length - 1 - rank;
  const bool top_k = plan.operation == Operation::top_k, from_top = !top_k && from_end < rank;
  const int last = int(from_top ? from_end : rank), first = top_k ? 0 : last;
  if (last < 2) {
    backend.items(ShortList<K, 2>{input, output, from_top, first, last}, plan.rows.count);
  } else {
    backend.items(ShortList<K, kShortList>{input, output, from_top, first, last}, plan.rows.count);
  }
}

template <class K, class B> void run_team(B &backend, const Plan &plan, const Buffers &buffers) {
  const Input<K> input = input_of<K>(plan, buffers);
  if (plan.operation == Operation::top_k) {
    const TeamTopK<K> kernel{input, output_of<K>(plan, buffers), u32(plan.count), plan.team};
    return launch_teams(backend, kernel, plan.rows.count, plan.team);
  }
  with_answer<K>(plan, buffers, [&]<class Real>(const Answer<K, Real> &answer) {
    launch_teams(backend, TeamSelect<K, Real>{input, answer, plan.team}, plan.rows.count,
                 plan.team);
  });
}

template <class K, class B>
void run_merge(B &backend, const Plan &plan, const Buffers &buffers, Resort resort = Resort::no) {
  const Input<K> source = input_of<K>(plan, buffers);
  const Output<K> output = output_of<K>(plan, buffers);
  const Input<K> input = resort == Resort::no
                             ? source
                             : Input<K>{output.values, plan.rows.results(plan.count), source.codec};
  const auto launch = [&]<class E>(E) {
    const int team = team_for(input.rows.length, merge_items(sizeof(E)));
    backend.groups(MergeSort<K, E>{input, output, int(plan.count), team, resort, source},
                   ceil_div(plan.rows.count, kGroup / team), kGroup);
  };
  if constexpr (sizeof(K) <= 2) {
    if (plan.rows.length <= 0xffff) return launch(PackedEntry<K, u32>{});
  } else if constexpr (sizeof(K) == 8) {
    if (resort == Resort::no) return launch(CoarseEntry{});
  }
  launch(Entry<K>{});
}

} // namespace sel
