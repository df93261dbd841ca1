// The request behind argmax and its kin.
#pragma once

#include "core/request.hpp"

namespace sel::op {

// The first of the stable order.
struct Extreme : Ranking {
  SEL_REQUEST("extreme", x, values, indices, ordering)
};

} // namespace sel::op
