#include "arch/windows.h"

#include "arch/describe.h"
#include "arch/x86.h"

namespace clew {
namespace {

using namespace x86_slot;

Arch describe_windows(unsigned word_bits) {
  constexpr uint64_t block_selector = 0x53, double_precision = 0x27f;
  const bool is_wide = word_bits == 64;
  Arch arch = is_wide ? amd64() : x86();
  arch.name = is_wide ? "x86_64-windows" : "i686-windows";
  arch.triplet = is_wide ? "x86_64-w64-mingw32" : "i686-w64-mingw32";
  arch.thread_pointer = is_wide ? gs_base : fs_base;
  arch.slots[selectors + 4].initial = block_selector;
  arch.slots[x87_control].initial = double_precision;
  // The caller leaves room on the stack for the four arguments that are in registers.
  if (is_wide)
    arch.calls = {.arguments = {cx, dx, r8, r9},
                  .float_arguments = slot_run(vector(64, 0, 0), 4, vector_parts(64)),
                  .result = ax,
                  .second_result = dx,
                  .scratch = {ax, cx, dx, r8, r9, r10, r11},
                  .first_stack_argument = 40};
  return arch;
}

} // namespace

const Arch& windows_arch(unsigned word_bits) {
  static const Arch narrow = describe_windows(32), wide = describe_windows(64);
  return word_bits == 64 ? wide : narrow;
}

} // namespace clew
