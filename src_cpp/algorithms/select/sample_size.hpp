// How large a sample to take of a row, and how many candidates to expect from its bracket.
#pragma once

#include "algorithms/select/thresholds.hpp"
#include "core/tuning.hpp"
#include "primitives/sampling.hpp"

#include <cmath>
#include <optional>

namespace sel {

// For a row of n elements, and a sample of at most `limit`. top_k's bracket is open below.
inline Sampling plan_sampling(i64 n, i64 limit, std::optional<i64> top_k, const Tuning &tuning) {
  const bool tail = top_k && *top_k * tuning[sample_divisor] < n;
  const i64 wanted = n / (tail ? tuning[tail_sample_divisor] : tuning[sample_divisor]);

  Sampling sampling;
  sampling.run = n > tuning[sample_run_length] ? 1 : int(tuning[sample_run]);
  sampling.size = clamped<i64>(wanted, sampling.run, limit) / sampling.run * sampling.run;
  sampling.stratum = n / (sampling.size / sampling.run);
  sampling.sigmas = float(tuning[bracket_decisigmas]) / 10;

  // The sample ranks that a bracket spans, and room for the row to be denser there than the sample.
  const float share = top_k ? float(*top_k) / float(n) : 0.5f;
  const double margin = double(sampling.margin(share, sampling.size));
  const double span = top_k ? share * double(sampling.size) + margin : 2 * margin;
  const double room = span + 4 * std::sqrt(span) + 2 * sampling.run + 8;
  const double capacity = room * double(n) / double(sampling.size);
  sampling.capacity =
      least<i64>(least(i64(capacity), n) * tuning[capacity_percent] / 100, 0x7fffffff);
  return sampling;
}

} // namespace sel
