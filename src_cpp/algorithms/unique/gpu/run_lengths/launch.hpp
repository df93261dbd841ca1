// The kernels, with a walker for each chunk, and their launches.
#pragma once

#include "algorithms/unique/gpu/run_lengths/plan.hpp"
#include "algorithms/unique/runs.hpp"
#include "primitives/gpu/unsort.hpp"
#include "primitives/gpu/walk.hpp"

namespace sel::run_lengths {

// Calls visit(i, starts, read) for each stretch of one element to a lane. This lane has element i,
// which may be past the row's end, and `starts` has a bit for each lane whose element starts a run.
// read(elements) gives elements[i], from a register if it can.
template <class G, class Visit>
SEL_DEVICE void walk(G &g, const RunsOfRow<NumberReader> &row, i64 first, Visit visit) {
  const i64 end = least(first + row.chunk, row.length);
  for (i64 at = first; at < end; at += kSubGroup) {
    const i64 i = at + g.lane();
    visit(i, g.ballot(row.starts_run(least(i, end - 1)) & (i < end)),
          [&](const auto *elements) { return elements[i]; });
  }
}

// Keys are read once, and passed on to the next lane.
template <class G, class K, class Visit>
SEL_DEVICE void walk(G &g, const RunsOfRow<KeyReader<K>> &row, i64 first, Visit visit) {
  constexpr int kLoads = kScanItems<u64> / 2; // in flight at once
  const Row<K> chunk{row.sorted.data, least(first + row.chunk, row.length), {}, {}};
  K carried = row.sorted[clamped<i64>(first - 1, 0, row.length - 1)]; // for the first lane
  for (i64 at = first; at < chunk.length; at += kLoads * kSubGroup) {
    K raws[kLoads], keys[kLoads];
    const u32 real = low_bits(chunk.load(raws, at, g.lane(), kSubGroup));
    row.sorted.codec.encode(raws, keys, Unrolled<kLoads>{});
    u32 own = at + g.lane() == 0;
#pragma unroll
    for (int j = 0; j < kLoads; ++j) {
      const K passed = K(g.shuffle(Shuffled<K>(keys[j]), (g.lane() - 1) & (kSubGroup - 1)));
      own |= u32(row.are_apart(g.lane() == 0 ? carried : passed, keys[j])) << j;
      carried = passed;
    }
    own &= real;
#pragma unroll
    for (int j = 0; j < kLoads; ++j)
      visit(at + j * kSubGroup + g.lane(), g.ballot(own >> j & 1),
            [&](const K *) { return raws[j]; });
  }
}

template <class Reader> struct CountRunsKernel : Walker {
  RunsOfRow<Reader> row;
  i64 chunks;
  i64 *counts;

  template <class G> SEL_DEVICE void operator()(G &g, Local &) const {
    const i64 chunk = number(g);
    i64 count = 0;
    walk(g, row, chunk * row.chunk, [&](i64, u32 starts, auto) { count += count_bits(starts); });
    if (g.lane() == 0 && chunk < chunks) counts[chunk] = count;
  }
};

template <class Reader, class T> struct WriteRunsKernel : Walker {
  RunsOfRow<Reader> row;
  const i64 *offsets;
  RunResults<T> results;
  IndexedResult *pairs; // null, unless the inverse is left there for `unsort`

  template <class G> SEL_DEVICE void operator()(G &g, Local &) const {
    const i64 chunk = number(g), first = chunk * row.chunk;
    if (first >= row.length) return;
    const bool is_last = first + row.chunk >= row.length;
    i64 runs = offsets[chunk];
    if (runs == offsets[chunk + 1] && !is_last && !results.inverse) return;

    i64 last_start = results.counts && first > 0 ? row.start_of(first - 1) : 0;
    walk(g, row, first, [&](i64 i, u32 starts, auto read) SEL_INLINED {
      const auto latest = [&](u32 among) {
        return among ? i - g.lane() + bit_length(among) - 1 : last_start;
      };
      const bool starts_run = starts >> g.lane() & 1;
      const i64 before = runs + count_bits(earlier(g, starts));
      if (starts_run)
        results.start_run(before, i, read(results.elements), latest(earlier(g, starts)));
      if (results.inverse && i < least(first + row.chunk, row.length)) {
        const i64 index = results.order[i], run = before + starts_run - 1;
        if (pairs) {
          pairs[i] = {u32(index), u32(run)};
        } else {
          results.inverse[index] = run;
        }
      }
      runs += count_bits(starts);
      last_start = latest(starts);
    });
    if (is_last && results.counts && g.lane() == 0)
      results.counts[runs - 1] = row.length - last_start;
  }
};

struct WriteInverse {
  i64 *inverse;
  const i64 *runs; // their number

  SEL_FN void operator()(i64 at, u32 run) const { inverse[at] = least<i64>(run, *runs - 1); }
};

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::CountRuns> &job) {
  const i64 chunks = job.request.chunks;
  with_row<K>(job, [&]<class Reader>(const RunsOfRow<Reader> &row, auto) {
    launch_walkers(backend, CountRunsKernel<Reader>{{}, row, chunks, job.request.offsets.data},
                   chunks);
  });
  backend.groups(SumCounts{job.request.offsets.data, chunks, job.request.total.data}, 1, kGroup);
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::WriteRuns> &job) {
  const op::WriteRuns &request = job.request;
  auto *pairs = plan.unsort ? reinterpret_cast<IndexedResult *>(request.inverse.data) : nullptr;
  with_row<K>(job, [&]<class Reader, class T>(const RunsOfRow<Reader> &row, T) {
    const WriteRunsKernel<Reader, T> kernel{
        {}, row, request.offsets.data, results_of<T>(job), pairs};
    launch_walkers(backend, kernel, request.chunks);
  });
  if (plan.unsort)
    unsort(backend, *plan.unsort, job.rows, job.blocks, pairs,
           WriteInverse{request.inverse.data, request.offsets.data + request.chunks});
}

} // namespace sel::run_lengths
