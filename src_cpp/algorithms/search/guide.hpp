// Many needles in one sorted row. The keys from its first to its last are cut into buckets of equal
// width, and a guide holds the place at which each bucket starts, so a needle is looked for in its
// own bucket alone. If nearly all keys share a bucket, that is the plain binary search.
#pragma once

#include "algorithms/search/kernels.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::binary_search {

template <class K> struct GuideBuckets {
  K low;
  int shift; // a bucket is 2^shift keys wide
  u32 last;  // the bucket of the row's last key

  // Keys beyond either end belong to the nearest bucket.
  SEL_FN u32 of(K key) const {
    return u32(least<Shuffled<K>>(K(greatest(key, low) - low) >> shift, last));
  }
  SEL_FN K first_key(u32 bucket) const { return K(low + (K(bucket) << shift)); }
};

// Every start is written, and lies within the row, whatever happens to the row meanwhile.
template <class K> struct Guide {
  KeyReader<K> haystack;
  i32 length;
  int bits;
  i32 *starts;

  SEL_FN i64 size() const { return (i64(1) << bits) + 1; }

  SEL_FN GuideBuckets<K> buckets() const {
    const K low = haystack[0], span = K(haystack[length - 1] - low);
    const int shift = greatest(bit_length(span) - bits, 0);
    return {low, shift, u32(span >> shift)};
  }
};

// An item takes N buckets.
template <class K, int N> struct BuildGuide {
  Guide<K> guide;

  SEL_FN void operator()(i64 item) const {
    const GuideBuckets<K> buckets = guide.buckets();
    const u32 first = u32(item * N);
    K keys[N];
    i32 places[N];
    for (int j = 0; j < N; ++j) keys[j] = buckets.first_key(first + j);
    const auto element = [&](int, i32 rank) { return guide.haystack[rank]; };
    bisect(first > buckets.last ? 0 : guide.length, keys, op::Side::left, element, places);
    for (int j = 0; j < N && first + j < guide.size(); ++j)
      guide.starts[first + j] = first + j > buckets.last ? guide.length : places[j];
  }
};

// An item takes N needles, and searches as many elements for each as the fullest bucket has.
template <class K, int N> struct GuidedSearch {
  Guide<K> guide;
  KeyReader<K> needles;
  i64 count;
  Answers answers;

  SEL_FN void operator()(i64 item) const {
    const GuideBuckets<K> buckets = guide.buckets();
    const bool right = answers.side == op::Side::right;
    K own[N];
    i32 begins[N], longest = 0;
    for (int j = 0; j < N; ++j) {
      own[j] = K(needles[least(item * N + j, count - 1)] + right); // the left of the next key
      const u32 bucket = buckets.of(own[j]);
      begins[j] = guide.starts[bucket];
      const i32 size = guide.starts[bucket + 1] - begins[j];
      // A bucket's first key belongs at its start, however often the row repeats it.
      longest = greatest(longest, own[j] == buckets.first_key(bucket) ? least(size, 1) : size);
    }

    K probes[N]; // the last is the element at the needle's place, if that is among those searched
    i32 places[N];
    for (int j = 0; j < N; ++j) {
      begins[j] = least(begins[j], guide.length - longest);
      probes[j] = K(~own[j]);
    }
    const auto element = [&](int j, i32 rank) {
      return probes[j] = guide.haystack[begins[j] + rank];
    };
    bisect(longest, own, op::Side::left, element, places);

    for (int j = 0; j < N && item * N + j < count; ++j) {
      if (answers.are_places()) {
        const bool wrapped = right && own[j] == 0; // the greatest key has no next
        answers.set_place(item * N + j, wrapped ? guide.length : begins[j] + places[j]);
      } else {
        answers.set_found(item * N + j, probes[j] == own[j] && answers.can_match(needles, own[j]));
      }
    }
  }
};

// For a GPU. Needles that lie close together, as sorted ones do, are searched for in step, since
// they wait only for the cache. Scattered ones would evict each other's lines, and so take turns.
// A sub-group's worth of items decides as one, by the two ends of its needles.
template <class K> struct SearchCloseOrApart {
  static constexpr int kNeedles = kSubGroup * kCloseNeedles;

  GuidedSearch<K, 1> single;

  SEL_FN void operator()(i64 item) const {
    const auto &[guide, needles, count, answers] = single;
    const GuideBuckets<K> buckets = guide.buckets();
    const i64 first = item / kSubGroup * kNeedles, end = least(first + kNeedles, count);
    const u32 one = buckets.of(needles[first]), other = buckets.of(needles[end - 1]);
    if (greatest(one, other) - least(one, other) <= kCloseBuckets)
      return GuidedSearch<K, kCloseNeedles>{guide, needles, count, answers}(item);
#pragma unroll 1
    for (i64 needle = first + item % kSubGroup; needle < end; needle += kSubGroup) single(needle);
  }
};

} // namespace sel::binary_search
