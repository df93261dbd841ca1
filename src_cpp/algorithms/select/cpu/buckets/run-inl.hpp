// The strategy is described in plan.hpp.
#include "algorithms/select/cpu/buckets/tile-inl.hpp"
#include "algorithms/select/cpu/shortcuts-inl.hpp"
#include "primitives/cpu/selector-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Writes the results of one lane of a sifted tile.
template <class K, class Real>
void select_in_lane(BinnedTile<K> &tile, int w, const RowTask<K> &task, const Position *positions,
                    const Epilogue<K, Real> &epilogue, i64 out_step) {
  K *keys = static_cast<K *>(task.scratch);
  const int count = tile.take(w, keys), targets = epilogue.query.count;
  Selector<K> selector(keys, count);
  if (targets > 1 || count <= host_buckets::kSortedKeys) selector.sort();
  const auto settle = [&](int, i64 rank, bool with_tie) {
    const auto sifted = tile.sifted_rank(w, rank);
    const K zero = task.row.codec.flip;
    return sifted.is_zero ? KeyRange{zero, zero, sifted.rank}
                          : selector.settle(sifted.rank, with_tie);
  };
  const SettledRow ranked(task, tile.valid(w), settle);
  for (int target = 0; target < targets; ++target)
    epilogue.write_target(ranked, task.row, target, positions[target],
                          task.out + target * out_step);
}

// Writes the results of a tile's leading rows, as far as they have a shortcut, and returns their
// number.
template <class K, class Real>
int take_shortcuts(const Input<K> &input, i64 first, int rows, const host_buckets::Space &space,
                   const Epilogue<K, Real> &epilogue) {
  const i64 length = input.rows.length;
  const bool gathers = !input.rows.stride.is_unit();
  const int rivals = gathers ? 2 : 1;
  K *gathered = static_cast<K *>(space.keys);
  if (gathers) {
    for (const int w : {0, rows - 1}) {
      if (!promises_shortcut(input.row(first + w), epilogue.query, rivals)) return 0;
    }
    gather_rows(input, first, rows, gathered, {1, length});
  }
  for (int w = 0; w < rows; ++w) {
    const Origin at = input.rows.origin(first + w);
    const Row<K> row =
        gathers ? Row<K>{gathered + w * length, length, {}, input.codec} : input.row(at);
    const RowTask<K> task{.row = row, .out = at.out, .threads = 1};
    if (!select_by_shortcut(task, epilogue, input.rows.out_step, rivals)) return w;
  }
  return rows;
}

template <class K, class Real>
void select_in_tile(const Input<K> &input, i64 first, const host_buckets::Space &space,
                    const Epilogue<K, Real> &epilogue) {
  const Query &query = epilogue.query;
  const i64 length = input.rows.length;
  const int rows = int(least<i64>(host_buckets::kLanes, input.rows.count - first));
  const int done = take_shortcuts(input, first, rows, space, epilogue);
  if (done == rows) return;

  BinnedTile<K> tile(input, space);
  tile.count(first, rows);
  for (int w = 0; w < rows; ++w) {
    const i64 valid = counts_valid(query, input.codec) ? tile.valid(w) : length;
    for (int target = 0; target < query.count; ++target) {
      const Position position = query.position(target, valid, length);
      space.positions[w * query.count + target] = position;
      if (position.low < tile.valid(w)) tile.claim(w, position.low);
      if (position.high < tile.valid(w)) tile.claim(w, position.high);
    }
  }
  tile.sift();
  for (int w = done; w < rows; ++w) {
    const Origin at = input.rows.origin(first + w);
    const RowTask<K> task{
        .row = input.row(at), .out = at.out, .scratch = space.sifted, .threads = 1};
    select_in_lane(tile, w, task, space.positions + w * query.count, epilogue, input.rows.out_step);
  }
}

template <class K>
void run_strategy(const host_buckets::Strategy &plan, const Job<op::Select> &job) {
  const Input<K> input = input_of<K>(job);
  const i64 space_bytes = plan.space(job, nullptr).bytes;
  with_epilogue<K>(job, [&](const auto &epilogue) {
    share(plan.threads, ceil_div(job.rows.count, host_buckets::kLanes), [&](int worker, i64 tile) {
      void *own = static_cast<char *>(job.workspace) + worker * space_bytes;
      select_in_tile(input, tile * host_buckets::kLanes, plan.space(job, own), epilogue);
    });
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
