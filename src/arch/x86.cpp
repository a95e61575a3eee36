#include "arch/x86.h"

#include "arch/describe.h"

#include <elf.h>

namespace clew {
namespace {

using namespace x86_slot;

std::vector<SlotInfo> slots_of(uint8_t word) {
  const bool is_long = word == 64;
  const uint64_t code_selector = is_long ? 0x33 : 0x23, stack_selector = 0x2b;
  const uint64_t data_selector = is_long ? 0 : stack_selector;
  std::vector<SlotInfo> slots = {{"cc_op", word},
                                 {"cc_dep1", word},
                                 {"cc_dep2", word},
                                 {"cc_ndep", word},
                                 {"direction", word, 1},
                                 {"id_flag", 1},
                                 {"fs_base", word},
                                 {"gs_base", word},
                                 {"es", 16, data_selector},
                                 {"cs", 16, code_selector},
                                 {"ss", 16, stack_selector},
                                 {"ds", 16, data_selector},
                                 {"fs", 16},
                                 {"gs", 16},
                                 {"sse_mode", 8},
                                 {"sse_status", 8},
                                 {"x87_control", 16, x87_initial_control},
                                 {"x87_status", 16},
                                 {"x87_top", 8},
                                 {"x87_used", 8}};
  slots.reserve(vector(word, register_count(word), 0));
  for (unsigned number = 0; number < 8; ++number) slots.push_back({"mm" + std::to_string(number), 64});
  for (unsigned number = 0; number < 8; ++number)
    slots.push_back({"mm" + std::to_string(number) + "_exponent", 16});
  slots.push_back({"stale_float_flags", 1});
  for (const char* name : {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"})
    slots.push_back({std::string(is_long ? "r" : "e") + name, word});
  for (unsigned number = 8; number < register_count(word); ++number)
    slots.push_back({"r" + std::to_string(number), word});
  for (unsigned number = 0; number < register_count(word); ++number)
    for (unsigned part = 0; part < vector_parts(word); ++part)
      slots.push_back({"xmm" + std::to_string(number) + "_" + std::to_string(part), 64});
  return slots;
}

} // namespace

const Arch& amd64() {
  static const Arch arch{.id = ArchId::Amd64,
                         .name = "x86_64",
                         .triplet = "x86_64-linux-gnu",
                         .elf_machine = EM_X86_64,
                         .word_bits = 64,
                         .slots = slots_of(64),
                         .flags = lazy_flags(),
                         .busiest = {ax, dx, sp, cx, si, di},
                         .stack_pointer = sp,
                         .thread_pointer = fs_base,
                         .stale_float_flags = stale_float_flags,
                         .calls = {.arguments = {di, si, dx, cx, r8, r9},
                                   .float_arguments = slot_run(vector(64, 0, 0), 8, vector_parts(64)),
                                   .result = ax,
                                   .second_result = dx,
                                   .scratch = {ax, cx, dx, si, di, r8, r9, r10, r11},
                                   .first_stack_argument = 8,
                                   .red_zone = 128},
                         .system_calls = {.number = ax,
                                          .arguments = {di, si, dx, r10, r8, r9},
                                          .result = ax,
                                          .instruction_size = 2},
                         .hardware_capabilities = x86_features};
  return arch;
}

const Arch& x86() {
  static const Arch arch{
      .id = ArchId::X86,
      .name = "i686",
      .triplet = "i686-linux-gnu",
      .elf_machine = EM_386,
      .word_bits = 32,
      .slots = slots_of(32),
      .flags = lazy_flags(),
      .busiest = {ax, dx, sp, cx, si, di},
      .stack_pointer = sp,
      .thread_pointer = gs_base,
      .stale_float_flags = stale_float_flags,
      .calls = {.result = ax, .second_result = dx, .scratch = {ax, cx, dx}, .first_stack_argument = 4},
      .system_calls = {.number = ax,
                       .arguments = {bx, cx, dx, si, di, bp},
                       .result = ax,
                       .instruction_size = 2},
      .hardware_capabilities = x86_features};
  return arch;
}

} // namespace clew
