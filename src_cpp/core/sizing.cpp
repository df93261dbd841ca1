#include "core/sizing.hpp"

#include "core/workspace.hpp"

#include <cmath>

namespace sel {
namespace {

i64 workspace_budget(const Plan &plan, const Tuning &tuning) {
  const i64 input = plan.rows.count * plan.rows.length * plan.key_bytes();
  return tuning.workspace_floor +
         input / 100 * tuning.workspace_percent * (plan.query.count > 1 ? 2 : 1);
}

Sampling plan_sampling(const Plan &plan, const Tuning &tuning) {
  const i64 n = plan.rows.length;
  const bool top = plan.operation == Operation::top_k;
  const bool tail = top && plan.count * tuning.sample_divisor < n;
  const i64 wanted = n / (tail ? tuning.tail_sample_divisor : tuning.sample_divisor);

  Sampling sampling;
  sampling.run = n > tuning.sample_run_length ? 1 : int(tuning.sample_run);
  // Each target's candidates cost their own time, while all share the sample.
  const i64 limit = tuning.sample_limit * (plan.on_host() ? 1 : least(plan.query.count, 4));
  sampling.size = clamped<i64>(wanted, sampling.run, limit) / sampling.run * sampling.run;
  sampling.stratum = n / (sampling.size / sampling.run);
  sampling.sigmas = float(tuning.bracket_decisigmas) / 10;

  // The sample ranks that a bracket spans, and room for the row to be denser there than the sample.
  const float share = top ? float(plan.count) / float(n) : 0.5f;
  const i64 margin = sampling.margin(share, sampling.size);
  const double span = top ? share * double(sampling.size) + double(margin) : 2.0 * double(margin);
  const double room = span + 4 * std::sqrt(span) + 2 * sampling.run + 8;
  const double capacity = room * double(n) / double(sampling.size);
  sampling.capacity =
      least<i64>(least(i64(capacity), n) * tuning.capacity_percent / 100, 0x7fffffff);
  return sampling;
}

void size_long_select(Plan &plan, const Device &device, const Tuning &tuning) {
  const i64 n = plan.rows.length;
  if (plan.strategy == Strategy::bracket) {
    plan.sampling = plan_sampling(plan, tuning);
    // A group takes as much of the row as will, on average, not overfill its staging slots.
    const i64 tile = kGroup * team_items(plan.key_bytes());
    const i64 fitting =
        kFilterSlots / plan.query.count * n / greatest<i64>(plan.sampling.capacity, 1);
    const i64 spread = plan.rows.count * n / (device.compute_units * tuning.groups_per_unit);
    plan.chunk =
        greatest(least(least(fitting, spread), least<i64>(tuning.filter_chunk, 65536)) / tile,
                 i64(1)) *
        tile;
  }
  plan.part = tuning.select_part;
  const i64 targets = plan.rows.count * plan.query.count;
  // One wave of groups, and Narrow fits half as many on a unit as a plain read does.
  const i64 useful =
      least(device.compute_units * tuning.groups_per_unit / 2 / targets, n / plan.part);
  // Each pass of several groups is a launch, which a few candidates do not repay.
  const bool few = plan.strategy == Strategy::bracket && plan.sampling.capacity < plan.part &&
                   n <= 16 * plan.part;
  plan.parts = greatest(few ? 1 : useful, (n >> 31) + 1); // a group counts in 32 bits

  const i64 whole = SelectSpace(plan, plan.rows.count, nullptr).bytes;
  plan.wave = ceil_div(plan.rows.count, ceil_div(whole, workspace_budget(plan, tuning)));
  plan.workspace_bytes = SelectSpace(plan, plan.wave, nullptr).bytes;
}

void size_tournament(Plan &plan, const Device &device, const Tuning &tuning) {
  const i64 n = plan.rows.length;
  // The last team reads n / heat keys and then k heats, which balance at the square root.
  i64 heat = kLeastHeat;
  while (heat < kGreatestHeat && 2 * heat * plan.count <= n / heat) heat *= 2;
  Rounds &rounds = plan.rounds;
  rounds = {n, lowest_bit(u32(heat)), 1};
  while (rounds.length(rounds.last) > tuning.finals_keys) ++rounds.last;
  rounds.pitch = rounds.offset(rounds.last + 1);
  // With two members for each result, few lists overflow. Few rows can afford a whole group each.
  const bool few = plan.rows.count < device.compute_units * tuning.groups_per_unit / 2;
  plan.team = few ? kGroup : greatest(team_for(2 * plan.count, 1), kSubGroup);
  plan.workspace_bytes = plan.rows.count * rounds.pitch * plan.key_bytes();
}

void size_radix_sort(Plan &plan, const Device &device, const Tuning &tuning) {
  const i64 tile = kGroup * radix_items(plan.key_bytes());
  const i64 tiles = plan.rows.count * ceil_div(plan.rows.length, tile);
  const i64 spread = tiles / (device.compute_units * tuning.groups_per_unit);
  plan.chunk = clamped<i64>(spread, 1, least(tuning.radix_chunk_tiles, 0xffff / tile + 1)) *
               tile; // 16-bit leads
  const i64 n = plan.rows.length;
  const bool looks_back = device.groups_progress && plan.key_bytes() > 1 &&
                          n >= tuning.look_back_tiles * tile && n + tile < kLookBackLength;
  plan.offsets = n <= tile ? Offsets::none : looks_back ? Offsets::looked_back : Offsets::counted;
  plan.workspace_bytes = SortSpace(plan, nullptr).bytes;
}

void size_reduce(Plan &plan, const Device &device, const Tuning &tuning) {
  const i64 n = plan.rows.length;
  const bool columns = plan.rows.are_columns() && plan.rows.count >= kSubGroup / 4;
  plan.team = columns ? 1 : team_for(n, kScanItems);
  // Rows are cut only as far as it takes to fill the device, or to even out the last wave.
  const i64 items = device.compute_units * tuning.groups_per_unit * kGroup;
  const i64 filling = ceil_div(n, ceil_div(items, plan.rows.count * plan.team));
  const i64 tile = plan.team * kScanItems;
  plan.chunk = round_up(least(greatest<i64>(filling, 256), tuning.extreme_chunk), tile);
  plan.workspace_bytes = ExtremeSpace(plan, nullptr).bytes;
}

} // namespace

void size_for_device(Plan &plan, const Device &device, const Tuning &tuning) {
  switch (plan.strategy) {
  case Strategy::team: plan.team = team_for(plan.rows.length, team_items(plan.key_bytes())); break;
  case Strategy::tournament: size_tournament(plan, device, tuning); break;
  case Strategy::radix_select:
  case Strategy::bracket: size_long_select(plan, device, tuning); break;
  case Strategy::radix_sort: size_radix_sort(plan, device, tuning); break;
  case Strategy::reduce: size_reduce(plan, device, tuning); break;
  default: break;
  }
  if (plan.operation == Operation::runs) plan.workspace_bytes = RunSpace(plan, nullptr).bytes;
  if (plan.operation == Operation::top_k) {
    plan.ordered =
        plan.count <= merge_capacity(tuning, 2 * plan.key_bytes()) && plan.rows.length >> 32 == 0;
  }
}

void size_for_host(Plan &plan, const Device &device, const Tuning &tuning) {
  const i64 n = plan.rows.length, rows = plan.rows.count;
  const i64 work = plan.operation == Operation::search ? plan.count * 16
                   : plan.operation == Operation::take ? rows * plan.count
                                                       : rows * n;
  plan.threads = int(clamped<i64>(work / tuning.host_grain, 1, device.compute_units));
  plan.brief = work < tuning.host_grain;
  if (plan.strategy == Strategy::host_items) {
    if (plan.operation == Operation::runs) plan.workspace_bytes = RunSpace(plan, nullptr).bytes;
    return;
  }
  if (plan.strategy == Strategy::host_reduce) {
    // Threads take a block of columns or a row each, and cut the rows only if there are too few.
    const bool columns = plan.rows.are_columns() && plan.rows.batch[0].size >= 4;
    plan.team = columns ? kHostBlock : n <= kHostLanes ? kHostLanes : 1;
    const i64 cuts = ceil_div(4 * plan.threads, ceil_div(rows, plan.team));
    plan.chunk = greatest(ceil_div(n, cuts),
                          least(n, tuning.host_grain / least<i64>(rows, plan.team) + 256));
    plan.chunk = least<i64>(plan.chunk, 1 << 30); // columns count in 32 bits
    plan.workspace_bytes = ExtremeSpace(plan, nullptr).bytes;
    return;
  }
  if (plan.strategy == Strategy::host_bracket) plan.sampling = plan_sampling(plan, tuning);
  if (plan.strategy != Strategy::host_lanes) {
    const i64 idle = round_up(rows, plan.threads) - rows; // if each thread took whole rows
    plan.split = plan.threads > 1 && n >= tuning.host_split_length && idle * 4 > rows &&
                 plan.strategy != Strategy::host_select &&
                 !(plan.strategy == Strategy::host_top_k && plan.count * plan.threads * 2 > n);
    if (!plan.split) plan.threads = int(least<i64>(plan.threads, rows));
    if (plan.rows.are_columns() && !plan.split) {
      // Gather a cache line's worth of neighbouring rows, as far as the memory bound allows.
      const i64 staged =
          plan.operation == Operation::select ? 0 : plan.count * (plan.key_bytes() + 8);
      const i64 affordable =
          workspace_budget(plan, tuning) / plan.threads / (n * plan.key_bytes() + staged);
      const i64 panel =
          least(least<i64>(64 / plan.key_bytes(), affordable), ceil_div(rows, plan.threads));
      plan.panel = panel > 1 ? i64(std::bit_floor(u64(panel))) : 0;
    }
  }
  plan.workspace_bytes = HostSpace(plan, nullptr).bytes * (plan.split ? 1 : plan.threads);
}

} // namespace sel
