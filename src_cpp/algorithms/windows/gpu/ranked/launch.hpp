#pragma once

#include "algorithms/windows/gpu/ranked/tile.hpp"
#include "algorithms/windows/rolling.hpp"

namespace sel::ranked {

// Line r has the positions below 32 r, and line kFine + c those that leave a remainder below c. So
// three lines give the positions below any one, and a window is the difference of two such sets.
template <class K, class Real> struct RankedRoll {
  static constexpr int kFine = kWords + 1;
  static constexpr int kResident = 5;
  using Local = RankedTile<K>;

  Rolling<K, Real> rolling;

  template <class G> SEL_DEVICE void operator()(G &g, Local &tile) const {
    const Lines<K> &lines = rolling.lines;
    const int size = int(lines.axis.size), windows = kTile - size + 1;
    const i64 first = g.index() * windows;
    const int below_last = tile.build(
        g,
        [&](int position)
            SEL_INLINED { return lines.codec.encode(rolling.raw_at(first + position)); },
        [&](int position, auto cover) SEL_INLINED {
          cover(position / 32 + 1, kFine);
          cover(kFine + position % 32 + 1, kLines);
        });
    const auto below = [&](u32 position, int part) SEL_INLINED {
      const u32 line = position / 32;
      return tile.table[line][part] |
             (tile.table[line + 1][part] & tile.table[kFine + position % 32][part]);
    };

    for (int start = g.id(); start < windows; start += kGroup) {
      const auto spot = rolling.spot(first + start);
      if (!rolling.has_result(spot)) continue;
      const auto parts = [&](int part)
                             SEL_INLINED { return below(start + size, part) ^ below(start, part); };
      const int valid = lines.codec.can_be_missing()
                            ? size - RankSet(parts).count(below_last, kTile)
                            : int(lines.axis.present(spot.place));
#pragma unroll 1
      for (int target = 0; target < rolling.query.count; ++target) {
        const i64 out = spot.out + target * rolling.target_step;
        if (valid < rolling.min_count) {
          rolling.write_nothing(out);
          continue;
        }
        RankSet members(parts);
        const auto take = [&](i64 before) SEL_INLINED {
          const int rank = members.rank_after(int(before));
          return lines.raw(spot.line, spot.place + tile.positions[rank] - start);
        };
        const Position position = rolling.position(target, valid);
        const K low = take(position.low);
        const K high = position.high == position.low ? low : take(position.high);
        rolling.write_elements(out, low, high, position);
      }
    }
  }
};

template <class K, class B> void launch(B &backend, const Strategy &, const Job<op::Roll> &job) {
  const i64 size = job.request.axis.size, starts = sequence_length(job) - size + 1;
  with_rolling<K>(job, [&]<class Real>(const Rolling<K, Real> &rolling) {
    backend.groups(RankedRoll<K, Real>{rolling}, ceil_div(starts, kTile - size + 1), kGroup);
  });
}

} // namespace sel::ranked
