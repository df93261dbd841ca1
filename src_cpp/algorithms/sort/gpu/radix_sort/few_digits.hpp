// 64-bit keys often differ in only a byte or two, as labels and counts do. Then a radix pass for
// each of those bytes is faster than a sample sort. The host cannot wait to learn which it is, so
// it launches both sorts, and the one that is not needed returns at once.
//
//   CountIfFewDigits   looks at a sample, and if that has few varying digits, counts all digits
//   ChooseDigits       sets `digits` to those that vary, or to none if there are too many
//   kFewDigits passes  each take one of those, if there is one left
#pragma once

#include "algorithms/sort/gpu/radix_sort/launch.hpp"
#include "primitives/sampling.hpp"

namespace sel::radix_sort {

struct CountIfFewDigits {
  static constexpr int kResident = CountTotals<u64>::kResident;

  CountTotals<u64> count;

  using Local = CountTotals<u64>::Local;

  // Every sub-group looks at the same elements, and so they all agree.
  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const Row<u64> row = count.pass.row(0);
    const u64 own = row.key(Sampling::anywhere(g.lane(), u32(row.length)));
    const u64 differing = own ^ g.shuffle(own, 0);
    int varying = 0;
#pragma unroll
    for (int number = 0; number < 8; ++number)
      varying += g.ballot(u8(differing >> 8 * number) != 0) != 0;
    if (varying <= kFewDigits) count(g, local);
  }
};

// For one group.
struct ChooseDigits {
  RadixPass<u64> pass;

  using Local = TeamLocal;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const Rows &rows = pass.input.rows;
    Team<G> team(g, local, kGroup);
    if (team.max(pass.digit_totals(0, g.id(), 0)) == 0) return; // nothing was counted
    u32 varying = 0;
    for (int number = 0; number < 8; ++number) {
      bool varies = false;
      for (i64 row = 0; row < rows.count; ++row) {
        const u32 count = pass.digit_totals(row, g.id(), number);
        varies |= count != 0 && count != rows.length;
      }
      varying |= team.max(u32(varies)) << number;
    }
    if (g.id() == 0 && count_bits(varying) <= kFewDigits)
      *pass.space.digits = greatest(varying, 1u);
  }
};

// Afterwards, `space.digits` is nonzero if the rows have been sorted. It needs the first buffers.
template <class B>
void launch_if_few_digits(B &backend, const Strategy &plan, const Job<op::Sort> &job,
                          const Space &space) {
  RadixPass<u64> pass = first_pass<u64>(plan, job, space);
  backend.zero(space.tickets, space.zeroed_bytes);
  backend.groups(CountIfFewDigits{{pass}}, job.rows.count * plan.chunks, kGroup);
  backend.groups(ChooseDigits{pass}, 1, kGroup);
  pass.digits = space.digits;
  launch_passes(backend, plan, job, pass, 8 - kFewDigits, 8);
}

} // namespace sel::radix_sort
