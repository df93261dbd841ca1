// The rounds of `buckets`. A search is the hunt for one rank. Member s of a row has search s, and
// an interpolated target has two, for the ranks on either side of it.
#pragma once

#include "algorithms/select/gpu/buckets/members.hpp"
#include "algorithms/select/gpu/buckets/plan.hpp"
#include "algorithms/select/scale.hpp"

namespace sel::buckets {

// The keys low..high hold the wanted element, which has `rank` elements of that range before it.
// Two searches of a row have the same range, or ranges that do not overlap.
template <class K> struct Search {
  K low;
  K high;
  u32 rank;

  SEL_FN bool is_open() const { return low < high; }

  // Settles it, given all keys of its range. Each step halves the range, and then shrinks it to the
  // keys that are in it.
  SEL_FN void finish(const K *keys, u32 count) {
    low = kMaxKey<K>, high = 0;
    for (u32 i = 0; i < count; ++i) low = least(low, keys[i]), high = greatest(high, keys[i]);
    u32 below = 0;
    while (low < high) {
      const K middle = K(low + K(high - low) / 2);
      // Keys on the other side wrap round to great distances.
      K down = kMaxKey<K>, up = kMaxKey<K>;
      u32 up_to = 0;
#pragma unroll 4
      for (u32 i = 0; i < count; ++i) {
        const K distance = K(middle - keys[i]);
        up_to += keys[i] <= middle;
        down = least(down, distance);
        up = least(up, K(~distance));
      }
      if (rank < up_to) {
        high = K(middle - down);
      } else {
        low = K(middle + 1 + up);
        below = up_to;
      }
    }
    rank -= below;
  }
};

template <class K> struct Local {
  // [bin][row], and then for each item a cursor into the list, if it was the first to claim a bin.
  u32 bins[kBins + kGroup];
  MembersLocal<K> members;
  K list[list_slots(sizeof(K))];
  u32 listed;
};

// One item's part in a round over a range of its row's keys.
template <class G, class K> class Round {
public:
  SEL_DEVICE Round(G &g, Local<K> &local, const Members<G, K> &members, const Row<K> &row,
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

  // If this item's search `takes_part`, settles it or narrows it to one bin.
  SEL_DEVICE void narrow(Search<K> &search, bool takes_part, u32 longest_list,
                         bool has_one_target) const {
    Share bin{0, 0};
    if (takes_part) {
      const int first = members_.member_with(search.rank) * kBinsPerItem;
      bin = share_with(search.rank, bin_at(first), members_.rows, kBinsPerItem);
      bin.index += first;
    }
    if (takes_part && u32(bin.index) == scale_.bin(scale_.zero)) {
      search.low = search.high = scale_.zero;
      takes_part = false;
    }
    claim(bin, takes_part && bin.count <= longest_list);
    const u32 word = takes_part ? *bin_at(bin.index) : 0;
    const u32 slot = word >= kListed ? cursor(word - kListed) : 0;
    const u32 in_list = word >= kListed ? bin.count : 0;
    g_.barrier();
    // This comes before the listing, which then has more registers.
    if (takes_part && in_list == 0) {
      const K beyond = scale_.first_key(bin.index + 1, search.low, K(search.high + 1));
      search.low = scale_.first_key(bin.index, search.low, search.high);
      search.high = beyond > search.low ? K(beyond - 1) : search.low;
    }
    if (local_.listed != 0 && has_one_target && sizeof(K) < 8) { // wider keys would spill registers
      const Span<K> own = word >= kListed ? scale_.keys_of(bin.index) : Span<K>{kMaxKey<K>, 0};
      const Span<K> all = members_.least_of(own.low, K(~own.high));
      const K low = least(all.low, range_.high); // a row with no claim has no span
      list_between(low, clamped(K(~all.high), low, range_.high));
    } else if (local_.listed != 0) {
      list();
    }
    if (in_list != 0) search.finish(local_.list + slot, in_list);
  }

private:
  static constexpr int kItems = kPolicy.bucket_items(sizeof(K));
  static constexpr int kBatch = least(kItems, 4); // keys whose bins are worked out together
  static constexpr u32 kSlots = list_slots(sizeof(K));
  // A bin's word has the number of claims above its count. Once listed, it names a cursor.
  static constexpr u32 kClaim = 2 * kMaxLength, kListed = 1u << 31;
  static_assert(kClaim * kGroup < kListed);

  SEL_DEVICE u32 word_of(u32 bin) const { return members_.row + bin * members_.rows; }
  SEL_DEVICE u32 *bin_at(u32 bin) const { return local_.bins + word_of(bin); }
  SEL_DEVICE u32 &cursor(u32 item) const { return local_.bins[kBins + item]; }

  SEL_DEVICE bool is_in_range(K key) const {
    return K(key - range_.low) <= K(range_.high - range_.low);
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

  // The first search to claim a bin makes room for its keys.
  SEL_DEVICE void claim(Share bin, bool wanted) const {
    g_.barrier();
    const bool is_first = wanted && g_.local_add(bin_at(bin.index), kClaim) < kClaim;
    g_.barrier();
    if (is_first) {
      const u32 slot = cursor(members_.item) = g_.local_add(&local_.listed, bin.count);
      if (slot + bin.count <= kSlots) *bin_at(bin.index) = kListed + members_.item;
    }
    g_.barrier();
  }

  // It reads backwards, since the cache has the end of the row.
  SEL_DEVICE void list() const {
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

  // The same if the claimed bins are close together, so that few keys need their bin worked out.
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

  G &g_;
  Local<K> &local_;
  const Members<G, K> &members_;
  const Row<K> &row_;
  const Span<K> range_;
  const Scale<K> scale_;
};

// What a target's searches found, as a ranked row for the epilogue.
template <class K> struct Settled : SoleReader {
  K low, high;
  u32 index;

  SEL_FN KeyAtRank<K> find(int, i64 rank) const { return {low, rank}; }
  SEL_FN K high_key(KeyAtRank<K>, const Position &) const { return high; }
  SEL_FN i64 index_of(KeyAtRank<K>) const { return index; }
};

// Past the last row, a group repeats it, and writes nothing.
template <class K, class Real> struct BucketSelect {
  Input<K> input;
  Epilogue<K, Real> epilogue;
  int rows; // to a group
  int longest_list;

  static constexpr int kResident = 4;
  using Local = buckets::Local<K>;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const bool searches = target_of(g.id() >> lowest_bit(rows)) < epilogue.query.count;

    // No round counts kMaxKey, which is missing or padding. A rank beyond the others has that key.
    Span<K> range{0, K(kMaxKey<K> - 1)};
    Search<K> search{range.low, searches ? range.high : range.low, 0};
    u32 valid = 0;
    int number = 0;
    for (; number == 0 || g.ballot(range.low < range.high) != 0; ++number) {
      const Members<G, K> members(g, local.members, rows, number);
      const Row<K> row = row_of(g, members);
      const Round<G, K> round(g, local, members, row, range, scale_of(members, row, range, number));
      round.count();
      if (number == 0 && searches) {
        valid = members.total();
        const Position position = position_of(target_of(members.member), valid);
        search.rank =
            u32(members.member % 2 && epilogue.interpolates() ? position.high : position.low);
        if (search.rank >= valid) search = {kMaxKey<K>, kMaxKey<K>, search.rank - valid};
      }
      round.narrow(search, search.is_open() && search.low == range.low, longest_list,
                   epilogue.query.count == 1);
      // The next round takes the row's lowest open range.
      range = members.least_of(search.is_open() ? search.low : kMaxKey<K>,
                               search.is_open() ? search.high : kMaxKey<K>);
    }

    const Members<G, K> members(g, local.members, rows, number);
    const Row<K> row = row_of(g, members);
    const int target = target_of(members.member);
    members.publish(search.low, search.rank);
    const u32 index = epilogue.interpolates() ? 0 : locate(g, members, row);
    const i64 row_number = afresh(g.index() * rows + members.row, valid);
    if (!searches || row_number >= input.rows.count) return;
    if (epilogue.interpolates() && members.member % 2) return;
    const K high = K(members.published(0, members.member + epilogue.interpolates()));
    epilogue.write_target(Settled<K>{{}, search.low, high, index}, row, target,
                          position_of(target, valid),
                          input.rows.origin(row_number).out + target * input.rows.out_step);
  }

private:
  static constexpr int kSamples = 4; // to a member
  static constexpr int kSampledRounds = 4;

  template <class G> SEL_DEVICE Row<K> row_of(G &g, const Members<G, K> &members) const {
    return input.row(least(g.index() * rows + members.row, input.rows.count - 1));
  }

  SEL_DEVICE int target_of(int member) const { return member >> epilogue.interpolates(); }

  SEL_DEVICE Position position_of(int target, u32 valid) const {
    const i64 length = input.rows.length;
    return epilogue.query.position(target, input.codec.can_be_missing() ? valid : length, length);
  }

  // Every few rounds it spans the whole range, which therefore shrinks whatever the sample is.
  template <class G>
  SEL_DEVICE Scale<K> scale_of(const Members<G, K> &members, const Row<K> &row, Span<K> range,
                               int number) const {
    const int size_bits = lowest_bit(members.size);
    K keys[kSamples];
#pragma unroll
    for (int j = 0; j < kSamples; ++j) {
      const u32 sample = members.member * kSamples + j;
      keys[j] = row.raw(sample * u32(row.length) / kSamples >> size_bits);
    }
    row.codec.encode(keys, keys, Unrolled<kSamples>{});
    K lowest = kMaxKey<K>, highest = 0;
#pragma unroll
    for (const K key : keys) {
      const bool counts = key >= range.low && key <= range.high;
      lowest = counts ? least(lowest, key) : lowest;
      highest = counts ? greatest(highest, key) : highest;
    }
    Span<K> sample = members.least_of(lowest, K(~highest));
    sample.high = K(~sample.high);

    const bool is_sampled = sample.low <= sample.high && (number + 1) % kSampledRounds != 0;
    if (!is_sampled) sample = range;
    return Scale<K>::of(sample.low, sample.high, size_bits + lowest_bit(kBinsPerItem), row.codec,
                        is_sampled);
  }

  // The index of this member's own target, where one is needed. Each target takes another read, in
  // which every member counts the ties in a stretch of its own.
  template <class G> SEL_DEVICE u32 locate(G &g, const Members<G, K> &members, Row<K> row) const {
    constexpr int kItems = kPolicy.bucket_items(sizeof(K));
    const u32 length = u32(row.length);
    const u32 stretch = ((length - 1) >> lowest_bit(members.size)) / kItems * kItems + kItems;
    u32 index = 0;
    for (int target = 0; target < epilogue.query.count; ++target) {
      const K wanted = K(members.published(0, target));
      if (g.ballot(epilogue.needs_index(wanted)) == 0) continue;
      // Walks a member's stretch up to the given tie, and returns how many ties it passed.
      const auto walk = [&](int member, u32 tie) {
        u32 passed = 0;
        for (u32 at = member * stretch; at < least((member + 1) * stretch, length); at += kItems) {
          K keys[kItems];
          const u32 real = low_bits(row.load(keys, at));
          u32 hits = mask_of(keys, [&](K key) { return key == wanted; }) & real;
          if (passed + count_bits(hits) > tie) {
            for (; passed < tie; ++passed) hits &= hits - 1;
            index = at + lowest_bit(hits);
            break;
          }
          passed += count_bits(hits);
        }
        return passed;
      };
      members.add_up(walk(members.member, ~u32(0)));
      if (members.member == target) {
        u32 tie = u32(members.published(1, target));
        const int holder = members.member_with(tie);
        walk(holder, tie);
      }
      g.barrier();
    }
    return index;
  }
};

} // namespace sel::buckets
