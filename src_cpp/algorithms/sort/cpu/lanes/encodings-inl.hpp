// The three forms in which a tile is sorted. Each offers these steps, in this order:
//
//   read(lossy)         puts each row's keys in its lane of the tile, in some order
//   sort(kept)          finds the first `kept` of the stable order
//   unpack_keys(kept)   leaves their keys in the tile
//
// Those with kHasIndices also give index(i, w) after `sort`, and can then sort_by_index(kept).
#if defined(SEL_LANES_ENCODINGS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_LANES_ENCODINGS_INL
#undef SEL_LANES_ENCODINGS_INL
#else
#define SEL_LANES_ENCODINGS_INL
#endif

#include "algorithms/sort/cpu/lanes/tile-inl.hpp"

#include <algorithm>
#include <cstring>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// The keys alone, which are sorted in the tile.
template <class K> class KeyLanes {
public:
  static constexpr bool kHasIndices = false;

  explicit KeyLanes(const Tile<K> &tile)
      : tile_(tile), network_{tile.keys, tile.padded(), tile.count} {}

  // The blocks are sorted as they arrive in registers.
  void read(bool *lossy) const {
    network_.sort_blocks(BlockReader<K>(tile_, put_side_by_side(tile_), lossy));
  }
  void sort(int kept) const { network_.merge_blocks(tile_.merges, kept); }
  void unpack_keys(int) const {}

private:
  const Tile<K> tile_;
  const LaneNetwork<K> network_;
};

// What the forms with indices share: a second tile, of entries. An entry is a payload of up to 32
// bits over a 16-bit index, or after sort_by_index the index over the payload.
template <class K> class EntryLanes {
public:
  static constexpr bool kHasIndices = true;

  EntryLanes(const Tile<K> &tile, void *entries)
      : tile_(tile), entries_(static_cast<Entry *>(entries)) {}

  void read(bool *lossy) const { read_tile(tile_, lossy); }

  HWY_INLINE u32 index(int i, int w) const { return u16(entries_[i * kPitch + w] >> index_shift_); }

  void sort_by_index(int kept) {
    const EntryLanes self = *this; // the stores cannot alias a copy
    sort_entries(int(round_up(kept, kBlock)), kept, [self, kept](int i, int w) {
      return Entry(i < kept ? self.index(i, w) : 0xffff) << kBits<Payload> | self.payload(i, w);
    });
    index_shift_ = kBits<Payload>;
    payload_shift_ = 0;
  }

protected:
  using Payload = std::conditional_t<sizeof(K) <= 2, u16, u32>;
  using Entry = std::conditional_t<sizeof(K) <= 2, u32, u64>;
  static constexpr int kPitch = lane_pitch(sizeof(Entry));

  static HWY_INLINE Entry entry_of(Entry payload, int index) {
    return payload << 16 | Entry(index);
  }

  HWY_INLINE Payload payload(int i, int w) const {
    return Payload(entries_[i * kPitch + w] >> payload_shift_);
  }

  // Sets `length` lines of entries to make(i, w), and puts the first `kept` of them in order.
  //
  // A wide entry is sorted as the mantissa of a double, which orders like the integer and, unlike
  // it, has a minimum instruction before AVX-512.
  template <class Make> HWY_INLINE void sort_entries(int length, int kept, Make make) const {
    using Sorted = std::conditional_t<sizeof(Entry) == 4, u32, double>;
    constexpr Entry kExponent = sizeof(Entry) == 4 ? 0 : Entry(u64(1) << 62);
    Entry *const entries = entries_;
    for (int i = 0; i < length; ++i) {
      Entry line[kHostLanes];
      for (int w = 0; w < kHostLanes; ++w) line[w] = kExponent | make(i, w);
      std::memcpy(entries + i * kPitch, line, sizeof line);
    }
    const LaneNetwork<Sorted> network{reinterpret_cast<Sorted *>(entries), length, tile_.count};
    network.sort_blocks();
    network.merge_blocks(tile_.merges, kept);
  }

  // Sets the first `kept` lines of keys to key_at(i, w).
  template <class KeyAt> HWY_INLINE void set_keys(int kept, KeyAt key_at) const {
    for (int i = 0; i < kept; ++i) {
      K line[kHostLanes];
      for (int w = 0; w < kHostLanes; ++w) line[w] = key_at(i, w);
      std::memcpy(tile_.keys + i * tile_.kPitch, line, sizeof line);
    }
  }

  const Tile<K> tile_;
  Entry *const entries_;

private:
  int index_shift_ = 0;
  int payload_shift_ = 16;
};

// Keys of up to 32 bits are the payload.
template <class K> class PackedLanes : public EntryLanes<K> {
public:
  using EntryLanes<K>::EntryLanes;

  void sort(int kept) const {
    const K *keys = this->tile_.keys;
    this->sort_entries(this->tile_.padded(), kept, [keys](int i, int w) {
      return PackedLanes::entry_of(keys[i * Tile<K>::kPitch + w], i);
    });
  }

  void unpack_keys(int kept) const {
    this->set_keys(kept, [this](int i, int w) { return K(this->payload(i, w)); });
  }
};

// A 64-bit key leaves no room for an index. Its rank is counted instead, and is the payload.
class RankedLanes : public EntryLanes<u64> {
public:
  using EntryLanes::EntryLanes;

  void sort(int) {
    const int length = tile_.length;
    for (int at = 0; at < length * kKeyPitch; ++at) unsorted_[at] = signed_key(tile_.keys[at]);
    for (int strip = 0; strip < kHostLanes; strip += kStrip) {
      for (int i = 0; i < length; ++i) place(unsorted_ + strip, length, i, entries_ + strip);
    }
  }

  void unpack_keys(int kept) const {
    set_keys(kept, [this](int i, int w) {
      return u64(unsorted_[index(i, w) * kKeyPitch + w]) ^ kSignBit<u64>;
    });
  }

private:
  static constexpr int kKeyPitch = Tile<u64>::kPitch;
  static constexpr int kStrip = 16; // lanes whose ranks fit in registers

  // AVX2 compares only signed integers.
  static i64 signed_key(u64 key) { return i64(key ^ kSignBit<u64>); }

  // Puts element i of a strip of lanes at its rank. That is i, less the earlier elements that are
  // greater, plus the later ones that are less.
  static HWY_INLINE void place(const i64 *keys, int length, int i, u64 *entries) {
    const Tag<i64> d;
    constexpr int kLanes = hn::MaxLanes(d), kVectors = kStrip / kLanes;
    const auto load = [keys, d](int j, int v) {
      return hn::LoadU(d, keys + j * kKeyPitch + v * kLanes);
    };
    hn::Vec<Tag<i64>> own[kVectors], counts[kVectors];
    for (int v = 0; v < kVectors; ++v) own[v] = load(i, v), counts[v] = hn::Set(d, i);
    // A true lane is -1.
    for (int j = 0; j < i; ++j) {
#pragma unroll
      for (int v = 0; v < kVectors; ++v)
        counts[v] = hn::Add(counts[v], hn::VecFromMask(d, hn::Gt(load(j, v), own[v])));
    }
    for (int j = i + 1; j < length; ++j) {
#pragma unroll
      for (int v = 0; v < kVectors; ++v)
        counts[v] = hn::Sub(counts[v], hn::VecFromMask(d, hn::Lt(load(j, v), own[v])));
    }
    i64 ranks[kStrip];
    for (int v = 0; v < kVectors; ++v) hn::StoreU(counts[v], d, ranks + v * kLanes);
    for (int w = 0; w < kStrip; ++w) entries[ranks[w] * kPitch + w] = entry_of(ranks[w], i);
  }

  i64 unsorted_[host_lanes::kHostRankedLength * kKeyPitch];
};

template <class K>
using IndexedLanes = std::conditional_t<sizeof(K) == 8, RankedLanes, PackedLanes<K>>;

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
