#include "cpu/state.h"

namespace clew {

void State::relocate(Relocator& relocator) {
  for (Process& process : processes) {
    process.memory.relocate(relocator);
    process.components.relocate(relocator);
    for (Thread& thread : process.threads) {
      thread.registers.relocate(relocator);
      thread.components.relocate(relocator);
      if (thread.pending_jump) relocator.move(*thread.pending_jump);
    }
  }
  components.relocate(relocator);
  path.relocate(relocator);
  relocator.move(unchecked);
  if (ending) relocator.move(ending->code);
}

void State::pack(PageTemplates& templates) {
  if (std::exchange(is_packed, true)) return;
  for (Process& process : processes) {
    process.memory.pack(templates);
    for (Thread& thread : process.threads) thread.registers.pack();
  }
}

void State::unpack() {
  if (!std::exchange(is_packed, false)) return;
  for (Process& process : processes)
    for (Thread& thread : process.threads) thread.registers.unpack();
}

} // namespace clew
