// A request says what one launch computes for each row of its operand `x`. Each family of
// algorithms declares its own in requests.hpp, as a struct that ends with SEL_REQUEST. Python names
// the same fields in a `Request`, and bindings/fields.hpp reads each by its C++ type.
//
// Unless a request says otherwise, results are arrays of their own, so a strategy may use them as
// scratch.
#pragma once

#include "core/codec.hpp"
#include "core/layout.hpp"

#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

// The fields that Python may set. One that it leaves out keeps its default.
#define SEL_FIELDS(...)                                                                            \
  static constexpr std::string_view kFields = #__VA_ARGS__;                                        \
  auto fields() { return std::tie(__VA_ARGS__); }

// The request's name, as `explain` shows it, and its fields.
#define SEL_REQUEST(name, ...)                                                                     \
  static constexpr auto kName = name;                                                              \
  SEL_FIELDS(__VA_ARGS__)

namespace sel {

// A request's list of any length. Plans are copied often, so the copies share it.
template <class T> using Shared = std::shared_ptr<const std::vector<T>>;

// An array that a launch reads or writes. T is void if its dtype varies.
template <class T> struct Operand {
  T *data = nullptr; // set only in a Job, since a plan serves many calls
  Type type{};
  bool is_given = false;

  explicit operator bool() const { return is_given; }
};

using Read = Operand<const void>;
using Written = Operand<void>;

// An input with the shape of `x`, but strides of its own, such as a mask or weights.
template <class T = void> struct CoOperand : Operand<const T> {
  Shared<i64> strides;
  Rows rows; // laid out together with those of `x`
};

template <class T> constexpr bool kIsOperand = requires(T field) { field.is_given; };
template <class T> constexpr bool kIsCoOperand = requires(T field) { field.strides; };

template <class R, class Visit> void for_each_field(R &request, Visit visit) {
  std::apply([&](auto &...field) { (visit(field), ...); }, request.fields());
}

// For an operand of 32- or 64-bit integers.
template <class T> Indices indices_of(const Operand<T> &operand) {
  return {const_cast<std::remove_const_t<T> *>(operand.data), size_of(operand.type) == 8};
}

namespace op {

// What the requests that rank a row's elements have in common. Their `x` is real.
struct Ranking {
  Read x;
  Written values, indices; // either may be absent
  Ordering ordering;

  bool has_indices() const { return bool(indices); }
  bool has_wide_indices() const { return size_of(indices.type) == 8; }
};

} // namespace op
} // namespace sel
