// What MSVC tells its runtime about a function's destructors and `try` blocks.
#pragma once

#include "os/windows/exceptions/context.h"

namespace clew::windows {

/// Addresses here are whole, whatever the tables count them from. -1 is the state outside everything.
struct CxxFunction {
  struct State {
    int32_t outer = -1;
    uint64_t action = 0; ///< that leaves it
    /// If the action is a destructor: where in the frame its object lies, or else a pointer to that.
    std::optional<uint64_t> object;
    bool is_indirect = false;
  };
  struct Catch {
    uint32_t adjectives = 0;
    uint64_t type = 0;
    int32_t object = 0; ///< in the frame
    uint64_t handler = 0;
    uint32_t parent = 0; ///< where in a 64-bit handler's frame that of its function is kept
    std::vector<uint64_t> continuations;
  };
  /// Its states, and after them up to `last_of_catches` those of its handlers.
  struct Try {
    int32_t first = 0, last = 0, last_of_catches = 0;
    std::vector<Catch> catches;
    bool has_catch_state(int32_t state) const { return state > last && state <= last_of_catches; }
  };

  std::vector<State> states;
  std::vector<Try> tries;         ///< the inner ones first
  int32_t state = -1;             ///< at the pc, in 64-bit code
  std::optional<uint32_t> parent; ///< as in `Catch`, if the table is a handler's own
  bool is_noexcept = false, catches_only_cxx = true;
};

/// `base` is 0 in 32-bit code.
CxxFunction read_cxx_table(const Call& call, uint64_t table, uint64_t base, uint64_t pc);
/// The compressed form, of `__CxxFrameHandler4`.
CxxFunction read_compressed_cxx_table(const Call& call, uint64_t table, uint64_t base, uint64_t start,
                                      uint64_t pc);

} // namespace clew::windows
