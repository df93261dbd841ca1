// A thread takes a tile at a time.
#include "algorithms/windows/cpu/filter_network/networks-inl.hpp"
#include "algorithms/windows/cpu/ranked_filter/percentiles-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K>
void write_by_ranks(const NetworkTile<K> &tile, const host_ranked_filter::Space &space) {
  const host_ranked_filter::Strategy &plan = tile.plan.for_zeros;
  const Dimension across = tile.filtering.images.batch[0];
  const Triple<int> all = tile.results, most = plan.results;
  for (int channel = 0; channel < tile.channels; ++channel) {
    const Origin image{tile.image.in + channel * across.in, tile.image.out + channel * across.out};
    for (Triple<int> at{}; at.z < all.z; at.z += most.z) {
      for (at.y = 0; at.y < all.y; at.y += most.y) {
        for (at.x = 0; at.x < all.x; at.x += most.x) {
          const Triple<int> results{least(most.z, all.z - at.z), least(most.y, all.y - at.y),
                                    least(most.x, all.x - at.x)};
          RankedSpan<K> part{tile.filtering, plan, space, image, tile.corner + at, results};
          part.read_and_rank();
          PivotSearch<K>(part).run();
        }
      }
    }
  }
}

template <class K>
void run_strategy(const host_filter_network::Strategy &plan, const Job<op::Filter> &job) {
  const Filtering<K> filtering(job);
  const i64 across = job.rows.batch[0].size, space_bytes = plan.space_bytes(job);
  const Tiling tiling(job, plan.results, job.rows.count / across * plan.bands);
  share(plan.threads, tiling.count(), [&](int worker, i64 task) {
    const auto [band, corner] = tiling[task];
    const i64 first = band % plan.bands * plan.channels;
    void *space = static_cast<char *>(job.workspace) + worker * space_bytes;
    NetworkTile<K> tile{filtering,
                        plan,
                        filtering.images.origin(band / plan.bands * across + first),
                        int(least<i64>(plan.channels, across - first)),
                        corner,
                        filtering.results_from(corner, plan.results),
                        static_cast<K *>(space)};
    tile.read();
    find_results(tile);
    if constexpr (sizeof(K) > 1) {
      if (tile.needs_signs()) return write_by_ranks(tile, plan.for_zeros.space(job, space));
    }
    tile.write();
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
