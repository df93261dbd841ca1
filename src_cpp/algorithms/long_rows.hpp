// Launches for rows too long for one group to hold. None of them waits for the device.
#pragma once

#include "algorithms/on_chip.hpp"
#include "kernels/bracket.hpp"
#include "kernels/extreme.hpp"
#include "kernels/locate.hpp"
#include "kernels/radix_count.hpp"
#include "kernels/radix_scatter.hpp"
#include "kernels/radix_select.hpp"
#include "kernels/tournament.hpp"

namespace sel {

template <class K, class B>
void select_wave(B &backend, const Plan &plan, const Buffers &buffers, const Wave<K> &wave) {
  const bool top_k = plan.operation == Operation::top_k;
  const i64 searches = wave.searches();
  backend.zero(buffers.workspace, wave.space.zeroed_bytes);
  if (plan.strategy == Strategy::bracket) {
    backend.groups(TakeSample<K>{wave},
                   wave.rows * ceil_div(plan.sampling.size, TakeSample<K>::kTile), kGroup);
    backend.groups(FindBounds<K>{wave, top_k}, wave.brackets() * (top_k ? 1 : 2), kGroup);
    backend.groups(Filter<K>{wave, plan.chunk}, wave.rows * plan.chunks(), kGroup);
  }
  const Search *before = nullptr;
  for (int left = plan.parts > 1 ? int(ceil_div(kBits<K>, kSelectDigit)) : 1; left > 0; --left) {
    Search *after = left % 2 ? wave.space.searches : wave.space.earlier;
    backend.groups(Narrow<K>{wave, before, after}, searches * plan.parts, kGroup);
    before = after;
  }
  if (!plan.query.interpolates() && (plan.indices || is_float(plan.type))) {
    const Answer<K, float> answer = answer_of<K, float>(plan, buffers);
    const bool counts = plan.parts > 1 || plan.strategy == Strategy::bracket;
    if (counts) backend.groups(CountTies<K>{wave, answer}, searches * plan.parts, kGroup);
    backend.groups(Locate<K>{wave, answer, counts}, searches, kGroup);
  }
  if (top_k)
    return backend.groups(Gather<K>{wave, output_of<K>(plan, buffers)}, searches * plan.parts,
                          kGroup);
  with_answer<K>(plan, buffers, [&]<class Real>(const Answer<K, Real> &answer) {
    backend.items(Reply<K, Real>{wave, answer}, wave.brackets());
  });
}

template <class K, class B>
void run_long_select(B &backend, const Plan &plan, const Buffers &buffers) {
  const SelectSpace space(plan, plan.wave, buffers.workspace);
  for (i64 first = 0; first < plan.rows.count; first += plan.wave) {
    select_wave(backend, plan, buffers,
                Wave<K>{input_of<K>(plan, buffers), plan.query, plan.sampling, space, first,
                        least(plan.wave, plan.rows.count - first), plan.parts, plan.part});
  }
}

template <class K, class B>
void run_tournament(B &backend, const Plan &plan, const Buffers &buffers) {
  const Tournament<K> tournament{input_of<K>(plan, buffers), plan.rounds,
                                 static_cast<K *>(buffers.workspace)};
  const i64 rows = plan.rows.count;
  for (int round = 0; round < plan.rounds.last; ++round) {
    if (round == 0 && plan.rows.are_columns()) {
      backend.items(ColumnHeats<K>{tournament}, rows * plan.rounds.length(1));
    } else {
      const i64 spans = ceil_div(plan.rounds.length(round), Heats<K>::kSpan);
      backend.groups(Heats<K>{tournament, round, spans}, ceil_div(rows * spans, kSubGroups),
                     kGroup);
    }
  }
  const Finals<K> finals{tournament, output_of<K>(plan, buffers), u32(plan.count), plan.team};
  launch_teams(backend, finals, rows, plan.team);
}

template <class K, class B> void prepare_offsets(B &backend, const RadixPass<K> &pass) {
  const SortSpace &space = pass.space;
  const i64 groups = pass.input.rows.count * pass.chunks, lines = pass.input.rows.count * kSortBins;
  if (pass.offsets == Offsets::looked_back) {
    backend.zero(space.tickets, pass.number == 0 ? space.zeroed_bytes : space.pass_bytes);
    if (pass.number == 0) backend.groups(CountTotals<K>{pass}, groups, kGroup);
  } else if (pass.offsets == Offsets::counted) {
    backend.groups(CountDigits<K>{pass}, groups, kGroup);
    if (pass.chunks == 1) return;
    const bool whole_group = pass.chunks > kGroup;
    backend.groups(ScanCounts{space.counts, space.totals, pass.chunks, whole_group},
                   whole_group ? lines : lines / kSubGroups, kGroup);
  }
}

template <class K, class B>
void run_radix_sort(B &backend, const Plan &plan, const Buffers &buffers) {
  const SortSpace space(plan, buffers.workspace);
  const Output<K> output = output_of<K>(plan, buffers);
  RadixPass<K> pass{input_of<K>(plan, buffers),
                    space,
                    plan.offsets,
                    int(plan.chunk / RadixPass<K>::kTile),
                    plan.chunks(),
                    plan.indices};
  const i64 tiles = plan.rows.count * pass.tiles();
  const u32 *positions = nullptr;
  for (int p = 0; p < int(sizeof(K)); pass.number = ++p) {
    const bool last = p + 1 == sizeof(K);
    prepare_offsets(backend, pass);
    // The passes are even in number, or one, so the last does not read the result's memory.
    K *keys =
        last || (p % 2 && !plan.indices) ? output.values : static_cast<K *>(space.keys[p % 2]);
    if (plan.indices) {
      backend.groups(Scatter<K, true>{pass, positions, keys, space.positions[p % 2], output.indices,
                                      last && !plan.spreads()},
                     tiles, kGroup);
    } else {
      backend.groups(Scatter<K, false>{pass, nullptr, keys, nullptr, {}, last}, tiles, kGroup);
    }
    pass.dense = keys;
    positions = space.positions[p % 2];
  }
  if (plan.spreads())
    backend.items(Spread{positions, plan.rows, output.indices}, plan.rows.count * plan.rows.length);
}

template <class K, class B> void run_extreme(B &backend, const Plan &plan, const Buffers &buffers) {
  const ExtremeSpace space(plan, buffers.workspace);
  Extreme<K> kernel{input_of<K>(plan, buffers),
                    output_of<K>(plan, buffers),
                    plan.chunk,
                    plan.chunks(),
                    static_cast<K *>(space.keys),
                    space.indices,
                    plan.team,
                    false};
  launch_teams(backend, kernel, plan.rows.count * plan.chunks(), plan.team);
  if (plan.chunks() == 1) return;
  kernel.second = true;
  kernel.team_size = team_for(plan.chunks(), kScanItems);
  launch_teams(backend, kernel, plan.rows.count, kernel.team_size);
}

} // namespace sel
