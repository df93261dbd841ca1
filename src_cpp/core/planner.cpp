// Chooses a strategy for a request. sizing.cpp then sets that strategy's dimensions.
#include "core/sizing.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace sel {

Query make_query(const Request &request) {
  Query query;
  query.method = request.method;
  query.skip_missing = request.skip_missing;
  const std::vector<i64> ranks =
      request.operation == Operation::top_k ? std::vector{request.count - 1} : request.ranks;
  query.count = int(std::max(ranks.size(), request.quantiles.size()));
  if (query.count > kMaxTargets) throw std::invalid_argument("too many targets for one pass");
  for (size_t t = 0; t < ranks.size(); ++t) query.targets[t].rank = ranks[t];
  for (size_t t = 0; t < request.quantiles.size(); ++t) {
    query.targets[t].q = SoftDouble::from(request.quantiles[t]);
    query.targets[t].shift = SoftDouble::from(request.shifts.at(t));
  }
  return query;
}

namespace {

// Sets the plan's layout; false if the strides do not collapse far enough.
bool lay_out(const Request &request, Plan &plan) {
  std::vector<Dimension> batch, reduced;
  for (size_t d = 0; d < request.shape.size(); ++d) {
    const bool is_reduced = std::ranges::count(request.axes, int(d)) != 0;
    (is_reduced ? reduced : batch)
        .push_back(
            {request.shape[d], request.strides.at(d), is_reduced ? 0 : request.out_strides.at(d)});
  }
  if (plan.operation == Operation::copy) {
    plan.dimensions = collapse(batch, true);
    for (const Dimension &d : batch) plan.rows.count *= d.size;
    return true;
  }
  // Only picks depend on the order within a row: through their index, or the sign of a zero.
  const bool any_order = plan.operation == Operation::select && !plan.indices &&
                         (plan.query.interpolates() || !is_float(plan.type));
  const auto rows = make_rows(batch, reduced, request.out_step, any_order);
  if (rows) plan.rows = *rows;
  return rows.has_value();
}

// A strategy `applies` if it gives the right answer, and is `good` if it should be taken.
struct Candidate {
  Strategy strategy;
  bool applies;
  bool good = true;
};
using Candidates = std::vector<Candidate>;

Candidates device_candidates(const Plan &plan, const Tuning &tuning) {
  const i64 n = plan.rows.length;
  const bool tiny = n <= kNetworkLength;
  const bool per_item = plan.rows.are_columns() || n <= tuning.item_row_length;
  const bool fits_team = n <= least<i64>(tuning.team_length, kGroup * team_items(plan.key_bytes()));
  const bool fits_merge = n <= merge_capacity(tuning, plan.key_bytes());
  const i64 rank = plan.query.targets[0].rank;
  const bool one_rank = plan.query.method == Method::Rank && plan.query.count == 1 && n >> 31 == 0;
  const i64 depth = plan.operation == Operation::top_k ? rank : least(rank, n - 1 - rank);
  const Candidate short_list = {Strategy::short_list, one_rank && depth < kShortList,
                                per_item &&
                                    (tiny ? depth < 2 : plan.rows.count >= tuning.item_rows)};
  const i64 sampled = plan.rows.are_columns() ? tuning.column_bracket_length
                                              : tuning.bracket_length * 4 / plan.key_bytes();
  // A byte is settled by one histogram, which neither a sample nor comparisons can beat for long.
  const bool long_bytes =
      plan.key_bytes() == 1 && n > tuning.byte_length && !plan.rows.are_columns();
  const Candidate bracket = {Strategy::bracket, n >= kSubGroup,
                             n >= sampled && plan.key_bytes() > 1};
  switch (plan.operation) {
  case Operation::sort:
    return {{Strategy::copy, n == 1},
            {Strategy::network, tiny, per_item},
            {Strategy::merge, fits_merge, !long_bytes},
            {Strategy::radix_sort, n >> 32 == 0}};
  case Operation::top_k:
    return {{Strategy::copy, n == 1},
            short_list,
            {Strategy::network, tiny, per_item},
            {Strategy::merge, fits_merge, tiny || plan.count * 100 > n * tuning.top_k_sort_percent},
            {Strategy::tournament, plan.count <= kGroup && n >> 32 == 0 && !plan.rows.stride.wraps,
             n >= tuning.tournament_length &&
                 plan.count <= least(n / tuning.tournament_ratio, tuning.tournament_count)},
            {Strategy::team, fits_team},
            {bracket.strategy, bracket.applies && plan.count >> 32 == 0,
             bracket.good && plan.count < n / 8},
            {Strategy::radix_select, plan.count >> 32 == 0}};
  case Operation::select:
    return {{Strategy::copy, n == 1},
            short_list,
            {Strategy::network, tiny},
            {Strategy::team, fits_team, !long_bytes || n <= 2 * tuning.byte_length},
            bracket,
            {Strategy::radix_select, true}};
  case Operation::extreme: return {{Strategy::reduce, true}};
  default: return {{Strategy::items, plan.operation != Operation::digit_counts}};
  }
}

Candidates host_candidates(const Plan &plan, const Tuning &tuning) {
  const i64 n = plan.rows.length;
  const bool packs = plan.key_bytes() <= 4;
  const bool few_of_many = plan.operation == Operation::top_k && plan.count * 16 < n;
  const bool selects = plan.operation == Operation::select;
  // The network's cost goes with the bytes, and a selection is the cheaper rival.
  const i64 longest =
      !plan.indices ? tuning.host_lanes_length * 4 / plan.key_bytes()
                    : tuning.host_lanes_index_length / (selects && plan.key_bytes() >= 4 ? 2 : 1);
  const Candidate lanes = {
      Strategy::host_lanes,
      n <= (packs || !plan.indices || selects ? kHostLanesLength : kHostRankedLength),
      n <= longest && plan.rows.count >= tuning.host_lanes_rows && !few_of_many};
  switch (plan.operation) {
  case Operation::sort: return {lanes, {Strategy::host_sort, true}};
  case Operation::top_k: return {lanes, {Strategy::host_top_k, true}};
  case Operation::select:
    return {lanes,
            {Strategy::host_bracket, n >= kSubGroup, n >= tuning.host_bracket_length},
            {Strategy::host_select, true}};
  case Operation::extreme: return {{Strategy::host_reduce, true}};
  default: return {{Strategy::host_items, true}};
  }
}

Strategy choose(const Plan &plan, const Device &device, const Tuning &tuning,
                std::optional<Strategy> forced) {
  Candidates candidates = device.is_cpu ? host_candidates(plan, tuning) : Candidates{};
  for (const Candidate &c : device_candidates(plan, tuning)) candidates.push_back(c);
  for (const Candidate &c : candidates) {
    if (c.applies && c.strategy == forced) return c.strategy;
  }
  for (const Candidate &c : candidates) {
    if (c.applies && c.good) return c.strategy;
  }
  throw std::invalid_argument("a GPU orders fewer than 2**32 elements of one row, but got " +
                              std::to_string(plan.count));
}

} // namespace

std::optional<Plan> make_plan(const Request &request, const Device &device, const Tuning &tuning,
                              std::optional<Strategy> forced) {
  Plan plan;
  static_cast<Options &>(plan) = request;
  plan.query = make_query(request);
  if (!lay_out(request, plan)) return std::nullopt;
  plan.strategy = choose(plan, device, tuning, forced);
  if (plan.on_host()) {
    size_for_host(plan, device, tuning);
    return plan;
  }
  if (device.local_bytes < kLocalBytes || device.max_group < kGroup) {
    throw std::invalid_argument("the device needs 32 KB of local memory and groups of 256 items");
  }
  if (plan.float64 && !device.has_float64) {
    throw std::invalid_argument("the device cannot interpolate in float64");
  }
  size_for_device(plan, device, tuning);
  return plan;
}

} // namespace sel
