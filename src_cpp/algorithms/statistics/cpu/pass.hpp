// A long slice with weights is never sorted or copied. It is read in passes, each of which takes
// one *measure* of some of its elements, and sums their masses in a histogram of that.
#pragma once

#include "core/sizes.hpp"

namespace sel::host_statistics {

enum class Measure : u8 {
  none, // the slice is done
  key,
  bits,  // of the elements with the picked key
  index, // of the same
};

struct Pass {
  Measure measure;
  u64 picked;    // that key
  u64 low, high; // the range of the measures that take part
  int digit;     // there are up to 2^digit bins
  int shift;     // from a measure, less `low`, to its bin
  // Findings::least is of the measures from the first on, and `greatest` of those up to the second.
  u64 least_from, greatest_up_to;
  int weight_shift;
  bool weighs_all;  // also the elements that are out of range
  bool is_guess;    // `weight_shift` comes from a sample. If it is wrong, the histogram is not used
  bool only_totals; // it matters only what all bins add up to

  void take(Measure wanted, u64 from, u64 to) {
    measure = wanted;
    low = least_from = from;
    high = greatest_up_to = to;
    shift = greatest(bit_length(to - from) - digit, 0);
  }

  int last_bin() const { return int((high - low) >> shift); }
};

struct Findings {
  u64 least = ~u64(0), greatest = 0;
  u64 heaviest = 0; // with `weighs_all`, the largest magnitude in range
  u64 outside = 0;  // the same out of range

  void merge(const Findings &other) {
    least = sel::least(least, other.least);
    greatest = sel::greatest(greatest, other.greatest);
    heaviest = sel::greatest(heaviest, other.heaviest);
    outside = sel::greatest(outside, other.outside);
  }
};

// Finds the measures at two neighbouring ranks. Each pass narrows their range to one bin, or less.
struct Narrowing {
  i64 low_rank, high_rank; // within the range. At the end, the first is among the equal measures
  bool are_parted;         // they lie in two bins, so the next pass finds both
  u64 low, high;           // the answer

  void start(i64 first_rank, i64 second_rank) {
    low_rank = first_rank, high_rank = second_rank;
    are_parted = false;
  }

  // Returns whether it has the answer, or else sets the next pass. `up_to[bin]` is the mass in the
  // bins up to that one.
  bool narrow(Pass &pass, const Findings &found, const u64 *up_to) {
    if (are_parted) return answer(found.greatest, found.least);
    if (found.least >= found.greatest) return answer(found.greatest, found.greatest);
    if (high_rank == 0) return answer(found.least, found.least);

    const auto bin_of = [&](i64 rank) {
      return u64(
          partition_point(pass.last_bin(), [&](i64 bin) { return up_to[bin] <= u64(rank); }));
    };
    const u64 low_bin = bin_of(low_rank), high_bin = bin_of(high_rank);
    const i64 before = low_bin > 0 ? up_to[low_bin - 1] : 0;
    low_rank -= before, high_rank -= before;
    const u64 start = pass.low + (low_bin << pass.shift);
    if (pass.shift == 0) return answer(start, pass.low + high_bin);

    const u64 end = start + least((u64(1) << pass.shift) - 1, pass.high - start);
    are_parted = low_bin != high_bin;
    if (are_parted) {
      pass.greatest_up_to = end, pass.least_from = end + 1;
    } else {
      const u64 to = least(end, found.greatest);
      pass.take(pass.measure, clamped(found.least, least(start, to), to), to);
    }
    return false;
  }

private:
  bool answer(u64 first, u64 second) {
    low = first, high = second;
    return true;
  }
};

} // namespace sel::host_statistics
