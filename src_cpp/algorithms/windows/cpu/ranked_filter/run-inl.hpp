// A thread takes a tile at a time.
#include "algorithms/windows/cpu/ranked_filter/modes-inl.hpp"
#include "algorithms/windows/cpu/ranked_filter/percentiles-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K>
void run_strategy(const host_ranked_filter::Strategy &plan, const Job<op::Filter> &job) {
  const Filtering<K> filtering(job);
  const Tiling tiling(job, plan.results);
  const i64 space_bytes = plan.space(job, nullptr).bytes;
  share(plan.threads, tiling.count(), [&](int worker, i64 task) {
    const auto [image, corner] = tiling[task];
    RankedSpan<K> tile{filtering,
                       plan,
                       plan.space(job, static_cast<char *>(job.workspace) + worker * space_bytes),
                       filtering.images.origin(image),
                       corner,
                       filtering.results_from(corner, plan.results)};
    tile.read_and_rank();
    if (filtering.finds_modes) return SlidingModes<K>(tile).run();
    PivotSearch<K>(tile).run();
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
