// All that lasts between two passes over a row, and the choice of the next. The passes are:
//
//   survey    finds the greatest logit, and the least that has mass
//   depths    sums the measure in bins of equal width between those two
//   keys      the same within one bin, by the bits of the keys
//   indices   the same among the ties of one key
//   sift      writes the results. It lists the elements of the *window*, which are still undecided,
//             and then strikes out those of them that come after the cut
//
// Most rows take three: survey, depths and sift. With both k and p, the search for p follows that
// for k, unless the first k all fit in the list.
#pragma once

#include "algorithms/top_p/goal.hpp"
#include "algorithms/top_p/sizes.hpp"

namespace sel::top_p {

enum class Pass : u8 { depths, keys, indices, sift, none };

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

template <class K> struct Search {
  Pass pass;
  bool weighs; // the measure is mass
  int shift;   // from a key or an index to its bin
  K top, bottom;
  DepthBins<K> depth_bins;
  Goal goal;
  Place<K> passed, last; // the window is after the one, and up to the other
  u64 before;            // the measure of the elements before the window
  u64 wanted;

  SEL_FN bool is_in_window(K key, i64 index) const {
    return last.covers(key, index) & !passed.covers(key, index);
  }

  // In the passes `keys` and `indices`, for an element of the window.
  SEL_FN int bin_of(K key, i64 index) const {
    return int((pass == Pass::keys ? u64(K(key - passed.key)) : u64(index - passed.index - 1)) >>
               shift);
  }

  // In the sift: whether a listed element stays, given the count and the mass of those before it.
  SEL_FN bool is_counted(i64 rank) const { return weighs || before + rank < wanted; }
  SEL_FN u64 mass_to_list(u64 counted_mass) const {
    if (weighs) return wanted - before;
    return goal.weighs ? goal.mass_of(counted_mass) : ~u64(0);
  }

  SEL_FN void after_survey(const TopPRows<K> &top_p_rows, const Sizes &sizes, i64 row, K least_key,
                           K greatest_key) {
    const Softmax<K> &softmax = top_p_rows.softmax;
    const i64 length = top_p_rows.input.rows.length;
    top = least_key, bottom = greatest(greatest_key, least_key);
    goal = top_p_rows.goal(row, top);

    // A cut by mass is seldom deeper, and a few far logits would crowd all others into one bin.
    constexpr float kUsualDepth = 32, kShallowest = 0x1p-100f;
    depth_bins.top = softmax.value_of_key(top);
    const float deepest = softmax.depth(depth_bins.top, softmax.value_of_key(bottom));
    depth_bins.per_depth = float(sizes.bins() - 2) / clamped(deepest, kShallowest, kUsualDepth);
    depth_bins.count = sizes.bins();

    const Place<K> end{goal.drops_massless ? softmax.last_key_with_mass() : kMaxKey<K>, length - 1};
    weighs = false;
    if (goal.count < length) {
      look_up_to(end);
    } else {
      settle(end);
    }
    if (pass == Pass::depths && length <= sizes.list_length) list_all();
  }

  // What a histogram with this total is to be searched for: the first bin whose sum reaches it.
  SEL_FN u64 wanted_of(u64 total) const {
    const u64 in_all = pass != Pass::depths ? wanted : weighs ? goal.mass_of(total) : goal.count;
    return least(in_all - before, total);
  }

  // `below` is the measure of the bins before that one, and `amount` its own.
  SEL_FN void after_histogram(const TopPRows<K> &top_p_rows, const Sizes &sizes, u64 total, int bin,
                              u64 below, u64 amount) {
    wanted = before + wanted_of(total);
    before += below;
    narrow(top_p_rows, bin);

    const bool has_one_key = passed.key == last.key;
    const bool is_final = weighs || !goal.weighs;
    const u64 room = sizes.list_length;
    if (!is_final && before + amount <= room) {
      passed = {0, -1}, before = 0;
      pass = Pass::sift;
    } else if (wanted >= before + amount || (has_one_key && passed.index + 1 >= last.index)) {
      settle(last);
    } else if (is_final && amount <= room * least_measure(top_p_rows.softmax)) {
      pass = Pass::sift;
    } else {
      pass = has_one_key ? Pass::indices : Pass::keys;
      const u64 span = has_one_key ? u64(last.index - passed.index - 1) : K(last.key - passed.key);
      shift = greatest(bit_length(span) - sizes.bin_bits, 0);
    }
  }

private:
  SEL_FN void look_up_to(Place<K> end) {
    pass = Pass::depths;
    passed = {0, -1}, last = end;
    before = wanted = 0;
  }

  // The search has found its cut.
  SEL_FN void settle(Place<K> cut) {
    if (goal.weighs && !weighs) {
      weighs = true;
      return look_up_to(cut);
    }
    pass = Pass::sift;
    passed = last = cut;
    before = wanted = 0;
  }

  SEL_FN void list_all() {
    pass = Pass::sift;
    weighs = false;
    wanted = goal.count;
  }

  // Of an element in the window. Rounding lets a greater logit have a little less mass.
  SEL_FN u64 least_measure(const Softmax<K> &softmax) const {
    const u64 mass = softmax.mass(depth_bins.top, last.key);
    return weighs && mass > 2 ? mass - (mass >> 16) - 1 : 1;
  }

  SEL_FN void narrow(const TopPRows<K> &top_p_rows, int bin) {
    const u64 start = u64(bin) << shift, rest = (u64(1) << shift) - 1;
    if (pass == Pass::indices) {
      passed.index += i64(start);
      last.index = least(last.index, passed.index + 1 + i64(rest));
      return;
    }
    K first_key = K(passed.key + start);
    K last_key = K(first_key + least<u64>(rest, K(last.key - first_key)));
    if (pass == Pass::depths && bin >= depth_bins.count - 2) {
      const K minus_infinity = top_p_rows.softmax.last_key_with_mass() + 1;
      first_key = last_key = bin == depth_bins.count - 2 ? minus_infinity : kMaxKey<K>;
    } else if (pass == Pass::depths) {
      find_keys_of(top_p_rows.softmax, bin, first_key, last_key);
    }
    if (last_key < last.key) last = {last_key, top_p_rows.input.rows.length - 1};
    passed = {least(first_key, last.key), -1};
  }

  // Of a bin of depths. The two bisections share a loop, so that their latencies overlap.
  SEL_FN void find_keys_of(const Softmax<K> &softmax, int bin, K &first_key, K &last_key) const {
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

static_assert(sizeof(Search<u64>) <= kSearchBytes);

} // namespace sel::top_p
