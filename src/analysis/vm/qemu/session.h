#pragma once

#include "analysis/places.h"
#include "analysis/vm/on_machine.h"

namespace clew::vm {

/// Runs a guest in QEMU, and answers its requests with a launch's concrete inputs.
class Session {
public:
  explicit Session(Qemu& qemu);

  /// Without this, it stops when the agent asks for its command.
  void give(const Launch& launch, const Snapshot& snapshot);
  void stop_at(uint64_t address);
  /// Returns its addresses. Throws `UserError` unless the snapshot or the launch's program has the place.
  std::vector<uint64_t> stop_at(const std::string& place, OnMachine& platform, const Places& places);

  struct Event {
    enum class Kind : uint8_t { Waiting, Marker, Place, Ended, Output, PoweredOff, Reset };
    Kind kind;
    uint64_t value = 0; ///< the address of a place, or at the end the status that `wait` gives
  };
  /// The machine then stands before the request or the instruction.
  Event run(const std::function<bool()>& wants_stop = [] { return false; });

private:
  std::optional<Event> event_at(const Qemu::Registers& registers);
  uint64_t answer(const Qemu::Registers& registers);

  Qemu& qemu_;
  std::optional<std::vector<Item>> items_;
  std::vector<std::string> marked_names_, marked_bytes_, marks_;
  /// Each process has a program at the same addresses, so the user's is known by its code there.
  std::map<uint64_t, std::string> places_;
  bool has_stopped_ = false;
};

} // namespace clew::vm
