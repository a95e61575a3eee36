#pragma once

#include "analysis/select/injections.h"
#include "analysis/select/setting.h"
#include "cpu/monitor.h"

#include <map>

namespace clew {

/// Acts where the unit calls its environment: it applies contracts, and frees or fixes results as the model
/// has it. The real call always remains one of the paths.
class UnitBoundary {
public:
  explicit UnitBoundary(const Setting& setting);

  /// Once the libraries are loaded.
  void hook_libraries(Machine& machine, std::span<const Module> modules);
  /// Null if the model needs none.
  std::unique_ptr<Monitor> make_monitor(Machine& machine);

private:
  class Calls;
  using Outcomes = std::vector<CallContract>;

  void at_entry(Machine& machine, const Outcomes& outcomes);
  bool has_injections_left(const State& state) const;
  void give_result(Machine& machine, const CallContract& contract, Value result, Injected injected);
  void await_return(uint64_t address);
  void at_return(Machine& machine);

  const Setting& setting_;
  std::map<std::string, Outcomes> given_, built_in_;
  uint64_t errno_function_ = 0;
  std::mutex mutex_;
  std::set<uint64_t> entries_, returns_; ///< that have hooks
};

/// Whether the condition only chooses between the real call and an injection.
bool is_injection_choice(Value condition);

} // namespace clew
