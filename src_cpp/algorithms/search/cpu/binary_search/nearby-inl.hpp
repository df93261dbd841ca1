// searchsorted for blocks of needles that fall in a short stretch of the sorted row, as they do if
// they are in order themselves, or if the row is short. The stretch is encoded once for the block,
// so a step of a search is one comparison.
#if defined(SEL_BINARY_SEARCH_NEARBY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_BINARY_SEARCH_NEARBY_INL
#undef SEL_BINARY_SEARCH_NEARBY_INL
#else
#define SEL_BINARY_SEARCH_NEARBY_INL
#endif

#include "algorithms/search/cpu/binary_search/plan.hpp"
#include "algorithms/sort/cpu/adaptive_sort/source-inl.hpp"
#include "primitives/cpu/blocks-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

constexpr int kSearchBatch = 8; // searches in step, as many as stay in registers

// Counts the keys that are less than each of a batch of needles.
template <class K>
HWY_INLINE void count_lesser(const K *keys, i64 length, const K *needles, i64 *lesser) {
  i64 places[kSearchBatch] = {};
  const auto advance = [&](i64 step) {
    repeat(Unrolled<kSearchBatch>{}, [&](int j) {
      places[j] += step & never_gathered(-i64(keys[places[j] + step - 1] < needles[j]));
    });
  };
  for (i64 left = length; left > 1; left -= left / 2) advance(left / 2);
  advance(1);
  std::copy_n(places, kSearchBatch, lesser);
}

// Writes the places of needles that are padded to a whole batch. If they lie far apart, it halves
// them.
template <class K>
HWY_NOINLINE void place_block(const Row<K> &row, op::Side side, const K *needles, int count,
                              i64 *places, K *keys) {
  const auto place_of = [&](K needle) {
    return partition_point(row.length, [&](i64 i) {
      return side == op::Side::right ? row.key(i) <= needle : row.key(i) < needle;
    });
  };
  if (count <= kSearchBatch)
    return void(std::transform(needles, needles + count, places, place_of));
  const Ends<K> ends = Ends<K>().with(needles, count);
  const i64 first = place_of(ends.low), length = place_of(ends.high) - first;
  if (length <= 0) return void(std::fill_n(places, count, first));
  if (length > host_binary_search::kLongestStretch) {
    const int half = int(round_up(count / 2, kSearchBatch));
    place_block(row, side, needles, half, places, keys);
    return place_block(row, side, needles + half, count - half, places + half, keys);
  }

  read_keys(row, first, int(length), keys);
  // On the right, these keys all exceed the least needle, so none wraps round.
  const K lessening = side == op::Side::right;
  for (int i = 0; i < length; ++i) keys[i] -= lessening;
  i64 lesser[kHostBlock];
  for (int done = 0; done < count; done += kSearchBatch)
    count_lesser(keys, length, needles + done, lesser + done);
  for (int i = 0; i < count; ++i) places[i] = first + lesser[i];
}

template <class K>
void place_blocks(const Row<K> &row, op::Side side, const Row<K> &needles, i64 begin, i64 end,
                  i64 *places) {
  K stretch[host_binary_search::kLongestStretch];
  for_each_block(needles, begin, end, [&](const K *keys, i64 first, int count) {
    place_block(row, side, keys, count, places + first, stretch);
    return true;
  });
}

// False if the needles of a block would lie too far apart.
template <class K>
bool place_in_row(const host_binary_search::Strategy &plan, const Job<op::Search> &job) {
  const Row<K> row = input_of<K>(job).row(0);
  const Row<K> needles{static_cast<const K *>(job.request.needles.data), job.request.needle_count,
                       Stride{}, row.codec};
  const sorting::Probe<K> probe(needles);
  const bool rise = probe.count_steps(std::less()), fall = probe.count_steps(std::greater());
  if (rise == fall && (plan.guide_bits || row.length > host_binary_search::kLongestStretch))
    return false;
  share_row(plan.threads, pieces_for(plan.threads), needles.length, [&](i64, i64 begin, i64 end) {
    place_blocks(row, job.request.side, needles, begin, end,
                 static_cast<i64 *>(job.request.answers.data));
  });
  return true;
}

template <class K> void place_in_rows(int threads, const Job<op::SearchRows> &job) {
  const Input<K> input = input_of<K>(job);
  const i64 count = job.request.needle_count, blocks = ceil_div(count, kHostBlock);
  const auto place = [&](i64 task) {
    const Origin at = job.rows.origin(task / blocks);
    const Row<K> needles{static_cast<const K *>(job.request.needles.data) + at.out, count, Stride{},
                         input.codec};
    const i64 begin = task % blocks * kHostBlock;
    place_blocks(input.row(at), job.request.side, needles, begin,
                 least<i64>(begin + kHostBlock, count), job.request.places.data + at.out);
  };
  ItemThreads{threads}.items(place, job.rows.count * blocks);
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
