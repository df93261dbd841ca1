// The dispatch vector: a type id selects the instantiation for its key width.
#pragma once

#include "core/plan.hpp"

#include <array>

namespace sel {

// The build compiles each back end's instances.cpp once for each width, with SEL_KEY set to it.
template <class K, class B> void run(B &backend, const Plan &plan, const Buffers &buffers);

template <class B> void dispatch(B &backend, const Plan &plan, const Buffers &buffers) {
  using Runner = void (*)(B &, const Plan &, const Buffers &);
  static constexpr auto runners = [] {
    std::array<Runner, kTypeCount> by_type{};
    for (int id = 0; id < kTypeCount; ++id) {
      const int bytes = size_of(part_of(Type(id)));
      by_type[id] = bytes == 1   ? run<u8, B>
                    : bytes == 2 ? run<u16, B>
                    : bytes == 4 ? run<u32, B>
                                 : run<u64, B>;
    }
    return by_type;
  }();
  runners[int(plan.type)](backend, plan, buffers);
}

} // namespace sel
