// The request behind sort and argsort.
#pragma once

#include "core/request.hpp"

namespace sel::op {

// The stable order of the row: its values, its indices, or both.
struct Sort : Ranking {
  i64 results(i64 length) const { return length; }

  // For a strategy that gives one at a time: a job that asks for both, as two jobs.
  template <class Job> static std::array<Job, 2> one_result_each(const Job &job) {
    std::array jobs{job, job};
    jobs[0].request.indices = jobs[1].request.values = {};
    return jobs;
  }

  SEL_REQUEST("sort", x, values, indices, ordering)
};

} // namespace sel::op
