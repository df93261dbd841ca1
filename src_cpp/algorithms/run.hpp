// From a plan to its launches. Each back end instantiates this once for each key width.
#pragma once

#include "algorithms/dispatch.hpp"
#include "algorithms/items.hpp"
#include "algorithms/long_rows.hpp"

namespace sel {

template <class K, class B> void run(B &backend, const Plan &plan, const Buffers &buffers) {
  bool in_key_order = true;
  switch (plan.strategy) {
  case Strategy::copy:
  case Strategy::network: run_network<K>(backend, plan, buffers); break;
  case Strategy::short_list: run_short_list<K>(backend, plan, buffers); break;
  case Strategy::merge: run_merge<K>(backend, plan, buffers); break;
  case Strategy::radix_sort: run_radix_sort<K>(backend, plan, buffers); break;
  case Strategy::reduce: run_extreme<K>(backend, plan, buffers); break;
  case Strategy::tournament: run_tournament<K>(backend, plan, buffers); break;
  case Strategy::team:
    run_team<K>(backend, plan, buffers);
    in_key_order = false;
    break;
  case Strategy::radix_select:
  case Strategy::bracket:
    run_long_select<K>(backend, plan, buffers);
    in_key_order = false;
    break;
  default: run_items<K>(backend, plan, buffers);
  }
  if (plan.operation == Operation::top_k && plan.ordered && plan.count > 1 &&
      (plan.by_index || !in_key_order)) {
    run_merge<K>(backend, plan, buffers, plan.by_index ? Resort::by_index : Resort::by_key);
  }
}

} // namespace sel
