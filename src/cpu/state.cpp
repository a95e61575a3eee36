#include "cpu/state.h"

namespace clew {

void State::relocate(Relocator& relocator) {
  relocate_fields(processes, relocator);
  components.relocate(relocator);
  path.relocate(relocator);
  lineage.relocate(relocator);
  relocator.move(unchecked);
  if (ending) relocator.move(ending->code);
}

void State::pack(StateTemplates& templates) {
  if (std::exchange(is_packed, true)) return;
  for (Process& process : processes) {
    process.memory.pack(templates.pages);
    for (Thread& thread : process.threads) thread.registers.pack(templates.registers);
  }
}

void State::unpack() {
  if (!std::exchange(is_packed, false)) return;
  for (Process& process : processes)
    for (Thread& thread : process.threads) thread.registers.unpack();
}

} // namespace clew
