// The host's SSE unit does the work. Its instructions are named, since a compiler is free to swap operands,
// which changes the NaN that comes out, and to move arithmetic across a change of mode.
#include "op/evaluate.h"
#include "op/extended.h"

#include <cmath>
#include <emmintrin.h>

// NOLINTBEGIN(bugprone-branch-clone): it takes all asm statements for the same
namespace clew {
namespace {

template <class Float>
using BitsOf = std::conditional_t<sizeof(Float) == 4, uint32_t, uint64_t>;

template <class Float>
Float as(uint64_t bits) {
  return std::bit_cast<Float>(static_cast<BitsOf<Float>>(bits));
}

template <class Float>
uint64_t bits_of(Float value) {
  return std::bit_cast<BitsOf<Float>>(value);
}

template <class Float>
uint64_t quieted(Float nan) {
  return bits_of(nan) | uint64_t{1} << (std::numeric_limits<Float>::digits - 2);
}

#define CLEW_SSE(mnemonic, ...)                                                                              \
  if constexpr (sizeof(Float) == 4)                                                                          \
    asm volatile(mnemonic "ss %1, %0" : __VA_ARGS__);                                                        \
  else                                                                                                       \
    asm volatile(mnemonic "sd %1, %0" : __VA_ARGS__)

template <class Float>
uint64_t compare(Float a, Float b) {
  bool below = false, equal = false;
  if constexpr (sizeof(Float) == 4)
    asm volatile("ucomiss %3, %2" : "=@ccb"(below), "=@cce"(equal) : "x"(a), "x"(b));
  else
    asm volatile("ucomisd %3, %2" : "=@ccb"(below), "=@cce"(equal) : "x"(a), "x"(b));
  if (below) return equal ? float_order::unordered : float_order::less;
  return equal ? float_order::equal : float_order::greater;
}

template <class Integer, class Float>
uint64_t to_integer(Float value) {
  Integer result = 0;
  if constexpr (sizeof(Float) == 4)
    asm volatile("cvtss2si %1, %0" : "=r"(result) : "x"(value));
  else
    asm volatile("cvtsd2si %1, %0" : "=r"(result) : "x"(value));
  return result;
}

template <class Float>
uint64_t resize(Float value) {
  std::conditional_t<sizeof(Float) == 4, double, float> result = 0;
  if constexpr (sizeof(Float) == 4)
    asm volatile("cvtss2sd %1, %0" : "+x"(result) : "x"(value));
  else
    asm volatile("cvtsd2ss %1, %0" : "+x"(result) : "x"(value));
  return bits_of(result);
}

template <class Float>
uint64_t of_signed(int64_t integer) {
  Float result = 0;
  CLEW_SSE("cvtsi2", "+x"(result) : "r"(integer));
  return bits_of(result);
}

template <class Float>
uint64_t round_to_integral(Float value) {
  if (std::isnan(value)) return quieted(value);
  if (std::abs(value) >= Float{0x1p62}) return bits_of(value);
  const auto integer = static_cast<int64_t>(to_integer<uint64_t>(value));
  return bits_of(std::copysign(static_cast<Float>(integer), value));
}

template <class Float>
uint64_t multiply_add(Float a, Float b, Float c) {
  for (const Float operand : {a, b, c})
    if (std::isnan(operand)) return quieted(operand);
  return bits_of(std::fma(a, b, c));
}

template <class Float>
uint64_t compute(Operation operation, Float a, Float b, Float c) {
  switch (operation.op) {
  case Op::FloatAdd: CLEW_SSE("add", "+x"(a) : "x"(b)); break;
  case Op::FloatSub: CLEW_SSE("sub", "+x"(a) : "x"(b)); break;
  case Op::FloatMul: CLEW_SSE("mul", "+x"(a) : "x"(b)); break;
  case Op::FloatDiv: CLEW_SSE("div", "+x"(a) : "x"(b)); break;
  case Op::FloatMin: CLEW_SSE("min", "+x"(a) : "x"(b)); break;
  case Op::FloatMax: CLEW_SSE("max", "+x"(a) : "x"(b)); break;
  case Op::FloatSqrt: CLEW_SSE("sqrt", "+x"(a) : "x"(a)); break;
  case Op::FloatReciprocal: asm("rcpss %0, %0" : "+x"(a)); break;
  case Op::FloatReciprocalSqrt: asm("rsqrtss %0, %0" : "+x"(a)); break;
  case Op::FloatCompare: return compare(a, b);
  case Op::FloatMulAdd: return multiply_add(a, b, c);
  case Op::FloatRound: return round_to_integral(a);
  case Op::FloatResize: return resize(a);
  default: return operation.width == 32 ? to_integer<uint32_t>(a) : to_integer<uint64_t>(a);
  }
  return bits_of(a);
}

#undef CLEW_SSE

uint64_t compute_in_host_mode(Operation operation, uint64_t a, uint64_t b, uint64_t c) {
  if (operation.op == Op::FloatOfSigned) {
    const int64_t integer = to_signed(a, operation.operand_width);
    return operation.width == 32 ? of_signed<float>(integer) : of_signed<double>(integer);
  }
  return operation.operand_width == 32 ? compute(operation, as<float>(a), as<float>(b), as<float>(c))
                                       : compute(operation, as<double>(a), as<double>(b), as<double>(c));
}

/// C's casts truncate, which is too common to pay for two changes of mode.
uint64_t truncate(Operation operation, uint64_t bits) {
  const double value = operation.operand_width == 32 ? as<float>(bits) : as<double>(bits);
  if (operation.width == 32) return static_cast<uint32_t>(_mm_cvttsd_si32(_mm_set_sd(value)));
  return _mm_cvttsd_si64(_mm_set_sd(value));
}

unsigned control_bits(uint64_t mode) {
  constexpr unsigned exception_masks = 0x1f80, flush_to_zero = 0x8000, denormals_are_zero = 0x40;
  return exception_masks | (mode & float_mode::rounding) << 13 |
         ((mode & float_mode::flush_results) != 0 ? flush_to_zero : 0) |
         ((mode & float_mode::flush_operands) != 0 ? denormals_are_zero : 0);
}

} // namespace

uint64_t evaluate_float(Operation operation, uint64_t a, uint64_t b, uint64_t c) {
  if (operation.op >= Op::ExtendedAdd) return evaluate_extended(operation, a, b, c);
  const uint64_t mode = operation.op == Op::FloatMulAdd ? 0 : info(operation.op).arity == 3 ? c : b;
  if (mode == float_mode::nearest) return compute_in_host_mode(operation, a, b, c);
  if (mode == float_mode::toward_zero && operation.op == Op::FloatToSigned) return truncate(operation, a);

  const unsigned host_mode = _mm_getcsr();
  _mm_setcsr(control_bits(mode));
  const uint64_t result = compute_in_host_mode(operation, a, b, c);
  _mm_setcsr(host_mode);
  return result;
}

} // namespace clew
// NOLINTEND(bugprone-branch-clone)
