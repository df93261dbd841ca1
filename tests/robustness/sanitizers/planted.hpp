// A kernel with one fault for each check, to show that the check can fail.
#pragma once

#include "primitives/gpu/group.hpp"

#include <string_view>

struct Planted {
  enum Fault { none, overrun, race, barrier, uninitialised };

  static Fault named(std::string_view name) {
    return name == "overrun"         ? overrun
           : name == "race"          ? race
           : name == "barrier"       ? barrier
           : name == "uninitialised" ? uninitialised
                                     : none;
  }

  sel::u32 *data; // kGroup elements that nothing has written
  Fault fault;

  struct Local {
    sel::u32 slots[sel::kGroup];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    local.slots[g.id()] = fault == uninitialised ? data[g.id()] : g.id();
    if (fault == barrier) {
      if (g.id() % 2) g.barrier();
      if (g.id() % 4 == 0) return;
    }
    if (fault != race) g.barrier();
    data[g.id() + (fault == overrun)] = local.slots[sel::kGroup - 1 - g.id()];
    if (fault == race) data[0] = g.id();
  }
};
