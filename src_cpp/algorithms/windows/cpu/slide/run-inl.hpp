// A thread takes a strip of lanes at a time, and goes along it in blocks of steps.
#include "algorithms/windows/cpu/ranked/roll-inl.hpp"
#include "algorithms/windows/cpu/slide/plan.hpp"
#include "algorithms/windows/cpu/windows-inl.hpp"
#include "primitives/cpu/grid-inl.hpp"
#include "primitives/cpu/threads.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// Lane w has the results from `first + w * shift` on, of the row that is w * `across` further on.
struct Strip {
  Origin origin;
  Origin across;
  i64 first;
  i64 shift;
  int lanes;
  i64 results; // of each lane, unless its row ends sooner

  i64 first_of(int lane) const { return first + lane * shift; }
};

// For up to Targets quantiles.
template <class K, class Real, int Targets> class Slider {
  static constexpr int kLanes = host_slide::lanes_of(sizeof(K));
  static constexpr int kSteps = host_slide::kSteps;

public:
  Slider(const Rolling<K, Real> &rolling, const host_slide::Space &space, int ring_steps,
         const Strip &strip)
      : rolling_(rolling), lines_(rolling.lines), strip_(strip), size_(int(lines_.axis.size)),
        ring_steps_(ring_steps), ring_(static_cast<K *>(space.ring)),
        windows_(static_cast<K *>(space.windows)), results_(space.results), wanted_(rolling, 0) {}

  // The windows start out full of missing keys, which the first steps push out. It gives up, and
  // returns false, if it picks a zero that may be negative.
  bool run() {
    std::fill_n(ring_, ring_steps_ * kLanes, kMaxKey<K>);
    std::fill_n(windows_, (size_ + 1) * kLanes, kMaxKey<K>);
    const i64 places = strip_.results + size_ - 1;
    for (i64 first = 0; first < places; first += kSteps) {
      const int count = int(least<i64>(kSteps, places - first)), slot = int(first % ring_steps_);
      read(first, count, ring_ + slot * kLanes);
      const int filling = int(clamped<i64>(size_ - 1 - first, 0, count));
      for (int step = 0; step < filling; ++step) slide(slot + step);
      if (filling == count) continue;
      const i64 result = first + filling - (size_ - 1);
      if (rolling_.picks()) {
        pick(slot + filling, result, count - filling);
        for (int target = 0; has_negative_zero_ && target < targets(); ++target) {
          if (contains(results<K>(target), (count - filling) * kLanes, K(0))) return false;
        }
      } else {
        interpolate(slot + filling, result, count - filling);
      }
      for (int target = 0; target < targets(); ++target) write(target, result, count - filling);
    }
    return true;
  }

private:
  int targets() const { return Targets == 1 ? 1 : rolling_.query.count; }

  template <class T> T *results(int target) const {
    return reinterpret_cast<T *>(static_cast<u64 *>(results_) + target * kSteps * kLanes);
  }

  const K *line(int lane) const {
    return rolling_.lines.data + strip_.origin.in + lane * strip_.across.in;
  }

  HWY_NOINLINE void read(i64 first, int count, K *keys) {
    const WindowAxis &axis = lines_.axis;
    const i64 start = strip_.first + first - axis.before; // the index of the first lane's element
    const int begin = int(clamped<i64>(-start, 0, count));
    const int end =
        int(clamped<i64>(axis.length - start - (strip_.lanes - 1) * strip_.shift, begin, count));
    if (begin < end) {
      const Steps steps{axis.step, strip_.across.in + strip_.shift * axis.step};
      const K *from = line(0) + (start + begin) * axis.step;
      copy_grid(from, steps, keys + begin * kLanes, {kLanes, 1}, end - begin, strip_.lanes);
      if (lines_.mask) apply_mask(from, steps, end - begin, keys + begin * kLanes);
      prefetch_next(from, steps, end - begin);
    }
    for (int step = 0; step < count; ++step) {
      if (step >= begin && step < end) continue;
      for (int w = 0; w < strip_.lanes; ++w)
        keys[step * kLanes + w] = read_place(lines_, line(w), strip_.first_of(w) + first + step);
    }
    if (rolling_.picks() && lines_.codec.floating)
      has_negative_zero_ |= contains(keys, count * kLanes, kSignBit<K>);
    lines_.codec.encode(keys, keys, count * kLanes);
  }

  HWY_NOINLINE void apply_mask(const K *block, Steps steps, int count, K *raw) const {
    u8 flags[kSteps * kLanes] = {};
    copy_grid(lines_.mask + (block - lines_.data), steps, flags, {kLanes, 1}, count, strip_.lanes);
    const K missing = lines_.codec.decode(kMaxKey<K>);
    for (int i = 0; i < count * kLanes; ++i) raw[i] = flags[i] ? missing : raw[i];
  }

  // The hardware follows neither so many streams, nor such long steps.
  void prefetch_next(const K *block, Steps steps, int count) const {
    if (steps.a == 1) {
      for (int w = 0; w < strip_.lanes; ++w) prefetch<2>(block + count + w * steps.b, kSteps);
    } else if (steps.b == 1) {
      for (int step = 0; step < count; ++step)
        prefetch<2>(block + step * steps.a + kLanes, kLanes + 1);
    }
  }

  // The keys above the one that leaves move down, and those above the one that enters move up.
  HWY_INLINE void slide(int slot) {
    const Tag<K> d;
    const int size = size_, left = slot - size + (slot < size ? ring_steps_ : 0);
    const auto last = hn::Set(d, kMaxKey<K>);
    const K *ring = ring_;
    K *windows = windows_;
    for (int w = 0, lanes = strip_.lanes; w < lanes; w += hn::Lanes(d)) {
      const auto leaving = hn::Load(d, ring + left * kLanes + w);
      const auto entering = hn::Load(d, ring + slot * kLanes + w);
      auto lower = hn::Zero(d), here = hn::Load(d, windows + w);
#pragma unroll 4
      for (int i = 0; i < size; ++i) {
        const auto above = hn::Load(d, windows + (i + 1) * kLanes + w);
        const auto stays = hn::IfThenElse(hn::Lt(here, leaving), here, above);
        hn::Store(hn::Max(lower, hn::Min(stays, entering)), d, windows + i * kLanes + w);
        lower = stays;
        here = above;
      }
      const auto change = hn::Sub(hn::VecFromMask(d, hn::Eq(entering, last)),
                                  hn::VecFromMask(d, hn::Eq(leaving, last)));
      hn::Store(hn::Add(hn::Load(d, below_last_ + w), change), d, below_last_ + w);
    }
  }

  HWY_INLINE bool are_all_valid(i64 result) const {
    if (lines_.codec.can_be_missing())
      return !contains(windows_ + (size_ - 1) * kLanes, strip_.lanes, kMaxKey<K>);
    return lines_.axis.present(strip_.first + result) == size_ &&
           lines_.axis.present(strip_.first_of(strip_.lanes - 1) + result) == size_;
  }

  HWY_INLINE i64 count_valid(int lane, i64 result) const {
    if (lines_.codec.can_be_missing()) return below_last_[lane];
    return greatest<i64>(lines_.axis.present(strip_.first_of(lane) + result), 0);
  }

  // These two make `count` steps, and leave a line of results for each.

  HWY_NOINLINE void pick(int slot, i64 first, int count) {
    for (int step = 0; step < count; ++step) {
      slide(slot + step);
      const bool are_alike = are_all_valid(first + step) && size_ >= rolling_.min_count;
      for (int target = 0; target < targets(); ++target) {
        K *to = results<K>(target) + step * kLanes;
        if (are_alike) {
          decode_keys(lines_.codec, windows_ + wanted_(target, size_).low * kLanes, to, kLanes);
          continue;
        }
        for (int w = 0; w < strip_.lanes; ++w) {
          const auto &ranks = wanted_(target, count_valid(w, first + step));
          const K key =
              ranks.weight == wanted_.kNothing ? kMaxKey<K> : windows_[ranks.low * kLanes + w];
          to[w] = lines_.codec.decode(key);
        }
      }
    }
  }

  HWY_NOINLINE void interpolate(int slot, i64 first, int count) {
    Rolling<K, Real> into_results = rolling_;
    Blends<K, Real> all_blends[Targets];
    std::fill_n(all_blends, targets(), Blends<K, Real>{});
    for (int step = 0, filled = 0; step < count; ++step) {
      slide(slot + step);
      const bool are_alike = are_all_valid(first + step);
      const bool is_full = filled + kLanes == Blends<K, Real>::kSize || step + 1 == count;
      for (int target = 0; target < targets(); ++target) {
        Blends<K, Real> &blends = all_blends[target];
        if (are_alike) {
          const auto ranks = wanted_(target, size_);
          std::memcpy(blends.low + filled, windows_ + ranks.low * kLanes, kLanes * sizeof(K));
          std::memcpy(blends.high + filled, windows_ + ranks.high * kLanes, kLanes * sizeof(K));
          std::fill_n(blends.weights + filled, kLanes, ranks.weight);
        } else {
          for (int w = 0; w < strip_.lanes; ++w) {
            const auto &ranks = wanted_(target, count_valid(w, first + step));
            blends.low[filled + w] = windows_[ranks.low * kLanes + w];
            blends.high[filled + w] = windows_[ranks.high * kLanes + w];
            blends.weights[filled + w] = ranks.weight;
          }
        }
        if (!is_full) continue;
        into_results.blender.values = results<Real>(target);
        write_blends(into_results, blends, filled + kLanes, step * kLanes - filled, 1);
      }
      filled = is_full ? 0 : filled + kLanes;
    }
  }

  // Only the last lane can run out of results.
  HWY_NOINLINE void write(int target, i64 first, int count) const {
    const i64 step = lines_.axis.out_step;
    const i64 left = lines_.axis.length - strip_.first_of(strip_.lanes - 1) - first;
    const int whole = int(clamped<i64>(left, 0, count));
    const Steps steps{step, strip_.across.out + strip_.shift * step};
    const auto copy = [&]<class T>(T *values) {
      const T *from = results<T>(target);
      T *to = values + target * rolling_.target_step + strip_.origin.out +
              (strip_.first + first) * step;
      copy_grid(from, {kLanes, 1}, to, steps, whole, strip_.lanes);
      if (whole == count) return;
      copy_grid(from + whole * kLanes, {kLanes, 1}, to + whole * step, steps, count - whole,
                strip_.lanes - 1);
    };
    if (rolling_.keeps_dtype()) return copy(static_cast<K *>(rolling_.blender.values));
    copy(static_cast<BitsOf<Real> *>(rolling_.blender.values));
  }

  const Rolling<K, Real> &rolling_;
  const Lines<K> lines_;
  const Strip strip_;
  const int size_, ring_steps_;
  K *const ring_, *const windows_;
  void *const results_;
  WantedRanks<K, Real, Targets> wanted_;
  alignas(64) K below_last_[kLanes] = {}; // each window's keys that are less than kMaxKey
  bool has_negative_zero_ = false;
};

template <class K, class Real>
void roll_lane_by_lane(const Rolling<K, Real> &rolling, const host_ranked::Strategy &plan,
                       const host_ranked::Space &space, const Strip &strip) {
  const WindowAxis &axis = rolling.lines.axis;
  const i64 piece = plan.piece(axis);
  for (int w = 0; w < strip.lanes; ++w) {
    const Origin row{strip.origin.in + w * strip.across.in,
                     strip.origin.out + w * strip.across.out};
    const i64 end = least(strip.first_of(w) + strip.results, axis.length);
    for (i64 first = strip.first_of(w); first < end; first += piece)
      roll_over_tile(rolling, space, row, first, least(piece, end - first));
  }
}

// Tasks that follow each other have neighbouring rows, which may share cache lines.
inline Strip strip_of(const host_slide::Strategy &plan, const Rows &rows, int lanes, i64 task) {
  const Dimension across = rows.batch[0];
  const i64 band = task % plan.bands, pieces = ceil_div(rows.length, plan.piece);
  const i64 first = task / plan.bands % pieces * plan.piece, outer = task / plan.bands / pieces;
  const i64 results = least(plan.piece, rows.length - first);
  if (plan.across_rows) {
    const int count = int(least<i64>(lanes, across.size - band * lanes));
    return {rows.origin(outer * across.size + band * lanes),
            {across.in, across.out},
            first,
            0,
            count,
            results};
  }
  const i64 run = ceil_div(results, lanes);
  return {rows.origin(outer * across.size + band),
          {0, 0},
          first,
          run,
          int(ceil_div(results, run)),
          run};
}

template <class K> void run_strategy(const host_slide::Strategy &plan, const Job<op::Roll> &job) {
  const Rows &rows = job.rows;
  const i64 tasks =
      rows.count / rows.batch[0].size * plan.bands * ceil_div(rows.length, plan.piece);
  const i64 space_bytes = plan.space(job, nullptr).bytes;
  with_rolling<K>(job, [&]<class Real>(const Rolling<K, Real> &rolling) {
    share(plan.threads, tasks, [&](int worker, i64 task) {
      const auto space = plan.space(job, static_cast<char *>(job.workspace) + worker * space_bytes);
      const Strip strip = strip_of(plan, rows, host_slide::lanes_of(sizeof(K)), task);
      const bool is_done =
          rolling.query.count == 1
              ? Slider<K, Real, 1>(rolling, space, plan.ring_steps, strip).run()
              : Slider<K, Real, kHostTargets>(rolling, space, plan.ring_steps, strip).run();
      if (!is_done)
        roll_lane_by_lane(rolling, plan.for_zeros, plan.for_zeros.space(job, space.for_zeros),
                          strip);
    });
  });
}

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
