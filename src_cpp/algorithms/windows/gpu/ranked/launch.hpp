#pragma once

#include "algorithms/windows/gpu/ranked/tile.hpp"

namespace sel::ranked {

// Line r has the positions below 32 r, and line kFine + c those that leave a remainder below c. So
// three lines give the positions below any one, and a window is the difference of two such sets.
template <class K, class Real, bool TakesBand> struct RankedRoll {
  static constexpr int kFine = kWords + 1;
  static constexpr int kResident = 5;

  struct Local {
    RankedTile<K> tile;
    u16 offsets[TakesBand ? kBand : 1]; // of the band's elements, in the core
  };

  Rolling<K, Real> rolling;
  int first_target, targets;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const Lines<K> &lines = rolling.lines;
    RankedTile<K> &tile = local.tile;
    const int size = TakesBand ? kBandedSize : int(lines.axis.size), windows = kTile - size + 1;
    const int left_out = int(lines.axis.size) - size;
    const i64 first = g.index() * windows;

    Band band{};
    if constexpr (TakesBand) {
      // If the core runs into the next row, then no window of this tile has a result.
      const auto spot = rolling.spot(first + windows - 1);
      const Core<K, Real> core{rolling, spot.line, spot.place, kBand + left_out};
      if (spot.place + core.length > lines.axis.places()) return;
      band = core.find_band(g, tile.band, first_target, local.offsets);
    }
    // From a position of the tile to the distance from its first element.
    const auto distance = [&](int position) SEL_INLINED {
      const int slot = position - (windows - 1);
      if (!TakesBand || slot < 0) return position;
      if (slot >= kBand) return position + left_out;
      return windows - 1 + least<int>(local.offsets[slot], kBand + left_out - 1);
    };

    const int below_last = tile.build(
        g,
        [&](int position)
            SEL_INLINED { return lines.codec.encode(rolling.raw_at(first + distance(position))); },
        [&](int position, auto cover) SEL_INLINED {
          cover(position / 32 + 1, kFine);
          cover(kFine + position % 32 + 1, kLines);
        });
    const auto below = [&](u32 position, int part) SEL_INLINED {
      const u32 line = position / 32;
      return tile.table[line][part] |
             (tile.table[line + 1][part] & tile.table[kFine + position % 32][part]);
    };

#pragma unroll 1
    for (int target = first_target; target < first_target + targets; ++target) {
      g = g.afresh(target);
      for (int start = g.id(); start < windows; start += kGroup) {
        const auto spot = rolling.spot(first + start);
        if (!rolling.has_result(spot)) continue;
        const i64 out = spot.out + target * rolling.target_step;
        RankSet members([&](int part)
                            SEL_INLINED { return below(start + size, part) ^ below(start, part); });
        const int valid = lines.codec.can_be_missing()
                              ? size - members.count(below_last, kTile) + band.valid_left_out()
                              : int(lines.axis.present(spot.place));
        if (valid < rolling.min_count) {
          rolling.write_nothing(out);
          continue;
        }
        const auto take = [&](i64 before) SEL_INLINED {
          // Only an input that changes can put the rank outside the shortened window.
          const int rank = members.rank_after(clamped(int(before) - band.skipped, 0, size - 1));
          return lines.raw(spot.line, spot.place + distance(tile.positions[rank]) - start);
        };
        const Position position = rolling.position(target, valid);
        const K low = take(position.low);
        const K high = position.high == position.low ? low : take(position.high);
        rolling.write_elements(out, low, high, position);
      }
    }
  }
};

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Roll> &job) {
  const i64 size = job.request.axis.size, starts = sequence_length(job) - size + 1;
  const int targets = job.request.query.count;
  with_rolling<K>(job, [&]<class Real>(const Rolling<K, Real> &rolling) {
    if (!plan.takes_band) {
      return backend.groups(RankedRoll<K, Real, false>{rolling, 0, targets},
                            ceil_div(starts, kTile - size + 1), kGroup);
    }
    for (int target = 0; target < targets; ++target) {
      backend.groups(RankedRoll<K, Real, true>{rolling, target, 1}, ceil_div(starts, kBandWindows),
                     kGroup);
    }
  });
}

} // namespace sel::ranked
