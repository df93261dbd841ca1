// A thread takes a tile of short rows at a time.
#include "algorithms/mode/cpu/commonest-inl.hpp"
#include "algorithms/mode/cpu/plan.hpp"
#include "algorithms/mode/kernels.hpp"
#include "primitives/cpu/codec-inl.hpp"
#include "primitives/cpu/lane_network-inl.hpp"
#include "primitives/cpu/lanes-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Leaves the keys of the rows in the tile, and how many of each row's are valid in `valid`.
template <class K>
HWY_INLINE void read_valid(const Input<K> &input, const Where &where, const LaneRows &lanes,
                           const host_mode::Space &space, K *HWY_RESTRICT valid) {
  constexpr int kPitch = lane_pitch(sizeof(K));
  const int length = int(input.rows.length);
  K *const keys = static_cast<K *>(space.keys);
  if (lanes.count < kHostLanes) {
    std::fill_n(keys, length * kPitch, 0);
    std::fill_n(space.flags, where.data ? length * kHostLanes : 0, 0);
  }
  gather_rows(input, lanes.first, lanes.count, keys, {kPitch, 1});
  if (where.data)
    gather_rows<u8>({where.data, where.rows, {}}, lanes.first, lanes.count, space.flags,
                    {kHostLanes, 1});
  std::fill(keys + length * kPitch, keys + round_up(length, kBlock) * kPitch, kMaxKey<K>);

  const bool can_be_missing = input.codec.can_be_missing(), is_mask = where.is_mask;
  std::fill_n(valid, kHostLanes, can_be_missing || where.data ? 0 : length);
  for (int i = 0; i < length; ++i) {
    K *HWY_RESTRICT line = keys + i * kPitch;
    const u8 *HWY_RESTRICT flags = space.flags + i * kHostLanes;
    input.codec.encode(line, line, std::integral_constant<int, kHostLanes>{});
    for (int w = 0; where.data && w < kHostLanes; ++w) {
      const bool is_kept = (flags[w] != 0) != is_mask;
      line[w] = is_kept ? line[w] : kMaxKey<K>;
      valid[w] += is_kept & !can_be_missing;
    }
    for (int w = 0; can_be_missing && w < kHostLanes; ++w) valid[w] += line[w] != kMaxKey<K>;
  }
}

template <class K>
HWY_NOINLINE void write_lane_modes(const Input<K> &input, const Where &where, const LaneRows &lanes,
                                   const host_mode::Space &space,
                                   std::span<const BlockMerge> merges,
                                   const mode::ModeResults<K> results) {
  const Tag<K> d;
  const int length = int(input.rows.length);
  alignas(kCacheLine) K valid[kHostLanes], modes[kHostLanes], counts[kHostLanes];
  read_valid(input, where, lanes, space, valid);
  const LaneNetwork<K> network{static_cast<K *>(space.keys), int(round_up(length, kBlock)),
                               kHostLanes};
  network.sort_blocks();
  network.merge_blocks(merges, length);
  for (int w = 0; w < kHostLanes; w += hn::Lanes(d)) {
    const LaneModes<K> found =
        commonest_in_lanes(network.data + w, network.kPitch, length, hn::Load(d, valid + w));
    hn::Store(found.keys, d, modes + w);
    hn::Store(found.counts, d, counts + w);
  }
  i64 wide_counts[kHostLanes];
  for (int w = 0; w < kHostLanes; ++w) {
    wide_counts[w] = counts[w];
    modes[w] = results.value_of({modes[w], wide_counts[w]});
  }
  lanes.store(modes, 1, results.values);
  lanes.store(wide_counts, 1, results.counts);
}

template <class K> void run_strategy(const host_mode::Strategy &plan, const Job<op::Mode> &job) {
  ItemThreads threads{plan.threads};
  if (job.request.is_sorted) return mode::find_in_sorted_rows<K>(threads, plan, job);
  const Input<K> input = input_of<K>(job);
  const Where where = Where::of(job);
  const mode::ModeResults<K> results(job);
  const host_mode::Space first = plan.space(job, job.workspace);
  const auto merges = list_merges(int(ceil_div(job.rows.length, kBlock)), first.merges);
  share(plan.threads, lane_tiles(job.rows), [&](int worker, i64 tile) {
    const auto space = plan.space(job, static_cast<char *>(job.workspace) + worker * first.bytes);
    write_lane_modes(input, where, LaneRows(job.rows, tile), space, merges, results);
  });
}

template <class K>
void run_strategy(const host_mode::Strategy &plan, const Job<op::DropElements> &job) {
  ItemThreads threads{plan.threads};
  mode::drop_elements<K>(threads, job);
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
