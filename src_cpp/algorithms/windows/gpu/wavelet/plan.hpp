// wavelet: rolling windows that do not fit on chip, at a cost that does not depend on their length.
// A stretch of the input becomes a wavelet matrix. That has a *level* for each bit of a key,
// from the highest down: it notes that bit of each element, and then the elements with a zero move,
// in order, before those with a one. A window's zeros so stay together, and so do its ones. Its
// element of rank k is found by following the side that has it down through all levels.
#pragma once

#include "algorithms/windows/rolling.hpp"
#include "algorithms/windows/thresholds.hpp"

namespace sel::wavelet {

constexpr int kChunk = 32 * kGroup; // the elements whose bits a group notes

struct Word {
  u32 bits;
  u32 before; // the ones of its chunk's earlier words
};

// There is one level more than a key has bits: the last says which elements are missing.
struct Space {
  void *elements[2]; // before and after a level moves them
  Word *words;       // [level][chunk][kGroup]
  i64 *ones;         // [level][chunk], for SumCounts
  BlockSizes bytes;
};

struct Strategy {
  static constexpr auto kName = "wavelet";

  i64 stretch;
  i64 chunks; // they also cover the stretch's end
  i64 max_allocation;

  static Fit fit(const Task<op::Roll> &task, const Machine &) { return {!task.request.mask}; }

  // An element takes four times its bytes. Stretches overlap by a window, so each has at least two.
  Strategy(const Task<op::Roll> &task, const Machine &machine)
      : stretch(least(sequence_length(task),
                      greatest(2 * task.request.axis.size,
                               workspace_budget(task, machine.tuning, window_percent) /
                                   (4 * task.key_bytes())))),
        chunks(stretch / kChunk + 1), max_allocation(machine.device.max_allocation) {}

  Space space(const Task<op::Roll> &task, const Blocks &blocks) const {
    const int levels = 8 * task.key_bytes() + 1;
    SplitArena arena(blocks, max_allocation);
    Space space;
    for (void *&elements : space.elements) elements = arena.take(stretch * task.key_bytes());
    space.words = arena.take<Word>(levels * chunks * kGroup);
    space.ones = arena.take<i64>(levels * (chunks + 1));
    space.bytes = arena.sizes();
    return space;
  }

  BlockSizes workspace_bytes(const Task<op::Roll> &task) const { return space(task, {}).bytes; }
};

} // namespace sel::wavelet
