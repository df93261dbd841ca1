#pragma once

#include "algorithms/windows/gpu/slide/plan.hpp"
#include "primitives/gpu/group.hpp"
#include "primitives/sorting_network.hpp"

namespace sel::slide {

// For windows of up to N elements. Shorter ones are filled up with kMaxKey.
template <class K, class Real, int N> struct SlideWindow {
  static constexpr int kRun = run_of(sizeof(K));
  static constexpr int kSpare = greatest(N, 32) + 1; // keys after a piece's own; odd, for the banks
  static constexpr int kResults = kGroup * kRun + kMostRows;
  static constexpr int kResident = N * sizeof(Shuffled<K>) <= 48 ? 5 : N * sizeof(K) <= 128 ? 3 : 2;

  Rolling<K, Real> rolling;
  int team;
  Divisor pieces;

  struct Local {
    K keys[kGroup * kRun + kMostRows * kSpare];
    K low[kResults], high[kResults];
    u8 valid[kResults];
    // By the count of valid elements.
    u8 low_rank[N + 1], high_rank[N + 1];
    Real weight[N + 1];
    Votes negative_zero;
  };

  // The piece of a row that an item works on, and which member of its team it is.
  struct Seat {
    int slot, member;
    i64 row;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const Rows &rows = rolling.rows;
    const auto [band, piece] = pieces.divide(g.index());
    const i64 first = piece * team * kRun, first_row = band * (kGroup >> lowest_bit(team));
    const int count = int(least<i64>(team * kRun, rows.length - first));
    const auto seat = [&](bool across_rows) SEL_INLINED {
      const int shift = lowest_bit(across_rows ? kGroup / team : team);
      const int outer = g.id() >> shift, inner = g.id() & low_bits(shift);
      const int slot = across_rows ? inner : outer;
      return Seat{slot, across_rows ? outer : inner, first_row + slot};
    };

    const Seat loader = seat(rows.are_columns());
    const bool has_negative_zero =
        local.negative_zero.any(g, loader.row < rows.count && load(local, loader, first, count));

#pragma unroll 1
    for (int target = 0; target < rolling.query.count; ++target) {
      g = g.afresh(target);
      if (g.id() <= rolling.lines.axis.size) {
        const Position position = rolling.position(target, g.id());
        local.low_rank[g.id()] = u8(position.low);
        local.high_rank[g.id()] = u8(position.high);
        local.weight[g.id()] = weight_from_bits<Real>(position.weight);
      }
      g.barrier();

      const Seat slider = seat(false);
      if (slider.row < rows.count && slider.member * kRun < count)
        slide(local, slider, first, count);
      g.barrier();

      const Seat storer = seat(rows.out_step != 1);
      if (storer.row < rows.count)
        store(local, storer, target, first, count, has_negative_zero && rolling.picks());
      g.barrier();
    }
  }

private:
  SEL_DEVICE int keys_at(Seat seat) const { return seat.slot * (team * kRun + kSpare); }
  SEL_DEVICE int results_at(Seat seat) const { return seat.slot * (team * kRun + 1); }

  // Returns whether it met a negative zero.
  SEL_DEVICE bool load(Local &local, Seat seat, i64 first, int count) const {
    const Lines<K> &lines = rolling.lines;
    const WindowAxis &axis = lines.axis;
    const K *line = rolling.lines.data + rolling.rows.origin(seat.row).in;
    K *to = local.keys + keys_at(seat);
    bool found = false;
    int next = seat.member;
    if (axis.are_inside(first, team * kRun)) {
      const K *at = line + (first - axis.before + next) * axis.step;
      K keys[kRun];
      repeat(Unrolled<kRun>{}, [&](int j) { keys[j] = at[j * team * axis.step]; });
      repeat(Unrolled<kRun>{}, [&](int j) { found |= lines.is_negative_zero(keys[j]); });
      lines.codec.encode(keys, keys, Unrolled<kRun>{});
      repeat(Unrolled<kRun>{}, [&](int j) { to[next + j * team] = keys[j]; });
      next += team * kRun;
    }
#pragma unroll 1
    for (; next < count + int(axis.size) - 1; next += team) {
      const K raw = lines.raw(line, first + next);
      found |= lines.is_negative_zero(raw);
      to[next] = lines.codec.encode(raw);
    }
    return found;
  }

  SEL_DEVICE void slide(Local &local, Seat seat, i64 first, int count) const {
    using Word = Shuffled<K>;
    constexpr Word kLast = kMaxKey<K>;
    const WindowAxis &axis = rolling.lines.axis;
    const int size = int(axis.size), own = seat.member * kRun, steps = least(kRun, count - own);
    const K *keys = local.keys + keys_at(seat) + own;

    Word window[N];
    int below_last = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const Word key = keys[least(i, size - 1)];
      window[i] = i < size ? key : kLast;
      below_last += window[i] != kLast;
    }
    sort_network<0, N>(window, OrderByLess{});

#pragma unroll 1
    for (int step = 0;; ++step) {
      const int valid =
          rolling.lines.codec.can_be_missing() ? below_last : int(axis.present(first + own + step));
      const int low = local.low_rank[valid], high = local.high_rank[valid];
      const int at = results_at(seat) + own + step;
      local.valid[at] = u8(valid);
      local.high[at] = local.low[at] = K(item_at<N>(window, low));
      if (high != low) local.high[at] = K(item_at<N>(window, high));
      if (step + 1 == steps) return;

      // The keys above the one that leaves move down, and those above the one that enters move up.
      const Word leaving = keys[step], entering = keys[step + size];
      below_last += (entering != kLast) - (leaving != kLast);
      Word lower = 0;
#pragma unroll
      for (int i = 0; i + 1 < N; ++i) {
        const Word here = window[i], above = window[i + 1];
        const Word stays = here < leaving ? here : above;
        window[i] = greatest(lower, least(stays, entering));
        lower = stays;
      }
      window[N - 1] = greatest(lower, entering);
    }
  }

  SEL_DEVICE void store(Local &local, Seat seat, int target, i64 first, int count,
                        bool signs_matter) const {
    const Origin origin = rolling.rows.origin(seat.row);
    const i64 step = rolling.rows.out_step;
    i64 out = origin.out + target * rolling.target_step + (first + seat.member) * step;
#pragma unroll 1
    for (int i = seat.member; i < count; i += team, out += team * step) {
      const int at = results_at(seat) + i, valid = local.valid[at];
      const K low = local.low[at];
      if (valid < rolling.min_count) {
        rolling.write_nothing(out);
      } else if (signs_matter && rolling.lines.is_zero(low)) {
        rolling.write_bits(
            out, rolling.zero_at(local.low_rank[valid], rolling.lines.data + origin.in, first + i));
      } else {
        rolling.write_keys(out, low, local.high[at], local.weight[valid]);
      }
    }
  }
};

template <int N = 6, class B, class K, class Real>
void launch_smallest(B &backend, const Strategy &plan, const Rolling<K, Real> &rolling) {
  if constexpr (N < kPolicy.slide_items(sizeof(K))) {
    constexpr int kNext = N == 6 ? 12 : N == 12 ? 20 : N == 20 ? 32 : kLongestWindow;
    if (rolling.lines.axis.size > N) return launch_smallest<kNext>(backend, plan, rolling);
  }
  backend.groups(SlideWindow<K, Real, N>{rolling, plan.team, Divisor(plan.pieces)},
                 ceil_div(rolling.rows.count, kGroup / plan.team) * plan.pieces, kGroup);
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Roll> &job) {
  with_rolling<K>(job, [&](const auto &rolling) { launch_smallest(backend, plan, rolling); });
}

} // namespace sel::slide
