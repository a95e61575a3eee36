#include "random_program.h"

#include <initializer_list>

namespace clew::test {
namespace {

enum Register : uint8_t { ax, cx, dx, bx, sp, bp, si, di };
using Bytes = std::initializer_list<unsigned>;

class Writer {
public:
  Writer(Random& random, ProgramShape shape) : random_(random), shape_(shape) {}
  Program write();

private:
  /// What ModRM's low field names: a register, or else memory.
  static constexpr unsigned memory = 16;

  bool is_long() const { return shape_.word_bits == 64; }
  uint64_t here() const { return code_start + program_.code.size(); }
  unsigned pick(Bytes choices) { return choices.begin()[random_.below(choices.size())]; }
  void emit(Bytes bytes) { program_.code.insert(program_.code.end(), bytes.begin(), bytes.end()); }
  void emit_number(uint64_t number, unsigned bytes);
  void set_number(uint64_t address, uint64_t number, unsigned bytes);

  unsigned any_register();
  unsigned byte_register() { return pick({ax, cx, dx, 4 + ax, 4 + cx, 4 + dx}); }
  unsigned or_memory(unsigned number) { return random_.one_in(3) ? memory : number; }
  unsigned any_width() { return pick({16, 32, 32, shape_.word_bits, shape_.word_bits}); }
  void emit_address(unsigned reg);
  void instruction(unsigned width, unsigned opcode, unsigned reg, unsigned operand);

  void arithmetic();
  void shift_or_multiply();
  void move();
  void vector();
  void stack_or_string();
  void control(unsigned depth);
  void rewrite_code();
  void step(unsigned depth);

  Random& random_;
  ProgramShape shape_;
  Program program_;
  std::vector<uint64_t> rewritable_; ///< the addresses of immediates
  std::vector<uint64_t> rewriters_;  ///< the addresses of displacements that are to point at one
};

void Writer::emit_number(uint64_t number, unsigned bytes) {
  program_.code.resize(program_.code.size() + bytes);
  set_number(here() - bytes, number, bytes);
}

void Writer::set_number(uint64_t address, uint64_t number, unsigned bytes) {
  for (unsigned i = 0; i < bytes; ++i) program_.code[address - code_start + i] = number >> 8 * i;
}

unsigned Writer::any_register() {
  return is_long() && random_.one_in(2) ? 8 + random_.below(8) : pick({ax, cx, dx, si, di});
}

void Writer::emit_address(unsigned reg) {
  const unsigned field = reg % 8 << 3;
  switch (random_.below(6)) {
  case 0: emit({field | 4, 0x25}); return emit_number(data_start + random_.below(64), 4);
  case 1: emit({0x80 | field | bx}); return emit_number(random_.below(1200) - 600, 4);
  case 2: emit({0x40 | field | 4, static_cast<unsigned>(random_.below(4) << 6) | bp << 3 | bx}); break;
  default: emit({0x40 | field | bx});
  }
  emit_number(random_.below(48) - 24, 1);
}

/// A `width` of 16 also gives the prefix of SSE2's instructions.
void Writer::instruction(unsigned width, unsigned opcode, unsigned reg, unsigned operand) {
  if (width == 16) emit({0x66});
  if (const unsigned rex = (width == 64 ? 8 : 0) | reg / 8 << 2 | operand / 8 % 2) emit({0x40 | rex});
  if (opcode > 0xff) emit({0x0f});
  emit({opcode & 0xff});
  operand == memory ? emit_address(reg) : emit({0xc0 | reg % 8 << 3 | operand % 8});
}

void Writer::arithmetic() {
  const unsigned which = random_.below(8), width = any_width(), reg = any_register();
  const unsigned operand = or_memory(any_register()), direction = pick({0, 2}), byte = byte_register();
  switch (random_.below(7)) {
  case 0: return instruction(8, 8 * which + direction, byte, or_memory(byte_register()));
  case 1: instruction(width, 0x83, which, operand); return emit_number(random_.next(), 1);
  case 2: instruction(width, 0x81, which, operand); return emit_number(random_.next(), width == 16 ? 2 : 4);
  case 3: return instruction(width, which % 4 < 2 ? 0xff : 0xf7, which % 4, operand); // inc, dec, not, neg
  default: return instruction(width, 8 * which + direction + 1, reg, operand);
  }
}

void Writer::shift_or_multiply() {
  const unsigned which = pick({0, 1, 2, 3, 4, 5, 7}), width = any_width(), reg = any_register();
  const unsigned operand = or_memory(any_register());
  switch (random_.below(8)) {
  case 0: return instruction(width, 0xd3, which, operand);
  case 1: instruction(width, pick({0x0fa4, 0x0fac}), reg, operand); return emit_number(random_.below(16), 1);
  case 2: return instruction(width, 0xf7, pick({4, 5}), operand);
  case 3: return instruction(width, pick({0x0faf, 0x0faf, 0x0fbc, 0x0fbd}), reg, operand);
  case 4: instruction(width, 0x0fba, 4 + which % 4, operand); return emit_number(random_.next(), 1);
  case 5:
    emit({0x31, 0xd2, 0x83, 0xc9, 0x02}); // xor edx, edx; or ecx, 2
    return instruction(width, 0xf7, pick({6, 6, 7}), cx);
  default: instruction(width, 0xc1, which, operand); return emit_number(random_.below(64), 1);
  }
}

void Writer::move() {
  const unsigned width = any_width(), reg = any_register(), operand = or_memory(any_register());
  const unsigned condition = random_.below(16), byte = byte_register();
  switch (random_.below(10)) {
  case 0: return instruction(width, 0x0f40 + condition, reg, operand);
  case 1: return instruction(8, 0x0f90 + condition, 0, or_memory(byte));
  case 2: return instruction(width, pick({0x0fb6, 0x0fb7, 0x0fbe, 0x0fbf}), reg, operand);
  case 3: return instruction(width, 0x8d, reg, memory);
  case 4: return instruction(width, pick({0x87, 0x87, 0x0fc1, 0x0fb1}), reg, operand);
  case 5: return instruction(8, pick({0x88, 0x8a}), byte, memory);
  case 6: instruction(32, 0xc7, 0, operand); return emit_number(random_.next() >> random_.below(64), 4);
  case 7: // and esi, 7; a load or store at [bx + 4 * si]
    return emit({0x83, 0xe6, 0x07, pick({0x89, 0x8b}), 0x04, 0x80 | si << 3 | bx});
  default: return instruction(width, pick({0x89, 0x8b}), reg, operand);
  }
}

void Writer::vector() {
  const unsigned reg = random_.below(shape_.word_bits / 4), other = random_.below(shape_.word_bits / 4);
  switch (random_.below(6)) {
  case 0: return instruction(32, pick({0x0f10, 0x0f11}), reg, memory);
  case 1: return instruction(16, 0x0fd7, any_register(), other);
  case 2: {
    const unsigned opcode = pick({0x0f6e, 0x0f7e});
    return instruction(16, opcode, reg, or_memory(any_register()));
  }
  case 3: return instruction(16, 0x0f00 | pick({0x58, 0x59, 0x5d, 0x2e, 0x5b}), reg, other);
  default:
    return instruction(
        16, 0x0f00 | pick({0xfc, 0xfe, 0xd4, 0xf9, 0xef, 0x74, 0x66, 0xda, 0xd5, 0x60, 0x67, 0xf4}), reg,
        other);
  }
}

void Writer::stack_or_string() {
  if (random_.one_in(3)) {
    instruction(shape_.word_bits, 0x8d, si, memory);
    instruction(shape_.word_bits, 0x8d, di, memory);
    return emit(
        {0x83, 0xe1, 0x03, 0xf3, pick({0xa4, 0xa5, 0xa6, 0xab})}); // and ecx, 3; rep movs, cmps or stos
  }
  instruction(32, 0xff, 6, or_memory(any_register()));
  arithmetic();
  instruction(32, 0x8f, 0, or_memory(any_register()));
}

/// A jump over what follows, or a call of it.
void Writer::control(unsigned depth) {
  const bool calls = random_.one_in(3);
  if (calls)
    emit({0xe8, 5, 0, 0, 0, 0xe9});
  else
    emit({0x0f, 0x80 + static_cast<unsigned>(random_.below(16))});
  emit_number(0, 4);
  const uint64_t start = here();
  for (unsigned count = 1 + random_.below(4); count > 0; --count) step(depth + 1);
  if (calls) emit({0xc3});
  set_number(start - 4, here() - start, 4);
}

void Writer::rewrite_code() {
  if (rewritable_.empty() || random_.one_in(2)) {
    instruction(32, 0x81, 0, any_register());
    rewritable_.push_back(here());
  } else {
    emit({0x88, pick({ax, cx, dx}) << 3 | 4, 0x25});
    rewriters_.push_back(here());
  }
  emit_number(random_.next(), 4);
}

void Writer::step(unsigned depth) {
  program_.places.push_back(here());
  if (shape_.rewrites_itself && random_.one_in(4)) return rewrite_code();
  const unsigned kind = random_.below(20);
  if (kind < 6) return arithmetic();
  if (kind < 12) return move();
  if (kind < 15) return shift_or_multiply();
  if (kind < 17) return vector();
  if (kind < 18 || depth > 1) return stack_or_string();
  control(depth);
}

Program Writer::write() {
  for (unsigned i = 0; i < shape_.length; ++i) step(0);
  if (is_long()) emit({0x48});
  emit({0x8d, 0x5b, pick({0, 1, 3, 8})}); // lea bx, [bx + stride]
  instruction(32, 0xff, 1, bp);
  emit({0x0f, 0x85});
  emit_number(code_start - (here() + 4), 4);
  emit({0x9c, 0xcc});
  for (const uint64_t rewriter : rewriters_)
    set_number(rewriter, rewritable_[random_.below(rewritable_.size())], 4);
  return program_;
}

} // namespace

Program random_program(Random& random, ProgramShape shape) { return Writer(random, shape).write(); }

} // namespace clew::test
