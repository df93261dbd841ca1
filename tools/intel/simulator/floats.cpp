// The instructions on floats, and conversions to and from them. They compute in double, in the
// thread's rounding mode, and round again to the destination's type. A double has over twice the
// bits of a float, so that gives the same sum, product, quotient or root as rounding once.
#include "arithmetic.hpp"

#include <cmath>

namespace xe {
namespace {

class Floats {
public:
  explicit Floats(Computation &computation)
      : now_(computation), in_(now_.in), type_(in_.destination.type) {}

  void compute(int lane) {
    const auto source = [&](int n, const Lanes &values) {
      return n < in_.source_count ? to_double(values[lane], in_.sources[n].type) : 0;
    };
    const double a = source(0, now_.a), b = source(1, now_.b), c = source(2, now_.c);
    i64 &result = now_.result[lane];
    bool met = false;
    if (in_.opcode == Opcode::Cmp) {
      met = holds(in_.condition, a, b);
      result = -i64(met);
    } else if (in_.opcode == Opcode::Csel) {
      result = holds(in_.condition, c, 0.0) ? now_.a[lane] : now_.b[lane];
    } else {
      double value = evaluate(lane, a, b, c);
      if (in_.saturates && is_float(type_)) value = value > 0 ? std::min(value, 1.0) : 0;
      result = to_bits(value) + hardware_error(value);
      met = holds(in_.condition, to_double(result, type_), 0.0);
    }
    now_.met |= LaneMask(met) << lane;
  }

private:
  double evaluate(int lane, double a, double b, double c) {
    using enum Opcode;
    switch (in_.opcode) {
    case Mov: // a double cannot hold every 64-bit integer, so that would round twice
      if (type_ == Type::F && in_.sources[0].type == Type::Q) return float(now_.a[lane]);
      if (type_ == Type::F && in_.sources[0].type == Type::UQ) return float(u64(now_.a[lane]));
      return a;
    case Sel:
      if (in_.condition != Condition::None) return least_or_greatest(a, b);
      return now_.chosen >> lane & 1 ? a : b;
    case Add: return a + b;
    case Mul: return a * b;
    case Mad:
    case Madm: return fused(b, c, a);
    case Mac: return fused(a, b, to_double(now_.accumulator(lane), type_));
    case Rndd: return std::floor(a);
    case Rndu: return std::ceil(a);
    case Rndz: return std::trunc(a);
    case Rnde: return roundeven(a);
    case Frc: return a - std::floor(a);
    case Inv: return 1 / a;
    case Rsqt: return 1 / std::sqrt(a);
    case Exp: return std::exp2(a);
    case Log: return std::log2(a);
    // On hardware, `invm` and `rsqtm` only start an exact quotient or root. Here they finish it,
    // and set their early-out flag, so that the code skips the steps that would refine it.
    case Fdiv:
    case Invm: return a / b;
    case Sqt:
    case Rsqtm: return std::sqrt(a);
    default: fail("this instruction is not modelled for floats");
    }
  }

  // A NaN gives way to a number, and -0 is less than +0.
  double least_or_greatest(double a, double b) const {
    if (std::isnan(a)) return b;
    if (std::isnan(b)) return a;
    if (a == b) return std::signbit(a) == (in_.condition == Condition::Lt) ? a : b;
    return holds(in_.condition, a, b) ? a : b;
  }

  double fused(double a, double b, double addend) const {
    return type_ == Type::DF ? std::fma(a, b, addend) : std::fma(float(a), float(b), float(addend));
  }

  // What Settings::rounding adds to the bits of an inverse or a root.
  int hardware_error(double exact) const {
    using enum Opcode;
    if (type_ != Type::F || (in_.opcode != Inv && in_.opcode != Sqt && in_.opcode != Rsqt))
      return 0;
    const float rounded = exact;
    if (!std::isnormal(rounded) || rounded == exact) return 0;
    const bool fell_short = std::abs(rounded) < std::abs(exact);
    return fell_short == (settings.rounding > 0) ? settings.rounding : 0;
  }

  float flushed(float value) const {
    const bool flushes = now_.registers.flushes_subnormals(Type::F);
    return flushes && std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0f, value) : value;
  }

  double to_double(i64 bits, Type type) const {
    switch (type) {
    case Type::DF: return get<double>(&bits);
    case Type::F: return flushed(get<float>(&bits));
    case Type::HF: return get<_Float16>(&bits);
    case Type::UQ: return u64(bits);
    default: return bits;
    }
  }

  i64 to_bits(double value) const {
    switch (type_) {
    case Type::DF: return std::bit_cast<i64>(value);
    case Type::F: return std::bit_cast<u32>(flushed(value));
    case Type::HF: return std::bit_cast<u16>(_Float16(value));
    default: return std::isnan(value) ? 0 : saturate(std::clamp(value, -1e30, 1e30), type_);
    }
  }

  Computation &now_;
  const Instruction &in_;
  const Type type_; // of the result
};

} // namespace

void compute_floats(Computation &computation) {
  Floats floats(computation);
  for_each_lane(computation.enabled, [&](int lane) { floats.compute(lane); });
}

} // namespace xe
