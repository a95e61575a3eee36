#include "cpu/jit/operations.h"

namespace clew::jit {
namespace {

using ir::Code;

bool is_native(unsigned width) { return width >= 8 && std::has_single_bit(width); }

} // namespace

/// `result` is zero from `valid_bits` on.
void Operations::finish(const Reg64& result, unsigned valid_bits) {
  if (valid_bits > at_.width) values_.truncate(result, at_.width);
  values_.define(place_, result);
}

void Operations::finish_from_rax(unsigned valid_bits) {
  const Reg64 result = values_.allocate_late(place_);
  code_.mov(result, rax);
  finish(result, valid_bits);
}

void Operations::call_evaluate() {
  code_.mov(code_.qword[Assembler::at(&code_.data.operation)], Assembler::encode(at_));
  values_.copy_clean(rax, at_.a);
  if (at_.arity > 1) values_.copy_clean(rdx, at_.b);
  if (at_.arity > 2) values_.copy_clean(rcx, at_.c);
  code_.call(code_.evaluate);
}

void Operations::copy_signed(const Reg64& to, ir::Ref ref) {
  const unsigned width = plan_.block.code[ref].width;
  if (width == 8 || width == 16) return code_.movsx(to, values_.operand(ref, width, to));
  if (width == 32) return code_.movsxd(to, values_.operand(ref, width, to));
  values_.copy(to, ref);
  if (width == 64) return;
  code_.shl(to, static_cast<int>(64 - width));
  code_.sar(to, static_cast<int>(64 - width));
}

unsigned Operations::compare(const ir::Instruction& comparison) {
  const unsigned width = comparison.operand_width;
  const bool is_signed = comparison.code == Code::Slt || comparison.code == Code::Sle;
  if (!is_native(width)) {
    is_signed ? copy_signed(rax, comparison.a) : values_.copy_clean(rax, comparison.a);
    is_signed ? copy_signed(rcx, comparison.b) : values_.copy_clean(rcx, comparison.b);
    code_.cmp(rax, rcx);
  } else if (const std::optional<int32_t> number = values_.immediate(comparison.b, width)) {
    code_.cmp(values_.operand(comparison.a, width, rax), *number);
  } else {
    const Xbyak::Reg left = values_.in_register(comparison.a, rax).changeBit(static_cast<int>(width));
    code_.cmp(left, values_.operand(comparison.b, width, rcx));
  }
  switch (comparison.code) {
  case Code::Eq: return equal;
  case Code::Ne: return not_equal;
  case Code::Ult: return below;
  case Code::Ule: return below_or_equal;
  default: return comparison.code == Code::Slt ? less : less_or_equal;
  }
}

unsigned Operations::test(ir::Ref ref) {
  if (plan_.is_comparison(ref)) return compare(plan_.block.code[ref]);
  code_.test(values_.operand(ref, 8, rax), 1);
  return not_equal;
}

void Operations::arithmetic() {
  ir::Ref a = at_.a, b = at_.b;
  if (at_.code != Code::Sub && !values_.constant(b) && values_.is_in_destination(b)) std::swap(a, b);
  const bool is_one_value = plan_.steps[a].root == plan_.steps[b].root;
  const Reg64 result = values_.allocate(place_, is_one_value ? std::nullopt : std::optional(a));
  const Xbyak::Reg sized = result.changeBit(bits_);
  const std::optional<int32_t> number = values_.immediate(b, bits_);
  if (at_.code == Code::Add && number) {
    code_.lea(sized, code_.ptr[values_.in_register(a, result) + *number]);
  } else if (at_.code == Code::Mul && number) {
    code_.imul(sized, values_.operand(a, bits_, rax), *number);
  } else {
    values_.copy(result, a);
    const auto apply = [&](const auto& other) {
      switch (at_.code) {
      case Code::Add: return code_.add(sized, other);
      case Code::Sub: return code_.sub(sized, other);
      case Code::And: return code_.and_(sized, other);
      case Code::Or: return code_.or_(sized, other);
      default: return code_.xor_(sized, other);
      }
    };
    if (at_.code == Code::Mul)
      code_.imul(sized, values_.operand(b, bits_, rax));
    else if (number)
      apply(static_cast<uint32_t>(*number));
    else
      apply(values_.operand(b, bits_, rax));
  }
  const bool is_logic = at_.code == Code::And || at_.code == Code::Or || at_.code == Code::Xor;
  finish(result, is_logic && !plan_.is_dirty(a) && !plan_.is_dirty(b) ? 0 : bits_);
}

void Operations::shift_by_constant(unsigned amount) {
  const Reg64 result = values_.allocate(place_, at_.a);
  const bool fills_register = at_.width == bits_;
  const int by = static_cast<int>(amount);
  if (at_.code == Code::AShr && !fills_register) {
    copy_signed(result, at_.a);
    code_.sar(result, by);
    return finish(result, 64);
  }
  at_.code == Code::LShr && !fills_register ? values_.copy_clean(result, at_.a) : values_.copy(result, at_.a);
  const Xbyak::Reg sized = result.changeBit(at_.code == Code::RotateLeft ? at_.width : bits_);
  switch (at_.code) {
  case Code::Shl: code_.shl(sized, by); break;
  case Code::LShr: code_.shr(sized, by); break;
  case Code::AShr: code_.sar(sized, by); break;
  default: code_.rol(sized, by);
  }
  finish(result, at_.code == Code::LShr ? 0 : bits_);
}

void Operations::shift() {
  const std::optional<uint64_t> amount = values_.constant(at_.b);
  if (at_.code == Code::RotateLeft && !is_native(at_.width)) return call_evaluate(), finish_from_rax(0);
  if (amount && *amount > 0 && *amount < at_.width) return shift_by_constant(*amount);
  values_.copy_clean(rcx, at_.b);
  at_.code == Code::AShr ? copy_signed(rax, at_.a) : values_.copy_clean(rax, at_.a);
  if (at_.code == Code::RotateLeft) {
    code_.rol(rax.changeBit(at_.width), cl);
    return finish_from_rax(0);
  }
  // The host takes the amount modulo 64, where the IR shifts everything out.
  code_.mov(edx, at_.code == Code::AShr ? 63 : 0);
  code_.cmp(rcx, 63);
  code_.cmova(at_.code == Code::AShr ? rcx : rax, rdx);
  at_.code == Code::Shl    ? code_.shl(rax, cl)
  : at_.code == Code::LShr ? code_.shr(rax, cl)
                           : code_.sar(rax, cl);
  finish_from_rax(at_.code == Code::LShr ? 0 : 64);
}

void Operations::high_product() {
  const bool is_signed = at_.code == Code::SMulHigh;
  if (at_.width > 32 && at_.width < 64) return call_evaluate(), finish_from_rax(0);
  is_signed ? copy_signed(rax, at_.a) : values_.copy_clean(rax, at_.a);
  is_signed ? copy_signed(rcx, at_.b) : values_.copy_clean(rcx, at_.b);
  if (at_.width == 64) {
    is_signed ? code_.imul(rcx) : code_.mul(rcx);
    code_.mov(rax, rdx);
  } else {
    code_.imul(rax, rcx);
    code_.shr(rax, at_.width);
  }
  finish_from_rax(is_signed ? 64 : 0);
}

/// The host divides unless it would trap.
void Operations::divide() {
  const bool is_signed = at_.code == Code::SDiv || at_.code == Code::SRem, is_wide = at_.arity == 3;
  if (at_.width != bits_) return call_evaluate(), finish_from_rax(0);
  values_.copy(rax, is_wide ? at_.b : at_.a);
  values_.copy(rcx, is_wide ? at_.c : at_.b);
  if (is_wide)
    values_.copy(rdx, at_.a);
  else if (is_signed)
    code_.lea(rdx, code_.ptr[rcx + 1]);
  else
    code_.xor_(edx, edx);
  is_signed ? code_.cmp(rdx.changeBit(bits_), 1) : code_.cmp(rcx.changeBit(bits_), rdx.changeBit(bits_));
  uint8_t* const would_trap = code_.jump_if(below_or_equal);
  if (is_signed) bits_ == 64 ? code_.cqo() : code_.cdq();
  is_signed ? code_.idiv(rcx.changeBit(bits_)) : code_.div(rcx.changeBit(bits_));
  if (at_.code == Code::URem || at_.code == Code::SRem || at_.code == Code::URemWide) code_.mov(rax, rdx);
  uint8_t* const done = code_.jump_if(always);
  code_.aim_here(would_trap);
  call_evaluate();
  code_.aim_here(done);
  finish_from_rax(0);
}

void Operations::count_zeros() {
  const bool is_leading = at_.code == Code::LeadingZeros;
  const Reg64 value = values_.clean(at_.a, rcx);
  code_.mov(rdx, is_leading ? ~uint64_t{0} : at_.width);
  is_leading ? code_.bsr(rax, value) : code_.bsf(rax, value);
  code_.cmovz(rax, rdx);
  if (is_leading) {
    code_.neg(rax);
    code_.add(rax, at_.width - 1);
  }
  finish_from_rax(0);
}

/// The operations that only move or flip one operand's bits, and Concat.
void Operations::reshape() {
  if (at_.code == Code::Concat) values_.copy_clean(rax, at_.b);
  const Reg64 result = values_.allocate(place_, at_.a);
  if (at_.code == Code::ZeroExtend) return values_.copy_clean(result, at_.a), finish(result, 0);
  if (at_.code == Code::SignExtend) return copy_signed(result, at_.a), finish(result, 64);
  values_.copy(result, at_.a);
  switch (at_.code) {
  case Code::Not: code_.not_(result.changeBit(bits_)); return finish(result, bits_);
  case Code::Extract:
    code_.shr(result, at_.detail);
    return finish(result, plan_.is_dirty(at_.a) ? 64 : at_.operand_width - at_.detail);
  case Code::Concat:
    code_.shl(result, at_.width - at_.operand_width);
    code_.or_(result, rax);
    return finish(result, plan_.is_dirty(at_.a) ? 64 : 0);
  default:
    code_.bswap(result);
    if (at_.width < 64) code_.shr(result, 64 - at_.width);
    return finish(result, 0);
  }
}

void Operations::choose() {
  const unsigned condition = test(at_.a);
  const Reg64 then = values_.in_register(at_.b, rcx);
  values_.copy(rax, at_.c);
  code_.move_if(condition, rax, then);
  finish_from_rax(plan_.is_dirty(at_.b) || plan_.is_dirty(at_.c) ? 64 : 0);
}

void Operations::emit(unsigned place) {
  place_ = place;
  at_ = plan_.block.code[place];
  bits_ = at_.width > 32 ? 64 : 32;
  switch (at_.code) {
  case Code::Add:
  case Code::Sub:
  case Code::Mul:
  case Code::And:
  case Code::Or:
  case Code::Xor: return arithmetic();
  case Code::Shl:
  case Code::LShr:
  case Code::AShr:
  case Code::RotateLeft: return shift();
  case Code::UMulHigh:
  case Code::SMulHigh: return high_product();
  case Code::UDiv:
  case Code::URem:
  case Code::SDiv:
  case Code::SRem:
  case Code::UDivWide:
  case Code::URemWide: return divide();
  case Code::LeadingZeros:
  case Code::TrailingZeros: return count_zeros();
  case Code::Not:
  case Code::ByteSwap:
  case Code::Extract:
  case Code::ZeroExtend:
  case Code::SignExtend:
  case Code::Concat: return reshape();
  case Code::Ite: return choose();
  default: break;
  }
  if (plan_.is_comparison(place)) {
    code_.set_if(compare(at_));
    code_.movzx(eax, al);
  } else if (!(at_.code == Code::Lanes || at_.code == Code::SignBits ? lane_operation()
                                                                     : float_operation())) {
    call_evaluate();
  }
  finish_from_rax(0);
}

} // namespace clew::jit
