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
  ~StandIns();

  /// Does the dynamic loader's work on a process that has just been started.
  void link(Machine& machine) const;
  void add_hooks(HookTable& hooks) const;
  /// The pc at which a call of the import arrives, whether it has a stand-in or not.
  std::optional<uint64_t> address_of(std::string_view import) const;

private:
  struct Parts;
  std::unique_ptr<Parts> parts_; ///< null for a static program
};

} // namespace clew
