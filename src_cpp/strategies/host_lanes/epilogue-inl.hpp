// core/epilogue.hpp for a whole tile. Its steps are the same, but each is a loop over the lanes, so
// that it vectorises. Results that need the row itself go through the epilogue a lane at a time.
#if defined(SEL_HOST_LANES_EPILOGUE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_HOST_LANES_EPILOGUE_INL
#undef SEL_HOST_LANES_EPILOGUE_INL
#else
#define SEL_HOST_LANES_EPILOGUE_INL
#endif

#include "core/epilogue.hpp"
#include "simd/blend-inl.hpp"
#include "strategies/host_lanes/tile-inl.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

using host_lanes::LanePosition;

// A position depends only on a row's count of valid elements, so each count is worked out once.
template <class K> class PositionTable {
public:
  PositionTable(const Query &query, const Codec<K> &codec, int length, LanePosition *memory)
      : positions_(memory), length_(length) {
    const int fewest = counts_valid(query, codec) ? 0 : length;
    for (int target = 0; target < query.count; ++target, memory += length + 1) {
      for (int valid = fewest; valid <= length; ++valid) {
        const Position p = query.position(target, valid, length);
        memory[valid] = {u32(p.low), u32(p.low * Tile<K>::kPitch), u32(p.high * Tile<K>::kPitch),
                         weight_from_bits<float>(p.weight), weight_from_bits<double>(p.weight)};
      }
    }
  }

  // To be indexed by the count.
  const LanePosition *of(int target) const { return positions_ + target * (length_ + 1); }

private:
  const LanePosition *positions_;
  int length_;
};

// Each lane's number of valid elements. Lanes past the tile's rows get one within the table too.
template <class K> struct ValidCounts {
  using Count = std::conditional_t<sizeof(K) == 1, u16, K>; // as wide as a key, to share vectors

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
      const Count count = of[w] = least(counts[w], Count(tile.length));
      low = least(low, count);
      high = greatest(high, count);
    }
    fewest = low;
    most = high;
  }
};

// How much of each lane's order the query can need.
template <class K>
int ranks_needed(const Query &query, const PositionTable<K> &table, const ValidCounts<K> &valid,
                 int length) {
  if (valid.fewest < u32(length) && !query.skip_missing) return length; // a first NaN is wanted
  u32 last = 0;                                                         // ranks rise with the count
  for (int target = 0; target < query.count; ++target)
    last = greatest(last, table.of(target)[valid.most].high / Tile<K>::kPitch);
  return int(last) + 1;
}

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
  const LanePosition *positions;
  int target;

  void interpolate() const {
    for_each_stretch(tile.input.rows, tile.first, tile.count, [&](int done, int count, Origin at) {
      interpolate_stretch(done, count, at.out + offset());
    });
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
    const Dimension across = tile.input.rows.batch[0];
    for_each_stretch(tile.input.rows, tile.first, tile.count, [&](int done, int count, Origin at) {
      for (int w = done; w < done + count; ++w, at.in += across.in, at.out += across.out) {
        const Row<K> row = tile.input.row(at);
        const i64 rank = positions[valid.of[w]].rank;
        epilogue.write_target(LaneRow<K, Lanes>{{}, lanes, row, tile.keys + w, w}, row, target,
                              {rank, rank, 0}, at.out + offset());
      }
    });
  }

private:
  i64 offset() const { return target * tile.input.rows.out_step; }

  // The keys are gathered first, so that the arithmetic is a loop of its own.
  HWY_INLINE void interpolate_stretch(int lane, int count, i64 out) const {
    Blends<K, Real> blends;
    static_assert(blends.kSize >= kHostLanes);
    const K *keys = tile.keys + lane;
    const auto *counts = valid.of + lane;
#pragma clang loop vectorize(disable) unroll_count(4)
    for (int w = 0; w < count; ++w) {
      const LanePosition &position = positions[counts[w]];
      blends.low[w] = keys[i64(position.low) + w];
      blends.high[w] = keys[i64(position.high) + w];
      blends.weights[w] = sizeof(Real) == 8 ? Real(position.wide_weight) : Real(position.weight);
    }
    blends.write(epilogue, count, out, tile.input.rows.batch[0].out);
  }
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
