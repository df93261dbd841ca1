// The host as a back end. Its strategies run where they are called, and return when done.
#pragma once

namespace sel {

struct Host {
  static constexpr bool kOnHost = true;
};

} // namespace sel
