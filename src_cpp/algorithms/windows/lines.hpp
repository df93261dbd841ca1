// How moving windows read an array: as lines, continued beyond their ends.
//
// A missing element has the greatest key, and so has a place beyond a border that is missing. In an
// integer type without nodata a valid element may have that key too. That does no harm, since there
// the count of valid elements follows from where the window is.
#pragma once

#include "algorithms/windows/requests.hpp"
#include "core/task.hpp"

namespace sel {

template <class K> struct Lines {
  WindowAxis axis;
  Codec<K> codec;
  K outside; // the bits of a constant or missing border
  const K *data;
  const u8 *mask; // optional. Only the host reads it, in cpu/windows-inl.hpp

  template <class R>
  Lines(const Job<R> &job, const WindowAxis &axis)
      : axis(axis), codec(job.type, job.request.ordering),
        outside(axis.border == Border::missing ? codec.decode(kMaxKey<K>)
                                               : K(job.request.constant)),
        data(static_cast<const K *>(job.request.x.data)), mask(job.request.mask.data) {}

  // A null line lies beyond the border of another axis.
  SEL_FN K raw(const K *line, i64 place) const {
    const i64 i = axis.source(place);
    return line && i >= 0 ? line[never_gathered(i * axis.step)] : outside;
  }

  SEL_FN bool is_missing(K key) const { return codec.can_be_missing() && key == kMaxKey<K>; }
  SEL_FN bool is_zero(K key) const { return codec.floating && key == codec.flip; }
  SEL_FN bool is_negative_zero(K raw) const { return codec.floating && raw == kSignBit<K>; }

  // The result that picks this element.
  SEL_FN K picked(K key, K raw) const {
    return key == kMaxKey<K> || codec.is_bool() ? codec.decode(key) : raw;
  }

  // The zero that has this rank in a window's stable order. Both zeros share a key, so a kernel
  // that moves keys alone asks this once it has met a negative one. `window(visit)` must show it
  // the bits of each element in turn.
  template <class Window> SEL_FN K zero_at(i64 rank, Window window) const {
    K zero = 0;
    window([&](K raw) SEL_INLINED { rank -= codec.encode(raw) < codec.flip; });
    window([&](K raw) SEL_INLINED {
      if (codec.encode(raw) == codec.flip && rank-- == 0) zero = raw;
    });
    return zero;
  }
};

} // namespace sel
