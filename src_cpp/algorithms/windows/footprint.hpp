// The shape of a filter's window, as plans see it. A *cell* is a place of the window's box that
// belongs to the footprint.
#pragma once

#include "algorithms/windows/requests.hpp"

namespace sel {

// Places, results or sizes along the three axes of a filter.
template <class T> struct Triple {
  T z, y, x;

  SEL_FN T product() const { return z * y * x; }
};

inline Triple<i64> window_of(const op::Filter &request) {
  return {request.window.z.size, request.window.y.size, request.window.x.size};
}

inline Triple<i64> lengths_of(const op::Filter &request) {
  return {request.window.z.length, request.window.y.length, request.window.x.length};
}

// The places that the windows of a box of results span.
template <class T> Triple<i64> span_of(const op::Filter &request, Triple<T> results) {
  const Triple<i64> window = window_of(request);
  return {results.z + window.z - 1, results.y + window.y - 1, results.x + window.x - 1};
}

inline bool has_cell(const op::Filter &request, Triple<i64> at) {
  const i64 bit = (at.z * request.window.y.size + at.y) * request.window.x.size + at.x;
  return !request.footprint || (request.footprint->at(bit / 64) >> bit % 64 & 1);
}

// Calls visit(cell) for each, in C order.
template <class Visit> void for_each_cell(const op::Filter &request, Visit visit) {
  const Triple<i64> window = window_of(request);
  for (Triple<i64> at{}; at.z < window.z; ++at.z) {
    for (at.y = 0; at.y < window.y; ++at.y) {
      for (at.x = 0; at.x < window.x; ++at.x) {
        if (has_cell(request, at)) visit(at);
      }
    }
  }
}

// A place of a tile in one word, with a field of bits for each axis. The words order as the places
// do in C order.
struct PackedPlaces {
  int y_bits = 0, x_bits = 0;

  PackedPlaces() = default;
  explicit PackedPlaces(Triple<i64> span)
      : y_bits(bit_length(span.y - 1)), x_bits(bit_length(span.x - 1)) {}

  // This holds for a single window of up to 2^30 places.
  static bool can_number(Triple<i64> span) {
    return bit_length(span.z - 1) + bit_length(span.y - 1) + bit_length(span.x - 1) <= 32 &&
           span.product() < i64(1) << 31;
  }

  SEL_FN u32 operator()(Triple<int> at) const {
    return (u32(at.z) << y_bits | at.y) << x_bits | at.x;
  }

  SEL_FN Triple<int> operator[](u32 word) const {
    const u32 line = word >> x_bits;
    return {int(line >> y_bits), int(line & ~(~0u << y_bits)), int(word & ~(~0u << x_bits))};
  }
};

} // namespace sel
