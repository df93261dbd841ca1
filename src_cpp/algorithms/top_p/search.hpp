// The search for a row's cut, which the kernels and the host share.
//
// What keep_top leaves of a row is a prefix of its stable order, so one place in that order, the
// *cut*, describes it. k and p are the same search with two *measures*: the cut is the first place
// at which the elements' count, or their mass (softmax.hpp), reaches what is wanted. The search
// narrows a *window* of the order that holds the cut, in these passes over the row:
//
//   survey   finds the greatest logit, and the least that has mass
//   depths   sums the measure in bins of equal width between those two
//   keys     does the same within one bin, by the bits of the keys
//   indices  does the same among the ties of one key
//   sift     writes the results. It lists the window's elements, and then strikes out those of them
//            that come after the cut
//
// Most rows take three: survey, depths and sift. With both k and p, the search for p follows that
// for k, unless the first k all fit in the list.
#pragma once

#include "algorithms/top_p/goal.hpp"
#include "algorithms/top_p/sizes.hpp"
#include "primitives/find_bin.hpp"

namespace sel::top_p {

enum class TopPPass : u8 { depths, keys, indices, sift, none };

// The bins of the pass `depths`. The last two are for -inf and NaN.
template <class K> struct DepthBins {
  RealOf<K> top;
  float per_depth;
  int count;

  SEL_FN int at(float depth) const { return int(least(depth * per_depth, float(count - 3))); }

  SEL_FN int of(const Softmax<K> &softmax, K key, float depth) const {
    const int own = at(depth);
    return softmax.has_mass(key) ? own : count - 2 + (key == kMaxKey<K>);
  }
};

// All that lasts between two passes. Whoever makes a pass calls after_survey or after_histogram,
// and then makes the `pass` that those have set.
template <class K> struct CutSearch {
  TopPPass pass;
  bool weighs;   // the measure is mass, and not the count
  int shift;     // from a key or an index to its bin
  K top, bottom; // the keys of the greatest logit, and of the least that has mass
  DepthBins<K> depth_bins;
  Goal goal;
  Place<K> passed, last; // the window is all that comes after `passed`, up to and including `last`
  u64 before;            // the measure of the elements before the window
  u64 wanted;            // the measure of the elements up to the cut, once a histogram has set it

  SEL_FN bool is_in_window(K key, i64 index) const {
    return last.covers(key, index) & !passed.covers(key, index);
  }

  // After the survey.

  SEL_FN void after_survey(const TopPRows<K> &rows, const TopPSizes &sizes, i64 row, K least_key,
                           K greatest_key) {
    const i64 length = rows.input.rows.length;
    top = least_key, bottom = greatest(greatest_key, least_key);
    goal = rows.goal(row, top);
    set_depth_bins(rows.softmax, sizes.bins());

    const Place<K> end{goal.drops_massless ? rows.softmax.last_key_with_mass() : kMaxKey<K>,
                       length - 1};
    weighs = false;
    if (goal.count < length) {
      start_search(end);
    } else {
      end_search(end); // k keeps everything
    }
    if (pass == TopPPass::depths && length <= sizes.list_length) list_whole_row();
  }

  // In and after a histogram.

  // In the passes `keys` and `indices`, for an element of the window.
  SEL_FN int bin_of(K key, i64 index) const {
    return int(
        (pass == TopPPass::keys ? u64(K(key - passed.key)) : u64(index - passed.index - 1)) >>
        shift);
  }

  // The cut lies in the first bin at which a histogram with this total sums up to this much. It is
  // at least 1, unless the total is 0.
  SEL_FN u64 wanted_of(u64 total) const {
    const u64 in_all = pass != TopPPass::depths ? wanted
                       : weighs                 ? goal.mass_of(total)
                                                : goal.count;
    return least(in_all - before, total);
  }

  SEL_FN void after_histogram(const TopPRows<K> &rows, const TopPSizes &sizes, u64 total,
                              Bin<u64> bin) {
    wanted = before + wanted_of(total);
    before += bin.before;
    shrink_window(rows, bin.index);
    choose_next_pass(rows.softmax, sizes, bin.count);
  }

  // In the sift. A listed element stays if it `is_counted`, and the listed ones before it have less
  // than `mass_to_list`.

  SEL_FN bool is_counted(i64 rank_in_list) const {
    return weighs || before + rank_in_list < wanted;
  }

  // Given the mass of the listed elements that are counted.
  SEL_FN u64 mass_to_list(u64 counted_mass) const {
    if (weighs) return wanted - before;
    return goal.weighs ? goal.mass_of(counted_mass) : ~u64(0);
  }

private:
  // A cut by mass is seldom deeper than kUsualDepth, and a few far logits would crowd all others
  // into one bin.
  SEL_FN void set_depth_bins(const Softmax<K> &softmax, int bins) {
    constexpr float kUsualDepth = 32, kShallowest = 0x1p-100f;
    depth_bins.top = softmax.value_of_key(top);
    const float deepest = softmax.depth(depth_bins.top, softmax.value_of_key(bottom));
    depth_bins.per_depth = float(bins - 2) / clamped(deepest, kShallowest, kUsualDepth);
    depth_bins.count = bins;
  }

  // With a window of everything up to `end`.
  SEL_FN void start_search(Place<K> end) {
    pass = TopPPass::depths;
    passed = {0, -1}, last = end;
    before = wanted = 0;
  }

  // The search for k hands its cut on to that for p, if there is one.
  SEL_FN void end_search(Place<K> cut) {
    if (goal.weighs && !weighs) {
      weighs = true;
      return start_search(cut);
    }
    pass = TopPPass::sift;
    passed = last = cut;
    before = wanted = 0;
  }

  SEL_FN void list_whole_row() {
    pass = TopPPass::sift;
    weighs = false;
    wanted = goal.count;
  }

  // To the elements of one bin of the pass that has just been made.
  SEL_FN void shrink_window(const TopPRows<K> &rows, int bin) {
    const u64 start = u64(bin) << shift, rest = (u64(1) << shift) - 1;
    if (pass == TopPPass::indices) {
      passed.index += i64(start);
      last.index = least(last.index, passed.index + 1 + i64(rest));
      return;
    }
    K first_key = K(passed.key + start);
    K last_key = K(first_key + least<u64>(rest, K(last.key - first_key)));
    if (pass == TopPPass::depths) find_keys_of_depths(rows.softmax, bin, first_key, last_key);
    if (last_key < last.key) last = {last_key, rows.input.rows.length - 1};
    passed = {least(first_key, last.key), -1};
  }

  // `in_window` is the measure of the window's elements.
  SEL_FN void choose_next_pass(const Softmax<K> &softmax, const TopPSizes &sizes, u64 in_window) {
    const bool has_one_key = passed.key == last.key;
    const bool p_follows = goal.weighs && !weighs;
    const u64 room = sizes.list_length;
    const bool all_kept_fit_in_list = p_follows && before + in_window <= room;
    const bool whole_window_stays =
        wanted >= before + in_window || (has_one_key && passed.index + 1 >= last.index);
    if (all_kept_fit_in_list) {
      passed = {0, -1}, before = 0;
      pass = TopPPass::sift;
    } else if (whole_window_stays) {
      end_search(last);
    } else if (!p_follows &&
               in_window <= room * least_measure(softmax)) { // the window fits in the list
      pass = TopPPass::sift;
    } else {
      pass = has_one_key ? TopPPass::indices : TopPPass::keys;
      const u64 span = has_one_key ? u64(last.index - passed.index - 1) : K(last.key - passed.key);
      shift = greatest(bit_length(span) - sizes.bin_bits, 0);
    }
  }

  // Of an element in the window. Rounding lets a greater logit have a little less mass.
  SEL_FN u64 least_measure(const Softmax<K> &softmax) const {
    const u64 mass = softmax.mass(depth_bins.top, last.key);
    return weighs && mass > 2 ? mass - (mass >> 16) - 1 : 1;
  }

  // The first and the last key of a bin of the pass `depths`. The two bisections share a loop, so
  // that their latencies overlap.
  SEL_FN void find_keys_of_depths(const Softmax<K> &softmax, int bin, K &first_key,
                                  K &last_key) const {
    if (bin >= depth_bins.count - 2) {
      const K minus_infinity = softmax.last_key_with_mass() + 1;
      first_key = last_key = bin == depth_bins.count - 2 ? minus_infinity : kMaxKey<K>;
      return;
    }
    const K span = bottom - top;
    const auto last_up_to = [&](int own_bin, K found, int bit) SEL_INLINED {
      const K trial = least(K(found | K(1) << bit), span);
      const float depth = softmax.depth(depth_bins.top, softmax.value_of_key(K(top + trial)));
      return depth_bins.at(depth) <= own_bin ? trial : found;
    };
    K of_earlier = 0, of_own = 0;
    for (int bit = bit_length(span) - 1; bit >= 0; --bit) {
      of_earlier = last_up_to(bin - 1, of_earlier, bit);
      of_own = last_up_to(bin, of_own, bit);
    }
    first_key = bin > 0 ? K(top + of_earlier + 1) : top;
    last_key = top + of_own;
  }
};

static_assert(sizeof(CutSearch<u64>) <= kSearchBytes);

} // namespace sel::top_p
