#pragma once

#include "analysis/stability/shadow.h"
#include "cpu/state.h"

namespace clew::tracing {

/// What is not the same at the start of every call in a process.
struct Changes {
  /// Four aligned bytes.
  struct Word {
    uint8_t bytes = 0; ///< a bit for each that changes
    Taint::Mark mark = Taint::Mark::SettledState;
  };
  std::map<uint64_t, Word> words;
  std::vector<Slot> arguments;
};

/// The start of a call.
struct Snapshot {
  AddressSpace memory;
  Registers registers;
};

/// `after` is the memory that the last call has left, if it has returned.
Changes changes_between(const Arch& arch, std::span<const Snapshot> starts, const AddressSpace* after);

} // namespace clew::tracing
