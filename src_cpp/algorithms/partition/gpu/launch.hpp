// The kernels, with a walker for each chunk, and their launches. Lane c keeps the books of class c.
#pragma once

#include "algorithms/partition/gpu/plan.hpp"
#include "algorithms/partition/pivots.hpp"
#include "primitives/gpu/portion.hpp"
#include "primitives/gpu/walk.hpp"
#include "primitives/sorting_network.hpp"

namespace sel::partition {

static_assert(2 * op::Partition::kMaxPivots + 1 < kSubGroup);

// An element of a chunk, as its lane sees it.
template <class K> struct Classified {
  K raw;
  i64 index;
  int own_class; // past the end of the row, one more than the last
  u32 peers;     // the lanes whose elements are of that class
  u32 booked;    // and those whose elements are of the class that this lane keeps
};

template <class K> struct Chunks {
  Input<K> input;
  Pivots<K> pivots;
  Divisor rows;
  i64 length;
  i64 per_row;
  i64 *lists;

  SEL_FN int classes() const { return 2 * pivots.count + 1; }

  SEL_FN i64 *entry(i64 row, int of_class, i64 chunk) const {
    return lists + row * (classes() * per_row + 1) + of_class * per_row + chunk;
  }

  // The last stands in for those that there are not.
  SEL_FN void load_pivots(Origin at, K (&keys)[op::Partition::kMaxPivots]) const {
#pragma unroll
    for (int p = 0; p < op::Partition::kMaxPivots; ++p)
      keys[p] = input.codec.encode(pivots.of(at.out, least(p, pivots.count - 1)));
  }

  template <class G, class Visit>
  SEL_DEVICE void walk(G &g, Origin at, i64 chunk, Visit visit) const {
    constexpr int kLoads = 4, kMostBits = std::bit_width(2u * op::Partition::kMaxPivots + 1);
    K keys[op::Partition::kMaxPivots];
    load_pivots(at, keys);
    const Row<K> raw_row{input.data + at.in, input.rows.length, input.rows.stride, {}};

    const i64 end = least((chunk + 1) * length, raw_row.length);
    for (i64 first = chunk * length; first < end; first += kLoads * kSubGroup) {
      K raws[kLoads], own[kLoads];
      const int real = raw_row.load(raws, first, g.lane(), kSubGroup);
      input.codec.encode(raws, own, Unrolled<kLoads>{});
#pragma unroll
      for (int j = 0; j < kLoads; ++j) {
        int own_class = 0;
#pragma unroll
        for (int p = 0; p < op::Partition::kMaxPivots; ++p) {
          if (p < pivots.count) own_class += (own[j] >= keys[p]) + (own[j] > keys[p]);
        }
        if (j >= real) own_class = classes();
        // A ballot for each bit of the classes.
        u32 peers = low_bits(kSubGroup), booked = peers;
#pragma unroll
        for (int bit = 0; bit < kMostBits; ++bit) {
          if (classes() >> bit == 0) continue;
          const u32 votes = g.ballot(own_class >> bit & 1);
          peers &= own_class >> bit & 1 ? votes : ~votes;
          booked &= g.lane() >> bit & 1 ? votes : ~votes;
        }
        visit(Classified<K>{raws[j], first + j * kSubGroup + g.lane(), own_class, peers, booked});
      }
    }
  }

  // The chunk's elements of this lane's class. Their order does not matter here, so lanes count
  // alone.
  template <class G> SEL_DEVICE u32 count(G &g, Origin at, i64 chunk) const {
    constexpr int kItems = kScanItems<K> / 2, kBounds = 2 * op::Partition::kMaxPivots;
    K keys[op::Partition::kMaxPivots];
    load_pivots(at, keys);
    Row<K> row = input.row(at);
    row.length = least((chunk + 1) * length, row.length);
    u32 below[kBounds] = {}; // the elements before each pivot's ties, and before their end
    for (i64 first = chunk * length; first < row.length; first += kItems * kSubGroup) {
      const Portion<K, kItems> own(row, first, g.lane(), kSubGroup);
#pragma unroll
      for (int p = 0; p < op::Partition::kMaxPivots; ++p) {
        if (p >= pivots.count) continue;
        below[2 * p] += count_bits(~mask_from<G>(own.keys, keys[p]) & own.real());
        below[2 * p + 1] += count_bits(~mask_above<G>(own.keys, keys[p]) & own.real());
      }
    }
    // A class is the number of these bounds that an element has passed. With equal pivots, they
    // are out of order.
    const u32 all = u32(row.length - chunk * length);
#pragma unroll
    for (int c = 0; c < kBounds; ++c) below[c] = c < 2 * pivots.count ? g.sum(below[c]) : all;
    sort_network<0, kBounds>(below, OrderByLess{});
    u32 start = 0, end = all;
#pragma unroll
    for (int c = 0; c < kBounds; ++c) {
      if (g.lane() == c) end = below[c];
      if (g.lane() > c) start = below[c];
    }
    return g.lane() < classes() ? end - start : 0;
  }
};

// Neighbouring walkers take neighbouring rows, which share cache lines if they are columns.
template <class K> struct CountClasses : Walker {
  Chunks<K> chunks;

  template <class G> SEL_DEVICE void operator()(G &g, Local &) const {
    const auto [chunk, row] = chunks.rows.divide(number(g));
    if (chunk >= chunks.per_row) return;
    const u32 count = chunks.count(g, chunks.input.rows.origin(row), chunk);
    if (g.lane() < chunks.classes()) *chunks.entry(row, g.lane(), chunk) = count;
  }
};

template <class K> struct MoveClasses : Walker {
  Chunks<K> chunks;
  K *values; // or else
  i64 *indices;

  template <class G> SEL_DEVICE void operator()(G &g, Local &) const {
    const auto [chunk, row] = chunks.rows.divide(number(g));
    if (chunk >= chunks.per_row) return;
    const Origin at = chunks.input.rows.origin(row);
    const auto write = [&](u32 place, K raw, i64 index) {
      const i64 out = at.out + place * chunks.input.rows.out_step;
      if (values) values[out] = raw;
      if (indices) indices[out] = index;
    };

    // What is left of the stretch of this lane's class.
    u32 next = 0, room = 0;
    if (chunks.per_row == 1) {
      room = chunks.count(g, at, 0);
      next = sub_group_scan(g, room) - room;
    } else if (g.lane() < chunks.classes()) {
      const i64 *entry = chunks.entry(row, g.lane(), chunk);
      next = u32(entry[0]);
      room = u32(entry[1] - entry[0]);
    }

    chunks.walk(g, at, chunk, [&](const Classified<K> &element) {
      const u32 rank = count_bits(earlier(g, element.peers));
      const u32 place = g.shuffle(next, element.own_class) + rank;
      if (rank < g.shuffle(room, element.own_class)) write(place, element.raw, element.index);
      const u32 moved = least<u32>(count_bits(element.booked), room);
      next += moved;
      room -= moved;
    });
    for (; room > 0; --room) write(next++, K(0), 0);
  }
};

template <class K, class B>
void launch_walks(B &backend, const Strategy &plan, const Job<op::Partition> &job) {
  const Chunks<K> chunks{input_of<K>(job), Pivots<K>(job), Divisor(job.rows.count),
                         plan.chunk,       plan.chunks,    static_cast<i64 *>(job.workspace)};
  const i64 walkers = job.rows.count * plan.chunks;
  if (plan.chunks > 1) {
    launch_walkers(backend, CountClasses<K>{{}, chunks}, walkers);
    backend.groups(SumCounts{chunks.lists, plan.list_size(job), nullptr}, job.rows.count, kGroup);
  }
  const MoveClasses<K> move{{},
                            chunks,
                            static_cast<K *>(job.request.values.data),
                            static_cast<i64 *>(job.request.indices.data)};
  launch_walkers(backend, move, walkers);
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Partition> &job) {
  if constexpr (sizeof(K) > 1) launch_walks<K>(backend, plan, job);
}

} // namespace sel::partition
