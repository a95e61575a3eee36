#pragma once

#include "cpu/machine.h"

namespace clew {

struct System;

/// The name of the module that holds them.
inline constexpr std::string_view stand_ins_name = "stand-ins";

/// Serves a dynamic program's imports when its libraries are not loaded.
class StandIns {
public:
  /// Throws `UserError` if the program cannot be linked.
  explicit StandIns(const System& system);
  /// Stand-ins beside a real library, which only `enter` leads to. Their module ends at `room`.
  StandIns(const System& system, uint64_t room);
  ~StandIns();

  /// Does the dynamic loader's work on a process whose first stack pointer is `top`.
  void link(Machine& machine, uint64_t top) const;
  void add_hooks(HookTable& hooks) const;
  /// The pc at which a call of the import arrives, whether it has a stand-in or not.
  std::optional<uint64_t> address_of(std::string_view import) const;

  /// Whether there are any: a static program has none.
  bool are_needed() const { return parts_ != nullptr; }
  /// The functions that the program imports and that have no stand-in.
  std::vector<std::string_view> unserved() const;
  static std::vector<std::string_view> names();
  /// Of a variable of the C library.
  uint64_t variable(std::string_view name) const;
  /// Whether the pc is in their module.
  bool holds(uint64_t pc) const;
  /// Makes the running call one of the stand-in of that name.
  void enter(Machine& machine, std::string_view name) const;

private:
  struct Parts;
  std::unique_ptr<Parts> parts_; ///< null for a static program
};

} // namespace clew
