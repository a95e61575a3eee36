#include "os/libc/varargs.h"

namespace clew::libc {
namespace {

/// Elsewhere a variadic function gets a `double` as it would an integer, and a `va_list` is a pointer.
bool keeps_floats_apart(const Arch& arch) {
  return (arch.id == ArchId::Amd64 && !is_windows(arch)) || arch.id == ArchId::AArch64 ||
         arch.id == ArchId::PowerPc32 || arch.id == ArchId::S390x;
}

} // namespace

Varargs::Varargs(const Call& call, unsigned index, Passed how) : call_(call) {
  if (how != Passed::Directly) {
    read_list(call.pointer(index + (how == Passed::AfterLocale)));
    return;
  }
  const Arch& arch = call.machine.arch();
  const Registers& registers = call.machine.registers();
  for (const Slot slot : arch.calls.arguments) words_.push_back(registers.get(slot));
  if (keeps_floats_apart(arch))
    for (const Slot slot : arch.calls.float_arguments) floats_.push_back(registers.get(slot));
  words_taken_ = std::min<size_t>(index, words_.size());
  stack_ = call.machine.concretize(registers.get(arch.stack_pointer)) + arch.calls.first_stack_argument +
           (index - words_taken_) * arch.word_bytes();
}

void Varargs::read_list(uint64_t list) {
  const Arch& arch = call_.machine.arch();
  const auto field = [&](unsigned offset, unsigned size) { return call_.load(list + offset, size); };
  const auto saved = [&](std::vector<Value>& into, uint64_t first, size_t count, unsigned step,
                         unsigned size) {
    for (size_t i = 0; i < count; ++i) into.push_back(call_.machine.load(call_.word(first + i * step), size));
  };
  switch (is_windows(arch) ? ArchId::X86 : arch.id) {
  case ArchId::Amd64:
    stack_ = field(8, 8), words_taken_ = field(0, 4) / 8;
    saved(words_, field(16, 8), 6, 8, 8);
    saved(floats_, field(16, 8) + field(4, 4), (176 - std::min<uint64_t>(field(4, 4), 176)) / 16, 16, 8);
    break;
  case ArchId::AArch64: {
    const auto left = [&](unsigned offset) {
      return std::clamp<int64_t>(-to_signed(field(offset, 4), 32), 0, 128);
    };
    stack_ = field(0, 8);
    saved(words_, field(8, 8) - left(24), left(24) / 8, 8, 8);
    saved(floats_, field(16, 8) - left(28), left(28) / 16, 16, 8);
    break;
  }
  case ArchId::PowerPc32:
    stack_ = field(4, 4), words_taken_ = field(0, 1), floats_taken_ = field(1, 1);
    saved(words_, field(8, 4), 8, 4, 4);
    saved(floats_, field(8, 4) + 32, 8, 8, 8);
    break;
  case ArchId::S390x:
    stack_ = field(16, 8), words_taken_ = field(0, 8), floats_taken_ = field(8, 8);
    saved(words_, field(24, 8) + 16, 5, 8, 8);
    saved(floats_, field(24, 8) + 128, 4, 8, 8);
    break;
  default: stack_ = list;
  }
}

Value Varargs::pop(unsigned size) {
  if (call_.machine.arch().calls.aligns_pairs) stack_ = align_up(stack_, size);
  return call_.machine.load(call_.word(std::exchange(stack_, stack_ + size)), size);
}

Value Varargs::next_word() {
  return call_.machine.simplify(words_taken_ < words_.size() ? words_[words_taken_++]
                                                             : pop(call_.word_bytes()));
}

Value Varargs::next(unsigned width) {
  if (width <= call_.word_bits()) return resize(next_word(), width);
  words_taken_ += words_taken_ % 2;
  if (words_taken_ >= words_.size()) return call_.machine.simplify(pop(8));
  const Value first = next_word(), second = next_word();
  return call_.machine.arch().big_endian ? concat(first, second) : concat(second, first);
}

Value Varargs::next_double() {
  if (!keeps_floats_apart(call_.machine.arch()) || call_.library.has_soft_floats) return next(64);
  return call_.machine.simplify(floats_taken_ < floats_.size() ? floats_[floats_taken_++] : pop(8));
}

} // namespace clew::libc
