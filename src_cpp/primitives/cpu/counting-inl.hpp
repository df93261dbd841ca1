// The counting and the sums behind a stable scatter of a row into bins. The row is cut into pieces,
// and each is counted in a table of its own. The sums of those tables then tell each piece where in
// each bin its elements belong.
#if defined(SEL_PRIMITIVES_COUNTING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_PRIMITIVES_COUNTING_INL
#undef SEL_PRIMITIVES_COUNTING_INL
#else
#define SEL_PRIMITIVES_COUNTING_INL
#endif

#include "primitives/cpu/threads.hpp"

#include <algorithm>
#include <hwy/highway.h>
#include <numeric>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

constexpr int kTallyWays = 4;

// Adds one to bin_of(i) for each i below `count`. Neighbours take turns among the tables, so that
// equal ones do not wait for each other's increments. The tables may all be the same.
template <class Count, class BinOf>
HWY_INLINE void tally_bins(Count *const (&tables)[kTallyWays], int count, BinOf bin_of) {
  int i = 0;
#pragma clang loop vectorize(disable)
  for (; i + kTallyWays <= count; i += kTallyWays) {
#pragma unroll
    for (int way = 0; way < kTallyWays; ++way) ++tables[way][never_gathered(bin_of(i + way))];
  }
#pragma clang loop vectorize(disable)
  for (; i < count; ++i) ++tables[0][never_gathered(bin_of(i))];
}

template <class Count, class Start = Count> struct BinCounts {
  int threads, pieces;
  i64 length, bins;
  Count *tables; // [piece][pitch]. After `count`, each has the counts up to and including its piece
  i64 pitch;
  Start *starts; // of each bin, and then the end of the last

  // Calls work(piece, begin, end) for each piece. The last ones may be empty.
  template <class Work> void for_each_piece(Work work) const {
    const i64 step = round_up(ceil_div(length, pieces), 64);
    share(threads, pieces, [&](int, i64 piece) {
      work(int(piece), least(piece * step, length), least((piece + 1) * step, length));
    });
  }

  // count_piece(table, begin, end) adds a piece's elements to an empty table.
  template <class CountPiece> void count(CountPiece count_piece) const {
    for_each_piece([&](int piece, i64 begin, i64 end) {
      std::fill_n(table(piece), bins, 0);
      count_piece(table(piece), begin, end);
    });
    share_row(threads, threads, bins, [&](i64, i64 begin, i64 end) {
      for (int piece = 1; piece < pieces; ++piece) {
        const Count *earlier = table(piece - 1);
        Count *own = table(piece);
        for (i64 bin = begin; bin < end; ++bin) own[bin] += earlier[bin];
      }
    });
    starts[0] = 0;
    std::partial_sum(table(pieces - 1), table(pieces - 1) + bins, starts + 1);
  }

  // Writes where in each bin the elements of a piece begin. Those of the piece after the last begin
  // at the bins' ends. `to` may be `spare(piece)`.
  void beginnings(int piece, Count *to) const {
    const Start *from = starts;
    const Count *earlier = spare(piece);
    for (i64 bin = 0, count = bins; bin < count; ++bin)
      to[bin] = Count(from[bin]) + (piece ? earlier[bin] : 0);
  }

  // Whether a piece's cursors have stopped just where the next piece begins. If not, the row has
  // changed since it was counted.
  bool are_at_ends(int piece, const Count *cursors) const {
    const Count *own = table(piece);
    Count differences = 0;
    for (i64 bin = 0; bin < bins; ++bin)
      differences |= cursors[bin] ^ Count(starts[bin] + own[bin]);
    return differences == 0;
  }

  // A table that no other piece needs for its beginnings.
  Count *spare(int piece) const { return table((piece ? piece : pieces) - 1); }

private:
  Count *table(int piece) const { return tables + piece * pitch; }
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
