// libm. What an instruction could do stays symbolic; the rest is the host's, on one value at a time.
#include "arch/x86.h"
#include "os/libc/rounding.h"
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
  require_nearest(call);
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

bool is_x86(const Call& call) {
  return call.machine.arch().id == ArchId::Amd64 || call.machine.arch().id == ArchId::X86;
}
bool is_mips(const Call& call) {
  return call.machine.arch().id == ArchId::Mips32 || call.machine.arch().id == ArchId::Mips64;
}

uint64_t quiet_bit(unsigned width) { return uint64_t{1} << (width == 32 ? 22 : 51); }

/// What an invalid operation gives, other than on x86. On MIPS, the quiet bit means the opposite.
Value default_nan(const Call& call, unsigned width) {
  return {low_mask(width - 1) ^ (is_mips(call) ? quiet_bit(width) : quiet_bit(width) - 1), width};
}

/// Takes the host's result and errno. musl's functions never set that.
Value conclude(const Call& call, Value result, int error) {
  if (error != 0 && !call.imitates_musl()) call.fail(error);
  return error == EDOM && !is_x86(call) ? default_nan(call, result.width()) : result;
}

template <class Compute>
Value with_errno(const Call& call, Compute compute) {
  errno = 0;
  const auto result = compute();
  const int error = errno;
  return conclude(call, bits_of(result), error);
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

/// What `fmin` or `fmax` makes of two numbers that compare equal, and so of two zeros.
Value break_tie(const Call& call, Value x, Value y, bool is_minimum) {
  const ArchId id = call.machine.arch().id;
  if (call.imitates_musl() || id == ArchId::AArch64 || id == ArchId::RiscV64)
    return is_minimum ? x | y : x & y;
  return id == ArchId::Amd64 ? y : x;
}

/// A number wins over a NaN, but in most of glibc's versions not over a signalling one.
Value against_nan(const Call& call, Value number, Value nan) {
  const ArchId id = call.machine.arch().id;
  if (id == ArchId::X86 || (id == ArchId::Amd64 && call.imitates_musl())) return number;
  const uint64_t quiet = quiet_bit(nan.width());
  if (call.machine.prefer(eq(nan & quiet, is_mips(call) ? 0 : quiet))) return number;
  if (call.runtime.flavour != Flavour::Glibc) call.give_up("a signalling NaN");
  return is_mips(call) || id == ArchId::RiscV64 ? default_nan(call, nan.width()) : nan | quiet;
}

template <uint8_t Order>
Value extreme(Call& call) {
  FloatCall arguments(call);
  // PowerPC holds a `float` as a `double`, and narrowing that would make a NaN quiet.
  const unsigned width = arguments.holds_doubles() ? 64 : width_of(call);
  const Value x = arguments.next_float(width), y = arguments.next_float(width), order = compare_floats(x, y);
  if (call.machine.prefer(ne(order, float_order::unordered)))
    return arguments.give(ite(eq(order, float_order::equal),
                              break_tie(call, x, y, Order == float_order::less),
                              ite(eq(order, Order), x, y)));
  if (!call.machine.prefer(~(is_nan(x) & is_nan(y)) |
                           (eq(x, y) & eq(magnitude(x), default_nan(call, width)))))
    call.give_up("two NaNs with payloads");
  return arguments.give(against_nan(call, ite(is_nan(x), y, x), ite(is_nan(x), x, y)));
}

Value with_sign(Call& call) {
  FloatCall arguments(call);
  const Value x = arguments.next_float(width_of(call));
  return arguments.give(magnitude(x) | sign_of(arguments.next_float(width_of(call))));
}

Value round_by_mode(const Call& call, Value x) {
  return float_operation(Op::FloatRound, x, 0, rounding_mode(call));
}

Value nearby_integer(Call& call) {
  FloatCall arguments(call);
  return arguments.give(round_by_mode(call, arguments.next_float(width_of(call))));
}

template <bool FollowsMode>
Value to_integer(Call& call) {
  const Value x = FloatCall(call).next_float(width_of(call)),
              whole = FollowsMode ? round_by_mode(call, x) : round_away(x);
  const int width = call.name.starts_with("ll") ? 64 : static_cast<int>(call.word_bits());
  const Value limit = constant(whole, std::ldexp(1.0, width - 1));
  if (!is_x86(call) && !call.machine.prefer(eq(compare_floats(magnitude(whole), limit), float_order::less)))
    call.give_up("a result that is out of range");
  return float_operation(Op::FloatToSigned, whole, width);
}

Value square_root(Call& call) {
  FloatCall arguments(call);
  const Value x = arguments.next_float(width_of(call));
  const bool is_valid = call.machine.prefer(ne(compare_floats(x, constant(x, 0)), float_order::less));
  return arguments.give(
      conclude(call, float_operation(Op::FloatSqrt, x, 0, rounding_mode(call)), is_valid ? 0 : EDOM));
}

Value get_rounding(Call& call) {
  return int_of(libc::rounding_field(call.machine.arch()).constants[rounding_mode(call)]);
}

Value set_rounding(Call& call) {
  const auto [slot, mask, constants] = libc::rounding_field(call.machine.arch());
  const auto found = std::ranges::find(constants, static_cast<uint32_t>(call.integer(0)));
  // Libraries fail with different numbers.
  if (found == constants.end() || call.runtime.linking.has_soft_floats) call.give_up("this rounding mode");
  Registers& registers = call.machine.registers();
  const auto set = [&](Slot in, uint64_t bits, uint64_t to) {
    const Value old = registers.get(in);
    registers.set(in, (old ^ (old & bits)) | to);
  };
  set(slot, mask, *found);
  if (is_x86(call)) set(x86_slot::sse_mode, float_mode::rounding, found - constants.begin());
  return int_of(0);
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
  require_nearest(call);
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
      {"fegetround", get_rounding},
      {"fesetround", set_rounding},
      {"sqrt sqrtf", square_root},
      {"fabs fabsf", exactly<magnitude>},
      {"floor floorf", exactly<rounded<float_mode::down>>},
      {"ceil ceilf", exactly<rounded<float_mode::up>>},
      {"trunc truncf", exactly<rounded<float_mode::toward_zero>>},
      {"rint rintf nearbyint nearbyintf", nearby_integer},
      {"round roundf", exactly<round_away>},
      {"lround lroundf llround llroundf", to_integer<false>},
      {"lrint lrintf llrint llrintf", to_integer<true>},
      {"fmin fminf", extreme<float_order::less>},
      {"fmax fmaxf", extreme<float_order::greater>},
      {"copysign copysignf", with_sign},
      {"isnan isnanf __isnan __isnanf",
       [](Call& call) { return resize(is_nan(FloatCall(call).next_float(width_of(call))), 32); }},
      {"isinf isinff __isinf __isinff", infinity_sign},
  };
}

} // namespace clew::stand_in
