#include "arch/describe.h"

namespace clew {

void add_numbered(std::vector<SlotInfo>& slots, std::string_view prefix, unsigned count, uint8_t width) {
  for (unsigned number = 0; number < count; ++number)
    slots.push_back({std::string(prefix) + std::to_string(number), width});
}

void add_vectors(std::vector<SlotInfo>& slots, std::string_view prefix, unsigned count) {
  for (unsigned number = 0; number < count; ++number)
    add_numbered(slots, std::string(prefix) + std::to_string(number) + '_', 2, 64);
}

std::vector<SlotInfo> lazy_flag_slots(uint8_t width) {
  return {{"cc_op", width}, {"cc_dep1", width}, {"cc_dep2", width}, {"cc_ndep", width}};
}

SlotSet lazy_flags() {
  SlotSet flags;
  for (const Slot slot : slot_run(0, 4)) flags.insert(slot);
  return flags;
}

std::vector<Slot> slot_run(Slot first, unsigned count, unsigned step) {
  std::vector<Slot> slots(count);
  for (unsigned i = 0; i < count; ++i) slots[i] = first + i * step;
  return slots;
}

} // namespace clew
