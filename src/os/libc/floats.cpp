#include "os/libc/floats.h"

#include "arch/mips.h"
#include "arch/x86.h"
#include "os/libc/rounding.h"

#include <algorithm>
#include <bit>

namespace clew::libc {
namespace {

using Expect = Frontier::Expect;

const Value nearest(float_mode::nearest, 8);

void push_on_x87(Machine& machine, Value bits) {
  using namespace x86_slot;
  Registers& registers = machine.registers();
  const unsigned top = (machine.concretize(registers.get(x87_top)) + 7) % 8;
  registers.set(x87_significands + top, apply(operation(Op::ExtendedOfFloat, bits.width(), 64), bits));
  registers.set(x87_exponents + top,
                resize(apply(operation(Op::ExtendedOfFloat, bits.width(), 32), bits), 16));
  registers.set(x87_used, registers.get(x87_used) | 1U << top);
  registers.set(x87_top, top);
}

template <unsigned Width, bool HasEnd>
Result parse_float(Call& call) {
  const uint64_t address = call.pointer(0), end_place = HasEnd ? call.pointer(1) : 0;
  auto text = call.can_leave(address) ? std::nullopt : call.string(address);
  if (!text) return declined;
  const auto source = string_source(call, std::move(*text));
  source->skip_space();
  const Result number = FloatText(call.machine, *source, INT32_MAX).plain_value(Width);
  if (!number) return declined;
  if (end_place != 0) call.machine.store(call.word(end_place), call.word(address + source->position()));
  // Returning it as an integer too serves a library that was built for soft floats.
  put_float_result(call.machine, *number);
  return number;
}

constexpr Summary summaries[] = {
    {"strtod", parse_float<64, true>}, {"strtof", parse_float<32, true>}, {"atof", parse_float<64, false>}};

} // namespace

FloatText::FloatText(Machine& machine, ScanSource& source, size_t limit)
    : machine_(machine), source_(source), limit_(limit) {
  constexpr size_t usual_digits = 6;
  machine.registers().set(machine.arch().stale_float_flags, 1);
  has_sign_ = take(ByteSet("+-"), Expect::Either);
  if (take_word("n")) {
    take_word("an");
  } else if (take_word("i")) {
    take_word("nfinity");
  } else {
    whole_digits_ = take(digits_of(10), Expect::Yes);
    const bool is_hex = whole_digits_ == 1 && bytes_.size() < limit_ &&
                        source_.next_in(ByteSet("xX"), Expect::No) &&
                        machine_.branch(eq(bytes_.back(), '0')) && take_word("x");
    const unsigned base = is_hex ? 16 : 10;
    whole_digits_ = take_digits(base, usual_digits, Expect::Either) + (is_hex ? 0 : whole_digits_);
    // A full fraction comes first, since it can stand for every shorter one.
    if (take(ByteSet("."), Expect::Yes)) fraction_digits_ = take_digits(base, usual_digits, Expect::Yes);
    if (whole_digits_ + fraction_digits_ == 0) return;
    const bool has_exponent = take_word(is_hex ? "p" : "e");
    if (has_exponent) take(ByteSet("+-")), take_digits(10, 2, Expect::Either);
    is_plain_ = !is_hex && !has_exponent;
  }
}

bool FloatText::take(const ByteSet& set, Expect usually) {
  return bytes_.size() < limit_ && source_.next_in(set, usually) && (bytes_.push_back(source_.take()), true);
}

bool FloatText::take_word(std::string_view word) {
  return std::ranges::all_of(
      word, [&](char letter) { return take(ByteSet::only(letter) | ByteSet::only(letter ^ 0x20)); });
}

size_t FloatText::take_digits(unsigned base, size_t usual_count, Expect usually) {
  size_t count = 0;
  while (take(digits_of(base), count < usual_count ? usually : Expect::No)) ++count;
  return count;
}

/// Up to 15 digits, and the power of ten, are exact as doubles, so one division rounds correctly. With up to
/// 8 digits after the point, its result is never mistaken for a tie between two floats.
std::optional<Value> FloatText::plain_value(unsigned width) const {
  if (!is_plain_ || whole_digits_ + fraction_digits_ > 15 || (width == 32 && fraction_digits_ > 8) ||
      !rounds_to_nearest(machine_))
    return std::nullopt;
  Value digits(0, 64);
  double scale = 1;
  for (size_t i = 0; i < whole_digits_ + fraction_digits_; ++i) {
    const bool is_fraction = i >= whole_digits_;
    digits =
        digits * 10 + resize(digit_value(machine_.simplify(bytes_[has_sign_ + i + is_fraction]), 10), 64);
    if (is_fraction) scale *= 10;
  }
  Value number = apply(operation(Op::FloatOfSigned, 64), digits, nearest);
  if (scale != 1)
    number = apply(operation(Op::FloatDiv, 64), number, {std::bit_cast<uint64_t>(scale), 64}, nearest);
  if (width == 32) number = apply(operation(Op::FloatResize, 64, 32), number, nearest);
  return has_sign_ ? ite(eq(bytes_[0], '-'), number ^ sign_bit(width), number) : number;
}

std::string FloatText::fixed() const {
  std::string text;
  for (const Value byte : bytes_) text += static_cast<char>(machine_.concretize(byte));
  return text;
}

std::optional<Slot> float_result_slot(const Arch& arch) {
  if (arch.calls.float_arguments.empty()) return std::nullopt;
  return arch.id == ArchId::Mips32 || arch.id == ArchId::Mips64 ? mips_slot::f(0)
                                                                : arch.calls.float_arguments[0];
}

void put_float_result(Machine& machine, Value bits) {
  const Arch& arch = machine.arch();
  if (arch.id == ArchId::X86) return push_on_x87(machine, bits);
  const std::optional<Slot> slot = float_result_slot(arch);
  if (!slot) return;
  if (bits.width() == 32)
    bits = arch.id == ArchId::PowerPc32 || arch.id == ArchId::PowerPc64
               ? apply(operation(Op::FloatResize, 32, 64), bits, nearest)
           : arch.id == ArchId::S390x ? concat(bits, Value(0, 32))
                                      : concat(Value(arch.id == ArchId::RiscV64 ? ~0U : 0, 32), bits);
  machine.registers().set(*slot, bits);
}

std::span<const Summary> float_summaries() { return summaries; }

} // namespace clew::libc
