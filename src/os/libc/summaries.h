#pragma once

#include "os/resolvers.h"

namespace clew {

struct System;

/// Finds the C library's functions as the guest comes to them, and hooks each with a summary that
/// steps in for symbolic data. Subscribe it to the machines that use `hooks`.
class Summaries final : public Observer {
public:
  /// With `may_write_early`, symbolic text counts as output even while a real buffer would hold it.
  Summaries(const System& system, HookTable& hooks, ResolverWatch& resolvers, bool may_write_early);
  ~Summaries() override;

  /// While that is true of the machine's state, the real code runs. Before any machine runs.
  void decline_while(std::function<bool(Machine&)> holds);
  void on_new_code(Machine& machine, Arrival arrival) override;

private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

} // namespace clew
