#pragma once

#include "algorithms/top_k/gpu/threshold/list.hpp"
#include "algorithms/top_k/lengths.hpp"
#include "primitives/sampling.hpp"

namespace sel::threshold {

enum class Stage : u8 { whole_row, part, join };

template <class K> struct TopByThreshold {
  using W = Shuffled<K>;
  using E = TightEntry<W>;

  static constexpr int kResident = 3;

  Input<K> input;
  Lengths lengths;
  Output<K> output;
  Space space;
  Divisor parts;
  u32 k;
  bool by_index;
  u32 sample_size;
  float sigmas;
  Stage stage;

  struct Local {
    ListLocal<W> list;
    u32 starts[kGroup]; // of the parts' lists, in their join
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const auto [number, part] =
        stage == Stage::part ? parts.divide(g.index()) : Division{g.index(), 0};
    const Origin at = input.rows.origin(number);
    const Row<K> row = lengths.cut(input.row(at), number);
    const u32 length = u32(row.length), wanted = least(k, length);
    List<G, W> list(g, local.list);

    const u32 sharers = stage == Stage::part ? u32(parts.value()) : 1;
    const u32 stretch = ((length + kTile - 1) / kTile + sharers - 1) / sharers * kTile;
    const u32 begin = least(u32(part) * stretch, length), end = least(begin + stretch, length);
    const u32 sampled_rank = limit_rank(length);
    const u32 joined = stage == Stage::join ? find_lists(g, local, number) : 0;

    // Each turn fills the list in one of three ways, and cuts it down. So the long code for that is
    // in the kernel only once.
    Filling filling = stage == Stage::join ? Filling::lists
                      : sampled_rank != 0  ? Filling::sample
                                           : Filling::row;
    E limit = E::last();
    for (u32 next = begin;;) {
      g = g.afresh(list.count);
      if (filling == Filling::sample) {
        list_sample(g, list, row);
      } else if (filling == Filling::lists) {
        next = list_parts(g, local, list, number, next, joined);
      } else if (next < end) {
        next = list_row(g, list, row, next, end, limit);
      }
      const u32 kept = filling == Filling::sample ? sampled_rank : k;
      const bool cuts = list.count > kept;
      if (cuts) limit = list.limit_of(kept);
      if (filling == Filling::sample) {
        filling = Filling::row, list.count = 0;
        continue;
      }
      if (cuts) {
        list.keep(limit);
        limit = E::of(limit.key(), 0); // a later tie loses to those that are listed
      }
      if (next < (filling == Filling::lists ? joined : end)) continue;
      if (stage == Stage::part || list.count >= wanted) break;
      filling = Filling::row, next = 0, limit = E::last(), list.count = 0;
    }
    g = g.afresh(list.count);
    g.barrier();

    if (stage == Stage::part) {
      E *entries = static_cast<E *>(space.entries) + g.index() * k;
      for (u32 slot = g.id(); slot < list.count; slot += kGroup) entries[slot] = list[slot];
      if (g.id() == 0) space.counts[g.index()] = list.count;
    } else {
      write(g, local, row, at.out, wanted);
    }
  }

private:
  static constexpr int N = kPolicy.stream_items(sizeof(K));
  static constexpr u32 kTile = tile_of(sizeof(K));
  static constexpr int kBatch = N / 2; // loads in flight, where they are scattered

  enum class Filling : u8 { sample, row, lists };

  SEL_DEVICE Sampling sampling_of(u32 length) const {
    return {sample_size, 1, length / sample_size, sigmas};
  }

  // The rank in the sample of a limit that, most likely, k elements meet, or 0 if there is no use
  // for one. Each group of a row finds the same limit.
  SEL_DEVICE u32 limit_rank(u32 length) const {
    const Sampling sampling = sampling_of(length);
    if (length <= kTile || sampling.stratum < 2) return 0;
    const u32 expected = k / u32(sampling.stratum);
    const u32 rank =
        1 + expected + u32(sampling.margin(float(expected) / float(sample_size), sample_size));
    return rank < sample_size ? rank : 0;
  }

  template <class G> SEL_DEVICE void list_sample(G &g, List<G, W> &list, const Row<K> &row) const {
    const Sampling sampling = sampling_of(u32(row.length));
    for (u32 first = g.id(); first < sample_size; first += kBatch * kGroup) {
      u32 indices[kBatch];
      K keys[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        indices[i] = u32(sampling.index(least(first + i * kGroup, sample_size - 1)));
        keys[i] = row.data[row.stride.wrapped(indices[i])];
      }
      row.codec.encode(keys, keys, Unrolled<kBatch>{});
#pragma unroll
      for (int i = 0; i < kBatch; ++i) list[first + i * kGroup] = E::of(keys[i], indices[i]);
    }
    list.count = sample_size;
  }

  // Lists the elements from `tile` on that meet the limit, and returns where it stopped: at `end`
  // or past it, or at a tile that does not fit. Each tile is asked for while the one before it is
  // worked on.
  template <class G>
  SEL_DEVICE u32 list_row(G &g, List<G, W> &list, const Row<K> &row, u32 tile, u32 end,
                          E limit) const {
    const Row<K> plain{row.data, end, row.stride, {}};
    const u32 stretch = g.sub_group() * N * kSubGroup;
    K raws[N];
    const auto load = [&](u32 first) SEL_INLINED {
      return plain.template load<List<G, W>::kPack>(raws, first + stretch, g.lane(), kSubGroup);
    };
    for (int real = load(tile); tile < end; tile += kTile) {
      K keys[N];
      row.codec.encode(raws, keys, Unrolled<N>{});
      // Ties with the limit are taken a whole tile at a time.
      const bool takes_ties = tile <= limit.index();
      const u32 beyond = mask_above<G>(keys, K(least<W>(limit.key() - !takes_ties, kMaxKey<K>)));
      const u32 chosen = takes_ties || limit.key() != 0 ? ~beyond & low_bits(real) : 0;
      if (tile + kTile < end) real = load(tile + kTile);

      const auto places = list.template places_of<N>(chosen);
      if (list.count + places.total > list.kRoom) break;
      list.template append<N>(places, [&](int j) SEL_INLINED {
        return E::of(keys[j], tile + list.template place<N>(j));
      });
    }
    return tile;
  }

  // Finds where each part's list starts in their join, and returns the length of that.
  template <class G> SEL_DEVICE u32 find_lists(G &g, Local &local, i64 number) const {
    const u32 lists = u32(parts.value());
    const u32 own = u32(g.id()) < lists ? space.counts[number * lists + g.id()] : 0;
    local.starts[g.id()] = group_scan(g, own, local.list.sums[2]);
    const u32 total = total_of(g, local.list.sums[2]);
    g.barrier();
    return total;
  }

  // Lists what fits of that join, from the entry `done` on, and returns where it stopped.
  template <class G>
  SEL_DEVICE u32 list_parts(G &g, Local &local, List<G, W> &list, i64 number, u32 done,
                            u32 total) const {
    const u32 lists = u32(parts.value()), taken = least(total - done, list.kRoom - list.count);
    const E *entries = static_cast<const E *>(space.entries) + number * lists * k;
    for (u32 first = g.id(); first < taken; first += kBatch * kGroup) {
      u32 wanted[kBatch], parts_before[kBatch] = {};
      E batch[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) wanted[i] = done + least(first + i * kGroup, taken - 1);
      for (u32 step = 1 << highest_bit(lists - 1); step > 0; step /= 2) {
#pragma unroll
        for (int i = 0; i < kBatch; ++i)
          parts_before[i] += local.starts[parts_before[i] + step] <= wanted[i] ? step : 0;
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i)
        batch[i] = entries[parts_before[i] * k + wanted[i] - local.starts[parts_before[i]]];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (first + i * kGroup < taken) list[list.count + first + i * kGroup] = batch[i];
      }
    }
    list.count += taken;
    return done + taken;
  }

  // The list has `count` entries. The results past those are for elements past the row's length.
  template <class G>
  SEL_DEVICE void write(G &g, Local &local, const Row<K> &row, i64 out, u32 count) const {
    const E *const entries = local.list.entries;
    auto &results = local.list.results;
    const bool counts_ranks = !by_index && count <= kGroup; // which is quicker than a merge sort
    const bool sorts = !by_index && !counts_ranks;
    if (sorts) {
      constexpr int kEach = greatest_k(sizeof(K)) / kGroup;
      E moved[kEach];
      repeat(Unrolled<kEach>{}, [&](int j) { moved[j] = entries[j * kGroup + g.id()]; });
      g.barrier();
      repeat(Unrolled<kEach>{}, [&](int j) { results[j * kGroup + g.id()] = moved[j]; });
      g.barrier();
      results.sort(g, count);
      g.barrier();
    }
#pragma unroll 1
    for (u32 slot = g.id(); slot < k; slot += kGroup) {
      E entry = *(sorts ? &results[slot] : entries + slot);
      u32 rank = slot;
      if (slot >= count) {
        entry = E::of(kMaxKey<K>, slot);
      } else if (counts_ranks) {
        rank = 0;
#pragma unroll 8
        for (u32 other = 0; other < count; ++other) rank += entries[other] < entry;
      }
      output.store(out + rank * input.rows.out_step, row, K(entry.key()), entry.index());
    }
  }
};

} // namespace sel::threshold
