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
      RankSet members([&](int part)
                          SEL_INLINED { return below(start + size, part) ^ below(start, part); });
      const int valid = lines.codec.can_be_missing() ? size - members.count(below_last, kTile)
                                                     : int(lines.axis.present(spot.place));
      if (valid < rolling.min_count) {
        rolling.write_nothing(spot.out);
        continue;
      }
      const auto take = [&](i64 before) SEL_INLINED {
        const int rank = members.rank_after(int(before));
        return lines.raw(spot.line, spot.place + tile.positions[rank] - start);
      };
      const Position position = rolling.position(valid);
      const K low = take(position.low);
      const K high = position.high == position.low ? low : take(position.high);
      rolling.write_elements(spot.out, low, high, position);
    }
  }
};

// There is a line for each result along each axis, which has the positions that its window reaches
// along that axis. A window is what three such lines have in common.
template <class K> struct RankedFilter {
  static constexpr int kResident = 5;
  using Local = RankedTile<K>;

  // Numbers the points of a box in C order.
  struct Box {
    Divisor y, x;
    int count;

    template <class T>
    explicit Box(Triple<T> sizes) : y(sizes.y), x(sizes.x), count(int(sizes.product())) {}

    SEL_FN Triple<int> operator[](int number) const {
      const auto [line, i] = x.divide(number);
      const auto [k, j] = y.divide(line);
      return {int(k), int(j), int(i)};
    }
  };

  Filtering<K> filtering;
  Tiling tiling;
  Box places, results;

  template <class G> SEL_DEVICE void operator()(G &g, Local &tile) const {
    const Lines<K> &lines = filtering.lines;
    const FilterTile own = tiling[g.index()];
    const Origin image = filtering.images.origin(own.image);
    const Triple<int> counts = tiling.results, first_line{0, counts.z, counts.z + counts.y};
    const auto in_image = [&](Triple<int> at) SEL_INLINED {
      return Triple<i64>{own.corner.z + at.z, own.corner.y + at.y, own.corner.x + at.x};
    };
    const auto raw_at = [&](int position) SEL_INLINED {
      return filtering.raw(image, in_image(places[position]));
    };

    const int below_last = tile.build(
        g,
        [&](int position) SEL_INLINED {
          return position < places.count ? lines.codec.encode(raw_at(position)) : kMaxKey<K>;
        },
        [&](int position, auto cover) SEL_INLINED {
          if (position >= places.count) return;
          const auto along = [&](int line, int place, i64 size, int count) SEL_INLINED {
            cover(line + greatest(place - int(size) + 1, 0), line + least(place + 1, count));
          };
          const Triple<int> at = places[position];
          along(first_line.z, at.z, filtering.z.size, counts.z);
          along(first_line.y, at.y, filtering.y.size, counts.y);
          along(first_line.x, at.x, lines.axis.size, counts.x);
        });

    for (int result = g.id(); result < results.count; result += kGroup) {
      const Triple<int> at = results[result];
      if (!filtering.has_result(in_image(at))) continue;
      RankSet members([&](int part) SEL_INLINED {
        return tile.table[first_line.z + at.z][part] & tile.table[first_line.y + at.y][part] &
               tile.table[first_line.x + at.x][part];
      });
      const int missing =
          lines.codec.can_be_missing() ? members.count(below_last, places.count) : 0;
      const K raw =
          raw_at(tile.positions[members.rank_after((int(filtering.area()) - missing) / 2)]);
      *filtering.result(image, in_image(at)) = lines.picked(lines.codec.encode(raw), raw);
    }
  }
};

template <class K, class B> void launch(B &backend, const Strategy &, const Job<op::Roll> &job) {
  const i64 size = job.request.axis.size, starts = sequence_length(job) - size + 1;
  with_rolling<K>(job, [&]<class Real>(const Rolling<K, Real> &rolling) {
    backend.groups(RankedRoll<K, Real>{rolling}, ceil_div(starts, kTile - size + 1), kGroup);
  });
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Filter> &job) {
  using Box = typename RankedFilter<K>::Box;
  const Tiling tiling(job, plan.results);
  backend.groups(
      RankedFilter<K>{Filtering<K>(job), tiling, Box(tiling.span(job.request)), Box(plan.results)},
      tiling.count(), kGroup);
}

} // namespace sel::ranked
