#include "os/stand_ins/floats.h"

#include "os/libc/floats.h"
#include "os/libc/rounding.h"

namespace clew::stand_in {
namespace {

bool is_powerpc(const Arch& arch) { return arch.id == ArchId::PowerPc32 || arch.id == ArchId::PowerPc64; }

} // namespace

// ARM's helpers take integers even where other functions do not.
FloatCall::FloatCall(const Call& call)
    : call_(call), arch_(call.machine.arch()),
      uses_registers_(!arch_.calls.float_arguments.empty() && !call.runtime.linking.has_soft_floats &&
                      !call.name.starts_with("__aeabi_")) {
  call.machine.registers().set(arch_.stale_float_flags, 1);
}

Value FloatCall::next_float(unsigned width) {
  if (!uses_registers_) return next_integer(width);
  // On Windows, an argument has the register of its position.
  const unsigned index = call_.is_windows() ? words_++ : floats_++;
  const bool is_half = arch_.id == ArchId::Arm && width == 32;
  const Value held = call_.machine.simplify(
      call_.machine.registers().get(arch_.calls.float_arguments[is_half ? index / 2 : index]));
  // These also set aside the place that an integer would have.
  if (arch_.id == ArchId::Mips32 || arch_.id == ArchId::Mips64 || arch_.id == ArchId::PowerPc64)
    next_integer(width);
  if (width == 64) return held;
  if (is_powerpc(arch_)) return float_operation(Op::FloatResize, held, 32);
  return extract(held, arch_.id == ArchId::S390x || (is_half && index % 2 == 1) ? 32 : 0, 32);
}

Value FloatCall::next_integer(unsigned width) {
  return width == 64 ? call_.wide_argument(words_) : resize(call_.argument(words_++), width);
}

bool FloatCall::holds_doubles() const { return uses_registers_ && is_powerpc(arch_); }

Value FloatCall::give(Value bits) const {
  if (!uses_registers_ && arch_.id != ArchId::X86) return bits;
  return libc::put_float_result(call_.machine, bits), Value();
}

uint8_t rounding_mode(const Call& call) {
  const auto [slot, mask, constants] = libc::rounding_field(call.machine.arch());
  const auto found =
      std::ranges::find(constants, call.machine.concretize(call.machine.registers().get(slot) & mask));
  if (found == constants.end()) call.give_up("this rounding mode");
  return found - constants.begin();
}

void require_nearest(const Call& call) {
  if (rounding_mode(call) != float_mode::nearest) call.give_up("this rounding mode");
}

Value float_operation(Op op, Value a, Value b, uint8_t mode) {
  return apply(operation(op, a.width()), a, b, Value(mode, 8));
}

Value float_operation(Op op, Value a, unsigned width, uint8_t mode) {
  return apply(operation(op, a.width(), width), a, Value(mode, 8));
}

Value compare_floats(Value a, Value b) {
  return apply(operation(Op::FloatCompare, a.width(), 8), a, b, Value(float_mode::nearest, 8));
}

} // namespace clew::stand_in
