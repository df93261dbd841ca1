// The kernel of `buckets`. It makes rounds (round.hpp) until every search is settled, finds the
// elements' indices if they are needed, and writes the results.
#pragma once

#include "algorithms/select/gpu/buckets/plan.hpp"
#include "algorithms/select/gpu/buckets/round.hpp"
#include "algorithms/select/scale.hpp"

namespace sel::buckets {

// Past the last row, a group repeats it, and writes nothing.
template <class K, class Real> struct BucketSelect {
  Input<K> input;
  Epilogue<K, Real> epilogue;
  int rows; // to a group
  int longest_list;

  static constexpr int kResident = 4;
  using Local = RoundLocal<K>;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const bool has_search = target_of(g.id() >> lowest_bit(rows)) < epilogue.query.count;
    // No round counts kMaxKey, which is missing or padding. A rank beyond the others has that key.
    Span<K> range{0, K(kMaxKey<K> - 1)};
    BucketSearch<K> search{range.low, has_search ? range.high : range.low, 0};
    u32 valid = 0;
    int number = 0;
    for (; number == 0 || g.ballot(range.low < range.high) != 0; ++number) {
      const Members<G, K> members(g, local.members, rows, number);
      const Row<K> row = row_of(g, members);
      const Round<G, K> round(g, local, members, row, range, scale_of(members, row, range, number));
      round.count();
      if (number == 0 && has_search) {
        valid = members.total();
        learn_rank(search, members.member, valid);
      }
      round.narrow(search, search.is_open() && search.low == range.low, longest_list,
                   epilogue.query.count == 1);
      range = lowest_open_range(members, search);
    }
    write_results(g, Members<G, K>(g, local.members, rows, number), search, has_search, valid);
  }

private:
  static constexpr int kSamples = 4; // to a member
  static constexpr int kSampledRounds = 4;

  SEL_DEVICE void learn_rank(BucketSearch<K> &search, int member, u32 valid) const {
    const Position position = position_of(target_of(member), valid);
    search.rank = u32(member % 2 && epilogue.interpolates() ? position.high : position.low);
    if (search.rank >= valid) search = {kMaxKey<K>, kMaxKey<K>, search.rank - valid};
  }

  // Among the searches of this item's row. It is one key if all are settled.
  template <class G>
  static SEL_DEVICE Span<K> lowest_open_range(const Members<G, K> &members,
                                              const BucketSearch<K> &search) {
    return members.least_of(search.is_open() ? search.low : kMaxKey<K>,
                            search.is_open() ? search.high : kMaxKey<K>);
  }

  // The member with a target's lower search writes its result.
  template <class G>
  SEL_DEVICE void write_results(G &g, const Members<G, K> &members, const BucketSearch<K> &search,
                                bool has_search, u32 valid) const {
    const Row<K> row = row_of(g, members);
    const int target = target_of(members.member);
    members.publish(search.low, search.rank);
    const u32 index = epilogue.interpolates() ? 0 : locate(g, members, row);
    const i64 row_number = afresh(g.index() * rows + members.row, valid);
    if (!has_search || row_number >= input.rows.count) return;
    if (epilogue.interpolates() && members.member % 2) return;
    const K high = K(members.published(0, members.member + epilogue.interpolates()));
    epilogue.write_target(SettledTarget<K>{{}, search.low, high, index}, row, target,
                          position_of(target, valid),
                          input.rows.origin(row_number).out + target * input.rows.out_step);
  }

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
