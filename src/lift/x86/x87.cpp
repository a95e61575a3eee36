#include "lift/x86/x87.h"

#include "arch/x86.h"
#include "base/bits.h"
#include "lift/x86/flags.h"
#include "lift/x86/float_state.h"

namespace clew::lift::x86 {
namespace {

using ir::Expr;
using namespace x86_slot;

constexpr uint16_t sign = 0x8000, condition_codes = 0x4700;

Extended choose(Expr condition, Extended then, Extended otherwise) {
  return {ite(condition, then.significand, otherwise.significand),
          ite(condition, then.exponent, otherwise.exponent)};
}

Expr is_nan(Extended value) { return eq(value.exponent.low(15), 0x7fff) & ne(value.significand.low(63), 0); }

/// The register stack. A block assumes its top and which registers are in use, so each name is one slot.
class Stack {
public:
  explicit Stack(Guest& guest)
      : builder_(guest.builder), top_(guest.assumed(builder_.assume(x87_top))),
        used_(guest.assumed(builder_.assume(x87_used))) {}

  bool has(unsigned i) const { return (used_ >> number(i) & 1) != 0; }
  Extended held(unsigned i) const {
    return {builder_.get(x87_significands + number(i)), builder_.get(x87_exponents + number(i))};
  }
  /// Reading an empty register is a stack fault.
  Extended operator[](unsigned i) {
    faulted_ = faulted_ || !has(i);
    return has(i) ? held(i) : indefinite();
  }
  /// So is pushing on a full stack. After either, each result of the instruction is the indefinite NaN.
  void need_room() { faulted_ = faulted_ || has(7); }
  void set(unsigned i, Extended value) {
    if (faulted_) value = indefinite();
    builder_.put(x87_significands + number(i), value.significand);
    builder_.put(x87_exponents + number(i), value.exponent);
    builder_.put(x87_used, used_ |= 1U << number(i));
  }
  void free(unsigned i) { builder_.put(x87_used, used_ &= ~(1U << number(i))); }
  void rotate(unsigned by) { builder_.put(x87_top, top_ = number(by)); }
  void push(Extended value) {
    need_room();
    rotate(7);
    set(0, value);
  }
  /// Must be the instruction's last change to the stack.
  void push_unless(Expr refused, Extended value) {
    const unsigned top = top_, used = used_;
    const Extended old = held(7);
    push(choose(refused, old, value));
    if (faulted_) return;
    builder_.put(x87_top, ite(refused, builder_.constant(top, 8), builder_.get(x87_top)));
    builder_.put(x87_used, ite(refused, builder_.constant(used, 8), builder_.get(x87_used)));
  }
  /// Only the empty one of the two becomes indefinite.
  void exchange(unsigned i) {
    const Extended top = (*this)[0], other = (*this)[i];
    faulted_ = false;
    set(0, other);
    set(i, top);
  }
  void pop() {
    free(0);
    rotate(1);
  }

private:
  unsigned number(unsigned i) const { return (top_ + i) % 8; }
  Extended indefinite() const {
    return {builder_.constant(uint64_t{3} << 62, 64), builder_.constant(0xffff, 16)};
  }

  ir::Builder& builder_;
  unsigned top_, used_;
  bool faulted_ = false;
};

class X87 {
public:
  explicit X87(Instruction& in) : in_(in), builder_(in.builder), stack_(in.guest), row_(in.opcode - 0xd8) {}
  bool lift_with_memory();
  bool lift_with_registers();

private:
  Expr compute_part(Op op, unsigned width, Extended a, Extended b) const;
  Extended compute(Op op, Extended a, Extended b = {}) const;
  Extended compute_with_status(Op op, Extended a, Extended b = {});
  Extended compute_noting_loss(Op op, Extended a, Extended b = {});
  Extended widen(Op conversion, Expr number) const;
  Extended load(Op conversion, unsigned width) const { return widen(conversion, in_.get_operand(width)); }
  Extended load_float_operand(unsigned width) const;
  void store(Op conversion, unsigned width, bool pops);
  void set_codes(Expr codes) {
    builder_.put(x87_status, (builder_.get(x87_status) & ~condition_codes) | codes);
  }
  void compare(Extended other, unsigned pops);
  void compare_into_flags(unsigned other, bool pops);
  void arithmetic(unsigned target, Extended other);
  void move_if(unsigned source);
  void examine();
  void push_constant(unsigned which);
  void lift_function_pair(Op first, Extended second);
  void lift_function(unsigned modrm);

  Instruction& in_;
  ir::Builder& builder_;
  Stack stack_;
  unsigned row_; ///< the low bits of the opcode
  Expr control_ = builder_.get(x87_control);
};

Expr X87::compute_part(Op op, unsigned width, Extended a, Extended b) const {
  const Operation wanted = operation(op, 64, width);
  const bool is_binary = info(op).arity == 3;
  const Expr rest = concat(control_, is_binary ? b.exponent : a.exponent, a.exponent).zero_extend(64);
  return is_binary ? builder_.apply(wanted, a.significand, b.significand, rest)
                   : builder_.apply(wanted, a.significand, rest);
}

Extended X87::compute(Op op, Extended a, Extended b) const {
  return {compute_part(op, 64, a, b), compute_part(op, 32, a, b).low(16)};
}

Extended X87::compute_with_status(Op op, Extended a, Extended b) {
  set_codes(compute_part(op, 32, a, b).bits(16, 16));
  return compute(op, a, b);
}

/// As `Floats` does, and so only while it rounds toward zero.
Extended X87::compute_noting_loss(Op op, Extended a, Extended b) {
  constexpr unsigned down = 0x400, up = 0x800, toward_zero = 0xc00, inexact_bit = 5;
  if (const uint64_t control = in_.guest.assumed(builder_.assume(x87_control));
      (control & toward_zero) == toward_zero) {
    const auto significand_under = [&](unsigned rounding) {
      X87 other = *this;
      other.control_ = control_.like((control & ~toward_zero) | rounding);
      return other.compute_part(op, 64, a, b);
    };
    builder_.put(x87_status, builder_.get(x87_status) |
                                 at_bit(ne(significand_under(down), significand_under(up)), inexact_bit, 16));
  }
  return compute(op, a, b);
}

Extended X87::widen(Op conversion, Expr number) const {
  return {builder_.apply(operation(conversion, number.width, 64), number),
          builder_.apply(operation(conversion, number.width, 32), number).low(16)};
}

/// Unlike a load, arithmetic sees a signalling NaN as such, which decides between two NaNs.
Extended X87::load_float_operand(unsigned width) const {
  const Expr number = in_.get_operand(width), is_quiet = number.bit(fraction_bits(width) - 1);
  const auto [significand, exponent] = widen(Op::ExtendedOfFloat, number);
  const bool compares = in_.extension() == 2 || in_.extension() == 3;
  if (compares) return {significand, exponent};
  return {ite(lift::is_nan(number) & ~is_quiet, significand ^ uint64_t{1} << 62, significand), exponent};
}

void X87::store(Op conversion, unsigned width, bool pops) {
  builder_.store(in_.memory_address(), compute_part(conversion, width, stack_[0], {}));
  if (pops) stack_.pop();
}

void X87::compare(Extended other, unsigned pops) {
  set_codes(at_bit(compute_part(Op::ExtendedCompare, 8, stack_[0], other), 8, 16));
  for (; pops > 0; --pops) stack_.pop();
}

void X87::compare_into_flags(unsigned other, bool pops) {
  Flags::set(in_.guest, compute_part(Op::ExtendedCompare, 8, stack_[0], stack_[other]));
  if (pops) stack_.pop();
}

/// The eight operations that ModRM's middle field selects, between the top and `other`.
void X87::arithmetic(unsigned target, Extended other) {
  const unsigned which = in_.extension();
  if (which == 2 || which == 3) return compare(other, which - 2);
  const Op op = which == 0   ? Op::ExtendedAdd
                : which == 1 ? Op::ExtendedMul
                : which < 6  ? Op::ExtendedSub
                             : Op::ExtendedDiv;
  const bool reversed = which == 5 || which == 7;
  stack_.set(target, reversed ? compute_noting_loss(op, other, stack_[0])
                              : compute_noting_loss(op, stack_[0], other));
}

void X87::move_if(unsigned source) {
  constexpr unsigned below_equal_either_unordered[] = {2, 4, 6, 10};
  const Expr holds = Flags(in_.guest).condition(below_equal_either_unordered[in_.extension()] + row_ % 2);
  const Extended then = stack_[source], otherwise = stack_[0];
  stack_.set(0, choose(holds, then, otherwise));
}

void X87::examine() {
  const auto [significand, signed_exponent] = stack_.held(0);
  const Expr exponent = signed_exponent.low(15);
  const auto code = [&](uint16_t bits) { return builder_.constant(bits, 16); };
  const Expr tiny = ite(eq(significand, 0), code(0x4000), code(0x4400));
  const Expr huge = ite(eq(significand.low(63), 0), code(0x500), code(0x100));
  const Expr normalised = ite(eq(exponent, 0x7fff), huge, code(0x400));
  const Expr kind = ite(eq(exponent, 0), tiny, ite(significand.sign(), normalised, code(0)));
  set_codes((stack_.has(0) ? kind : code(0x4100)) | at_bit(signed_exponent.sign(), 9, 16));
}

void X87::push_constant(unsigned which) {
  // 1, log2(10), log2(e), pi, log10(2), ln(2) and 0, cut off, and whether the nearest lies above or below.
  enum Rounding : uint8_t { exact, below, above };
  constexpr struct {
    uint64_t significand;
    uint16_t exponent;
    Rounding nearest;
  } constants[] = {{0x8000000000000000, 0x3fff, exact},
                   {0xd49a784bcd1b8afe, 0x4000, below},
                   {0xb8aa3b295c17f0bb, 0x3fff, above},
                   {0xc90fdaa22168c234, 0x4000, above},
                   {0x9a209a84fbcff798, 0x3ffd, above},
                   {0xb17217f7d1cf79ab, 0x3ffe, above},
                   {0, 0, exact}};
  const auto [significand, exponent, nearest] = constants[which];
  const Expr mode = control_.bits(10, 2);
  const Expr rounds_up =
      (eq(mode, float_mode::up) & (nearest != exact)) | (eq(mode, float_mode::nearest) & (nearest == above));
  stack_.push({rounds_up.zero_extend(64) + significand, builder_.constant(exponent, 16)});
}

/// fptan and fsincos, which push nothing if the angle is out of range.
void X87::lift_function_pair(Op first, Extended second) {
  stack_.need_room();
  const Extended result = compute_with_status(first, stack_[0]);
  stack_.set(0, result);
  constexpr unsigned out_of_range_bit = 10;
  stack_.push_unless(builder_.get(x87_status).bit(out_of_range_bit), choose(is_nan(result), result, second));
}

/// 0xd9 with a second byte from 0xf0 on.
void X87::lift_function(unsigned modrm) {
  const Extended top = stack_[0];
  const auto replace_both = [&](Op op) {
    stack_.set(1, compute(op, top, stack_[1]));
    stack_.pop();
  };
  switch (modrm) {
  case 0xf0: return stack_.set(0, compute(Op::ExtendedPowerLessOne, top));
  case 0xf1: return replace_both(Op::ExtendedLog);
  case 0xf2:
    return lift_function_pair(Op::ExtendedTangent,
                              {top.significand.like(sign_bit(64)), top.exponent.like(0x3fff)});
  case 0xf3: return replace_both(Op::ExtendedArcTangent);
  case 0xf4:
    stack_.need_room();
    stack_.set(0, compute(Op::ExtendedExponent, top));
    return stack_.push(compute(Op::ExtendedSignificand, top));
  case 0xf5: return stack_.set(0, compute_with_status(Op::ExtendedNearestRemainder, top, stack_[1]));
  case 0xf6: return stack_.rotate(7);
  case 0xf7: return stack_.rotate(1);
  case 0xf8: return stack_.set(0, compute_with_status(Op::ExtendedRemainder, top, stack_[1]));
  case 0xf9: return replace_both(Op::ExtendedLogOfNext);
  case 0xfa: return stack_.set(0, compute_noting_loss(Op::ExtendedSqrt, top));
  case 0xfb: return lift_function_pair(Op::ExtendedSine, compute(Op::ExtendedCosine, top));
  case 0xfc: return stack_.set(0, compute(Op::ExtendedRound, top));
  case 0xfd: return stack_.set(0, compute(Op::ExtendedScale, top, stack_[1]));
  case 0xfe: return stack_.set(0, compute_with_status(Op::ExtendedSine, top));
  default: return stack_.set(0, compute_with_status(Op::ExtendedCosine, top));
  }
}

bool X87::lift_with_memory() {
  const unsigned which = in_.extension();
  const Expr address = in_.memory_address();
  // Pairs of rows work on 32-bit floats, 32-bit integers, 64-bit floats and 16-bit integers.
  const bool is_integer = (row_ & 2) != 0;
  const unsigned width = row_ < 4 ? 32 : is_integer ? 16 : 64;
  const Op conversion = is_integer ? Op::ExtendedOfSigned : Op::ExtendedOfFloat;
  if (row_ % 2 == 0)
    return arithmetic(0, is_integer ? load(conversion, width) : load_float_operand(width)), true;
  if (which == 0) return stack_.push(load(conversion, width)), true;
  if (which == 1 && row_ != 1) {
    control_ = control_ | float_mode::toward_zero << 10;
    return store(Op::ExtendedToSigned, width, true), true;
  }
  if (which == 2 || which == 3)
    return store(is_integer ? Op::ExtendedToSigned : Op::ExtendedToFloat, width, which == 3), true;
  switch (in_.opcode << 4 | which) {
  case 0xd94:
  case 0xdd4: load_environment(in_, address, row_ == 5); return !in_.has_size_prefix;
  case 0xd96:
  case 0xdd6: store_environment(in_, address, row_ == 5); return !in_.has_size_prefix;
  case 0xd95: set_control_word(in_, in_.get_operand(16)); return true;
  case 0xd97: builder_.store(address, control_); return true;
  case 0xdb5: stack_.push(load_extended(address)); return true;
  case 0xdb7: store_extended(address, stack_[0]), stack_.pop(); return true;
  case 0xdd7: builder_.store(address, status_word(in_.guest)); return true;
  case 0xdf5: stack_.push(load(Op::ExtendedOfSigned, 64)); return true;
  case 0xdf7: store(Op::ExtendedToSigned, 64, true); return true;
  default: return false;
  }
}

bool X87::lift_with_registers() {
  const unsigned i = in_.modrm() & 7;
  switch (in_.opcode << 8 | in_.modrm()) {
  case 0xd8c0 ... 0xd8ff: arithmetic(0, stack_[i]); break;
  case 0xdcc0 ... 0xdcff: arithmetic(i, stack_[i]); break;
  case 0xdec0 ... 0xded7:
  case 0xdee0 ... 0xdeff: arithmetic(i, stack_[i]), stack_.pop(); break;
  case 0xd9c0 ... 0xd9c7: stack_.push(stack_[i]); break;
  case 0xd9c8 ... 0xd9cf: stack_.exchange(i); break;
  case 0xd9d0: break;
  case 0xd9e0: stack_.set(0, {stack_[0].significand, stack_[0].exponent ^ sign}); break;
  case 0xd9e1: stack_.set(0, {stack_[0].significand, stack_[0].exponent & ~sign}); break;
  case 0xd9e4: compare({builder_.constant(0, 64), builder_.constant(0, 16)}, 0); break;
  case 0xd9e5: examine(); break;
  case 0xd9e8 ... 0xd9ee: push_constant(i); break;
  case 0xd9f0 ... 0xd9ff: lift_function(in_.modrm()); break;
  case 0xdac0 ... 0xdadf:
  case 0xdbc0 ... 0xdbdf: move_if(i); break;
  case 0xdae9:
  case 0xded9: compare(stack_[i], 2); break;
  case 0xdbe2: builder_.put(x87_status, builder_.get(x87_status) & condition_codes); break;
  case 0xdbe3: reset_x87(builder_); break;
  case 0xdbe8 ... 0xdbf7:
  case 0xdfe8 ... 0xdff7: compare_into_flags(i, row_ == 7); break;
  case 0xddc0 ... 0xddc7: stack_.free(i); break;
  case 0xddd0 ... 0xddd7: stack_.set(i, stack_[0]); break;
  case 0xddd8 ... 0xdddf: stack_.set(i, stack_[0]), stack_.pop(); break;
  case 0xdde0 ... 0xddef: compare(stack_[i], in_.extension() - 4); break;
  case 0xdfc0 ... 0xdfc7: stack_.free(i), stack_.pop(); break;
  case 0xdfe0: in_.put_register(0, status_word(in_.guest)); break;
  default: return false;
  }
  return true;
}

} // namespace

void lift_x87(Instruction& in) {
  in.read_operands();
  // Code that sets the precision at start-up only loads and stores the control word.
  if (in.opcode != 0xd9 || !in.has_memory_operand() || in.extension() < 4) in.guest.outdate_float_flags();
  X87 unit(in);
  if (!(in.has_memory_operand() ? unit.lift_with_memory() : unit.lift_with_registers()))
    in.guest.give_up(Guest::Trouble::Unsupported);
}

} // namespace clew::lift::x86
