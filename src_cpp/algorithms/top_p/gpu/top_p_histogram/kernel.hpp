// The kernel of the strategy `top_p_histogram`: which passes each launch makes.
//
// A group that has a row to itself makes them all in one launch. Groups that share a row make one
// pass in each launch. After the survey each of them starts the search for itself, and from then on
// the last of them to finish a pass advances it.
#pragma once

#include "algorithms/top_p/gpu/top_p_histogram/passes.hpp"

namespace sel::top_p_histogram {

template <class K, class Real> struct TopPInPasses {
  static constexpr int kResident = 4;

  using Local = PassesLocal<K>;

  TopPRows<K> top_p_rows;
  TopPSizes sizes;
  Space space;
  Divisor per_row; // groups
  int parts;
  int launch;      // its number
  bool catches_up; // it is the last before the sift, so one group makes any passes that remain

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const auto [row, part] = per_row.divide(g.index());
    CutSearch<K> *searches = static_cast<CutSearch<K> *>(space.searches);
    RowPasses<K, G> passes(g, local, top_p_rows, sizes, space, row);
    passes.take_part(int(part), parts);
    if (launch <= 1) {
      const LogitEnds<K> ends =
          passes.of_group(launch == 0 ? passes.survey() : passes.surveys_of_parts());
      if (launch == 0 && parts > 1) return passes.leave_survey(ends);
      if (g.id() == 0) local.search.after_survey(top_p_rows, sizes, row, ends.top, ends.bottom);
    } else {
      copy(g, searches[row], local.search);
    }
    g.barrier();

    TopPPass pass = local.search.pass;
    for (; pass < TopPPass::sift; passes.take_part(0, 1)) {
      if (!passes.histogram(pass)) return;
      g.barrier();
      pass = local.search.pass;
      if (parts > 1 && (!catches_up || pass == TopPPass::sift))
        return copy(g, local.search, searches[row]);
    }
    if (pass == TopPPass::none || !passes.sift() || parts == 1) return;
    if (g.id() == 0) local.search.pass = TopPPass::none; // for the launches that are left
    g.barrier();
    copy(g, local.search, searches[row]);
  }

private:
  // Each item takes a byte. radix_select/assignment.hpp says why this is no block copy.
  template <class G> static SEL_DEVICE void copy(G &g, const CutSearch<K> &from, CutSearch<K> &to) {
    static_assert(sizeof from <= kGroup);
    if (g.id() < int(sizeof from))
      reinterpret_cast<char *>(&to)[g.id()] = reinterpret_cast<const char *>(&from)[g.id()];
  }
};

} // namespace sel::top_p_histogram
