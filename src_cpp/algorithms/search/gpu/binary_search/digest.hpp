// isin on a GPU, among integers that fill the guide's buckets. A search there costs a scattered
// load for each step. So each bucket also gets a digest, which one load fetches: the tails of its
// first few keys, that is, the next 16 bits after those that name the bucket. Only a needle that
// the digest leaves in doubt is searched for.
#pragma once

#include "algorithms/search/gpu/binary_search/plan.hpp"
#include "algorithms/search/guide.hpp"
#include "core/loads.hpp"

namespace sel::binary_search {

constexpr int kTails = kDigestBytes / sizeof(u16);
constexpr u16 kNoTail = kMaxKey<u16>; // fills up a digest. It may be a real tail too
using Digest = Pack<u16, kTails>;

template <class K> SEL_FN u16 tail_of(const GuideBuckets<K> &buckets, u32 bucket, K key) {
  return u16(K(key - buckets.first_key(bucket)) >> greatest(buckets.shift - kBits<u16>, 0));
}

// An item for each bucket.
template <class K> struct WriteDigests {
  Guide<K> guide;
  u16 *digests;

  SEL_FN void operator()(i64 bucket) const {
    const GuideBuckets<K> buckets = guide.buckets();
    const i32 begin = guide.starts[bucket], size = guide.starts[bucket + 1] - begin;
    u16 tails[kTails];
#pragma unroll
    for (int j = 0; j < kTails; ++j) {
      const K key = guide.haystack[begin + least(j, guide.length - 1 - begin)];
      tails[j] = j < size ? tail_of(buckets, u32(bucket), key) : kNoTail;
    }
    Digest::store(tails, digests + bucket * kTails);
  }
};

// An item for each needle.
template <class K> struct SearchDigests {
  GuidedSearch<K, 1> search;
  const u16 *digests;

  SEL_FN void operator()(i64 needle) const {
    const GuideBuckets<K> buckets = search.guide.buckets();
    const K key = search.needles[needle];
    const u32 bucket = buckets.of(key);
    const u16 own = tail_of(buckets, bucket, key);
    u16 tails[kTails];
    Digest::load(digests + i64(bucket) * kTails, tails);
    bool is_listed = false;
#pragma unroll
    for (const u16 tail : tails) is_listed |= tail == own;

    const bool is_inside = K(key - buckets.first_key(bucket)) >> buckets.shift == 0;
    const bool tells_key = buckets.shift <= kBits<u16> && own != kNoTail;
    const bool is_in_doubt = is_listed ? !tells_key : tails[kTails - 1] < own;
    if (is_inside && is_in_doubt) return search(needle);
    const bool found = is_inside && is_listed && search.answers.can_match(search.needles, key);
    search.answers.set_found(needle, found);
  }
};

} // namespace sel::binary_search
