// The first kernel of a level. A group for each segment finds out where the segment lies, sorts a
// sample of it, and makes the splitters and their guide.
#pragma once

#include "algorithms/sort/gpu/sample_sort/guide.hpp"
#include "algorithms/sort/gpu/sample_sort/level.hpp"
#include "primitives/gpu/bin_sort.hpp"
#include "primitives/sampling.hpp"

namespace sel::sample_sort {

template <class K, class E> struct Sample {
  static constexpr int N = kItems<E>;
  static constexpr int kResident = 2;

  Input<K> input;
  DealtLevel<E> level, parent; // the first level has no parent
  Divisor segments;            // to a row
  int bits;                    // the sample has 2^bits entries
  const u32 *is_sorted;        // null, or whether few_digits.hpp has done the job

  struct Local {
    BinSort<E, N> sorter;
    u32 lengths[kSubGroups], begins[kSubGroups];
    u16 cells[kGroup]; // of the splitters
    TeamLocal team;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const auto [row, number] = segments.divide(g.index());
    const int size = 1 << bits;
    const auto share = Share<N>::of(g, size);
    E entries[N];
    RowSegment segment{0, is_sorted && *is_sorted ? 0 : u32(input.rows.length)};
    if (level.segments == 1) {
      const Row<K> source = input.row(row);
      const auto at = [&](int j) {
        return position(share.slot(g, j) & (size - 1), segment.length);
      };
      K keys[N] = {};
      share.for_each([&](int j)
                         SEL_INLINED { keys[j] = source.data[source.stride.wrapped(at(j))]; });
      source.codec.encode(keys, keys, Unrolled<N>{});
      share.for_each([&](int j) SEL_INLINED { entries[j] = E::of(keys[j], at(j)); });
    } else {
      const Bucket<E> bucket =
          parent.bucket(row, u32(number) / u32(level.fan_out), u32(number) % u32(level.fan_out));
      segment = survey(g, local, bucket, row, u32(number));
      g.barrier();
      if (segment.length != 0)
        share.for_each([&](int j) SEL_INLINED {
          entries[j] = bucket.entries.get(local.sorter.words[share.slot(g, j) & (size - 1)]);
        });
    }
    if (g.id() == 0) level.bounds[g.index()] = segment;
    if (segment.length == 0) return;
    local.sorter.sort(g, entries, size);
    make_guide(g, local, pick_splitter(g, local));
  }

private:
  static constexpr int kInFlight = least(N / 2, 8); // runs that an item asks for at once

  struct Splitter {
    K key, next_key;
    u32 number; // among the distinct ones, of which there are `distinct`
    u32 distinct;
    bool is_tied;
  };

  // Each entry of the sample is from a random place in its own stretch of the segment.
  SEL_DEVICE u32 position(u32 sampled, u32 length) const {
    return u32((u64(sampled) * length + Sampling::anywhere(sampled, length)) >> bits);
  }

  // Goes twice over the runs that make up the segment, with a stretch of them for each sub-group.
  // The first time measures it. The second sets its tiles' cursors, and leaves the addresses of the
  // sample in the sorter's words. For the sample, the runs count in the order of the items that
  // read them.
  template <class G>
  SEL_DEVICE RowSegment survey(G &g, Local &local, Bucket<E> bucket, i64 row, u32 number) const {
    constexpr u32 kStep = kInFlight * kSubGroup;
    const u32 stretch = (bucket.runs + kGroup - 1) / kGroup * kSubGroup;
    const u32 first = g.sub_group() * stretch, end = least(first + stretch, bucket.runs);
    bucket.runs = end;
    u32 length = 0, begins = 0;
    for (u32 at = first; at < end; at += kStep) {
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const Run run = bucket.run(at + i * kSubGroup + g.lane());
        length += run.length, begins += run.begin;
      }
    }
    begins = g.sum(begins);
    if (g.lane() == 0) local.begins[g.sub_group()] = begins;
    u32 own = group_scan(g, length, local.lengths); // the entries before this item's next run
    const RowSegment segment{bucket.segment_start + total_of(g, local.begins),
                             total_of(g, local.lengths)};

    Cursor *cursors = level.cursors + row * level.tiles + level.first_tile(segment, number);
    const u32 size = 1u << bits;
    u32 passed = g.shuffle(own, 0); // the entries before this sub-group's next runs
    u32 sampled = partition_point(size, [&](u32 i) { return position(i, segment.length) < own; });
    u32 wanted = position(sampled, segment.length);
    for (u32 at = first; at < end; at += kStep) {
      Run runs[kInFlight];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) runs[i] = bucket.run(at + i * kSubGroup + g.lane());
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const u32 run = at + i * kSubGroup + g.lane(), sum = g.sum(runs[i].length);
        if (-passed % kTile<E> < sum) { // a tile begins in one of these runs
          const u32 before = passed + sub_group_scan(g, runs[i].length) - runs[i].length;
          if (-before % kTile<E> < runs[i].length)
            cursors[level.tiles_of({0, before})] = {run, before};
        }
        while (sampled < size && wanted - own < runs[i].length) {
          local.sorter.words[sampled] = run * kTile<E> + runs[i].begin + wanted - own;
          wanted = position(++sampled, segment.length);
        }
        passed += sum, own += runs[i].length;
      }
    }
    return segment;
  }

  // The last entry of the sample that belongs to a bucket.
  SEL_DEVICE u32 last_of(int bucket) const {
    return (u32(least(bucket + 1, level.fan_out - 1)) << bits) / u32(level.fan_out) - 1;
  }

  // The bucket of an entry of the sample, with 8 bits of fraction.
  SEL_DEVICE u16 bucket_of(u32 rank) const {
    return u16(least<u32>(((rank + 1) * level.fan_out - 1) << 8 >> bits, level.fan_out * 256 - 1));
  }

  template <class G> SEL_DEVICE Line<K> *lines(G &g) const {
    return static_cast<Line<K> *>(level.lines) + g.index() * level.places;
  }

  // Item b writes the splitter after bucket b.
  template <class G> SEL_DEVICE Splitter pick_splitter(G &g, Local &local) const {
    auto &sample = local.sorter.tile;
    const u32 size = 1u << bits;
    const E splitter = sample[last_of(g.id())];
    const K key = splitter.key();
    const u32 begin = partition_point(size, [&](u32 i) { return sample[i].key() < key; });
    const u32 end = partition_point(size, [&](u32 i) { return sample[i].key() <= key; });
    const BucketSpan span{bucket_of(begin), bucket_of(end)};
    const bool is_real = g.id() < level.fan_out - 1,
               is_first = is_real && span.begin >> 8 == g.id();
    const u32 number = group_scan(g, u32(is_first), local.lengths) + is_first - 1;
    const u32 distinct = total_of(g, local.lengths);

    Line<K> *line = lines(g);
    if (is_first) line[number].distinct = key, line[number].span = span;
    if (g.id() < level.places) {
      line += g.id();
      if (u32(g.id()) >= distinct)
        line->distinct = kMaxKey<K>, line->span = {bucket_of(size), bucket_of(size)};
      if constexpr (kIndexed<E>) {
        line->key = is_real ? key : kMaxKey<K>;
        line->index = is_real ? splitter.index() : ~u32(0);
      }
    }
    // A few ties do no harm if they all go to one bucket.
    return {key, sample[last_of(g.id() + 1)].key(), number, distinct,
            end - begin > 1 + last_of(0) / 4};
  }

  template <class G> SEL_DEVICE void make_guide(G &g, Local &local, Splitter own) const {
    Team<G> team(g, local.team, kGroup);
    const int cells = level.places * kCellsPerBucket;
    SplitterGuide<K> guide;
    guide.low = local.sorter.tile[last_of(0)].key();
    guide.high = local.sorter.tile[last_of(level.fan_out)].key();
    guide.window = {guide.low, guide.high};
    const u32 distance = guide.window(own.key), top = guide.window(guide.high);
    const u64 widest = team.max(u64(guide.window(own.next_key) - distance) << 32 | distance);
    // A little of the gap stays, to keep the splitters on its two sides in different cells.
    const u32 gap = u32(widest >> 32), cut = gap - least(gap, (top - gap) / u32(cells / 2) + cells);
    guide.gap_begin = u32(widest);
    guide.gap_end = guide.gap_begin + cut;
    guide.scaling = {top - cut, u32(cells)};

    const u32 own_cell = guide.cell(own.key);
    if (g.id() == 0 || local.sorter.tile[last_of(g.id() - 1)].key() != own.key)
      local.cells[own.number] = u16(own_cell);
    guide.has_ties = team.max(u32(own.is_tied)) != 0;
    const auto splitters_before = [&](u32 cell) {
      return partition_point(own.distinct, [&](u32 b) { return local.cells[b] < cell; });
    };
    guide.first_step = 1 << highest_bit(team.max(own.number + 1 - splitters_before(own_cell)));
    if (g.id() == 0) static_cast<SplitterGuide<K> *>(level.guides)[g.index()] = guide;
    if (g.id() >= level.places) return;

    Cells own_cells;
    u32 before = splitters_before(g.id() * kCellsPerBucket);
#pragma unroll
    for (u32 i = 0; i < kCellsPerBucket; ++i) {
      while (before < own.distinct && local.cells[before] < g.id() * kCellsPerBucket + i) ++before;
      // A search may start early, but it must not run past the table's end.
      own_cells.splitters_before[i] = u8(least<u32>(before, level.places - 2 * guide.first_step));
    }
    lines(g)[g.id()].cells = own_cells;
  }
};

} // namespace sel::sample_sort
