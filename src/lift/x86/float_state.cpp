#include "lift/x86/float_state.h"

#include "arch/x86.h"
#include "lift/x86/flags.h"

namespace clew::lift::x86 {
namespace {

using ir::Builder;
using ir::Expr;
using namespace x86_slot;

constexpr unsigned top_shift = 11, exception_masks = 0x3f;

void set_status_word(Expr word) {
  word.builder->put(x87_top, word.bits(top_shift, 3).zero_extend(8));
  word.builder->put(x87_status, word & ~(7U << top_shift));
}

/// Registers are saved in the order of the stack, which starts at `x87_top`.
Expr saved_at(Expr first, unsigned number, unsigned stride) {
  return first + ((first.like(number) - first.builder->get(x87_top).zero_extend(first.width)) & 7) * stride;
}

void store_registers(Expr first, unsigned stride) {
  Builder& builder = *first.builder;
  // fxsave pads each register with zeros.
  const unsigned exponent_width = 8 * stride - 64;
  for (unsigned i = 0; i < 8; ++i)
    store_extended(saved_at(first, i, stride), {builder.get(x87_significands + i),
                                                builder.get(x87_exponents + i).zero_extend(exponent_width)});
}

void load_registers(Expr first, unsigned stride) {
  for (unsigned i = 0; i < 8; ++i) {
    const Extended value = load_extended(saved_at(first, i, stride));
    first.builder->put(x87_significands + i, value.significand);
    first.builder->put(x87_exponents + i, value.exponent);
  }
}

/// Two bits for each register: valid, zero, special or empty.
Expr tag_word(Builder& builder) {
  Expr word = builder.constant(0, 16);
  for (unsigned i = 0; i < 8; ++i) {
    const Expr significand = builder.get(x87_significands + i),
               exponent = builder.get(x87_exponents + i).low(15);
    const Expr is_zero = eq(exponent, 0) & eq(significand, 0);
    const Expr is_valid = ne(exponent, 0) & ne(exponent, 0x7fff) & significand.sign();
    const Expr tag = ite(is_valid, word.like(0), ite(is_zero, word.like(1), word.like(2)));
    word = word | ite(builder.get(x87_used).bit(i), tag, word.like(3)) << 2 * i;
  }
  return word;
}

Expr sse_control(Guest& guest) {
  guest.reads_float_flags = true;
  Builder& builder = guest.builder;
  const Expr mode = builder.get(sse_mode);
  return builder.get(sse_status).zero_extend(32) | exception_masks << 7 | at_bit(mode.low(2), 13, 32) |
         at_bit(mode.bit(2), 15, 32) | at_bit(mode.bit(3), 6, 32);
}

/// Arithmetic never traps here, so a path cannot go on once it has asked for that.
void require_masked(const Instruction& in, Expr masks) {
  in.builder.exit_if(ne(masks, exception_masks), in.here(), ir::Jump::Unsupported);
}

void set_sse_control(const Instruction& in, Expr word) {
  in.builder.exit_if(ne(word.bits(16, 16), 0), in.here(), ir::Jump::Protection);
  require_masked(in, word.bits(7, 6));
  word.builder->put(sse_status, word.low(6).zero_extend(8));
  word.builder->put(sse_mode, concat(word.bit(6), word.bit(15), word.bits(13, 2)).zero_extend(8));
}

template <class Visit>
void for_each_saved_vector(const Instruction& in, Visit&& visit) {
  const unsigned word = in.guest.arch.word_bits;
  for (unsigned i = 0; i < 2 * register_count(word); ++i)
    visit(vector(word, i / 2, i % 2), in.memory_address() + (160 + 8 * i));
}

void save_all(const Instruction& in) {
  Builder& builder = in.builder;
  const Expr address = in.memory_address();
  builder.store(
      address,
      concat(builder.get(x87_used), status_word(in.guest), builder.get(x87_control)).zero_extend(64));
  for (const unsigned last_operation : {8, 16})
    builder.store(address + last_operation, builder.constant(0, 64));
  builder.store(address + 24, concat(builder.constant(0xffff, 32), sse_control(in.guest)));
  store_registers(address + 32, 16);
  for_each_saved_vector(in, [&](Slot slot, Expr place) { builder.store(place, builder.get(slot)); });
}

void restore_all(const Instruction& in) {
  Builder& builder = in.builder;
  const Expr address = in.memory_address();
  set_control_word(in, builder.load(address, 16));
  set_status_word(builder.load(address + 2, 16));
  builder.put(x87_used, builder.load(address + 4, 8));
  set_sse_control(in, builder.load(address + 24, 32));
  load_registers(address + 32, 16);
  for_each_saved_vector(in, [&](Slot slot, Expr place) { builder.put(slot, builder.load(place, 64)); });
}

} // namespace

Extended load_extended(Expr address) {
  return {address.builder->load(address, 64), address.builder->load(address + 8, 16)};
}

void store_extended(Expr address, Extended value) {
  address.builder->store(address, value.significand);
  address.builder->store(address + 8, value.exponent);
}

Expr status_word(Guest& guest) {
  guest.reads_float_flags = true;
  return guest.builder.get(x87_status) | at_bit(guest.builder.get(x87_top), top_shift, 16);
}

void set_control_word(const Instruction& in, Expr word) {
  require_masked(in, word.low(6));
  word.builder->put(x87_control, (word & 0x1f3f) | 0x40);
}

void reset_x87(Builder& builder) {
  builder.put(x87_control, x87_initial_control);
  for (const Slot slot : {x87_status, x87_top, x87_used}) builder.put(slot, 0);
}

void store_environment(const Instruction& in, Expr address, bool with_registers) {
  Builder& builder = in.builder;
  const Expr control = builder.get(x87_control), unused = control.like(0xffff), none = control.like(0);
  const Expr fields[] = {concat(unused, control),
                         concat(unused, status_word(in.guest)),
                         concat(unused, tag_word(builder)),
                         concat(none, none),
                         concat(none, none),
                         concat(none, none),
                         concat(unused, none)};
  for (unsigned i = 0; i < std::size(fields); ++i) builder.store(address + 4 * i, fields[i]);
  if (!with_registers) return builder.put(x87_control, control | exception_masks);
  store_registers(address + 28, 10);
  reset_x87(builder);
}

void load_environment(const Instruction& in, Expr address, bool with_registers) {
  Builder& builder = in.builder;
  set_control_word(in, builder.load(address, 16));
  set_status_word(builder.load(address + 4, 16));
  const Expr tags = builder.load(address + 8, 16);
  Expr used = builder.constant(0, 8);
  for (unsigned i = 0; i < 8; ++i) used = used | at_bit(ne(tags.bits(2 * i, 2), 3), i, 8);
  builder.put(x87_used, used);
  if (with_registers) load_registers(address + 28, 10);
}

void lift_sse_state(Instruction& in) {
  in.read_operands();
  if (in.extension() == 2) return set_sse_control(in, in.get_operand(32));
  if (in.extension() == 3) return in.builder.store(in.memory_address(), sse_control(in.guest));
  in.builder.exit_if(ne(in.memory_address().low(4), 0), in.here(), ir::Jump::Protection);
  if (in.extension() == 0) return save_all(in);
  restore_all(in);
}

} // namespace clew::lift::x86
