// Neighbouring rows as a tile of keys, and the way back to their results.
#if defined(SEL_LANES_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_LANES_TILE_INL
#undef SEL_LANES_TILE_INL
#else
#define SEL_LANES_TILE_INL
#endif

#include "algorithms/sort/cpu/lanes/plan.hpp"
#include "primitives/cpu/codec-inl.hpp"
#include "primitives/cpu/lane_network-inl.hpp"
#include "primitives/cpu/lanes-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

template <class K> struct Tile : LaneRows {
  static constexpr int kPitch = lane_pitch(sizeof(K));

  const Input<K> &input;
  int length;
  K *keys; // element i of lane w is at [i * kPitch + w]
  std::span<const BlockMerge> merges;

  int padded() const { return int(round_up(length, kBlock)); }
  Row<K> row(int w) const { return input.row(first + w); }

  // Turns the first lines of keys back into values.
  void decode(int lines) const {
    for (int i = 0; i < lines; ++i)
      decode_keys(input.codec, keys + i * kPitch, keys + i * kPitch, kHostLanes);
  }
};

// A tile's raw elements, with neighbouring lanes next to each other.
template <class K> struct RawTile {
  const K *data;
  i64 step; // from one element of a row to the next
  // The next tile's memory. It is fetched a line at a time between the sorts, which hide the wait.
  const K *ahead;
  i64 ahead_step;
};

// Whole tiles of neighbouring columns are left in place. Any other is copied to the tile's keys.
template <class K> RawTile<K> put_side_by_side(const Tile<K> &tile) {
  const Rows &rows = tile.input.rows;
  const Dimension across = rows.batch[0];
  const K *origin = tile.input.data + rows.origin(tile.first).in;
  if (across.in == 1 && !rows.stride.wraps && tile.first % across.size + kHostLanes <= across.size)
    return {origin, rows.stride.step, origin + kHostLanes, rows.stride.step};

  gather_rows(tile.input, tile.first, tile.count, tile.keys, {tile.kPitch, 1});
  const bool dense = rows.stride.is_unit() && across.in == tile.length;
  return {tile.keys, tile.kPitch, dense ? origin + tile.length * kHostLanes : origin,
          dense ? kHostLanes : 0};
}

// Gives the keys of one block of a vector of lanes, as LaneNetwork::sort_blocks asks.
template <class K> struct BlockReader {
  RawTile<K> raw;
  Codec<K> codec;
  int length;
  int count;
  bool *lossy; // if not null, it is set once a key cannot be decoded to its element's bits

  BlockReader(const Tile<K> &tile, const RawTile<K> &raw, bool *lossy)
      : raw(raw), codec(tile.input.codec), length(tile.length), count(tile.count),
        lossy(codec.floating ? lossy : nullptr) {}

  HWY_INLINE void operator()(hn::Vec<Tag<K>> *v, int first, int w) const {
    const Tag<K> d;
    const int real = length - first;
    const K *at = raw.data + first * raw.step + w;
    if (real >= kBlock) {
#pragma unroll
      for (int i = 0; i < kBlock; ++i) v[i] = hn::LoadU(d, at + i * raw.step);
    } else {
#pragma unroll
      for (int i = 0; i < kBlock; ++i)
        v[i] = i < real ? hn::LoadU(d, at + i * raw.step) : hn::Zero(d);
    }
    if (w * sizeof(K) % kCacheLine == 0) {
      for (int i = 0; i < least(real, kBlock); ++i)
        __builtin_prefetch(raw.ahead + (first + i) * raw.ahead_step + w, 0, 2);
    }
    if (lossy) *lossy |= loses_bits<K, kBlock>(codec, v, count - w);
    encode_vectors<K, kBlock>(codec, v);
    if (real >= kBlock) return;
#pragma unroll
    for (int i = 1; i < kBlock; ++i) v[i] = i < real ? v[i] : hn::Set(d, kMaxKey<K>);
  }
};

// Fills the tile with its rows' keys, in their own order.
template <class K> void read_tile(const Tile<K> tile, bool *lossy) {
  const BlockReader<K> reader(tile, put_side_by_side(tile), lossy);
  for (int first = 0; first < tile.length; first += kBlock) {
    for (int w = 0; w < kHostLanes; w += hn::Lanes(Tag<K>())) {
      hn::Vec<Tag<K>> v[kBlock];
      reader(v, first, w);
      LaneNetwork<K>::store(v, tile.keys + first * tile.kPitch + w);
    }
  }
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
