// Short rows, sorted side by side in SIMD lanes. Rows wait in a queue for each class of lengths, so
// that those of a tile need about the same network, and the loops over them never mispredict.
#if defined(SEL_RAGGED_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_RAGGED_LANES_INL
#undef SEL_RAGGED_LANES_INL
#else
#define SEL_RAGGED_LANES_INL
#endif

#include "algorithms/ragged/cpu/plan.hpp"
#include "algorithms/ragged/sorted_keys.hpp"
#include "algorithms/sort/cpu/lanes/encodings-inl.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE::ragged_rows {

using ragged::RaggedRows;

// The longest row of each class.
constexpr int kClassLengths[] = {0, 1, 2, 4, 8, 16, 24, 32, 48, 64};
constexpr int kClasses = std::size(kClassLengths);
static_assert(kClassLengths[kClasses - 1] == host_ragged::kLongestInLanes);

constexpr auto kClassOf = [] {
  std::array<u8, host_ragged::kLongestInLanes + 1> classes{};
  for (int length = 1; length < int(classes.size()); ++length)
    classes[length] = u8(classes[length - 1] + (length > kClassLengths[classes[length - 1]]));
  return classes;
}();

struct Queue {
  i64 rows[kHostLanes];
  int count = 0;
};

// The rows of a queue, as a tile of keys.
template <class K> class QueuedRows {
public:
  static constexpr int kPitch = Tile<K>::kPitch;

  const RaggedRows<K> all;
  const i64 *const rows;
  const int count;
  const int lines; // no row is longer
  i64 starts[kHostLanes];
  int lengths[kHostLanes] = {};

  QueuedRows(const RaggedRows<K> &all, const Queue &queue, int lines,
             const host_ragged::Space &space, std::span<const BlockMerge> merges)
      : all(all), rows(queue.rows), count(queue.count), lines(lines),
        keys_(static_cast<K *>(space.keys)), entries_(space.entries), merges_(merges) {
    for (int w = 0; w < count; ++w) {
      starts[w] = all.starts[rows[w]];
      lengths[w] = int(all.starts[rows[w] + 1] - starts[w]);
    }
  }

  Row<K> row(int w) const { return all.stretch(starts[w], lengths[w]); }
  K *line(int i) const { return keys_ + i * kPitch; }

  // Returns whether a key has lost some of its element's bits, if it `watches` for that.
  HWY_NOINLINE bool read(bool watches) const {
    K *const keys = keys_;
    const int lines = this->lines;
    const i64 step = all.step;
    for (int w = 0; lines > 0 && w < count; ++w) {
      const K *from = all.data + starts[w] * step;
      const int last = lengths[w] - 1;
#pragma clang loop vectorize(disable) unroll_count(4)
      for (int i = 0; i < lines; ++i) keys[i * kPitch + w] = from[least(i, last) * step];
    }
    bool is_any_lossy = false;
    for (int i = 0; i < lines; ++i) {
      K *const own = line(i);
      is_any_lossy |= watches && is_lossy(all.codec, own, count);
      all.codec.encode(own, own, std::integral_constant<int, kHostLanes>{});
      for (int w = 0; w < kHostLanes; ++w) own[w] = i < lengths[w] ? own[w] : kMaxKey<K>;
    }
    std::fill(line(lines), line(padded()), kMaxKey<K>);
    return is_any_lossy;
  }

  // Puts the first `kept` lines of keys in order.
  HWY_NOINLINE void sort_keys(int kept) const {
    if (lines <= 1) return;
    const LaneNetwork<K> network{keys_, padded(), count};
    network.sort_blocks();
    if (lines > kBlock) network.merge_blocks(merges_, kept);
  }

  // Calls use(index), where index(i, w) is the place in its row of the i-th of lane w.
  template <class Use> HWY_INLINE void with_order(int kept, Use use) const {
    Input<K> input{};
    input.rows.count = count;
    IndexedLanes<K> lanes({{input.rows, 0}, input, lines, keys_, merges_}, entries_);
    if (lines > 0) lanes.sort(kept);
    const EntryLanes<K> sorted = lanes; // the results cannot alias a copy
    use([&sorted](int i, int w) { return sorted.index(i, w); });
  }

private:
  int padded() const { return int(round_up(lines, kBlock)); }

  K *const keys_;
  void *const entries_;
  const std::span<const BlockMerge> merges_;
};

// Writes result(i, w) for each element of each row. All rows take as many steps: the lines past a
// row's end go to its last place, and are then overwritten.
template <class K, class T, class Result>
HWY_INLINE void write_rows(const QueuedRows<K> &queued, T *results, Result result) {
  const int lines = queued.lines;
  for (int w = 0; w < queued.count; ++w) {
    T *const to = results + queued.starts[w];
    const int last = queued.lengths[w] - 1;
#pragma clang loop vectorize(disable) unroll_count(4)
    for (int i = lines - 1; i >= 0; --i) to[least(i, last)] = result(i, w);
  }
}

template <class K> void sort_queued(const QueuedRows<K> &queued, K *values) {
  const bool is_lossy = queued.read(true);
  queued.sort_keys(queued.lines);
  for (int i = 0; i < queued.lines; ++i)
    decode_keys(queued.all.codec, queued.line(i), queued.line(i), kHostLanes);
  write_rows(queued, values,
             [keys = queued.line(0)](int i, int w) { return keys[i * QueuedRows<K>::kPitch + w]; });
  for (int w = 0; is_lossy && w < queued.count; ++w)
    restore_shared(queued.row(w), values + queued.starts[w], 1);
}

// The index of the element at a place in the rows. If labels change while they are sorted, `order`
// has entries that were never written.
template <class K> HWY_INLINE i64 index_at(const RaggedRows<K> &all, i64 place) {
  return all.order ? least<i64>(all.order[never_gathered(place)], all.length - 1) : place;
}

// The value of an element, which for a bool is 0 or 1.
template <class K> HWY_INLINE K value_at(const RaggedRows<K> &all, i64 index) {
  const K raw = all.data[never_gathered(index * all.step)];
  return all.codec.is_bool() ? K(raw != 0) : raw;
}

template <class K> void argsort_queued(const QueuedRows<K> &queued, Output<K> output) {
  const RaggedRows<K> all = queued.all;
  queued.read(false);
  queued.with_order(queued.lines, [&](auto index) HWY_ATTR {
    with_index_array(output.indices, [&](auto *indices) HWY_ATTR {
      write_rows(queued, indices, [&](int i, int w) { return queued.starts[w] + index(i, w); });
    });
    if (!output.values) return;
    write_rows(queued, output.values, [&](int i, int w) {
      return value_at(all, queued.starts[w] + least<int>(index(i, w), queued.lengths[w] - 1));
    });
  });
}

template <class K> void top_k_queued(const QueuedRows<K> &queued, Output<K> output, i64 k) {
  const RaggedRows<K> all = queued.all;
  const int kept = int(least<i64>(k, queued.lines));
  queued.read(false);
  queued.with_order(kept, [&](auto index) HWY_ATTR {
    with_index_array(output.indices, [&]<class I>(I *all_indices) HWY_ATTR {
      for (int w = 0; w < queued.count; ++w) {
        K *const values = output.values + queued.rows[w] * k;
        I *const indices = all_indices + queued.rows[w] * k;
        const i64 start = queued.starts[w];
        const int last = queued.lengths[w] - 1;
#pragma clang loop vectorize(disable) unroll(disable)
        for (int i = 0; i < kept; ++i) {
          const i64 place = start + least<int>(index(i, w), last), left_over = -i64(i > last);
          values[i] = value_at(all, place) & K(~left_over);
          indices[i] = I(index_at(all, place) | left_over);
        }
#pragma clang loop vectorize(disable) unroll(disable)
        for (i64 i = kept; i < k; ++i)
          values[never_gathered(i)] = 0, indices[never_gathered(i)] = I(-1);
      }
    });
  });
}

template <class K, class Real>
void select_queued(const QueuedRows<K> &queued,
                   const statistics::QuantileEpilogue<K, Real> &epilogue, i64 row_step) {
  const bool is_lossy = queued.read(!epilogue.interpolates());
  queued.sort_keys(queued.lines);
  for (int w = 0; w < queued.count; ++w) {
    const auto key = [lane = queued.line(0) + w](int i) { return lane[i * QueuedRows<K>::kPitch]; };
    epilogue.write(
        ragged::SortedKeys(queued.all, queued.starts[w], queued.lengths[w], key, is_lossy),
        queued.rows[w] * row_step);
  }
}

} // namespace sel::HWY_NAMESPACE::ragged_rows
HWY_AFTER_NAMESPACE();

#endif
