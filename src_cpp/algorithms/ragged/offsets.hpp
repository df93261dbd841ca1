#pragma once

#include "algorithms/ragged/requests.hpp"
#include "core/task.hpp"

namespace sel::ragged {

// Offsets are read as their raw bits, so a negative one is a large one.
template <class K> struct GivenOffsets {
  const K *data;
  i64 count, step;
  K limit; // the greatest that is good

  explicit GivenOffsets(const Job<op::CheckOffsets> &job)
      : data(static_cast<const K *>(job.request.x.data)), count(job.rows.length),
        step(job.rows.stride.step),
        limit(K(least<u64>(job.request.length, kMaxKey<K> >> is_signed_integer(job.type)))) {}

  SEL_FN K operator[](i64 i) const { return data[i * step]; }
};

} // namespace sel::ragged
