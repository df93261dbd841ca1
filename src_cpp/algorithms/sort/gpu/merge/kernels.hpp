// A group sorts as many rows as fill its local memory.
#pragma once

#include "algorithms/top_k/lengths.hpp"
#include "core/row.hpp"
#include "primitives/gpu/entry.hpp"
#include "primitives/gpu/merge_tile.hpp"
#include "primitives/sorting_network.hpp"

namespace sel::merge {

// OrderTop sorts top_k's results in place, by key or by index.
enum class Resort : u8 { no, by_key, by_index };

template <class K, class E> struct MergeSort {
  static constexpr int kItems = kPolicy.merge_items(sizeof(E));
  static constexpr bool kCoarse = std::is_same_v<E, CoarseEntry>;
  static constexpr int kResident = 4;

  Input<K> input;
  Lengths lengths;
  Output<K> output;
  int kept;
  int team; // items to a row
  Resort resort;
  Input<K> source; // with `resort`, `input` is the results, and this the array that they came from

  using Local = MergeTile<E, kItems>;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const int shift = lowest_bit(team), rows_here = kGroup >> shift;
    const i64 first_row = g.index() * rows_here;
    const int rows_left = int(least<i64>(input.rows.count - first_row, rows_here));
    const int busy = int(ceil_div(input.rows.length, kItems)); // members that hold elements
    E entries[kItems];

    // Load. Entries know their index, so any item may take any of them: neighbours take neighbours.
    const bool columns = input.rows.are_columns();
    const int load_row = columns ? g.id() & (rows_here - 1) : g.id() >> shift;
    const int load_member = columns ? g.id() >> lowest_bit(rows_here) : g.id() & (team - 1);
    int slot = load_member < busy ? ((load_row << shift) + load_member) * kItems : -1;
    if (slot >= 0) {
      load(entries, first_row + least(load_row, rows_left - 1), load_member, busy);
    }

    // Sort. Coarse entries may need it twice.
    const int member = g.id() & (team - 1), row_start = (g.id() - member) * kItems;
    for (bool refined = false;; refined = true) {
      if (slot >= 0) {
        sort_network<0, kItems>(entries, OrderByLess{});
        local.store(entries, slot);
      }
      barrier(g, columns || busy == 1 ? kGroup : 2);
      for (int run = 1; run < busy; run *= 2) {
        if (member < busy) {
          const int pair = member & ~(2 * run - 1);
          local.merge(entries, row_start + pair * kItems,
                      row_start + least(pair + run, busy) * kItems,
                      row_start + least(pair + 2 * run, busy) * kItems, (member - pair) * kItems);
        }
        barrier(g, 2 * run);
        if (member < busy) local.store(entries, g.id() * kItems);
        barrier(g, 2 * run < busy ? 4 * run : kGroup);
      }
      if constexpr (kCoarse) {
        const i64 number = first_row + least(g.afresh(slot + 1).id() >> shift, rows_left - 1);
        const Row<K> row = lengths.cut(input.row(number), number);
        if (refined || !any(g, local, is_misordered(local, row, row_start, member))) break;
        slot = member < busy ? g.id() * kItems : -1;
        if (slot >= 0) refine(local, entries, row, row_start, member);
        g.barrier();
      } else {
        break;
      }
    }

    // Store, with neighbouring items on neighbouring results.
    const bool across = input.rows.count > 1 && input.rows.batch[0].out < input.rows.out_step;
    const int width = across ? team : greatest(team, least(1 << bit_length(kept - 1), 8));
    const int first = across ? g.id() >> lowest_bit(rows_here) : g.id() & (width - 1);
    int r = across ? g.id() & (rows_here - 1) : g.id() >> lowest_bit(width);
    for (; r < rows_left; r += kGroup >> lowest_bit(width)) {
      const Origin at = input.rows.origin(first_row + r);
      const Row<K> row = input.row(at);
      const auto for_each_result = [&](auto write) {
        for (int i = first; i < kept; i += width)
          write(at.out + i * input.rows.out_step, local[(r << shift) * kItems + i]);
      };
      if constexpr (kCoarse) {
        for_each_result([&](i64 out, E entry) {
          if (output.values) output.values[out] = row.raw(entry.index());
          if (output.indices) output.indices.set(out, entry.index());
        });
      } else if (resort == Resort::no) {
        for_each_result(
            [&](i64 out, E entry) { output.store(out, row, entry.key(), entry.index()); });
      } else {
        for_each_result([&](i64 out, E entry) { restore(out, first_row + r, entry); });
      }
    }
  }

private:
  // For what passes only among aligned sets of so many items.
  template <class G> static SEL_DEVICE void barrier(G &g, int items) {
    if (items <= kSubGroup) {
      g.sub_barrier();
    } else {
      g.barrier();
    }
  }

  SEL_DEVICE void load(E (&entries)[kItems], i64 number, int member, int spacing) const {
    const Origin at = input.rows.origin(number);
    K keys[kItems];
    lengths.cut(input.row(at), number).load(keys, 0, member, spacing);
#pragma unroll
    for (int j = 0; j < kItems; ++j) entries[j] = E::of(keys[j], u32(member + j * spacing));
    if (resort == Resort::no) return;
#pragma unroll
    for (int j = 0; j < kItems; ++j) {
      const int i = member + j * spacing;
      entries[j] = i >= input.rows.length
                       ? E::last()
                       : E::of(resort == Resort::by_key ? keys[j] : K(0),
                               u32(output.indices.get(at.out + i * input.rows.out_step)));
    }
  }

  // Over the group. The entries fill local memory, so the first one's bits are borrowed.
  template <class G> static SEL_DEVICE bool any(G &g, Local &local, bool condition) {
    const u32 borrowed = local.votes;
    g.barrier();
    if (condition) g.local_add(&local.votes, 1);
    g.barrier();
    if (local.votes == borrowed) return false;
    g.barrier();
    if (g.id() == 0) local.votes = borrowed;
    g.barrier();
    return true;
  }

  // Whether any of a member's sorted entries has a lesser whole key than the one before it.
  // Padding has the greatest key and the greatest indices, so it is in order already.
  SEL_DEVICE bool is_misordered(Local &local, const Row<K> &row, int row_start, int member) const {
    bool found = false;
    for (int i = member + 1; i < int(row.length); i += team) {
      const E before = local[row_start + i - 1], entry = local[row_start + i];
      if (before.key() == entry.key()) found |= row.key(entry.index()) < row.key(before.index());
    }
    return found;
  }

  static SEL_DEVICE void refine(Local &local, E (&entries)[kItems], const Row<K> &row,
                                int row_start, int member) {
    const int first = member * kItems;
    u64 coarse = local[row_start + first].key();
    u32 lesser =
        u32(partition_point(first, [&](i64 i) { return local[row_start + i].key() < coarse; }));
#pragma unroll
    for (int j = 0; j < kItems; ++j) {
      const E entry = local[row_start + first + j];
      if (entry.key() != coarse) lesser = first + j;
      coarse = entry.key();
      entries[j] =
          entry.refined(first + j < row.length ? row.key(entry.index()) : kMaxKey<K>, lesser);
    }
  }

  SEL_DEVICE void restore(i64 out, i64 row_index, E entry) const {
    const bool decodes = resort == Resort::by_key && !source.codec.is_shared(entry.key());
    output.values[out] =
        decodes ? source.codec.decode(entry.key()) : source.row(row_index).raw(entry.index());
    output.indices.set(out, entry.index());
  }
};

} // namespace sel::merge
