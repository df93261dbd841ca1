// The ways in which a sort reads its row.
#if defined(SEL_ADAPTIVE_SORT_SOURCE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_ADAPTIVE_SORT_SOURCE_INL
#undef SEL_ADAPTIVE_SORT_SOURCE_INL
#else
#define SEL_ADAPTIVE_SORT_SOURCE_INL
#endif

#include "primitives/cpu/codec-inl.hpp"
#include "primitives/cpu/keys.hpp"
#include "primitives/cpu/rows-inl.hpp"
#include "primitives/sampling.hpp"

#include <atomic>
#include <hwy/highway.h>
#include <mutex>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE::sorting {

// Reads the row for a sort, and notes whether decoding the keys would lose any bits of its values.
template <class K> class Source {
public:
  const Row<K> &row;
  const int threads;

  explicit Source(const RowTask<K> &task)
      : row(task.row), threads(task.threads), watches_(task.output.values && row.codec.floating) {}

  // Calls visit(keys, first, count) for each block.
  template <class Visit> HWY_INLINE void read(i64 begin, i64 end, Visit visit) {
    for_each_block(row, begin, end, [&](const K *keys, i64 first, int count) {
      visit(keys, first, count);
      if (watches_ && !lossy_) watch(first, count);
      return true;
    });
  }

  bool lossy() const { return lossy_; }

private:
  HWY_NOINLINE void watch(i64 first, int count) {
    K gathered[kHostBlock];
    const bool is_unit = row.stride.is_unit();
    if (!is_unit) read_keys(Row<K>{row.data, row.length, row.stride, {}}, first, count, gathered);
    if (is_lossy(row.codec, is_unit ? row.data + first : gathered, count)) lossy_ = true;
  }

  const bool watches_;
  std::atomic<bool> lossy_ = false;
};

// A few evenly spaced keys, from the first to the last. They only hint at what the row holds.
template <class K> struct Probe {
  static constexpr int kSize = 16;

  K keys[kSize];

  explicit Probe(const Row<K> &row) {
    for (int i = 0; i < kSize; ++i) keys[i] = row.raw((row.length - 1) * i / (kSize - 1));
    row.codec.encode(keys, keys, kSize);
  }

  // How many keys stand in this relation to the next one.
  template <class Relation> int count_steps(Relation relation) const {
    int count = 0;
    for (int i = 0; i + 1 < kSize; ++i) count += relation(keys[i], keys[i + 1]);
    return count;
  }
};

// Fills `sample` with the items make(key, index) from all over the row, and sorts them.
template <class K, class T, class Make>
void take_sample(const Row<K> &row, Make make, T *sample, i64 size) {
  const Sampling sampling{size, 1, row.length / size};
  for (i64 s = 0; s < size; ++s) sample[s] = make(row.key(sampling.index(s)), sampling.index(s));
  sort_keys(sample, size);
}

// Fresh pages are faulted in by one thread each. In a scatter, all would wait for the same one.
template <class T> void touch_pages(int threads, T *items, i64 count) {
  if (threads == 1) return;
  share_row(threads, threads, count, [&](i64, i64 begin, i64 end) {
    for (i64 i = begin; i < end; i += 4096 / sizeof(T)) items[i] = T{};
  });
}

template <class K> Ends<K> ends_of_row(const Row<K> &row, int threads) {
  if (threads == 1) return ends_of(row, 0, row.length);
  Ends<K> ends;
  std::mutex adding;
  share_row(threads, pieces_for(threads), row.length, [&](i64, i64 begin, i64 end) {
    const Ends<K> own = ends_of(row, begin, end);
    const std::lock_guard lock(adding);
    ends = {least(ends.low, own.low), greatest(ends.high, own.high)};
  });
  return ends;
}

} // namespace sel::HWY_NAMESPACE::sorting
HWY_AFTER_NAMESPACE();

#endif
