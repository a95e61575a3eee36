// libm. What an instruction could do stays symbolic; the rest is the host's, on one value at a time.
#include "os/stand_ins/floats.h"

#include <bit>
#include <cmath>

namespace clew::stand_in {
namespace {

/// Each function has two names, and that for `float` is the other with an f.
unsigned width_of(const Call& call) {
  const std::string_view other = call.name.substr(0, call.name.size() - 1);
  return call.name.ends_with('f') && call.runtime.functions.contains(other) ? 32 : 64;
}

template <class Real>
using Bits = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;

template <class Real>
Value bits_of(Real number) {
  return {std::bit_cast<Bits<Real>>(number), 8 * sizeof(Real)};
}

/// `compute` takes the call and its first argument, as a `float` or a `double`.
template <class Compute>
Value on_host(Call& call, Compute compute) {
  FloatCall arguments(call);
  const auto run = [&]<class Real>(Real) {
    const auto next = [&] {
      return std::bit_cast<Real>(
          static_cast<Bits<Real>>(call.machine.concretize(arguments.next_float(8 * sizeof(Real)))));
    };
    return compute(next(), next, arguments);
  };
  return arguments.give(width_of(call) == 32 ? run(0.0F) : run(0.0));
}

/// Passes errno on.
template <class Compute>
Value with_errno(const Call& call, Compute compute) {
  errno = 0;
  const Value result = bits_of(compute());
  if (errno != 0) call.fail(errno);
  return result;
}

#define CLEW_UNARY(function)                                                                                 \
  {                                                                                                          \
#function " " #function "f", [](Call& call) { \
     return on_host(call, [&](auto x, auto, FloatCall&) { return with_errno(call, [&] { return std::function(x); }); }); }                                                              \
  }
#define CLEW_BINARY(function)                                                                                \
  {                                                                                                          \
#function " " #function "f", [](Call& call) { \
     return on_host(call, [&](auto x, auto next, FloatCall&) { return with_errno(call, [&, y = next()] { return std::function(x, y); }); }); }                                                              \
  }

Value magnitude(Value x) { return x & low_mask(x.width() - 1); }
Value sign_of(Value x) { return x & sign_bit(x.width()); }
Value constant(Value like, double number) {
  return like.width() == 32 ? bits_of(static_cast<float>(number)) : bits_of(number);
}

template <uint8_t Mode>
Value rounded(Value x) {
  return float_operation(Op::FloatRound, x, 0, Mode);
}

/// Halves go away from zero. The sum is rounded towards zero, so that it never reaches the next integer
/// early.
Value round_away(Value x) {
  return rounded<float_mode::toward_zero>(
      float_operation(Op::FloatAdd, x, constant(x, 0.5) | sign_of(x), float_mode::toward_zero));
}

template <Value (*Compute)(Value)>
Value exactly(Call& call) {
  FloatCall arguments(call);
  return arguments.give(Compute(arguments.next_float(width_of(call))));
}

template <Value (*Compute)(Value, Value)>
Value exactly(Call& call) {
  FloatCall arguments(call);
  const Value x = arguments.next_float(width_of(call));
  return arguments.give(Compute(x, arguments.next_float(width_of(call))));
}

template <uint8_t Order>
Value extreme(Value x, Value y) {
  return ite(is_nan(y) | eq(compare_floats(x, y), Order), x, y);
}
Value with_sign(Value x, Value y) { return magnitude(x) | sign_of(y); }

template <Value (*Round)(Value)>
Value to_integer(Call& call) {
  const Value whole = Round(FloatCall(call).next_float(width_of(call)));
  return float_operation(Op::FloatToSigned, whole, call.name.starts_with("ll") ? 64 : call.word_bits());
}

Value square_root(Call& call) {
  FloatCall arguments(call);
  const Value x = arguments.next_float(width_of(call));
  if (!call.machine.prefer(ne(compare_floats(x, constant(x, 0)), float_order::less))) call.fail(EDOM);
  return arguments.give(float_operation(Op::FloatSqrt, x));
}

Value infinity_sign(Call& call) {
  const Value x = FloatCall(call).next_float(width_of(call));
  return ite(eq(magnitude(x), constant(x, INFINITY)), ite(eq(sign_of(x), 0), int_of(1), int_of(-1)),
             int_of(0));
}

Value split_exponent(Call& call) {
  return on_host(call, [&](auto x, auto, FloatCall& arguments) {
    int exponent = 0;
    const Value fraction = bits_of(std::frexp(x, &exponent));
    return call.machine.store(arguments.next_integer(call.word_bits()), int_of(exponent)), fraction;
  });
}

Value split_fraction(Call& call) {
  return on_host(call, [&](auto x, auto, FloatCall& arguments) {
    const Value fraction = bits_of(std::modf(x, &x));
    return call.machine.store(arguments.next_integer(call.word_bits()), bits_of(x)), fraction;
  });
}

Value scale(Call& call) {
  return on_host(call, [&](auto x, auto, FloatCall& arguments) {
    const auto exponent = static_cast<int32_t>(call.machine.concretize(arguments.next_integer(32)));
    return with_errno(call, [&] { return std::ldexp(x, exponent); });
  });
}

Value sine_and_cosine(Call& call) {
  FloatCall arguments(call);
  const uint64_t bits = call.machine.concretize(arguments.next_float(width_of(call)));
  const auto store = [&](auto x) {
    for (const Value result : {bits_of(std::sin(x)), bits_of(std::cos(x))})
      call.machine.store(arguments.next_integer(call.word_bits()), result);
  };
  width_of(call) == 32 ? store(std::bit_cast<float>(static_cast<uint32_t>(bits)))
                       : store(std::bit_cast<double>(bits));
  return {};
}

} // namespace

StandInList mathematics_functions() {
  return {
      CLEW_UNARY(sin),
      CLEW_UNARY(cos),
      CLEW_UNARY(tan),
      CLEW_UNARY(asin),
      CLEW_UNARY(acos),
      CLEW_UNARY(atan),
      CLEW_UNARY(sinh),
      CLEW_UNARY(cosh),
      CLEW_UNARY(tanh),
      CLEW_UNARY(asinh),
      CLEW_UNARY(acosh),
      CLEW_UNARY(atanh),
      CLEW_UNARY(exp),
      CLEW_UNARY(exp2),
      CLEW_UNARY(expm1),
      CLEW_UNARY(log),
      CLEW_UNARY(log2),
      CLEW_UNARY(log10),
      CLEW_UNARY(log1p),
      CLEW_UNARY(cbrt),
      CLEW_UNARY(erf),
      CLEW_UNARY(tgamma),
      CLEW_BINARY(pow),
      CLEW_BINARY(atan2),
      CLEW_BINARY(fmod),
      CLEW_BINARY(remainder),
      CLEW_BINARY(hypot),
      CLEW_BINARY(nextafter),
      {"frexp frexpf", split_exponent},
      {"modf modff", split_fraction},
      {"ldexp ldexpf scalbn scalbnf", scale},
      {"sincos sincosf", sine_and_cosine},
      {"sqrt sqrtf", square_root},
      {"fabs fabsf", exactly<magnitude>},
      {"floor floorf", exactly<rounded<float_mode::down>>},
      {"ceil ceilf", exactly<rounded<float_mode::up>>},
      {"trunc truncf", exactly<rounded<float_mode::toward_zero>>},
      {"rint rintf nearbyint nearbyintf", exactly<rounded<float_mode::nearest>>},
      {"round roundf", exactly<round_away>},
      {"lround lroundf llround llroundf", to_integer<round_away>},
      {"lrint lrintf llrint llrintf", to_integer<rounded<float_mode::nearest>>},
      {"fmin fminf", exactly<extreme<float_order::less>>},
      {"fmax fmaxf", exactly<extreme<float_order::greater>>},
      {"copysign copysignf", exactly<with_sign>},
      {"isnan isnanf __isnan __isnanf",
       [](Call& call) { return resize(is_nan(FloatCall(call).next_float(width_of(call))), 32); }},
      {"isinf isinff __isinf __isinff", infinity_sign},
  };
}

} // namespace clew::stand_in
