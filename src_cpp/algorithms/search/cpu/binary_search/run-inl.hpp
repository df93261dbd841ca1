// searchsorted and isin on the host. isin compares a needle with each of a few members. Where the
// sorted row spans few keys, each key's answer is looked up: in a bitmap for isin, and in the guide
// itself for searchsorted.
#include "algorithms/search/cpu/binary_search/nearby-inl.hpp"
#include "algorithms/search/gpu/binary_search/launch.hpp"
#include "primitives/cpu/blocks-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <algorithm>
#include <array>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Writes answer(key) for each needle.
template <class K, class T, class Answer>
void answer_needles(int threads, const Job<op::Search> &job, Answer answer) {
  const Row<K> needles{static_cast<const K *>(job.request.needles.data), job.request.needle_count,
                       Stride{}, input_of<K>(job).codec};
  share_row(threads, pieces_for(threads), needles.length, [&](i64, i64 begin, i64 end) {
    for_each_block(needles, begin, end, [&](const K *keys, i64 first, int count) {
      const Answer own = answer; // the answers cannot alias a copy
      T *answers = static_cast<T *>(job.request.answers.data) + first;
      for (int i = 0; i < count; ++i) answers[i] = own(keys[i]);
      return true;
    });
  });
}

// The members that a needle can match. They come first.
template <class K> i64 count_members(const Job<op::Search> &job) {
  const KeyReader<K> members = sorted_keys<K>(job);
  const binary_search::Answers answers = binary_search::answers_of(job);
  return partition_point(job.rows.length,
                         [&](i64 i) { return answers.can_match(members, members[i]); });
}

// False if the members are too many for vectors to compare each needle with them all.
template <class K> bool find_among_few(int threads, const Job<op::Search> &job) {
  std::array<K, sizeof(K) == 1 ? 16 : sizeof(K) == 8 ? 4 : 8> few;
  const i64 count = count_members<K>(job);
  if (count == 0 || count > i64(few.size())) return false;
  for (size_t m = 0; m < few.size(); ++m) few[m] = sorted_keys<K>(job)[m % count];
  answer_needles<K, u8>(threads, job, [few, lacks = job.request.side == op::Side::lacks](K key) {
    bool found = false;
    for (const K member : few) found |= key == member;
    return u8(found != lacks);
  });
  return true;
}

// False if the members span more keys than the bitmap has bits.
template <class K>
bool find_in_bitmap(const host_binary_search::Strategy &plan, const Job<op::Search> &job) {
  const KeyReader<K> members = sorted_keys<K>(job);
  const i64 count = count_members<K>(job);
  const K low = members[0];
  const u64 span = count ? K(members[count - 1] - low) : 0;
  if (span >= u64(plan.bitmap_bits - 1)) return false;

  // One more bit stands for all other keys.
  const auto bit_of = [=](K key) { return least<u64>(K(key - low), span + 1); };
  u64 *words = static_cast<u64 *>(job.workspace);
  const u64 none = job.request.side == op::Side::lacks ? ~u64(0) : 0;
  std::fill_n(words, (span + 1) / 64 + 1, none);
  for (i64 i = 0; i < count; ++i) {
    const u64 bit = bit_of(members[i]), mask = u64(1) << bit % 64;
    words[bit / 64] = (words[bit / 64] & ~mask) | (~none & mask);
  }
  answer_needles<K, u8>(plan.threads, job, [=](K key) {
    const u64 bit = bit_of(key);
    return u8(words[bit / 64] >> bit % 64 & 1);
  });
  return true;
}

// False if a bucket of the guide is wider than one key.
template <class K>
bool place_by_guide(const host_binary_search::Strategy &plan, const Job<op::Search> &job) {
  const binary_search::Guide<K> guide = binary_search::guide_of<K>(plan, job);
  const binary_search::GuideBuckets<K> buckets = guide.buckets();
  if (buckets.shift != 0) return false;
  ItemThreads backend{plan.threads};
  binary_search::build_guide(backend, guide);
  const K low = buckets.low, high = buckets.first_key(buckets.last);
  const bool right = job.request.side == op::Side::right;
  answer_needles<K, i64>(plan.threads, job, [=, starts = guide.starts, last = buckets.last](K key) {
    const u64 bucket = least<u64>(K(greatest(key, low) - low), last);
    return starts[bucket + ((key > high) | (right & (key >= low)))];
  });
  return true;
}

template <class K>
void run_strategy(const host_binary_search::Strategy &plan, const Job<op::Search> &job) {
  if (plan.matches_keys && find_among_few<K>(plan.threads, job)) return;
  if (plan.bitmap_bits && find_in_bitmap<K>(plan, job)) return;
  if (plan.guide_bits && job.request.gives_places() && place_by_guide<K>(plan, job)) return;
  if (plan.has_dense_needles && job.request.gives_places() && place_in_row<K>(plan, job)) return;
  ItemThreads backend{plan.threads};
  binary_search::launch<K>(backend, plan, job);
}

template <class K>
void run_strategy(const host_binary_search::Strategy &plan, const Job<op::SearchRows> &job) {
  if (plan.has_dense_needles && !job.request.sorter.data &&
      job.rows.length <= host_binary_search::kLongestStretch)
    return place_in_rows<K>(plan.threads, job);
  ItemThreads backend{plan.threads};
  binary_search::launch<K>(backend, plan, job);
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
