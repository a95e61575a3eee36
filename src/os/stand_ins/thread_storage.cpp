#include "os/stand_ins/thread_storage.h"

#include "base/error.h"
#include "os/guest_bytes.h"

#include <bit>

namespace clew::stand_in {

ThreadStorage::ThreadStorage(const Arch& arch, const DynamicLinking& linking)
    : data_(linking.thread_data), alignment_(std::max<uint64_t>(linking.thread_alignment, 64)) {
  constexpr uint64_t largest = 1 << 28, control_size = 128, displacement = 0x7000;
  if (linking.thread_size > largest || data_.size > linking.thread_size || alignment_ > largest ||
      !std::has_single_bit(linking.thread_alignment))
    throw UserError("the program is damaged: its thread-local storage has an impossible size");
  const uint64_t word = arch.word_bytes(), before = 8 * (first_key + key_count) + control_size;
  const uint64_t below = align_up(linking.thread_size, linking.thread_alignment);
  pointer_ = variables_ = align_up(before, alignment_);
  switch (arch.id) {
  case ArchId::Amd64:
  case ArchId::X86:
  case ArchId::S390x:
    pointer_ = align_up(before + below, alignment_);
    variables_ = pointer_ - below;
    guard_ = pointer_ + 5 * word;
    break;
  case ArchId::AArch64:
  case ArchId::Arm: variables_ += align_up(2 * word, linking.thread_alignment); break;
  case ArchId::PowerPc32:
  case ArchId::PowerPc64: guard_ = variables_ - 2 * word; [[fallthrough]];
  case ArchId::Mips32:
  case ArchId::Mips64: pointer_ += displacement, module_bias_ = 0x8000; break;
  case ArchId::RiscV64: module_bias_ = 0x800; break;
  }
  size_ = variables_ + below + control_size;
}

uint64_t ThreadStorage::fill(Machine& machine, uint64_t block, uint64_t bias, Value guard) const {
  GuestBytes::load(machine, bias + data_.address, data_.size).store(machine, block + variables_);
  if (guard_) machine.store(machine.word(block + *guard_), guard);
  // x86 cannot read its segment bases, so it finds a copy there.
  const Value pointer = machine.word(block + pointer_);
  if (!machine.arch().calls.link) machine.store(pointer, pointer);
  return pointer.number();
}

} // namespace clew::stand_in
