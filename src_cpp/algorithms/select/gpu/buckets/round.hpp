// One round of `buckets`, over one range of each row's keys. Its phases are:
//
//   count          reads the row, and counts the keys of the range into bins
//   bin_of         each search finds the bin that holds its rank
//   claim          reserves room in the list for that bin's keys, if they are few enough
//   shrink_to_bin  a search whose bin got no room takes that bin as its range, for a later round
//   list           reads the row again, and lists the keys of the claimed bins
//   finish         each other search finds its rank among the listed keys of its bin (search.hpp)
//
// A bin's word in local memory changes its meaning on the way. It starts as a count. Each claim
// adds kClaim to it. Once the bin has room in the list, it is kListed plus the item that holds its
// cursor.
#pragma once

#include "algorithms/select/gpu/buckets/members.hpp"
#include "algorithms/select/gpu/buckets/search.hpp"
#include "core/row.hpp"

namespace sel::buckets {

template <class K> struct RoundLocal {
  u32 bins[kBins + kGroup]; // [bin][row], and then a cursor into the list for each item
  MembersLocal<K> members;
  K list[list_slots(sizeof(K))];
  u32 listed;
};

// One item's part in a round. All items of the group make every call.
template <class G, class K> class Round {
public:
  SEL_DEVICE Round(G &g, RoundLocal<K> &local, const Members<G, K> &members, const Row<K> &row,
                   Span<K> range, const Scale<K> &scale)
      : g_(g), local_(local), members_(members), row_(row), range_(range), scale_(scale) {}

  // Afterwards members.total() is the number of keys in the range.
  SEL_DEVICE void count() const {
#pragma unroll
    for (int j = 0; j < kBinsPerItem; ++j) local_.bins[j * kGroup + members_.item] = 0;
    if (members_.item == 0) local_.listed = 0;
    g_.barrier();
    for (int start = 0; start < row_.length; start += members_.size * kItems) {
      for_each_batch(start, [&](const K *keys) {
      // Other keys count into a word that is idle. With a branch, the keys could not overlap.
#pragma unroll
        for (int j = 0; j < kBatch; ++j) {
          const u32 word = word_of(scale_.bin(keys[j])), idle = kBins + members_.item;
          g_.local_add(&local_.bins[is_in_range(keys[j]) ? word : idle], 1);
        }
      });
    }
    g_.barrier();
    // A member adds up neighbouring bins. Each starts at another of them, and so in another bank.
    u32 sum = 0;
#pragma unroll
    for (int j = 0; j < kBinsPerItem; ++j)
      sum += *bin_at(members_.member * kBinsPerItem + ((members_.member + j) % kBinsPerItem));
    members_.add_up(sum);
  }

  // The other phases. If this item's search `takes_part`, they settle it or narrow it to one bin.
  SEL_DEVICE void narrow(BucketSearch<K> &search, bool takes_part, u32 longest_list,
                         bool has_one_target) const {
    const Bin<u32> bin = takes_part ? bin_of(search) : Bin<u32>{};
    if (takes_part && u32(bin.index) == scale_.bin(scale_.zero)) { // which holds no other key
      search.low = search.high = scale_.zero;
      takes_part = false;
    }
    const Claim claimed = claim(bin, takes_part, longest_list);
    // This comes before the listing, which then has more registers.
    if (takes_part && claimed.count == 0) shrink_to_bin(search, bin.index);
    if (local_.listed != 0) list(bin.index, claimed.is_listed, has_one_target);
    if (claimed.count != 0) search.finish(local_.list + claimed.first, claimed.count);
  }

private:
  static constexpr int kItems = kPolicy.bucket_items(sizeof(K));
  static constexpr int kBatch = least(kItems, 4); // keys whose bins are worked out together
  static constexpr u32 kSlots = list_slots(sizeof(K));
  static constexpr u32 kClaim = 2 * kMaxLength, kListed = 1u << 31;
  static_assert(kClaim * kGroup < kListed);

  // Where the keys of a search's bin will be in the list.
  struct Claim {
    bool is_listed;
    u32 first, count;
  };

  // The search's rank becomes that within the bin.
  SEL_DEVICE Bin<u32> bin_of(BucketSearch<K> &search) const {
    const int first = members_.member_with(search.rank) * kBinsPerItem;
    const u32 *counts = bin_at(first);
    Bin<u32> bin = find_bin(search.rank, 0, kBinsPerItem,
                            [&](int j) SEL_INLINED { return counts[j * members_.rows]; });
    search.rank -= bin.before;
    bin.index += first;
    return bin;
  }

  // The first search to claim a bin makes room for its keys, if there is any left.
  SEL_DEVICE Claim claim(Bin<u32> bin, bool takes_part, u32 longest_list) const {
    g_.barrier();
    const bool is_first =
        takes_part && bin.count <= longest_list && g_.local_add(bin_at(bin.index), kClaim) < kClaim;
    g_.barrier();
    if (is_first) {
      const u32 slot = cursor(members_.item) = g_.local_add(&local_.listed, bin.count);
      if (slot + bin.count <= kSlots) *bin_at(bin.index) = kListed + members_.item;
    }
    g_.barrier();
    const u32 word = takes_part ? *bin_at(bin.index) : 0;
    const bool is_listed = word >= kListed;
    const Claim claimed{is_listed, is_listed ? cursor(word - kListed) : 0,
                        is_listed ? bin.count : 0};
    g_.barrier();
    return claimed;
  }

  SEL_DEVICE void shrink_to_bin(BucketSearch<K> &search, int bin) const {
    const K beyond = scale_.first_key(bin + 1, search.low, K(search.high + 1));
    search.low = scale_.first_key(bin, search.low, search.high);
    search.high = beyond > search.low ? K(beyond - 1) : search.low;
  }

  // The bins of one target lie close together, so most keys can be passed over without working out
  // their bin. For 64-bit keys, that would spill registers.
  SEL_DEVICE void list(int bin, bool is_listed, bool has_one_target) const {
    if (!has_one_target || sizeof(K) == 8) return list_by_bins();
    const Span<K> own = is_listed ? scale_.keys_of(bin) : Span<K>{kMaxKey<K>, 0};
    const Span<K> all = members_.least_of(own.low, K(~own.high));
    const K low = least(all.low, range_.high); // a row with no claim has no span
    list_between(low, clamped(K(~all.high), low, range_.high));
  }

  // Both of these read backwards, since the cache has the end of the row.
  SEL_DEVICE void list_by_bins() const {
    const int tile = members_.size * kItems;
    for (int start = int(row_.length - 1) & -tile; start >= 0; start -= tile) {
      for_each_batch(start, [&](const K *keys) {
        u32 words[kBatch];
        repeat(Unrolled<kBatch>{}, [&](int j) { words[j] = *bin_at(scale_.bin(keys[j])); });
#pragma unroll
        for (int j = 0; j < kBatch; ++j) {
          if (words[j] >= kListed) append(keys[j], cursor(words[j] - kListed));
        }
      });
    }
    g_.barrier();
  }

  SEL_DEVICE void list_between(K low, K high) const {
    const int tile = members_.size * kItems;
    for (int start = int(row_.length - 1) & -tile; start >= 0; start -= tile) {
      K keys[kItems];
      row_.load(keys, start, members_.member, members_.size);
      repeat(Unrolled<kItems>{}, [&](int j) { keys[j] -= low; });
      u32 hits = ~mask_above<G>(keys, K(high - low)) & low_bits(kItems);
      for (; hits != 0; hits &= hits - 1) {
        const K key = K(low + item_at<kItems>(keys, lowest_bit(hits)));
        const u32 word = *bin_at(scale_.bin(key));
        if (word >= kListed) append(key, cursor(word - kListed));
      }
      g_.sub_barrier();
    }
    g_.barrier();
  }

  // A row that has changed may have more keys than there is room for.
  SEL_DEVICE void append(K key, u32 &cursor) const {
    if (is_in_range(key)) local_.list[least(g_.local_add(&cursor, 1), kSlots - 1)] = key;
  }

  // Visits this member's keys of the tile that begins at `start`, as far as any member has some.
  template <class Visit> SEL_DEVICE void for_each_batch(int start, Visit visit) const {
    K keys[kItems];
    row_.load(keys, start, members_.member, members_.size);
#pragma unroll
    for (int first = 0; first < kItems; first += kBatch) {
      if (start + first * members_.size < int(row_.length)) visit(keys + first);
    }
  }

  SEL_DEVICE u32 word_of(u32 bin) const { return members_.row + bin * members_.rows; }
  SEL_DEVICE u32 *bin_at(u32 bin) const { return local_.bins + word_of(bin); }
  SEL_DEVICE u32 &cursor(u32 item) const { return local_.bins[kBins + item]; }
  SEL_DEVICE bool is_in_range(K key) const {
    return K(key - range_.low) <= K(range_.high - range_.low);
  }

  G &g_;
  RoundLocal<K> &local_;
  const Members<G, K> &members_;
  const Row<K> &row_;
  const Span<K> range_;
  const Scale<K> scale_;
};

} // namespace sel::buckets
