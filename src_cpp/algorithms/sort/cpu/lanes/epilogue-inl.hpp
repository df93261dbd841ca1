// core/epilogue.hpp for a whole tile. Its steps are the same, but each is a loop over the lanes, so
// that it vectorises. Results that need the row itself go through the epilogue a lane at a time.
#if defined(SEL_LANES_EPILOGUE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_LANES_EPILOGUE_INL
#undef SEL_LANES_EPILOGUE_INL
#else
#define SEL_LANES_EPILOGUE_INL
#endif

#include "algorithms/sort/cpu/lanes/positions-inl.hpp"
#include "core/epilogue.hpp"
#include "primitives/cpu/blend-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// One sorted lane, as a ranked row for the epilogue.
template <class K, class Lanes> struct LaneRow : SoleReader {
  const Lanes &lanes;
  const Row<K> &row;
  const K *keys; // the lane's first
  int w;

  K key_at(i64 rank) const { return keys[rank * Tile<K>::kPitch]; }
  KeyAtRank<K> find(int, i64 rank) const { return {key_at(rank), rank}; }
  K high_key(KeyAtRank<K>, const Position &position) const { return key_at(position.high); }

  i64 index_of(KeyAtRank<K> found) const {
    if constexpr (Lanes::kHasIndices) {
      return lanes.index(int(found.rank), w);
    } else {
      i64 tie = 0;
      while (tie < found.rank && key_at(found.rank - tie - 1) == found.key) ++tie;
      return row.find(found.key, tie);
    }
  }
};

// One target's results for a sorted tile.
template <class K, class Real> struct TileEpilogue {
  const Tile<K> tile;
  const Epilogue<K, Real> &epilogue;
  const ValidCounts<K> &valid;
  TargetPositions positions;
  int target;

  // The keys are gathered first, so that the arithmetic is a loop of its own.
  void interpolate(const LaneResults &results) const {
    Blends<K, Real> blends;
    const K *keys = tile.keys;
    const int count = tile.count;
    const auto gather = [&](int w, const LanePosition &position) {
      blends.low[w] = keys[i64(position.low) + w];
      blends.high[w] = keys[i64(position.high) + w];
      blends.weights[w] = weight_of(position);
    };
    if (valid.fewest == valid.most) {
      const LanePosition position = positions[valid.most];
      for (int w = 0; w < count; ++w) gather(w, position);
    } else {
#pragma clang loop vectorize(disable) unroll_count(4)
      for (int w = 0; w < count; ++w) gather(w, positions[valid.of[w]]);
    }
    results.write(blends, epilogue, offset());
  }

  // For when the keys decode to the elements' bits, and the lanes have any index that is wanted.
  template <class Lanes> void pick_from_tile(const Lanes &lanes) const {
    K values[kHostLanes];
    for (int w = 0; w < kHostLanes; ++w) values[w] = tile.keys[positions[valid.of[w]].low + w];
    decode_keys(tile.input.codec, values, values, kHostLanes);
    tile.store(values, 1, static_cast<K *>(epilogue.values) + offset());
    if constexpr (Lanes::kHasIndices) {
      with_index_array(epilogue.indices, [&]<class I>(I *results) {
        I indices[kHostLanes];
        for (int w = 0; w < kHostLanes; ++w)
          indices[w] = lanes.index(positions[valid.of[w]].rank, w);
        tile.store(indices, 1, results + offset());
      });
    }
  }

  template <class Lanes> void pick_from_rows(const Lanes &lanes) const {
    tile.for_each_lane([&](int w, Origin at) {
      const Row<K> row = tile.input.row(at);
      const i64 rank = positions[valid.of[w]].rank;
      epilogue.write_target(LaneRow<K, Lanes>{{}, lanes, row, tile.keys + w, w}, row, target,
                            {rank, rank, 0}, at.out + offset());
    });
  }

private:
  i64 offset() const { return target * tile.input.rows.out_step; }

  static Real weight_of(const LanePosition &position) {
    return sizeof(Real) == 8 ? Real(position.wide_weight) : Real(position.weight);
  }
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
