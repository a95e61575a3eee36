// The tables that tell how to unwind a 64-bit function.
#pragma once

#include "os/windows/exceptions/context.h"

namespace clew::windows {

struct FunctionEntry {
  uint64_t address = 0; ///< of its RUNTIME_FUNCTION; 0 for a leaf
  uint64_t image_base = 0;
};
FunctionEntry find_function_entry(const Call& call, uint64_t pc);
/// For code that the program makes.
void add_function_table(const Call& call, uint64_t table, uint64_t count, uint64_t base);

/// The bits that say for which pass a function has a handler.
enum HandlerKind : uint8_t { for_search = 1, for_unwinding = 2 };

struct UnwoundFrame {
  uint64_t frame = 0; ///< what Windows calls the establisher frame
  uint64_t handler = 0, data = 0;
};
/// Makes `context` that of the function's caller.
UnwoundFrame unwind_frame(const Call& call, const Context& context, FunctionEntry entry, uint64_t pc,
                          unsigned kind);

} // namespace clew::windows
