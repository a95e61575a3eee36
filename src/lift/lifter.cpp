#include "lift/lifter.h"

#include "lift/guest.h"
#include "lift/vex/library.h"

#include <algorithm>

namespace clew::lift {
namespace {

constexpr size_t padding = 64;
/// Leaves room for the instruction with the most IR.
constexpr size_t enough_ir = ir::max_instructions / 4;

std::vector<uint8_t> slot_widths(const Arch& arch) {
  std::vector<uint8_t> widths(arch.slots.size());
  std::ranges::transform(arch.slots, widths.begin(), &SlotInfo::width);
  return widths;
}

std::unique_ptr<Guest> make_guest(const Arch& arch, ir::Builder& builder) {
  switch (arch.id) {
  case ArchId::AArch64: return make_aarch64_guest(arch, builder);
  case ArchId::Arm: return make_arm_guest(arch, builder);
  case ArchId::Mips32:
  case ArchId::Mips64: return make_mips_guest(arch, builder);
  case ArchId::PowerPc32:
  case ArchId::PowerPc64: return make_powerpc_guest(arch, builder);
  case ArchId::RiscV64: return make_riscv_guest(arch, builder);
  case ArchId::S390x: return make_s390x_guest(arch, builder);
  default: return make_x86_guest(arch, builder);
  }
}

} // namespace

bool Lifted::answers(const LiftRequest& request) const {
  const size_t size = block.bytes.size();
  if (end == End::NoCode || size > request.code.size() || (last_start > 0 && last_start >= request.limit) ||
      (end == End::Limit && size < request.limit))
    return false;
  const auto holds = [&](const ir::Assumption& assumed) {
    return request.slots[assumed.slot] == assumed.value;
  };
  return std::memcmp(block.bytes.data(), request.code.data(), size) == 0 &&
         std::ranges::all_of(block.assumptions, holds);
}

struct Lifter::Parts {
  explicit Parts(const Arch& arch)
      : builder(slot_widths(arch), arch.flags), guest(make_guest(arch, builder)) {}

  ir::Builder builder;
  std::unique_ptr<Guest> guest;

  std::array<uint8_t, Translator::window + padding> padded;
};

Lifter::Lifter(const Arch& arch) : parts_(std::make_unique<Parts>(arch)) {}
Lifter::~Lifter() = default;

Lifted Lifter::lift(const LiftRequest& request) {
  auto& [builder, guest, padded] = *parts_;
  const size_t given = request.code.size(), longest_instruction = guest->longest_instruction;
  std::fill(std::ranges::copy(request.code, padded.begin()).out, padded.end(), 0);
  const std::lock_guard lock(vex_mutex());
  builder.start_block(request.slots);
  guest->start_block();

  Lifted lifted;
  size_t offset = 0;
  while (!builder.has_exited()) {
    const uint64_t address = request.address + offset;
    if (offset > 0 && (offset >= request.limit || builder.size() > enough_ir)) {
      if (offset >= request.limit) lifted.end = Lifted::End::Limit;
      builder.exit(guest->word(address), ir::Jump::Plain);
      break;
    }
    builder.start_instruction(offset);
    const size_t size = guest->lift(address, &padded[offset], given - offset);
    const bool is_cut = offset + (size == 0 ? longest_instruction : size) > given;
    if (size != 0 && !is_cut && guest->trouble == Guest::Trouble::None && builder.is_atomic()) {
      builder.end_instruction();
      lifted.last_start = offset;
      lifted.block.reads_float_flags |= guest->reads_float_flags;
      offset += size;
      continue;
    }
    builder.abandon_instruction();
    if (is_cut) lifted.end = Lifted::End::NoCode;
    if (offset == 0) builder.start_instruction(0);
    builder.exit(guest->word(address), offset > 0 ? ir::Jump::Plain
                                       : is_cut   ? ir::Jump::Protection
                                                  : ir::Jump::Unsupported);
    if (offset == 0) offset = std::min(given, longest_instruction);
  }
  lifted.block.address = request.address;
  lifted.block.bytes.assign(request.code.begin(), request.code.begin() + offset);
  builder.finish(lifted.block);
  return lifted;
}

} // namespace clew::lift
