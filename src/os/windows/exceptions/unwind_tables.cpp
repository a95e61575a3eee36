#include "os/windows/exceptions/unwind_tables.h"

#include "os/windows/modules.h"

namespace clew::windows {
namespace {

using x86_slot::general;
using x86_slot::sp;

constexpr uint64_t entry_size = 12;

/// The process's component.
struct FunctionTables {
  struct Table {
    uint64_t address, count, base;
    bool operator==(const Table&) const = default;
  };
  std::vector<Table> list;
  auto fields() { return std::tie(list); }
};

enum Step : uint8_t {
  push,
  allocate_large,
  allocate_small,
  set_frame,
  save,
  save_far,
  epilogue,
  save_vector = 8,
  save_vector_far,
  machine_frame
};

uint64_t search(const Call& call, FunctionTables::Table table, uint64_t pc) {
  for (uint64_t low = 0, high = table.count; low < high;) {
    const uint64_t middle = (low + high) / 2, entry = table.address + middle * entry_size;
    if (pc < table.base + call.load(entry, 4))
      high = middle;
    else if (pc >= table.base + call.load(entry + 4, 4))
      low = middle + 1;
    else
      return entry;
  }
  return 0;
}

/// Undoes the steps of a prologue that lie up to `offset` in it. Returns whether the pc is restored too.
bool undo_prologue(const Call& call, const Context& context, uint64_t info, uint64_t offset, uint64_t frame) {
  const uint64_t end = info + 4 + 2 * call.load(info + 2, 1);
  bool has_pc = false;
  for (uint64_t code = info + 4, size = 0; code < end; code += size) {
    const uint64_t step = call.load(code + 1, 1) & 15, detail = call.load(code + 1, 1) >> 4,
                   top = context.stack_pointer();
    const bool is_far =
        step == save_far || step == save_vector_far || (step == allocate_large && detail != 0);
    size = is_far                                                                              ? 6
           : step == allocate_large || step == save || step == save_vector || step == epilogue ? 4
                                                                                               : 2;
    if (call.load(code, 1) > offset) continue;
    const uint64_t operand = is_far      ? call.load(code + 2, 4)
                             : size == 4 ? call.load(code + 2, 2) * (step == save_vector ? 16 : 8)
                                         : 0;
    switch (step) {
    case push: context.set(sp, top + 8), call.copy(context.place(general + detail), top, 8); break;
    case allocate_large: context.set(sp, top + operand); break;
    case allocate_small: context.set(sp, top + 8 * detail + 8); break;
    case set_frame: context.set(sp, frame); break;
    case save:
    case save_far: call.copy(context.place(general + detail), frame + operand, 8); break;
    case save_vector:
    case save_vector_far: call.copy(context.vector_place(detail), frame + operand, 16); break;
    case machine_frame:
      call.copy(context.pc_place(), top + 8 * detail, 8),
          call.copy(context.place(sp), top + 8 * detail + 24, 8);
      has_pc = true;
      break;
    case epilogue: break;
    default: call.give_up("this code in an unwind table");
    }
  }
  return has_pc;
}

/// In the prologue, the frame register may not be set yet.
bool has_frame_register(const Call& call, uint64_t info, uint64_t offset) {
  if ((call.load(info + 3, 1) & 15) == 0) return false;
  for (uint64_t i = 0; offset < call.load(info + 1, 1) && i < call.load(info + 2, 1); ++i)
    if ((call.load(info + 5 + 2 * i, 1) & 15) == set_frame) return call.load(info + 4 + 2 * i, 1) <= offset;
  return true;
}

} // namespace

FunctionEntry find_function_entry(const Call& call, uint64_t pc) {
  if (const LoadedModule* module = module_holding(call, pc)) {
    const uint64_t base = module->base;
    return {search(call, {base + module->functions.address, module->functions.size / entry_size, base}, pc),
            base};
  }
  for (const FunctionTables::Table& table : std::vector(call.statics<FunctionTables>().list))
    if (const uint64_t entry = search(call, table, pc)) return {entry, table.base};
  return {};
}

void add_function_table(const Call& call, uint64_t table, uint64_t count, uint64_t base) {
  call.statics<FunctionTables>().list.push_back({table, count, base});
}

// No instruction of an epilogue can fault, and a return address at its start unwinds as one in the body does.
UnwoundFrame unwind_frame(const Call& call, const Context& context, FunctionEntry entry, uint64_t pc,
                          unsigned kind) {
  constexpr unsigned is_chained = 4, longest_chain = 32;
  UnwoundFrame unwound{context.stack_pointer()};
  bool has_pc = false, is_in_prologue = false;
  for (unsigned links = 0; entry.address != 0; ++links) {
    if (links == longest_chain) call.give_up("an unwind table that runs in a circle");
    const uint64_t info = entry.image_base + call.load(entry.address + 8, 4);
    if (info % 2 == 1) {
      entry.address = info - 1;
      continue;
    }
    const uint64_t flags = call.load(info, 1) >> 3,
                   offset = pc - entry.image_base - call.load(entry.address, 4),
                   tail = info + 4 + 2 * align_up(call.load(info + 2, 1), 2);
    is_in_prologue |= offset < call.load(info + 1, 1);
    if (const uint64_t frame = call.load(info + 3, 1); has_frame_register(call, info, offset))
      unwound.frame = context.get(general + (frame & 15)) - (frame & 0xf0);
    has_pc |= undo_prologue(call, context, info, offset, unwound.frame);
    entry.address = flags & is_chained ? tail : 0;
    if (!(flags & is_chained) && (flags & kind) != 0 && !is_in_prologue)
      unwound.handler = entry.image_base + call.load(tail, 4), unwound.data = tail + 4;
  }
  if (const uint64_t top = context.stack_pointer(); !has_pc)
    call.copy(context.pc_place(), top, 8), context.set(sp, top + 8);
  return unwound;
}

} // namespace clew::windows
