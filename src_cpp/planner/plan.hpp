// A plan says how a task will run. It is a value, and a pure function of the task and the machine.
#pragma once

#include "algorithms/elementwise/cpu/plan.hpp"
#include "algorithms/elementwise/gpu/plan.hpp"
#include "algorithms/extremes/cpu/reduce/plan.hpp"
#include "algorithms/extremes/gpu/reduce/plan.hpp"
#include "algorithms/groups/cpu/group_by_label/plan.hpp"
#include "algorithms/groups/gpu/group_by_label/plan.hpp"
#include "algorithms/mode/cpu/plan.hpp"
#include "algorithms/mode/gpu/plan.hpp"
#include "algorithms/partition/cpu/plan.hpp"
#include "algorithms/partition/gpu/plan.hpp"
#include "algorithms/ragged/cpu/plan.hpp"
#include "algorithms/ragged/gpu/plan.hpp"
#include "algorithms/ranks/cpu/plan.hpp"
#include "algorithms/ranks/gpu/plan.hpp"
#include "algorithms/search/cpu/binary_search/plan.hpp"
#include "algorithms/search/gpu/binary_search/plan.hpp"
#include "algorithms/select/cpu/bracket/plan.hpp"
#include "algorithms/select/cpu/buckets/plan.hpp"
#include "algorithms/select/cpu/quickselect/plan.hpp"
#include "algorithms/select/cpu/read_sorted/plan.hpp"
#include "algorithms/select/gpu/bitonic/plan.hpp"
#include "algorithms/select/gpu/bracket/plan.hpp"
#include "algorithms/select/gpu/buckets/plan.hpp"
#include "algorithms/select/gpu/multi_select/plan.hpp"
#include "algorithms/select/gpu/radix_select/plan.hpp"
#include "algorithms/select/gpu/read_sorted/plan.hpp"
#include "algorithms/select/gpu/team/plan.hpp"
#include "algorithms/sort/cpu/adaptive_sort/plan.hpp"
#include "algorithms/sort/cpu/lanes/plan.hpp"
#include "algorithms/sort/gpu/merge/plan.hpp"
#include "algorithms/sort/gpu/network/plan.hpp"
#include "algorithms/sort/gpu/radix_sort/plan.hpp"
#include "algorithms/sort/gpu/sample_sort/plan.hpp"
#include "algorithms/statistics/cpu/plan.hpp"
#include "algorithms/statistics/gpu/plan.hpp"
#include "algorithms/top_k/cpu/plan.hpp"
#include "algorithms/top_k/gpu/short_list/plan.hpp"
#include "algorithms/top_k/gpu/threshold/plan.hpp"
#include "algorithms/top_k/gpu/tournament/plan.hpp"
#include "algorithms/top_p/cpu/top_p_histogram/plan.hpp"
#include "algorithms/top_p/gpu/top_p_bisect/plan.hpp"
#include "algorithms/top_p/gpu/top_p_histogram/plan.hpp"
#include "algorithms/unique/cpu/count_values/plan.hpp"
#include "algorithms/unique/cpu/run_lengths/plan.hpp"
#include "algorithms/unique/gpu/count_values/plan.hpp"
#include "algorithms/unique/gpu/run_lengths/plan.hpp"
#include "algorithms/windows/cpu/filter_network/plan.hpp"
#include "algorithms/windows/cpu/ranked/plan.hpp"
#include "algorithms/windows/cpu/ranked_filter/plan.hpp"
#include "algorithms/windows/cpu/slide/plan.hpp"
#include "algorithms/windows/gpu/filter_network/plan.hpp"
#include "algorithms/windows/gpu/ranked/plan.hpp"
#include "algorithms/windows/gpu/ranked_filter/plan.hpp"
#include "algorithms/windows/gpu/slide/plan.hpp"
#include "algorithms/windows/gpu/wavelet/plan.hpp"
#include "planner/run.hpp"

#include <optional>
#include <string_view>
#include <variant>

namespace sel {

// In order of preference: the planner takes the first that applies and is good.
using AnyStrategy = std::variant<
    host_buckets::Strategy, host_lanes::Strategy, host_adaptive_sort::Strategy,
    host_top_k::Strategy, host_bracket::Strategy, host_quickselect::Strategy, host_reduce::Strategy,
    host_ragged::Strategy, host_statistics::Strategy, host_read_sorted::Strategy,
    host_binary_search::Strategy, host_elementwise::Strategy, host_count_values::Strategy,
    host_partition::Strategy, host_run_lengths::Strategy, host_group_by_label::Strategy,
    host_ranks::Strategy, host_slide::Strategy, host_ranked::Strategy,
    host_filter_network::Strategy, host_ranked_filter::Strategy, host_mode::Strategy,
    host_top_p_histogram::Strategy, short_list::Strategy, network::Strategy, merge::Strategy,
    threshold::Strategy, tournament::Strategy, buckets::Strategy, bitonic::Strategy, team::Strategy,
    multi_select::Strategy, bracket::Strategy, radix_select::Strategy, sample_sort::Strategy,
    radix_sort::Strategy, reduce::Strategy, ragged::Strategy, statistics::Strategy,
    read_sorted::Strategy, binary_search::Strategy, elementwise::Strategy, count_values::Strategy,
    partition::Strategy, run_lengths::Strategy, group_by_label::Strategy, ranks::Strategy,
    slide::Strategy, ranked::Strategy, wavelet::Strategy, filter_network::Strategy,
    ranked_filter::Strategy, mode::Strategy, top_p_bisect::Strategy, top_p_histogram::Strategy>;

template <class S> constexpr bool kOnHost = std::is_base_of_v<OnHost, S>;

// What remains to be done before the results of a TopK are in the order that it asked for.
enum class Unfinished : u8 { nothing, order_top, sort_by_key, sort };

struct Plan {
  AnyTask task;
  AnyStrategy strategy;
  BlockSizes workspace_bytes{};
  bool brief = false; // host code, and too little of it to hand to another thread
  Unfinished unfinished = Unfinished::nothing;
  bool loses_to_sort = false; // sorting the rows would give the answer sooner
  bool needs_padding = false; // it cannot heed a TopK's `lengths`, so a copy of the rows has to
  i64 table_offset = 0;       // of a query's table, in the workspace of kernels

  bool on_host() const {
    return std::visit([]<class S>(const S &) { return kOnHost<S>; }, strategy);
  }
};

// The strategy named `forced` is taken wherever it applies. Throws std::invalid_argument, naming
// the limit, for what no strategy supports.
Plan make_plan(const AnyTask &task, const Machine &machine, std::optional<std::string_view> forced);

} // namespace sel
