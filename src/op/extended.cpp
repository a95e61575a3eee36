// The host's x87 unit does the work, under the guest's precision and rounding.
#include "op/extended.h"

#include "base/bits.h"

#include <bit>
#include <cmath>
#include <cstring>

// NOLINTBEGIN(bugprone-branch-clone): it takes all asm statements for the same
namespace clew {
namespace {

constexpr uint16_t host_control = 0x37f;
constexpr uint16_t precision_and_rounding = 0xf00;
constexpr uint16_t partial_result = 0x400, condition_codes = 0x4700;

/// Puts the guest's control word in force for as long as it lives.
class ControlScope {
public:
  explicit ControlScope(uint16_t guest)
      : control_((host_control & ~precision_and_rounding) | (guest & precision_and_rounding)) {
    if (control_ != host_control) asm volatile("fldcw %0" : : "m"(control_));
  }
  ControlScope(const ControlScope&) = delete;
  ControlScope& operator=(const ControlScope&) = delete;
  ~ControlScope() {
    if (control_ != host_control) asm volatile("fldcw %0" : : "m"(host_control));
  }

private:
  uint16_t control_;
};

struct Result {
  long double value;
  uint16_t status = 0;
};

long double assemble(uint64_t significand, uint16_t exponent) {
  long double value = 0;
  std::memcpy(&value, &significand, sizeof significand);
  std::memcpy(reinterpret_cast<char*>(&value) + sizeof significand, &exponent, sizeof exponent);
  return value;
}

uint64_t part_of(const Result& result, unsigned width) {
  uint64_t words[2] = {};
  std::memcpy(words, &result.value, 10);
  return width == 64 ? words[0] : words[1] | uint64_t{result.status} << 16;
}

Result tangent(long double a) {
  uint16_t status = 0;
  // Out of range, fptan pushes nothing.
  asm volatile("fptan; fnstsw %1; testw $0x400, %1; jnz 1f; fstp %%st(0); 1:"
               : "+t"(a), "=a"(status)
               :
               : "st(7)", "cc");
  return {a, static_cast<uint16_t>(status & partial_result)};
}

Result compute(Op op, long double a, long double b) {
  uint16_t status = 0;
  switch (op) {
  case Op::ExtendedAdd: asm volatile("fadd %%st(1), %%st" : "+t"(a) : "u"(b)); break;
  case Op::ExtendedSub: asm volatile("fsub %%st(1), %%st" : "+t"(a) : "u"(b)); break;
  case Op::ExtendedMul: asm volatile("fmul %%st(1), %%st" : "+t"(a) : "u"(b)); break;
  case Op::ExtendedDiv: asm volatile("fdiv %%st(1), %%st" : "+t"(a) : "u"(b)); break;
  case Op::ExtendedScale: asm volatile("fscale" : "+t"(a) : "u"(b)); break;
  case Op::ExtendedRemainder: asm volatile("fprem; fnstsw %1" : "+t"(a), "=a"(status) : "u"(b)); break;
  case Op::ExtendedNearestRemainder:
    asm volatile("fprem1; fnstsw %1" : "+t"(a), "=a"(status) : "u"(b));
    break;
  case Op::ExtendedArcTangent: asm volatile("fpatan" : "+t"(a) : "u"(b) : "st(1)"); break;
  case Op::ExtendedLog: asm volatile("fyl2x" : "+t"(a) : "u"(b) : "st(1)"); break;
  case Op::ExtendedLogOfNext: asm volatile("fyl2xp1" : "+t"(a) : "u"(b) : "st(1)"); break;
  case Op::ExtendedSqrt: asm volatile("fsqrt" : "+t"(a)); break;
  case Op::ExtendedRound: asm volatile("frndint" : "+t"(a)); break;
  case Op::ExtendedPowerLessOne: asm volatile("f2xm1" : "+t"(a)); break;
  case Op::ExtendedExponent: asm volatile("fxtract" : "=t"(b), "=u"(a) : "0"(a)); break;
  case Op::ExtendedSignificand: asm volatile("fxtract" : "=t"(a), "=u"(b) : "0"(a)); break;
  case Op::ExtendedSine:
    asm volatile("fsin; fnstsw %1; andw $0x400, %1" : "+t"(a), "=a"(status) : : "cc");
    break;
  case Op::ExtendedCosine:
    asm volatile("fcos; fnstsw %1; andw $0x400, %1" : "+t"(a), "=a"(status) : : "cc");
    break;
  default: return tangent(a);
  }
  return {a, static_cast<uint16_t>(status & condition_codes)};
}

uint64_t compare(long double a, long double b) {
  if (std::isunordered(a, b)) return float_order::unordered;
  return a < b ? float_order::less : a == b ? float_order::equal : float_order::greater;
}

uint64_t narrow(Operation operation, long double a) {
  uint64_t bits = 0;
  if (operation.op == Op::ExtendedToFloat) {
    if (operation.width == 32) asm volatile("fsts %0" : "+m"(bits) : "t"(a));
    if (operation.width == 64) asm volatile("fstl %0" : "+m"(bits) : "t"(a));
  } else {
    if (operation.width == 16) asm volatile("fists %0" : "+m"(bits) : "t"(a));
    if (operation.width == 32) asm volatile("fistl %0" : "+m"(bits) : "t"(a));
    if (operation.width == 64) asm volatile("fistpll %0" : "+m"(bits) : "t"(a) : "st");
  }
  return bits;
}

long double widen(Operation operation, uint64_t bits) {
  if (operation.op == Op::ExtendedOfSigned)
    return static_cast<long double>(to_signed(bits, operation.operand_width));
  if (operation.operand_width == 32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

} // namespace

uint64_t evaluate_extended(Operation operation, uint64_t a, uint64_t b, uint64_t c) {
  const unsigned arity = info(operation.op).arity;
  if (arity == 1) return part_of({widen(operation, a)}, operation.width);

  const uint64_t rest = arity == 3 ? c : b;
  const long double first = assemble(a, rest), second = arity == 3 ? assemble(b, rest >> 16) : 0;
  if (operation.op == Op::ExtendedCompare) return compare(first, second);
  const ControlScope scope(rest >> 32);
  if (operation.op == Op::ExtendedToFloat || operation.op == Op::ExtendedToSigned)
    return narrow(operation, first);
  return part_of(compute(operation.op, first, second), operation.width);
}

} // namespace clew
// NOLINTEND(bugprone-branch-clone)
