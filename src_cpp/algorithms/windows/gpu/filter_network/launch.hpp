#pragma once

#include "algorithms/mode/commonest.hpp"
#include "algorithms/windows/gpu/filter_network/pairs.hpp"
#include "algorithms/windows/gpu/filter_network/plan.hpp"
#include "algorithms/windows/square_median.hpp"
#include "primitives/gpu/group.hpp"

namespace sel::filter_network {

// For up to N cells, of which the first `Sure` are never padding. A Side that is not 0 makes it the
// median of that square.
template <class K, int N, int Sure, int Side = 0> struct NetworkFilter {
  using Word = Shuffled<K>;

  static constexpr bool kHasPairs = Side == 0;
  static constexpr int kSquareLines = square_lines_per_item(sizeof(K));
  static constexpr int kLoads = Side ? kSquareLines + Side / 2 : kBatch; // at once
  static constexpr int kKeys = Side ? 2 * kLoads * kSquareColumns : tile_keys(sizeof(K));
  static constexpr int kResident = Side == 0        ? (N * sizeof(Word) <= 128 ? 4 : 2)
                                   : sizeof(K) == 8 ? (Side == 7 ? 1 : 2)
                                                    : 5 - Side / 2;

  Filtering<K> filtering;
  Tiling tiling;
  TileShape shape;
  NetworkWindow<N> window;
  WindowPair<kHasPairs ? N : kLeastNetwork> pair;

  using Signs = std::conditional_t<(kLoads > 32), u64, std::conditional_t<(kLoads > 8), u32, u8>>;

  struct Local {
    K keys[kKeys];
    Signs negative_zeros[kKeys / kLoads]; // a bit for each line of a batch, by batch and column
    u16 offsets[N];                       // the window's, where a variable may index them
    Votes irregular;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const FilterTile tile = tiling[g.index()];
    const Origin image = filtering.images.origin(tile.image);
    const int column = g.id() & (columns() - 1), member = g.id() >> lowest_bit(columns());
    if (g.id() == 0) repeat(Unrolled<N>{}, [&](int i) { local.offsets[i] = offset(i); });
    const bool is_irregular = local.irregular.any(
        g, load(local, image, tile.corner + Triple<int>{0, 0, column}, member, column));

    const Triple<int> counts = filtering.results_from(tile.corner, tiling.results);
    if (column >= counts.x) return;
    if constexpr (Side != 0) {
      const int top = member * kSquareLines, count = least(kSquareLines, counts.y - top);
      if (count > 0 && !is_irregular) {
        write_squares<G>(local.keys + top * kSquareColumns + column, count,
                         filtering.result(image, tile.corner + Triple<int>{0, top, column}));
      }
      if (!is_irregular) return;
    }
    for (int z = 0; z < counts.z; ++z) {
      K *results = filtering.result(image, tile.corner + Triple<int>{z, 0, column});
      const int first = z * shape.lines * columns() + column;
      if (kHasPairs && pair.applies && !is_irregular) {
        write_pairs(local.keys + first, member, counts.y, results);
        continue;
      }
#pragma unroll 1
      for (int y = member; y < counts.y; y += members()) {
        const K key = key_of(local.keys + first + y * columns(), is_irregular);
        const bool needs_sign = sizeof(K) > 1 && is_irregular && filtering.lines.is_zero(key);
        results[y * filtering.y.out_step] =
            needs_sign ? zero_of(local, first + y * columns()) : filtering.lines.codec.decode(key);
      }
    }
  }

private:
  SEL_DEVICE int columns() const { return Side ? kSquareColumns : shape.columns; }
  SEL_DEVICE int members() const { return kGroup >> lowest_bit(columns()); } // that share a column

  SEL_DEVICE int offset(int cell) const {
    if constexpr (Side != 0) return cell / Side * kSquareColumns + cell % Side;
    return window.offsets[cell];
  }

  // Fills this member's share of a column. Returns whether it has a missing element or a negative
  // zero.
  SEL_DEVICE bool load(Local &local, Origin image, Triple<i64> top, int member, int column) const {
    if constexpr (Side != 0) {
      return load_batch(local, member, column, image, top + Triple<int>{0, member * kLoads, 0});
    } else {
      bool is_irregular = false;
#pragma unroll 1
      for (int batch = member, z = 0, y = member * kLoads;;
           batch += members(), y += members() * kLoads) {
        for (; y >= shape.lines; y -= shape.lines) ++z;
        if (z >= shape.planes) return is_irregular;
        is_irregular |= load_batch(local, batch, column, image, top + Triple<int>{z, y, 0});
      }
    }
  }

  SEL_DEVICE bool load_batch(Local &local, int batch, int column, Origin image,
                             Triple<i64> top) const {
    const Lines<K> lines = filtering.lines;
    K *to = local.keys + batch * kLoads * columns() + column;
    Signs negative_zeros = 0;
    bool has_missing = false;
    const auto keep = [&](int y, K raw, K key) SEL_INLINED {
      to[y * columns()] = key;
      has_missing |= lines.is_missing(key);
      if (sizeof(K) > 1 && raw == kSignBit<K>) negative_zeros |= Signs(1) << y;
    };
    const i64 x = lines.axis.source(top.x);
    const K *line = filtering.line(image, top.z, top.y);
    if (x >= 0 && line && filtering.y.are_inside(top.y, kLoads)) {
      const K *at = line + x * lines.axis.step;
      K raw[kLoads], keys[kLoads];
      repeat(Unrolled<kLoads>{}, [&](int y) { raw[y] = at[y * filtering.y.step]; });
      lines.codec.encode(raw, keys, Unrolled<kLoads>{});
      repeat(Unrolled<kLoads>{}, [&](int y) { keep(y, raw[y], keys[y]); });
    } else {
#pragma unroll 1
      for (int y = 0; y < kLoads; ++y) {
        const K raw = lines.raw(filtering.line(image, top.z, top.y + y), top.x);
        keep(y, raw, lines.codec.encode(raw));
      }
    }
    local.negative_zeros[batch * columns() + column] = negative_zeros;
    return has_missing || (lines.codec.floating && negative_zeros != 0);
  }

  template <class G> SEL_DEVICE void write_squares(const K *keys, int count, K *results) const {
    const auto key_at = [&](int y, int i)
                            SEL_INLINED { return Word(keys[y * kSquareColumns + i]); };
    const auto write = [&](int y, K key) SEL_INLINED {
      if (y < count) results[y * filtering.y.out_step] = filtering.lines.codec.decode(key);
    };
    if constexpr (sizeof(K) <= 2 && requires(u32 word) { G::order_halves(word, word); }) {
      // The lower half of the lines goes through the networks in the same words as the upper.
      constexpr int kHalf = kSquareLines / 2;
      square_medians<Side, Word>(
          least(count + count % 2, kHalf), [](Word &a, Word &b) { G::order_halves(a, b); },
          [&](int y, int i, Word &both) { both = key_at(y + kHalf, i) * 0x10000 + key_at(y, i); },
          [&](int y, Word both) { write(y, K(both)), write(y + kHalf, K(both >> 16)); });
    } else {
      square_medians<Side, Word>(
          count + count % 2, OrderByLess{},
          [&](int y, int i, Word &key) SEL_INLINED { key = key_at(y, i); }, write);
    }
  }

  // This member's share of a column of `count` results.
  SEL_DEVICE void write_pairs(const K *keys, int member, int count, K *results) const {
    const i64 step = filtering.y.out_step;
    results += 2 * member * step;
#pragma unroll 1
    for (int y = 2 * member; y < count; y += 2 * members(), results += 2 * members() * step) {
      pair.template find<Sure, Word>(keys + y * columns(), [&](int lower, K key) SEL_INLINED {
        if (y + lower < count) results[lower * step] = filtering.lines.codec.decode(key);
      });
    }
  }

  // The result of one window, which starts at `keys`.
  SEL_DEVICE K key_of(const K *keys, bool is_irregular) const {
    const Lines<K> &lines = filtering.lines;
    const int cells = filtering.cells;
    Word sorted[N];
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const Word key = keys[offset(i)];
      sorted[i] = i < Sure || i < cells ? key : kMaxKey<K>;
    }
    int valid = cells;
    if (is_irregular && lines.codec.can_be_missing()) {
      valid = 0;
      repeat(Unrolled<N>{}, [&](int i) { valid += sorted[i] != kMaxKey<K>; });
    }
    sort_network<0, N>(sorted, OrderByLess{});
    Word key = sorted[0];
    if constexpr (Side != 0) {
      key = item_at<N / 2 + 1>(sorted, valid / 2);
    } else if (filtering.finds_modes) {
      key = commonest(sorted, valid).key;
    } else {
#pragma unroll
      for (int i = 1; i < N; ++i) {
        const Word candidate = sorted[i];
        key = valid >= window.least_valid[i] ? candidate : key;
      }
    }
    return K(key);
  }

  // The zero that the stable order has at the wanted rank, in the window that starts at `first`.
  SEL_DEVICE K zero_of(const Local &local, u32 first) const {
    const Lines<K> &lines = filtering.lines;
    int valid = 0, lesser = 0;
#pragma unroll 1
    for (int i = 0; i < filtering.cells; ++i) {
      const K key = local.keys[first + local.offsets[i]];
      valid += !lines.is_missing(key);
      lesser += key < lines.codec.flip;
    }
    int zeros = (Side ? valid / 2 : int(filtering.percentile.rank(valid))) - lesser;
    u32 found = first;
#pragma unroll 1
    for (int i = 0; i < filtering.cells && zeros >= 0; ++i) {
      found = first + local.offsets[i];
      zeros -= lines.is_zero(local.keys[found]);
    }
    const u32 line = found >> lowest_bit(columns()), column = found & (columns() - 1);
    const Signs signs = local.negative_zeros[line / kLoads * columns() + column];
    return signs >> line % kLoads & 1 ? kSignBit<K> : K(0);
  }
};

// The fewest cells that take a network of N keys.
constexpr int fewest_cells(int keys) {
  int before = 0;
  for (int n = kLeastNetwork; n < keys; n = next_network(n)) before = n;
  return before + 1;
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Filter> &job) {
  const TileShape &shape = plan.shape;
  const Tiling tiling(job, shape.results);
  const auto launch_as = [&]<class Kernel>(std::type_identity<Kernel>) {
    const Triple<int> steps{shape.lines * shape.columns, shape.columns, 1};
    Kernel kernel{Filtering<K>(job), tiling, shape, {job.request, steps}, {}};
    if constexpr (Kernel::kHasPairs) {
      if (job.request.percentile && shape.results.y % 2 == 0)
        kernel.pair = {kernel.window, int(job.request.cells), steps.y};
    }
    backend.groups(kernel, tiling.count(), kGroup);
  };
  if (plan.side != 0) {
    return with_side<kPolicy.square_size(sizeof(K))>(plan.side, [&](auto side) {
      constexpr int kSide = decltype(side)::value;
      launch_as(std::type_identity<NetworkFilter<K, kSide * kSide, kSide * kSide, kSide>>{});
    });
  }
  with_network<kPolicy.window_keys(sizeof(K))>(job.request.cells, [&](auto keys) {
    constexpr int kKeys = decltype(keys)::value;
    launch_as(std::type_identity<NetworkFilter<K, kKeys, fewest_cells(kKeys)>>{});
  });
}

} // namespace sel::filter_network
