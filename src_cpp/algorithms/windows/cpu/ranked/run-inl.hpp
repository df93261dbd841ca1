// A thread takes a tile at a time.
#include "algorithms/windows/cpu/ranked/filter-inl.hpp"
#include "algorithms/windows/cpu/ranked/roll-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class R>
host_ranked::Space space_of(const host_ranked::Strategy &plan, const Job<R> &job, int worker) {
  return plan.space(job,
                    static_cast<char *>(job.workspace) + worker * plan.space(job, nullptr).bytes);
}

// Tasks that follow each other have neighbouring rows, which may share cache lines.
template <class K> void run_strategy(const host_ranked::Strategy &plan, const Job<op::Roll> &job) {
  const WindowAxis &axis = job.request.axis;
  const i64 rows = job.rows.count, piece = plan.piece(axis);
  with_rolling<K>(job, [&](const auto &rolling) {
    share(plan.threads, rows * plan.pieces(axis), [&](int worker, i64 task) {
      const i64 first = task / rows * piece;
      roll_over_tile(rolling, space_of(plan, job, worker), job.rows.origin(task % rows), first,
                     least(piece, axis.length - first));
    });
  });
}

template <class K>
void run_strategy(const host_ranked::Strategy &plan, const Job<op::Filter> &job) {
  const Filtering<K> filtering(job);
  const Tiling tiling(job, plan.results);
  share(plan.threads, tiling.count(), [&](int worker, i64 task) {
    HostRankedFilter<K>(filtering, space_of(plan, job, worker), plan.pitch, tiling[task],
                        plan.results)
        .run();
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
