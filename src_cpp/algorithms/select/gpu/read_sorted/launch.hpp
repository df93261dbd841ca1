#pragma once

#include "algorithms/select/gpu/read_sorted/plan.hpp"
#include "algorithms/select/sorted_row.hpp"

namespace sel::read_sorted {

// An item takes a few targets of one row.
template <class K, class Real> struct ReadSorted {
  static constexpr int kTargets = 8;

  Input<K> input;
  Epilogue<K, Real> epilogue;
  Divisor rows; // their number

  SEL_DEVICE void operator()(i64 item) const {
    const auto [batch, index] = rows.divide(item);
    const Origin at = input.rows.origin(index);
    const Row<K> row = input.row(at);
    const int first = int(batch) * kTargets;
    epilogue.write(SortedRow<K>{{}, row}, row, at.out, input.rows.out_step, first,
                   least(first + kTargets, epilogue.query.count));
  }
};

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::SelectSorted> &job) {
  with_epilogue<K>(job, [&]<class Real>(const Epilogue<K, Real> &epilogue) {
    const ReadSorted<K, Real> kernel{input_of<K>(job), epilogue, Divisor(job.rows.count)};
    backend.items(kernel, job.rows.count * ceil_div(epilogue.query.count, kernel.kTargets));
  });
}

} // namespace sel::read_sorted
