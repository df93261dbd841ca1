// A group's passes over a row, in `top_p_histogram`. top_p/search.hpp describes them.
#pragma once

#include "algorithms/top_p/gpu/top_p_histogram/plan.hpp"
#include "algorithms/top_p/search.hpp"
#include "primitives/gpu/histogram.hpp"
#include "primitives/gpu/portion.hpp"

namespace sel::top_p_histogram {

// The least key, and the greatest that has mass.
template <class K> struct LogitEnds {
  K top = kMaxKey<K>, bottom = 0;

  SEL_FN void widen(LogitEnds other) {
    top = least(top, other.top), bottom = greatest(bottom, other.bottom);
  }
};

template <class K> struct PassesLocal {
  union {
    WideHistogram<kSelectBins> bins;
    Listed list[kLongestList];
  };
  CutSearch<K> search;
  TeamLocal team;
  u64 sums[kSubGroups];
  u32 listed, first_listed;
  Arrival arrival;
};

// One group's work on one row. Every method is for all of its items.
template <class K, class G> class RowPasses {
public:
  SEL_DEVICE RowPasses(G &g, PassesLocal<K> &local, const TopPRows<K> &top_p_rows,
                       const TopPSizes &sizes, const Space &space, i64 row)
      : g_(g), local_(local), rows_(top_p_rows), sizes_(sizes), space_(space), row_(row),
        id_(g.id()) {}

  // The passes that follow read only this part of the row.
  SEL_DEVICE void take_part(int part, int parts) { part_ = part, parts_ = parts; }

  // The next two give what this item found of the row's ends.
  SEL_DEVICE LogitEnds<K> survey() const {
    const Softmax<K> &softmax = rows_.softmax;
    LogitEnds<K> ends;
    for_each_tile([&](const Tile &tile, i64) SEL_INLINED {
#pragma unroll
      for (const K raw : tile.keys) { // past the end, they are the bits of a NaN
        const K key = softmax.key(raw);
        ends.widen({key, softmax.has_mass(key) ? key : K(0)});
      }
    });
    return ends;
  }
  SEL_DEVICE LogitEnds<K> surveys_of_parts() const {
    LogitEnds<K> ends;
    for (int part = id_; part < parts_; part += kGroup) ends.widen(*survey_of(part));
    return ends;
  }

  SEL_DEVICE LogitEnds<K> of_group(LogitEnds<K> own) {
    Team<G> team(g_, local_.team, kGroup);
    return {team.min(own.top), team.max(own.bottom)};
  }

  // Ends the first launch. It also clears the counters for the next.
  SEL_DEVICE void leave_survey(LogitEnds<K> ends) {
    if (id_ == 0) *survey_of(part_) = ends;
    if (id_ == 0 && part_ == 0) space_.arrivals[row_] = space_.listed[row_] = 0;
    for (int bin = part_ * kGroup + id_; bin < sizes_.bins(); bin += parts_ * kGroup)
      space_.bins[row_ * sizes_.bins() + bin] = {};
  }

  // The next two make a pass, and return whether this group advanced the search.
  SEL_DEVICE bool histogram(TopPPass pass) {
    CutSearch<K> &search = local_.search;
    id_ = afresh(g_.id(), search.depth_bins.count);
    local_.bins.clear(g_, id_, sizes_.bins());
    if (pass != TopPPass::depths) {
      sum_window();
    } else if (search.weighs) {
      weigh_by_depths();
    } else {
      count_by_depths();
    }
    g_.barrier();
    if (parts_ > 1 && !gather_bins()) return false;

    // Each item has a few neighbouring bins, and the one with the wanted bin goes on.
    G g = g_.afresh(search.depth_bins.count);
    const auto sum_of = [&](int bin)
                            SEL_INLINED { return bin < sizes_.bins() ? local_.bins[bin] : 0; };
    const ItemBins<u64> own =
        scan_bins<kPolicy.top_p_bins>(g, greatest(sizes_.bins() / kGroup, 1), sum_of, local_.sums);
    u64 total = 0;
    for (const u64 sum : local_.sums) total += sum;
    const u64 rank = search.wanted_of(total) - 1;
    g_.barrier();
    if (total == 0 ? id_ == 0 : own.hold(rank))
      search.after_histogram(rows_, sizes_, total,
                             total == 0 ? Bin<u64>{} : own.find(rank, sum_of));
    return true;
  }

  SEL_DEVICE bool sift() {
    const CutSearch<K> &search = local_.search;
    const Rows &rows = rows_.input.rows;
    K *values = rows_.values + rows.origin(row_).out;
    if (id_ == 0) local_.listed = 0;
    g_.barrier();
    for_each_tile([&](Tile &tile, i64 start) SEL_INLINED {
      const u32 kept = covered(tile, start, search.last);
      const u32 window = kept & ~covered(tile, start, search.passed);
      for_each_of(window, tile, start, [&](K key, i64 index) SEL_INLINED {
        const u32 slot = g_.local_add(&local_.listed, 1);
        if (slot < u32(sizes_.list_length))
          local_.list[slot] = {key, index, rows_.softmax.mass(search.depth_bins.top, key)};
      });
      keep_only(kept, tile, rows_.fill);
      tile.store(values + start * rows.out_step, rows.out_step);
    });
    g_.barrier();
    if (parts_ > 1 && !gather_lists()) return false;
    strike_out(values);
    return true;
  }

private:
  static constexpr int kItems = kPolicy.top_p_items(sizeof(K));
  using Tile = Portion<K, kItems>;

  SEL_DEVICE LogitEnds<K> *survey_of(int part) const {
    return static_cast<LogitEnds<K> *>(space_.surveys) + row_ * parts_ + part;
  }

  // The parts take the tiles in turn.
  template <class Use> SEL_DEVICE void for_each_tile(Use use) const {
    constexpr i64 kTile = kItems * kGroup;
    const Row<K> row = rows_.input.row(row_);
#pragma unroll 1
    for (i64 start = part_ * kTile; start < row.length; start += parts_ * kTile) {
      Tile tile(row, start, id_);
      use(tile, start);
    }
  }

  // What the others wrote before they asked is then visible.
  SEL_DEVICE bool is_last() {
    if (!local_.arrival.is_last(g_, &space_.arrivals[row_], parts_)) return false;
    if (id_ == 0) space_.arrivals[row_] = 0;
    return true;
  }

  // An item sums a run of elements with one bin before it adds them, or else all lanes would take
  // turns at one counter where the logits are flat.
  struct BinRun {
    RowPasses &passes;
    int bin = passes.id_ & (passes.sizes_.bins() - 1); // so the first additions spread too
    u64 sum = 0;

    SEL_DEVICE void add(int to, u64 measure) {
      if (to != bin) finish();
      bin = to, sum += measure;
    }
    SEL_DEVICE void finish() {
      passes.local_.bins.add(passes.g_, bin, sum);
      sum = 0;
    }
  };

  // Places past the end have the greatest key and index, which `last` does not cover.
  SEL_DEVICE void count_by_depths() {
    const Softmax<K> &softmax = rows_.softmax;
    const DepthBins<K> bins = local_.search.depth_bins;
    BinRun run{*this};
    for_each_tile([&](const Tile &tile, i64 start) SEL_INLINED {
      const Place<K, i32> last = local_.search.last.from(start);
#pragma unroll
      for (int j = 0; j < kItems; ++j) {
        const K key = softmax.key(tile.keys[j]);
        const float depth = softmax.depth(bins.top, softmax.value(tile.keys[j]));
        run.add(bins.of(softmax, key, depth), last.covers(key, tile.offset(j)));
      }
    });
    run.finish();
  }

  // This is the costliest pass, and unless k has cut the row, it needs no keys.
  SEL_DEVICE void weigh_by_depths() {
    const Softmax<K> &softmax = rows_.softmax;
    const DepthBins<K> bins = local_.search.depth_bins;
    const bool is_cut = local_.search.goal.count < rows_.input.rows.length;
    BinRun run{*this};
    for_each_tile([&](Tile &tile, i64 start) SEL_INLINED {
      if (is_cut) keep_only(covered(tile, start, local_.search.last), tile, kMaxKey<K>); // a NaN
#pragma unroll
      for (const K raw : tile.keys) {
        const auto logit = softmax.value(raw);
        const float depth = softmax.depth(bins.top, logit), weight = softmax.weight(depth);
        run.add(bins.at(depth), u64(softmax.value_has_mass(logit) ? weight : 0));
      }
    });
    run.finish();
  }

  static SEL_DEVICE void keep_only(u32 bits, Tile &tile, K fill) {
#pragma unroll
    for (int j = 0; j < kItems; ++j) {
      const K raw = tile.keys[j];
      tile.keys[j] = bits >> j & 1 ? raw : fill;
    }
  }

  // Bit j says whether the place covers the tile's element j.
  SEL_DEVICE u32 covered(const Tile &tile, i64 start, const Place<K> &place) const {
    const Place<K, i32> own = place.from(start);
    u32 bits = 0;
#pragma unroll
    for (int j = 0; j < kItems; ++j)
      bits |= u32(own.covers(rows_.softmax.key(tile.keys[j]), tile.offset(j))) << j;
    return bits;
  }

  template <class Use>
  SEL_DEVICE void for_each_of(u32 bits, const Tile &tile, i64 start, Use use) const {
#pragma unroll 1
    for (; bits != 0; bits &= bits - 1) {
      const int j = lowest_bit(bits);
      use(rows_.softmax.key(item_at<kItems>(tile.keys, j)), start + tile.offset(j));
    }
    g_.sub_barrier(); // or on NVIDIA's GPUs, the lanes go on apart after a loop with atomics
  }

  SEL_DEVICE void sum_window() {
    const CutSearch<K> &search = local_.search;
    BinRun run{*this};
    for_each_tile([&](const Tile &tile, i64 start) SEL_INLINED {
      const u32 window = covered(tile, start, search.last) & ~covered(tile, start, search.passed);
      for_each_of(window, tile, start, [&](K key, i64 index) SEL_INLINED {
        run.add(search.bin_of(key, index),
                search.weighs ? rows_.softmax.mass(search.depth_bins.top, key) : 1);
      });
    });
    run.finish();
  }

  // Leaves the last group with the sums of all.
  SEL_DEVICE bool gather_bins() {
    Counter *sums = space_.bins + row_ * sizes_.bins();
    local_.bins.add_to(g_, id_, sums, sizes_.bins());
    if (!is_last()) return false;
    local_.bins.take_from(id_, sums, sizes_.bins());
    g_.barrier();
    return true;
  }

  // Leaves the last group with the lists of all.
  SEL_DEVICE bool gather_lists() {
    const u32 room = sizes_.list_length, own = least(local_.listed, room);
    Listed *list = space_.lists + row_ * room;
    if (id_ == 0) local_.first_listed = g_.global_add(&space_.listed[row_], own);
    g_.barrier();
    for (u32 i = id_; i < own && local_.first_listed + i < room; i += kGroup)
      list[local_.first_listed + i] = local_.list[i];
    if (!is_last()) return false;
    const u32 all = least(space_.listed[row_], room);
    for (u32 i = id_; i < all; i += kGroup) local_.list[i] = list[i];
    if (id_ == 0) local_.listed = all;
    g_.barrier();
    return true;
  }

  // Each item counts and weighs the listed elements that come before its own.
  SEL_DEVICE void strike_out(K *values) {
    constexpr int kEach = kLongestList / kGroup;
    const CutSearch<K> &search = local_.search;
    const int count = int(least<u32>(local_.listed, sizes_.list_length));
    int ranks[kEach];
    u64 masses_before[kEach], counted_mass = 0;
#pragma unroll
    for (int j = 0; j < kEach; ++j) {
      ranks[j] = 0, masses_before[j] = 0;
      if (j * kGroup + id_ >= count) continue;
      const Listed &own = local_.list[j * kGroup + id_];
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
      const int own = j * kGroup + id_;
      if (own < count && !(search.is_counted(ranks[j]) && masses_before[j] < wanted))
        values[local_.list[own].index * rows_.input.rows.out_step] = rows_.fill;
    }
  }

  G &g_;
  PassesLocal<K> &local_;
  const TopPRows<K> &rows_;
  const TopPSizes &sizes_;
  const Space &space_;
  i64 row_;
  int id_; // of this item
  int part_ = 0, parts_ = 1;
};

} // namespace sel::top_p_histogram
