// Shows Python the masses of weights, for a quantile of a slice that dask holds in pieces.
#pragma once

#include "algorithms/statistics/weights.hpp"
#include "bindings/gil.hpp"

#include <algorithm>
#include <pybind11/numpy.h>
#include <span>

namespace sel {

// Its weights are float64 or uint64, and come as their bits.
inline void bind_weights(pybind11::module_ &module) {
  namespace py = pybind11;
  using Bits = py::array_t<u64, py::array::c_style>;
  const auto masses = [](const WeightCodec &codec, const Bits &weights, int shift) {
    py::array_t<i64> result(weights.size());
    const auto mass = [&](u64 bits) { return i64(codec.mass(codec.magnitude(bits), shift)); };
    const std::span given(weights.data(), weights.size());
    i64 *to = result.mutable_data();
    {
      const gil::Released released;
      std::ranges::transform(given, to, mass);
    }
    return result;
  };
  py::class_<WeightCodec>(module, "WeightCodec", py::module_local())
      .def(py::init([](bool is_float, i64 length) {
        return WeightCodec(is_float ? Type::Float64 : Type::UInt64, length);
      }))
      .def("shift_for", [](const WeightCodec &codec,
                           u64 bits) { return codec.shift_for(codec.magnitude(bits)); })
      .def("refined", &WeightCodec::refined)
      .def("masses", masses);
}

} // namespace sel
