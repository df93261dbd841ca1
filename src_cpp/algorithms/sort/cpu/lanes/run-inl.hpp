// What each operation does to a tile.
#include "algorithms/sort/cpu/lanes/encodings-inl.hpp"
#include "algorithms/sort/cpu/lanes/epilogue-inl.hpp"
#include "algorithms/top_k/lengths.hpp"
#include "primitives/cpu/threads.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

using host_lanes::Space;

// Calls work(tile, space) for each tile, with the memory of the thread that takes it.
template <class K, class R, class Work>
void for_each_tile(const host_lanes::Strategy &plan, const Job<R> &job, Work work) {
  const Input<K> input = input_of<K>(job);
  const int length = int(job.rows.length);
  const auto merges =
      list_merges(int(ceil_div(length, kBlock)), plan.space(job, 0, job.workspace).merges);
  share(plan.threads, lane_tiles(job.rows), [&](int worker, i64 task) {
    const Space space = plan.space(job, worker, job.workspace);
    work(Tile<K>{{job.rows, task}, input, length, static_cast<K *>(space.keys), merges}, space);
  });
}

// Writes the first `kept` indices of each lane, a few lines at a time, which stay in L1.
template <class K>
void store_indices(const Tile<K> &tile, const EntryLanes<K> lanes, int kept, Indices indices) {
  with_index_array(indices, [&]<class I>(I *results) {
    constexpr int kLines = 32, kPitch = lane_pitch(sizeof(I));
    alignas(kCacheLine) I lines[kLines * kPitch];
    for (int first = 0; first < kept; first += kLines) {
      const int count = least(kLines, kept - first);
      for (int i = 0; i < count; ++i) {
        for (int w = 0; w < kHostLanes; ++w) lines[i * kPitch + w] = lanes.index(first + i, w);
      }
      tile.store(lines, count, results + first * tile.input.rows.out_step);
    }
  });
}

template <class K> void sort_tile(const Tile<K> &tile, K *values) {
  const KeyLanes<K> lanes(tile);
  bool lossy = false;
  lanes.read(&lossy);
  lanes.sort(tile.length);
  tile.decode(tile.length);
  for (int w = 0; lossy && w < tile.count; ++w)
    restore_shared(tile.row(w), tile.keys + w, tile.kPitch);
  tile.store(tile.keys, tile.length, values);
}

template <class K> void argsort_tile(const Tile<K> &tile, void *entries, Indices indices) {
  IndexedLanes<K> lanes(tile, entries);
  lanes.read(nullptr);
  lanes.sort(tile.length);
  store_indices<K>(tile, lanes, tile.length, indices);
}

template <class K>
void top_k_tile(const Tile<K> &tile, void *entries, const Lengths &lengths, int k, bool by_index,
                Output<K> output) {
  IndexedLanes<K> lanes(tile, entries);
  bool lossy = false;
  lanes.read(&lossy);
  for (int w = 0; lengths.data && w < tile.count; ++w) {
    for (i64 i = lengths.cut(tile.row(w), tile.first + w).length; i < tile.length; ++i)
      tile.keys[i * tile.kPitch + w] = kMaxKey<K>;
  }
  lanes.sort(k);
  if (by_index) lanes.sort_by_index(k);
  lanes.unpack_keys(k);
  tile.decode(k);
  for (int w = 0; lossy && w < tile.count; ++w) {
    const Row<K> row = tile.row(w);
    for (int i = 0; i < k; ++i) tile.keys[i * tile.kPitch + w] = row.raw(lanes.index(i, w));
  }
  tile.store(tile.keys, k, output.values);
  store_indices<K>(tile, lanes, k, output.indices);
}

template <class K, class Lanes, class Real>
void select_tile(const Tile<K> &tile, Lanes &lanes, const Space &space,
                 const Epilogue<K, Real> &epilogue) {
  const Query &query = epilogue.query;
  bool lossy = false;
  lanes.read(epilogue.interpolates() ? nullptr : &lossy);
  const ValidCounts<K> valid(tile, query);
  const PositionTable<K> table(query, tile.length, space);
  table.learn(valid, tile.count);
  const int kept = table.ranks_needed(valid);
  lanes.sort(kept);
  lanes.unpack_keys(kept);
  const auto results = [&](int target) {
    return TileEpilogue<K, Real>{tile, epilogue, valid, table.of(target), target};
  };
  if (epilogue.interpolates()) {
    const LaneResults stretches(tile);
    for (int target = 0; target < query.count; ++target) results(target).interpolate(stretches);
  } else if (lossy || (epilogue.indices && !Lanes::kHasIndices)) {
    for (int target = 0; target < query.count; ++target) results(target).pick_from_rows(lanes);
  } else {
    for (int target = 0; target < query.count; ++target) results(target).pick_from_tile(lanes);
  }
}

// Rows of one element are in order already, so they are copied, and every index is 0.
template <class K, class R> void copy_single_elements(int threads, const Job<R> &job) {
  constexpr i64 kRows = 16 * kHostBlock;
  const Input<K> input = input_of<K>(job);
  const Output<K> output = output_of<K>(job);
  const Dimension across = job.rows.batch[0];
  const auto copy = [&](int, int count, Origin at) {
    if (output.values && job.type == Type::Bool) { // whose bytes come back as 0 or 1
      for (i64 i = 0; i < count; ++i)
        output.values[at.out + i * across.out] = input.data[at.in + i * across.in] != 0;
    } else if (output.values) {
      copy_grid(input.data + at.in, {0, across.in}, output.values + at.out, {0, across.out}, 1,
                count);
    }
    if (!output.indices) return;
    with_index_array(output.indices, [&, step = across.out](auto *indices) {
      for (i64 i = 0; i < count; ++i) indices[at.out + i * step] = 0;
    });
  };
  share(threads, ceil_div(job.rows.count, kRows), [&](int, i64 task) {
    const i64 first = task * kRows;
    for_each_stretch(job.rows, first, int(least(kRows, job.rows.count - first)), copy);
  });
}

template <class K> void run_strategy(const host_lanes::Strategy &plan, const Job<op::Sort> &job) {
  if (job.rows.length == 1) return copy_single_elements<K>(plan.threads, job);
  const Output<K> output = output_of<K>(job);
  const Lengths lengths(job);
  for_each_tile<K>(plan, job, [&](const Tile<K> &tile, const Space &space) {
    if (output.values && output.indices) {
      top_k_tile(tile, space.entries, lengths, tile.length, false, output);
    } else if (output.indices) {
      argsort_tile(tile, space.entries, output.indices);
    } else {
      sort_tile(tile, output.values);
    }
  });
}

template <class K> void run_strategy(const host_lanes::Strategy &plan, const Job<op::TopK> &job) {
  if (job.rows.length == 1) return copy_single_elements<K>(plan.threads, job);
  const Lengths lengths(job);
  for_each_tile<K>(plan, job, [&](const Tile<K> &tile, const Space &space) {
    top_k_tile(tile, space.entries, lengths, int(job.request.k), job.request.by_index,
               output_of<K>(job));
  });
}

template <class K> void run_strategy(const host_lanes::Strategy &plan, const Job<op::Select> &job) {
  const Query &query = job.request.query;
  for (int worker = 0; worker < plan.threads; ++worker)
    PositionTable<K>(query, int(job.rows.length), plan.space(job, worker, job.workspace)).clear();
  if (plan.carries_indices) { // so it picks
    const Epilogue<K, float> epilogue = epilogue_of<K, float>(job, query);
    return for_each_tile<K>(plan, job, [&](const Tile<K> &tile, const Space &space) {
      IndexedLanes<K> lanes(tile, space.entries);
      select_tile(tile, lanes, space, epilogue);
    });
  }
  with_epilogue<K>(job, [&](const auto &epilogue) {
    for_each_tile<K>(plan, job, [&](const Tile<K> &tile, const Space &space) {
      KeyLanes<K> lanes(tile);
      select_tile(tile, lanes, space, epilogue);
    });
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
