// The strategy is described in plan.hpp.
#pragma once

#include "algorithms/top_p/goal.hpp"
#include "algorithms/top_p/gpu/top_p_bisect/plan.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::top_p_bisect {

using namespace top_p;

template <class K, class Real> struct TopPBisect {
  static constexpr int kItems = kPolicy.top_p_bisect_items(sizeof(K));
  static constexpr int kResident = 2;

  using Local = TeamLocal;

  TopPRows<K> top_p_rows;
  int team_size;

  // Teams beyond the last row repeat it, since they may share a sub-group with real ones.
  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    Team<G> team(g, local, team_size);
    const Softmax<K> &softmax = top_p_rows.softmax;
    const Rows &rows = top_p_rows.input.rows;
    const i64 row = least(team.index, rows.count - 1);
    const Origin at = rows.origin(row);

    K raws[kItems], keys[kItems], top = kMaxKey<K>;
    const int real = top_p_rows.input.row(at).load(raws, 0, team.member, team.size);
#pragma unroll
    for (int j = 0; j < kItems; ++j) top = least(top, keys[j] = softmax.key(raws[j]));
    top = team.min(top);
    const Goal goal = top_p_rows.goal(row, top);

    Place<K, i32> cut{kMaxKey<K>, i32(rows.length - 1)};
    if (top_p_rows.has_count) cut = find(team, keys, u32(goal.count), [](int) { return u32(1); });
    if (top_p_rows.has_share) {
      const auto top_value = softmax.value_of_key(top);
      u64 masses[kItems], total = 0;
#pragma unroll
      for (int j = 0; j < kItems; ++j) {
        const u64 mass = softmax.mass(top_value, keys[j]);
        // A row without mass is counted instead, up to 1.
        masses[j] = !cut.covers(keys[j], index_of(team, j)) ? 0 : goal.drops_massless ? mass : 1;
        total += masses[j];
      }
      total = team.wide_sum(total);
      const u64 wanted = goal.drops_massless ? goal.mass_of(total) : 1;
      cut = find(team, keys, wanted, [&](int j) SEL_INLINED { return masses[j]; });
    }

    if (team.index != row) return;
    K *values = top_p_rows.values + at.out;
#pragma unroll
    for (int j = 0; j < kItems; ++j) {
      const int index = index_of(team, j);
      const K raw = raws[j];
      if (j < real)
        values[index * rows.out_step] = cut.covers(keys[j], index) ? raw : top_p_rows.fill;
    }
  }

private:
  template <class G> static SEL_DEVICE int index_of(const Team<G> &team, int j) {
    return j * team.size + team.member;
  }

  // The first place at which the measure reaches `wanted`: its key bit by bit, and then its index.
  template <class G, class Sum, class Measure>
  SEL_DEVICE Place<K, i32> find(Team<G> &team, const K (&keys)[kItems], Sum wanted,
                                Measure measure) const {
    const auto falls_short = [&](auto is_before) SEL_INLINED {
      Sum sum = 0;
#pragma unroll
      for (int j = 0; j < kItems; ++j) sum += is_before(j) ? measure(j) : 0;
      if constexpr (sizeof(Sum) == 8) {
        return team.wide_sum(sum) < wanted;
      } else {
        return team.sum(sum) < wanted;
      }
    };
    Place<K, i32> cut{0, 0};
#pragma unroll 1
    for (K bit = kSignBit<K>; bit != 0; bit >>= 1) {
      const K trial = cut.key | bit;
      if (falls_short([&](int j) SEL_INLINED { return keys[j] < trial; })) cut.key = trial;
    }
#pragma unroll 1
    for (int bit = 1 << bit_length(top_p_rows.input.rows.length - 1) >> 1; bit != 0; bit >>= 1) {
      const Place<K, i32> before{cut.key, (cut.index | bit) - 1};
      if (falls_short([&](int j) SEL_INLINED { return before.covers(keys[j], index_of(team, j)); }))
        cut.index |= bit;
    }
    return cut;
  }
};

// No float has 8 bits.
template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::KeepTop> &job) {
  if constexpr (sizeof(K) > 1)
    launch_teams(backend, TopPBisect<K, RealOf<K>>{TopPRows<K>(job), plan.size}, job.rows.count,
                 plan.size);
}

} // namespace sel::top_p_bisect
