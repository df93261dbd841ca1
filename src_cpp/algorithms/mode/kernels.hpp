// The item kernels for the modes of long rows, which a GPU and the host's threads both run.
#pragma once

#include "algorithms/mode/commonest.hpp"
#include "algorithms/mode/gpu/plan.hpp"
#include "core/slot.hpp"
#include "core/where.hpp"

namespace sel::mode {

template <class K> struct ModeResults {
  Codec<K> codec;
  K *values;
  i64 *counts;

  explicit ModeResults(const Job<op::Mode> &job)
      : codec(input_of<K>(job).codec), values(static_cast<K *>(job.request.values.data)),
        counts(job.request.counts.data) {}

  // A row with nothing valid has the greatest key as its mode.
  SEL_FN K value_of(KeyCount<K> mode) const {
    return mode.count > 0 || codec.can_be_missing() ? codec.decode(mode.key) : K(0);
  }

  SEL_FN void write(i64 at, KeyCount<K> mode) const {
    values[at] = value_of(mode);
    counts[at] = mode.count;
  }
};

// That of the value which sorts last. Without nodata, a bool has none beyond true.
template <class K> SEL_FN K last_key(const Codec<K> &codec) {
  return codec.encode(codec.decode(kMaxKey<K>));
}

template <class K> struct CopyKept {
  Input<K> input;
  Where where;
  Slots slots;
  K *values;

  SEL_FN void operator()(i64 item) const {
    const auto [row, index] = slots[item];
    const Origin at = input.rows.origin(row);
    const K raw = input.row(at).raw(index);
    const bool is_kept = where.keeps(where.rows.origin(row).in, index);
    values[at.out + index * input.rows.out_step] = is_kept ? raw : input.codec.decode(kMaxKey<K>);
  }
};

// An item takes the runs that start in its part of a sorted row. A run can only be longer than the
// best so far if it reaches that far ahead, so most elements of long runs are never read.
template <class K> struct FindLongestRuns {
  Input<K> input;
  Where where;
  Divisor rows;
  i64 parts, part_length;
  PartMode *found;

  SEL_FN void operator()(i64 item) const {
    const auto [part, number] = rows.divide(item);
    const Row<K> row = input.row(number);
    const i64 begin = least(part * part_length, row.length);
    const i64 end = least(begin + part_length, row.length);
    // The first element in [from, to) whose key is not less than `key`, or `to`.
    const auto first_from = [&](K key, i64 from, i64 to) SEL_INLINED {
      return from + partition_point(to - from, [&](i64 i) { return row.key(from + i) < key; });
    };
    const K last = last_key(row.codec);
    const i64 last_run =
        row.key(row.length - 1) == last ? first_from(last, 0, row.length) : row.length;

    PartMode best{kMaxKey<K>, 0, greatest<i64>(end - greatest(begin, last_run), 0)};
    i64 start = begin;
    if (begin > 0 && begin < last_run) start = first_from(K(row.key(begin - 1) + 1), begin, end);
    while (start < end && start + best.count < last_run) {
      if (sizeof(K) > 1 && best.count > 0 && best.count <= kShortRun)
        start = skip_short_runs(row, start, least(end, last_run - best.count) - 1, best.count);
      const i64 ahead = start + best.count;
      const K key = row.key(ahead);
      const i64 first = first_from(key, start, ahead);
      if (first > start) {
        start = first;
      } else {
        start = first_from(K(key + 1), ahead + 1, last_run);
        best.key = key;
        best.count = start - first;
      }
    }
    if (where.data && !input.codec.can_be_missing()) {
      const i64 flags = where.rows.origin(number).in;
      for (i64 i = begin; i < end; ++i) best.of_last_key -= !where.keeps(flags, i);
    }
    found[number * parts + part] = best;
  }

private:
  static constexpr int kShortRun = 8;

  // The first place up to `last` at which a run of more than `count` may start. Elements whose bits
  // differ in more than the sign have different keys, which saves working those out.
  static SEL_FN i64 skip_short_runs(const Row<K> &row, i64 start, i64 last, i64 count) {
    while (start < last && K((row.raw(start) ^ row.raw(start + count)) << 1) != 0) ++start;
    return start;
  }
};

// An item joins up to kJoined of a row's parts, which lie `spacing` apart, into the first of them.
// If that leaves only one, it writes the row's results.
template <class K> struct JoinLongestRuns {
  Rows rows;
  ModeResults<K> results;
  Divisor items; // of a row
  i64 parts, spacing;
  PartMode *found;

  SEL_FN void operator()(i64 item) const {
    const auto [row, own] = items.divide(item);
    PartMode *const of_row = found + row * parts;
    const i64 first = own * spacing * kJoined, end = least(first + spacing * kJoined, parts);
    u64 key = kMaxKey<K>;
    i64 count = 0, of_last_key = 0;
    for (i64 part = first; part < end; part += spacing) {
      const PartMode other = of_row[never_gathered(part)];
      key = other.count > count ? other.key : key;
      count = greatest(count, other.count);
      of_last_key += other.of_last_key;
    }
    if (items.value() > 1) return void(of_row[first] = {key, count, of_last_key});
    const bool last_wins = !results.codec.can_be_missing() && of_last_key > count;
    results.write(rows.origin(row).out,
                  {last_wins ? last_key(results.codec) : K(key), last_wins ? of_last_key : count});
  }
};

template <class K, class B> void drop_elements(B &backend, const Job<op::DropElements> &job) {
  backend.items(CopyKept<K>{input_of<K>(job), Where::of(job), Slots(job.rows, job.rows.length),
                            static_cast<K *>(job.request.values.data)},
                job.rows.count * job.rows.length);
}

template <class K, class B>
void find_in_sorted_rows(B &backend, const Strategy &plan, const Job<op::Mode> &job) {
  const i64 rows = job.rows.count, parts = plan.parts;
  PartMode *found = static_cast<PartMode *>(job.workspace);
  backend.items(FindLongestRuns<K>{input_of<K>(job), Where::of(job), Divisor(rows), parts,
                                   ceil_div(job.rows.length, parts), found},
                rows * parts);
  for (i64 spacing = 1, items = 0; items != 1; spacing *= kJoined) {
    items = ceil_div(parts, spacing * kJoined);
    backend.items(
        JoinLongestRuns<K>{job.rows, ModeResults<K>(job), Divisor(items), parts, spacing, found},
        rows * items);
  }
}

} // namespace sel::mode
