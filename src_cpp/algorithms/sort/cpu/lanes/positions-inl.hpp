// Where each target lies in each lane of a tile. That depends only on how many of the lane's
// elements are valid, so a thread works it out once for each count that it meets.
#if defined(SEL_LANES_POSITIONS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_LANES_POSITIONS_INL
#undef SEL_LANES_POSITIONS_INL
#else
#define SEL_LANES_POSITIONS_INL
#endif

#include "algorithms/sort/cpu/lanes/tile-inl.hpp"
#include "core/epilogue.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

using host_lanes::LanePosition;

// Each lane's number of valid elements. Lanes past the tile's rows get that of the first.
template <class K> struct ValidCounts {
  using Count = LaneCount<K>;

  Count of[kHostLanes];
  Count fewest;
  Count most;

  ValidCounts(const Tile<K> tile, const Query &query) {
    const int lines = counts_valid(query, tile.input.codec) ? tile.padded() : 0;
    Count counts[kHostLanes];
    std::fill_n(counts, kHostLanes, Count(greatest(lines, tile.length)));
    for (int i = 0; i < lines; ++i) {
      for (int w = 0; w < kHostLanes; ++w)
        counts[w] -= tile.keys[i * tile.kPitch + w] == kMaxKey<K>;
    }
    Count low = Count(tile.length), high = 0;
    for (int w = 0; w < kHostLanes; ++w) {
      const Count count = of[w] = w < tile.count ? counts[w] : counts[0];
      low = least(low, count);
      high = greatest(high, count);
    }
    fewest = low;
    most = high;
  }
};

// One target's positions, by the count.
struct TargetPositions {
  const LanePosition *first;
  int pitch;

  const LanePosition &operator[](i64 valid) const { return first[valid * pitch]; }
};

// One thread's table, which lasts from tile to tile.
template <class K> class PositionTable {
public:
  PositionTable(const Query &query, int length, const host_lanes::Space &space)
      : query_(query), length_(length), positions_(space.positions), known_(space.known) {}

  // Before the first tile.
  void clear() const { std::fill_n(known_, length_ + 1, false); }

  // Makes sure of the counts in a tile of so many rows, by the shorter of two loops.
  void learn(const ValidCounts<K> &valid, int rows) const {
    if (int(valid.most - valid.fewest) < rows) {
      for (int count = int(valid.fewest); count <= int(valid.most); ++count) learn(count);
    } else {
      for (int w = 0; w < rows; ++w) learn(int(valid.of[w]));
    }
  }

  TargetPositions of(int target) const { return {positions_ + target, query_.count}; }

  // How much of each lane's order the query can need.
  int ranks_needed(const ValidCounts<K> &valid) const {
    // Where NaNs are not skipped, the first of them is wanted.
    if (valid.fewest < u32(length_) && !query_.skip_missing) return length_;
    u32 last = 0; // ranks rise with the count
    for (int target = 0; target < query_.count; ++target)
      last = greatest(last, of(target)[valid.most].high / Tile<K>::kPitch);
    return int(last) + 1;
  }

private:
  HWY_INLINE void learn(int valid) const {
    if (!known_[valid]) work_out(valid);
  }

  HWY_NOINLINE void work_out(int valid) const {
    const Query query = query_; // the stores cannot alias a copy
    LanePosition *line = positions_ + i64(valid) * query.count;
    for (int target = 0; target < query.count; ++target) {
      const Position p = query.position(target, valid, length_);
      line[target] = {u32(p.low), u32(p.low * Tile<K>::kPitch), u32(p.high * Tile<K>::kPitch),
                      weight_from_bits<float>(p.weight), weight_from_bits<double>(p.weight)};
    }
    known_[valid] = true;
  }

  const Query &query_;
  int length_;
  LanePosition *positions_;
  bool *known_;
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
