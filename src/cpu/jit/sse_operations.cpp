// Operations that the host's SSE2 unit does. Each leaves its result in rax, or declines.
#include "cpu/jit/operations.h"

namespace clew::jit {

using ir::Code;

bool Operations::float_operation() {
  if (at_.code < Code::FloatAdd || at_.code > Code::FloatOfSigned || at_.code == Code::FloatMulAdd ||
      at_.code == Code::FloatRound || at_.code == Code::FloatReciprocal ||
      at_.code == Code::FloatReciprocalSqrt)
    return false;
  const std::optional<uint64_t> mode = values_.constant(at_.arity == 3 ? at_.c : at_.b);
  const bool truncates = at_.code == Code::FloatToSigned && mode == float_mode::toward_zero;
  if (mode != float_mode::nearest && !truncates) return false;

  const bool is_double = at_.operand_width == 64;
  const Xbyak::Reg integer = rax.changeBit(bits_);
  if (at_.code == Code::FloatOfSigned)
    copy_signed(rax, at_.a), code_.pxor(xmm0, xmm0);
  else
    code_.movq(xmm0, values_.in_register(at_.a, rax));
  if (at_.arity == 3) code_.movq(xmm1, values_.in_register(at_.b, rax));
  switch (at_.code) {
  case Code::FloatAdd: is_double ? code_.addsd(xmm0, xmm1) : code_.addss(xmm0, xmm1); break;
  case Code::FloatSub: is_double ? code_.subsd(xmm0, xmm1) : code_.subss(xmm0, xmm1); break;
  case Code::FloatMul: is_double ? code_.mulsd(xmm0, xmm1) : code_.mulss(xmm0, xmm1); break;
  case Code::FloatDiv: is_double ? code_.divsd(xmm0, xmm1) : code_.divss(xmm0, xmm1); break;
  case Code::FloatMin: is_double ? code_.minsd(xmm0, xmm1) : code_.minss(xmm0, xmm1); break;
  case Code::FloatMax: is_double ? code_.maxsd(xmm0, xmm1) : code_.maxss(xmm0, xmm1); break;
  case Code::FloatSqrt: is_double ? code_.sqrtsd(xmm0, xmm0) : code_.sqrtss(xmm0, xmm0); break;
  case Code::FloatResize: is_double ? code_.cvtsd2ss(xmm0, xmm0) : code_.cvtss2sd(xmm0, xmm0); break;
  case Code::FloatOfSigned: at_.width == 64 ? code_.cvtsi2sd(xmm0, rax) : code_.cvtsi2ss(xmm0, rax); break;
  case Code::FloatCompare:
    is_double ? code_.ucomisd(xmm0, xmm1) : code_.ucomiss(xmm0, xmm1);
    code_.lahf();
    code_.shr(eax, 8);
    code_.and_(eax, float_order::unordered);
    return true;
  default:
    if (truncates)
      is_double ? code_.cvttsd2si(integer, xmm0) : code_.cvttss2si(integer, xmm0);
    else
      is_double ? code_.cvtsd2si(integer, xmm0) : code_.cvtss2si(integer, xmm0);
    return true;
  }
  at_.width == 64 ? code_.movq(rax, xmm0) : code_.movd(eax, xmm0);
  return true;
}

bool Operations::lane_operation() {
  if (at_.code == Code::SignBits) {
    code_.movq(xmm0, values_.clean(at_.a, rax));
    code_.pmovmskb(eax, xmm0);
    return true;
  }
  const auto op = static_cast<Op>(at_.detail);
  const unsigned width = at_.operand_width;
  if (op == Op::Ite) {
    values_.copy(rax, at_.b);
    code_.xor_(rax, values_.operand(at_.c, 64, rcx));
    code_.and_(rax, values_.operand(at_.a, 64, rcx));
    code_.xor_(rax, values_.operand(at_.c, 64, rcx));
    return true;
  }
  if (at_.arity != 2) return false;
  const uint64_t each = ~uint64_t{0} / low_mask(width);
  const std::optional<uint64_t> amounts = values_.constant(at_.b);
  const bool shifts =
      (op == Op::Shl || op == Op::LShr || op == Op::AShr) && width > 8 && amounts && *amounts % each == 0;
  const bool multiplies =
      op == Op::Mul ? width > 8 : (op == Op::UMulHigh || op == Op::SMulHigh) && width == 16;
  const bool is_less = op == Op::Slt || op == Op::Ult;
  if (!shifts && !multiplies && !is_less && op != Op::Add && op != Op::Sub && op != Op::Eq) return false;

  code_.movq(xmm0, values_.in_register(is_less ? at_.b : at_.a, rax));
  if (shifts) code_.mov(eax, *amounts / each);
  code_.movq(xmm1, shifts ? rax : values_.in_register(is_less ? at_.a : at_.b, rax));
  if (op == Op::Ult) {
    code_.mov(rax, each * sign_bit(width));
    code_.movq(xmm2, rax);
    code_.pxor(xmm0, xmm2);
    code_.pxor(xmm1, xmm2);
  }
  switch (op) {
  case Op::Add:
    width == 8 ? code_.paddb(xmm0, xmm1) : width == 16 ? code_.paddw(xmm0, xmm1) : code_.paddd(xmm0, xmm1);
    break;
  case Op::Sub:
    width == 8 ? code_.psubb(xmm0, xmm1) : width == 16 ? code_.psubw(xmm0, xmm1) : code_.psubd(xmm0, xmm1);
    break;
  case Op::Eq:
    width == 8    ? code_.pcmpeqb(xmm0, xmm1)
    : width == 16 ? code_.pcmpeqw(xmm0, xmm1)
                  : code_.pcmpeqd(xmm0, xmm1);
    break;
  case Op::Shl: width == 16 ? code_.psllw(xmm0, xmm1) : code_.pslld(xmm0, xmm1); break;
  case Op::LShr: width == 16 ? code_.psrlw(xmm0, xmm1) : code_.psrld(xmm0, xmm1); break;
  case Op::AShr: width == 16 ? code_.psraw(xmm0, xmm1) : code_.psrad(xmm0, xmm1); break;
  case Op::UMulHigh: code_.pmulhuw(xmm0, xmm1); break;
  case Op::SMulHigh: code_.pmulhw(xmm0, xmm1); break;
  case Op::Mul:
    if (width == 16) {
      code_.pmullw(xmm0, xmm1);
      break;
    }
    code_.punpckldq(xmm0, xmm0);
    code_.punpckldq(xmm1, xmm1);
    code_.pmuludq(xmm0, xmm1);
    code_.pshufd(xmm0, xmm0, 0b1000);
    break;
  default:
    width == 8    ? code_.pcmpgtb(xmm0, xmm1)
    : width == 16 ? code_.pcmpgtw(xmm0, xmm1)
                  : code_.pcmpgtd(xmm0, xmm1);
  }
  code_.movq(rax, xmm0);
  return true;
}

} // namespace clew::jit
