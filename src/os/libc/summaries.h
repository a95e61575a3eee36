#pragma once

#include "os/linux/modules.h"
#include "os/resolvers.h"

namespace clew {

/// The program whose C library gets summaries.
struct SummarisedProgram {
  /// The program, and then its libraries. It is asked once, when they have been loaded.
  std::function<std::vector<Module>(Machine&)> start;
  /// Whether the pc is in that program's process, where alone its addresses mean what they did.
  std::function<bool(Machine&)> is_running;
  /// Whether the pc is the dynamic loader's, or comes even earlier.
  std::function<bool(Machine&)> is_loading;
};

/// Finds the C library's functions as the guest comes to them, and hooks each with a summary that
/// steps in for symbolic data. Subscribe it to the machines that use `hooks`.
class Summaries final : public Observer {
public:
  /// With `may_write_early`, symbolic text counts as output even while a real buffer would hold it.
  Summaries(const System& system, HookTable& hooks, ResolverWatch& resolvers, bool may_write_early);
  Summaries(SummarisedProgram program, HookTable& hooks, ResolverWatch& resolvers, bool may_write_early);
  ~Summaries() override;

  /// While that is true of the machine's state, the real code runs. Before any machine runs.
  void decline_while(std::function<bool(Machine&)> holds);
  /// The real code always runs, and only those uses of it that matter to a verdict are watched for. Before
  /// any machine runs.
  void only_watch();
  void on_new_code(Machine& machine, Arrival arrival) override;
  bool on_float_flags(Machine& machine, bool are_stale) override;

private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

} // namespace clew
