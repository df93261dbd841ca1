// The kernel of the strategy `cut`. search.hpp describes its passes.
//
// A group that has a row to itself makes them all in one launch. Groups that share a row make one
// pass in each launch, and the last of them to finish it advances the search.
#pragma once

#include "kernels/portion.hpp"
#include "strategies/cut/search.hpp"

namespace sel::cut {

template <class K> struct PassesLocal {
  union {
    struct {
      u32 low[kMostBins], high[kMostBins];
    } bins;
    Listed list[kLongestList];
  };
  Search<K> search;
  TeamLocal team;
  u64 sums[kSubGroups];
  u32 listed, first_listed, arrival;
};

// One group's work on one row. Every method is for all of its items.
template <class K, class G> class RowPasses {
public:
  SEL_DEVICE RowPasses(G &g, PassesLocal<K> &local, const Cutting<K> &cutting, const Sizes &sizes,
                       const Space &space, i64 row)
      : g_(g), local_(local), cutting_(cutting), sizes_(sizes), space_(space), row_(row) {}

  // Makes the search's next pass over one part of the row. Returns whether this group advanced it.
  SEL_DEVICE bool make(Pass pass, int part, int parts) {
    part_ = part, parts_ = parts;
    if (pass == Pass::survey) return survey();
    if (pass == Pass::sift) return sift();
    return histogram(pass);
  }

private:
  static constexpr int kItems = kPolicy.cut_items(sizeof(K));
  using Tile = Portion<K, kItems>;

  // The parts take the tiles in turn.
  template <class Use> SEL_DEVICE void for_each_tile(Use use) const {
    constexpr i64 kTile = kItems * kGroup;
    const Row<K> row = cutting_.input.row(row_);
#pragma unroll 1
    for (i64 start = part_ * kTile; start < row.length; start += parts_ * kTile) {
      Tile tile(row, start, g_.id());
      use(tile, start);
    }
  }

  // What the others wrote before they asked is then visible.
  SEL_DEVICE bool is_last() {
    g_.fence();
    g_.barrier();
    if (g_.id() == 0) local_.arrival = g_.global_add(&space_.arrivals[row_], 1);
    g_.barrier();
    g_.fence();
    if (local_.arrival + 1 != u32(parts_)) return false;
    if (g_.id() == 0) space_.arrivals[row_] = 0;
    return true;
  }

  SEL_DEVICE bool survey() {
    const Softmax<K> &softmax = cutting_.softmax;
    K top = kMaxKey<K>, bottom = 0;
    for_each_tile([&](const Tile &tile, i64) SEL_INLINED {
#pragma unroll
      for (const K raw : tile.keys) { // past the end, they are the bits of a NaN
        const K key = softmax.key(raw);
        top = least(top, key);
        bottom = greatest(bottom, softmax.has_mass(key) ? key : K(0));
      }
    });
    Team<G> team(g_, local_.team, kGroup);
    top = team.min(top), bottom = team.max(bottom);
    if (parts_ > 1) {
      u64 *ends = space_.ends + 2 * row_ * parts_;
      if (g_.id() == 0) ends[2 * part_] = top, ends[2 * part_ + 1] = bottom;
      if (!is_last()) return false;
      for (int part = g_.id(); part < parts_; part += kGroup)
        top = least(top, K(ends[2 * part])), bottom = greatest(bottom, K(ends[2 * part + 1]));
      top = team.min(top), bottom = team.max(bottom);
    }
    if (g_.id() == 0) local_.search.after_survey(cutting_, sizes_, row_, top, bottom);
    return true;
  }

  // An item sums a run of elements with one bin before it adds them, or else all lanes would take
  // turns at one counter where the logits are flat.
  struct Run {
    RowPasses &passes;
    int bin = 0;
    u64 sum = 0;

    SEL_DEVICE void add(int to, u64 measure) {
      if (to != bin) finish();
      bin = to, sum += measure;
    }
    SEL_DEVICE void finish() {
      if (sum == 0) return;
      auto &bins = passes.local_.bins;
      const u32 low = u32(sum), before = passes.g_.local_add(&bins.low[bin], low);
      const u32 high = u32(sum >> 32) + (before + low < before);
      if (high != 0) passes.g_.local_add(&bins.high[bin], high);
      sum = 0;
    }
  };

  template <bool kWeighs> SEL_DEVICE void sum_by_depths() {
    const Softmax<K> &softmax = cutting_.softmax;
    const DepthBins<K> bins = local_.search.depth_bins;
    Run run{*this};
    for_each_tile([&](const Tile &tile, i64 start) SEL_INLINED {
      const Place<K, i32> last = local_.search.last.from(start);
#pragma unroll
      for (int j = 0; j < kItems; ++j) {
        const K key = softmax.key(tile.keys[j]);
        const float depth = softmax.depth(bins.top, softmax.value(tile.keys[j]));
        // Places past the end have the greatest key and index, which `last` does not cover.
        if (last.covers(key, tile.offset(j)))
          run.add(bins.of(softmax, key, depth), kWeighs ? u64(softmax.weight(depth)) : 1);
      }
    });
    run.finish();
  }

  // Bit j says whether the place covers the tile's element j.
  SEL_DEVICE u32 covered(const Tile &tile, i64 start, const Place<K> &place) const {
    const Place<K, i32> own = place.from(start);
    u32 bits = 0;
#pragma unroll
    for (int j = 0; j < kItems; ++j)
      bits |= u32(own.covers(cutting_.softmax.key(tile.keys[j]), tile.offset(j))) << j;
    return bits;
  }

  template <class Use>
  SEL_DEVICE void for_each_of(u32 bits, const Tile &tile, i64 start, Use use) const {
#pragma unroll 1
    for (; bits != 0; bits &= bits - 1) {
      const int j = lowest_bit(bits);
      use(cutting_.softmax.key(item_at<kItems>(tile.keys, j)), start + tile.offset(j));
    }
  }

  SEL_DEVICE void sum_window() {
    const Search<K> &search = local_.search;
    Run run{*this};
    for_each_tile([&](const Tile &tile, i64 start) SEL_INLINED {
      const u32 window = covered(tile, start, search.last) & ~covered(tile, start, search.passed);
      for_each_of(window, tile, start, [&](K key, i64 index) SEL_INLINED {
        run.add(search.bin_of(key, index),
                search.weighs ? cutting_.softmax.mass(search.depth_bins.top, key) : 1);
      });
    });
    run.finish();
  }

  SEL_DEVICE u64 bin_sum(int bin) const {
    return bin < sizes_.bins() ? u64(local_.bins.high[bin]) << 32 | local_.bins.low[bin] : 0;
  }

  // Leaves the last group with the sums of all.
  SEL_DEVICE bool gather_bins() {
    Counter *sums = space_.bins + row_ * sizes_.bins();
#pragma unroll 4
    for (int bin = g_.id(); bin < sizes_.bins(); bin += kGroup) {
      const u32 low = local_.bins.low[bin], high = local_.bins.high[bin];
      if (high != 0) g_.global_add(&sums[bin].high, high);
      if (low != 0) add(g_, sums[bin], low);
    }
    if (!is_last()) return false;
#pragma unroll 4
    for (int bin = g_.id(); bin < sizes_.bins(); bin += kGroup) {
      local_.bins.low[bin] = sums[bin].low, local_.bins.high[bin] = sums[bin].high;
      sums[bin] = {};
    }
    g_.barrier();
    return true;
  }

  SEL_DEVICE bool histogram(Pass pass) {
    Search<K> &search = local_.search;
    for (int bin = g_.id(); bin < sizes_.bins(); bin += kGroup)
      local_.bins.low[bin] = local_.bins.high[bin] = 0;
    g_.barrier();
    if (pass != Pass::depths) {
      sum_window();
    } else if (search.weighs) {
      sum_by_depths<true>();
    } else {
      sum_by_depths<false>();
    }
    g_.barrier();
    if (parts_ > 1 && !gather_bins()) return false;

    // Each item has a few neighbouring bins, and the one with the wanted bin goes on.
    const int each = greatest(sizes_.bins() / kGroup, 1);
    int bin = g_.id() * each;
    u64 own = 0, total = 0;
    for (int b = bin; b < bin + each; ++b) own += bin_sum(b);
    u64 below = group_scan(g_, own, local_.sums);
    for (const u64 sum : local_.sums) total += sum;
    const u64 wanted = search.wanted_of(total);
    g_.barrier();
    if (total == 0 ? g_.id() == 0 : below < wanted && wanted <= below + own) {
      while (below + bin_sum(bin) < wanted) below += bin_sum(bin++);
      search.after_histogram(cutting_, sizes_, total, bin, below, bin_sum(bin));
    }
    return true;
  }

  // Leaves the last group with the lists of all.
  SEL_DEVICE bool gather_lists() {
    const u32 room = sizes_.list_length, own = least(local_.listed, room);
    Listed *list = space_.lists + row_ * room;
    if (g_.id() == 0) local_.first_listed = g_.global_add(&space_.listed[row_], own);
    g_.barrier();
    for (u32 i = g_.id(); i < own && local_.first_listed + i < room; i += kGroup)
      list[local_.first_listed + i] = local_.list[i];
    if (!is_last()) return false;
    const u32 all = least(space_.listed[row_], room);
    for (u32 i = g_.id(); i < all; i += kGroup) local_.list[i] = list[i];
    if (g_.id() == 0) local_.listed = all;
    g_.barrier();
    return true;
  }

  // Each item counts and weighs the listed elements that come before its own.
  SEL_DEVICE void strike_out(K *values) {
    constexpr int kEach = kLongestList / kGroup;
    const Search<K> &search = local_.search;
    const int count = int(least<u32>(local_.listed, sizes_.list_length));
    int ranks[kEach];
    u64 masses_before[kEach], counted_mass = 0;
#pragma unroll
    for (int j = 0; j < kEach; ++j) {
      ranks[j] = 0, masses_before[j] = 0;
      if (j * kGroup + g_.id() >= count) continue;
      const Listed &own = local_.list[j * kGroup + g_.id()];
      const Place<K> before{K(own.key), own.index - 1};
#pragma unroll 2
      for (int i = 0; i < count; ++i) {
        const Listed &other = local_.list[i];
        const bool is_before = before.covers(K(other.key), other.index);
        const u64 mass = other.mass;
        ranks[j] += is_before, masses_before[j] += is_before ? mass : 0;
      }
      if (search.is_counted(ranks[j])) counted_mass += own.mass;
    }
    const u64 wanted = search.mass_to_list(Team<G>(g_, local_.team, kGroup).wide_sum(counted_mass));
#pragma unroll
    for (int j = 0; j < kEach; ++j) {
      const int own = j * kGroup + g_.id();
      if (own < count && !(search.is_counted(ranks[j]) && masses_before[j] < wanted))
        values[local_.list[own].index * cutting_.input.rows.out_step] = cutting_.fill;
    }
  }

  SEL_DEVICE bool sift() {
    const Search<K> &search = local_.search;
    const Rows &rows = cutting_.input.rows;
    K *values = cutting_.values + rows.origin(row_).out;
    if (g_.id() == 0) local_.listed = 0;
    g_.barrier();
    for_each_tile([&](Tile &tile, i64 start) SEL_INLINED {
      const u32 kept = covered(tile, start, search.last);
      const u32 window = kept & ~covered(tile, start, search.passed);
      for_each_of(window, tile, start, [&](K key, i64 index) SEL_INLINED {
        const u32 slot = g_.local_add(&local_.listed, 1);
        if (slot < u32(sizes_.list_length))
          local_.list[slot] = {key, index, cutting_.softmax.mass(search.depth_bins.top, key)};
      });
#pragma unroll
      for (int j = 0; j < kItems; ++j) {
        const K raw = tile.keys[j];
        tile.keys[j] = kept >> j & 1 ? raw : cutting_.fill;
      }
      tile.store(values + start * rows.out_step, rows.out_step);
    });
    g_.barrier();
    if (parts_ > 1 && !gather_lists()) return false;
    strike_out(values);
    if (g_.id() == 0) local_.search.pass = Pass::none;
    return true;
  }

  G &g_;
  PassesLocal<K> &local_;
  const Cutting<K> &cutting_;
  const Sizes &sizes_;
  const Space &space_;
  i64 row_;
  int part_ = 0, parts_ = 1;
};

template <class K> struct CutInPasses {
  static constexpr int kResident = 4;

  using Local = PassesLocal<K>;

  Cutting<K> cutting;
  Sizes sizes;
  Space space;
  Divisor per_row; // groups
  int parts;
  bool is_first;   // of the launches
  bool catches_up; // it is the last before the sift, so one group makes any passes that remain

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const auto [row, part] = per_row.divide(g.index());
    Search<K> *searches = static_cast<Search<K> *>(space.searches);
    if (g.id() == 0) local.search = is_first ? Search<K>{} : searches[row];
    g.barrier();

    RowPasses<K, G> passes(g, local, cutting, sizes, space, row);
    Pass pass = local.search.pass;
    for (bool is_alone = parts == 1; pass != Pass::none; is_alone = true) {
      if (!passes.make(pass, is_alone ? 0 : int(part), is_alone ? 1 : parts)) return;
      g.barrier();
      pass = local.search.pass;
      if (parts > 1 && (!catches_up || pass >= Pass::sift)) {
        if (g.id() == 0) searches[row] = local.search;
        return;
      }
    }
  }
};

} // namespace sel::cut
