// A thread takes a tile at a time.
#include "algorithms/windows/cpu/ranked/roll-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Tasks that follow each other have neighbouring rows, which may share cache lines.
template <class K> void run_strategy(const host_ranked::Strategy &plan, const Job<op::Roll> &job) {
  const WindowAxis &axis = job.request.axis;
  const i64 rows = job.rows.count, piece = plan.piece(axis);
  const i64 space_bytes = plan.space(job, nullptr).bytes;
  with_rolling<K>(job, [&](const auto &rolling) {
    share(plan.threads, rows * plan.pieces(axis), [&](int worker, i64 task) {
      const i64 first = task / rows * piece;
      void *space = static_cast<char *>(job.workspace) + worker * space_bytes;
      roll_over_tile(rolling, plan.space(job, space), job.rows.origin(task % rows), first,
                     least(piece, axis.length - first));
    });
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
