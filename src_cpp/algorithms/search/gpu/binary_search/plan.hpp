// binary_search: an item searches for a needle, or for a few in step. With many needles, a guide
// (search/guide.hpp) first tabulates where each stretch of keys starts. isin among very many
// integers looks at a digest of the needle's stretch (digest.hpp) before it searches.
#pragma once

#include "algorithms/search/requests.hpp"
#include "algorithms/search/thresholds.hpp"
#include "core/task.hpp"

#include <cstdlib>

namespace sel::binary_search {

// Whether the needles and the sorted row compare as keys.
template <class R> bool compares_keys(const Task<R> &task) {
  return !is_complex(task.type) && task.request.needles.type == task.type;
}

// Whether 31 bits hold every offset into a row.
template <class R> bool has_short_offsets(const Task<R> &task) {
  return task.rows.length * greatest<i64>(std::abs(task.rows.stride.step), 1) >> 31 == 0;
}

constexpr int kDigestBytes = 16; // see digest.hpp

struct Strategy {
  static constexpr auto kName = "binary_search";

  int guide_bits = 0; // a search has 2^guide_bits buckets, or with 0 no guide
  bool has_digests = false;

  template <OneOf<op::Search, op::SearchRows> R> static Fit fit(const Task<R> &, const Machine &) {
    return {true};
  }

  template <class R> Strategy(const Task<R> &, const Machine &) {}

  Strategy(const Task<op::Search> &task, const Machine &machine) {
    const Tuning &tuning = machine.tuning;
    const i64 n = task.rows.length, needles = task.request.needle_count;
    const i64 enough = machine.device.is_cpu ? tuning[host_guide_needles] : tuning[guide_needles];
    if (needles < enough || n < tuning[guide_length]) return;
    if (!compares_keys(task) || !has_short_offsets(task)) return;
    const i64 wanted = greatest(n / tuning[elements_per_bucket],
                                least(n * tuning[buckets_per_element], tuning[cached_buckets]));
    const i64 buckets = least(wanted, needles / tuning[needles_per_bucket]);
    guide_bits = clamped(bit_length(buckets) - 1, 1, 8 * task.key_bytes());
    const i64 fill = n >> guide_bits;
    // Floats crowd into few buckets, which overflow their digests.
    const bool is_wide_integer = !is_float(task.type) && task.key_bytes() >= 4;
    has_digests = !machine.device.is_cpu && !task.request.gives_places() && is_wide_integer &&
                  fill >= tuning[least_digest_fill] && fill <= tuning[most_digest_fill];
  }

  // The digests come first, and then the guide.
  i64 digest_bytes() const { return has_digests ? i64(kDigestBytes) << guide_bits : 0; }

  i64 workspace_bytes(const Task<op::Search> &) const {
    return guide_bits ? digest_bytes() + ((i64(1) << guide_bits) + 1) * i64(sizeof(i32)) : 0;
  }
};

} // namespace sel::binary_search
