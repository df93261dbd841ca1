// Ranks in a buffer of keys, and the way from them to the epilogue.
#if defined(SEL_PRIMITIVES_SELECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_PRIMITIVES_SELECTOR_INL
#undef SEL_PRIMITIVES_SELECTOR_INL
#else
#define SEL_PRIMITIVES_SELECTOR_INL
#endif

#include "primitives/cpu/keys.hpp"
#include "primitives/cpu/rows-inl.hpp"
#include "primitives/sampling.hpp"

#include <algorithm>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Selects the ranks of up to kHostTargets targets in one buffer, or of any number after `sort`.
// Each settled rank partitions it for the later ones.
template <class K> class Selector {
public:
  Selector(K *keys, i64 count) : keys_(keys), count_(count) {}

  void sort() {
    sort_keys(keys_, count_);
    sorted_ = true;
  }

  K at(i64 rank) {
    if (sorted_) return keys_[rank];
    i64 begin = 0, end = count_;
    for (int s = 0; s < settled_count_; ++s) {
      if (settled_[s] == rank) return keys_[rank];
      if (settled_[s] < rank) begin = greatest(begin, settled_[s] + 1);
      if (settled_[s] > rank) end = least(end, settled_[s]);
    }
    if (rank == begin) return least_of(keys_ + begin, end - begin);
    select_key(keys_ + begin, end - begin, rank - begin);
    settled_[settled_count_++] = rank;
    return keys_[rank];
  }

  KeyRange settle(i64 rank, bool with_tie) {
    const K key = at(rank);
    return {key, key, with_tie ? rank - count_below(key) : 0};
  }

private:
  i64 count_below(K key) const {
    if (sorted_) return std::lower_bound(keys_, keys_ + count_, key) - keys_;
    return count_if(keys_, count_, [key](K other) { return other < key; });
  }

  K *keys_;
  i64 count_;
  i64 settled_[2 * kHostTargets];
  int settled_count_ = 0;
  bool sorted_ = false;
};

// The place of the key that has `tie` equal ones before it, where read(first, count, keys) gives a
// padded block. If the row has changed and has none, it is 0.
template <class K, class Read> i64 locate(i64 length, int threads, Read read, K key, i64 tie) {
  // Calls visit(keys, first, ties) for each block, until it returns false.
  const auto count_ties = [&](i64 begin, i64 end, auto visit) HWY_ATTR {
    alignas(64) K keys[kHostBlock];
    for (i64 first = begin; first < end; first += kHostBlock) {
      const int count = int(least<i64>(kHostBlock, end - first));
      read(first, count, keys);
      if (!visit(keys, first, count_if(keys, count, [key](K other) { return other == key; })))
        return;
    }
  };
  i64 begin = 0, index = 0;
  if (threads > 1) {
    i64 counts[kMostPieces] = {}, ends[kMostPieces] = {};
    share_row(threads, kMostPieces, length, [&](i64 piece, i64 from, i64 to) {
      i64 sum = 0;
      count_ties(from, to, [&](const K *, i64, i64 ties) { return sum += ties, true; });
      counts[piece] = sum;
      ends[piece] = to;
    });
    for (int piece = 0; piece < kMostPieces && tie >= counts[piece]; ++piece) {
      tie -= counts[piece];
      begin = greatest(begin, ends[piece]);
    }
  }
  count_ties(begin, length, [&](const K *keys, i64 first, i64 ties) HWY_ATTR {
    if (tie < ties) index = first + place_of(keys, key, tie);
    return (tie -= ties) >= 0;
  });
  return index;
}

template <class K> i64 locate(const RowTask<K> &task, K key, i64 tie) {
  const auto read = [&](i64 first, int count, K *keys) {
    read_block(task.row, first, count, keys);
  };
  return locate(task.row.length, task.threads, read, key, tie);
}

// A ranked row for the epilogue. `settle(target, rank, with_tie)` gives the key of a valid rank,
// and the ties before it if asked.
template <class K, class Settle> struct SettledRow : SoleReader {
  struct Found {
    K key;
    int target;
    i64 rank;
  };

  const RowTask<K> &task;
  i64 valid;
  Settle settle;

  SettledRow(const RowTask<K> &task, i64 valid, Settle settle)
      : task(task), valid(valid), settle(settle) {}

  i64 count_valid() const { return valid; }

  Found find(int target, i64 rank) const {
    return {rank >= valid ? kMaxKey<K> : K(settle(target, rank, false).low), target, rank};
  }

  K high_key(Found found, const Position &position) const {
    return position.high == found.rank ? found.key : find(found.target, position.high).key;
  }

  i64 index_of(Found found) const {
    const bool missing = found.rank >= valid;
    return locate(task, found.key,
                  missing ? found.rank - valid : settle(found.target, found.rank, true).rank);
  }
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
