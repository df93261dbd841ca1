// host_top_p_histogram. search.hpp describes its passes.
#include "algorithms/top_p/cpu/top_p_histogram/plan.hpp"
#include "algorithms/top_p/search.hpp"
#include "primitives/cpu/blocks-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <hwy/highway.h>
#include <mutex>
#include <numeric>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// The passes over one row, by `threads` workers from `first_worker` on.
template <class K> class HostTopPPasses {
public:
  HostTopPPasses(const top_p::TopPRows<K> &top_p_rows, const host_top_p_histogram::Strategy &plan,
                 void *workspace, int first_worker, int threads, i64 row)
      : rows_(top_p_rows), plan_(plan), space_bytes_(plan.space(nullptr).bytes),
        workspace_(static_cast<char *>(workspace) + first_worker * space_bytes_), threads_(threads),
        number_(row), row_(top_p_rows.input.row(row)),
        values_(top_p_rows.values + top_p_rows.input.rows.origin(row).out) {}

  void run() {
    survey();
    while (search_.pass != top_p::TopPPass::sift) histogram();
    sift();
  }

private:
  static constexpr int kStretch = 64; // the elements that are searched for those of the window

  // It is a copy, so the results may take the place of the input.
  struct Block {
    i64 start;
    int count;
    HWY_ALIGN K raws[kHostBlock];
  };

  host_top_p_histogram::Strategy::Space space(int worker) const {
    return plan_.space(workspace_ + worker * space_bytes_);
  }

  // Calls use(worker, block). Blocks are padded with NaNs, which no place in the row covers.
  template <class Use> void for_each_block(Use use) const {
    constexpr i64 kPiece = 16 * kHostBlock;
    share(threads_, ceil_div(row_.length, kPiece), [&](int worker, i64 piece) {
      Block block;
      const i64 end = least((piece + 1) * kPiece, row_.length);
      for (block.start = piece * kPiece; block.start < end; block.start += kHostBlock) {
        block.count = int(least<i64>(kHostBlock, end - block.start));
        read_block(row_, block.start, block.count, block.raws);
        use(worker, block);
      }
    });
  }

  // Calls use(key, index).
  template <class Use> void for_each_in_window(const Block &block, Use use) const {
    const top_p::Softmax<K> softmax = rows_.softmax;
    const K first_key = search_.passed.key, span = search_.last.key - first_key;
    const auto is_near = [&](K raw) { return K(softmax.key(raw) - first_key) <= span; };
    for (int first = 0; first < block.count; first += kStretch) {
      const K *raws = block.raws + first;
      K near = 0;
      for (int i = 0; i < kStretch; ++i) near |= is_near(raws[i]);
      if (!near) continue;
#pragma clang loop vectorize(disable)
      for (int i = 0; i < kStretch; ++i) {
        const K key = softmax.key(raws[i]);
        if (search_.is_in_window(key, block.start + first + i)) use(key, block.start + first + i);
      }
    }
  }

  void survey() {
    K top = kMaxKey<K>, bottom = 0;
    std::mutex ends;
    for_each_block([&](int, const Block &block) {
      const top_p::Softmax<K> softmax = rows_.softmax;
      K own_top = kMaxKey<K>, own_bottom = 0;
      for (int i = 0; i < round_up(block.count, kStretch); ++i) {
        const K key = softmax.key(block.raws[i]);
        own_top = least(own_top, key);
        own_bottom = greatest(own_bottom, K(key & -K(softmax.has_mass(key))));
      }
      const std::lock_guard lock(ends);
      top = least(top, own_top), bottom = greatest(bottom, own_bottom);
    });
    search_.after_survey(rows_, plan_.sizes, number_, top, bottom);
  }

  // The arithmetic has a loop of its own, which vectorises.
  template <bool kWeighs> void sum_by_depths(const Block &block, u64 *bins) const {
    const top_p::Softmax<K> softmax = rows_.softmax;
    const top_p::DepthBins<K> depth_bins = search_.depth_bins;
    const top_p::Place<K, i32> last = search_.last.from(block.start);
    HWY_ALIGN i32 numbers[kHostBlock];
    HWY_ALIGN float measures[kHostBlock];
    for (int i = 0; i < round_up(block.count, kStretch); ++i) {
      const K key = softmax.key(block.raws[i]);
      const float depth = softmax.depth(depth_bins.top, softmax.value(block.raws[i]));
      const float measure = kWeighs ? softmax.weight(depth) : 1;
      numbers[i] = depth_bins.of(softmax, key, depth);
      measures[i] = last.covers(key, i) ? measure : 0;
    }
#pragma clang loop vectorize(disable)
    for (int i = 0; i < block.count; ++i) bins[numbers[i]] += u64(i64(measures[i]));
  }

  void histogram() {
    const int count = plan_.sizes.bins();
    for (int worker = 0; worker < threads_; ++worker) std::fill_n(space(worker).bins, count, 0);
    for_each_block([&](int worker, const Block &block) {
      u64 *bins = space(worker).bins;
      if (search_.pass == top_p::TopPPass::depths)
        return search_.weighs ? sum_by_depths<true>(block, bins)
                              : sum_by_depths<false>(block, bins);
      for_each_in_window(block, [&](K key, i64 index) {
        bins[search_.bin_of(key, index)] += search_.weighs ? mass(key) : 1;
      });
    });

    u64 *bins = space(0).bins;
    for (int worker = 1; worker < threads_; ++worker)
      std::transform(bins, bins + count, space(worker).bins, bins, std::plus());
    const u64 total = std::reduce(bins, bins + count), rank = search_.wanted_of(total) - 1;
    const Bin<u64> bin =
        total == 0 ? Bin<u64>{} : find_bin(rank, 0, count, [&](int b) { return bins[b]; });
    search_.after_histogram(rows_, plan_.sizes, total, bin);
  }

  void write(const Block &block) const {
    const top_p::Softmax<K> softmax = rows_.softmax;
    const top_p::Place<K, i32> last = search_.last.from(block.start);
    const i64 step = rows_.input.rows.out_step;
    const K fill = rows_.fill;
    const int count = block.count;
    K staged[kHostBlock], *values = values_ + block.start * step;
    K *HWY_RESTRICT to = step == 1 ? values : staged;
    for (int i = 0; i < count; ++i) {
      const K raw = block.raws[i];
      to[i] = last.covers(softmax.key(raw), i) ? raw : fill;
    }
    for (int i = 0; step != 1 && i < count; ++i) values[never_gathered(i * step)] = to[i];
  }

  void sift() {
    top_p::Listed *list = space(0).list;
    const i64 room = plan_.sizes.list_length;
    i64 listed = 0;
    const bool is_open =
        search_.passed.key != search_.last.key || search_.passed.index != search_.last.index;
    for_each_block([&](int, const Block &block) {
      write(block);
      if (!is_open) return;
      for_each_in_window(block, [&](K key, i64 index) {
        const i64 slot = threads_ > 1 ? std::atomic_ref(listed).fetch_add(1) : listed++;
        if (slot < room) list[slot] = {key, index, mass(key)};
      });
    });

    const i64 count = least(listed, room);
    std::sort(list, list + count, [](const top_p::Listed &a, const top_p::Listed &b) {
      return a.key != b.key ? a.key < b.key : a.index < b.index;
    });
    i64 counted = 0, kept = 0;
    u64 counted_mass = 0;
    while (counted < count && search_.is_counted(counted)) counted_mass += list[counted++].mass;
    const u64 wanted = search_.mass_to_list(counted_mass);
    for (u64 reached = 0; kept < counted && reached < wanted;) reached += list[kept++].mass;
    for (i64 i = kept; i < count; ++i)
      values_[never_gathered(list[i].index * rows_.input.rows.out_step)] = rows_.fill;
  }

  u64 mass(K key) const { return rows_.softmax.mass(search_.depth_bins.top, key); }

  const top_p::TopPRows<K> &rows_;
  const host_top_p_histogram::Strategy &plan_;
  const i64 space_bytes_;
  char *const workspace_;
  const int threads_;
  const i64 number_;
  const Row<K> row_;
  K *const values_;
  top_p::CutSearch<K> search_{};
};

template <class K>
void run_strategy(const host_top_p_histogram::Strategy &plan, const Job<op::KeepTop> &job) {
  if constexpr (sizeof(K) > 1) {
    const top_p::TopPRows<K> top_p_rows(job);
    share(plan.split ? 1 : plan.threads, job.rows.count, [&](int worker, i64 row) {
      HostTopPPasses<K>(top_p_rows, plan, job.workspace, worker, plan.split ? plan.threads : 1, row)
          .run();
    });
  }
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
