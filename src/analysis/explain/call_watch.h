#pragma once

#include "analysis/rig.h"

#include <map>

namespace clew {

/// Knows, for one run, which of the program's calls the C and C++ libraries are working on.
class CallWatch final : public Observer {
public:
  explicit CallWatch(Rig& rig) : rig_(rig) {}

  void on_new_code(Machine& machine, Arrival arrival) override;

  struct Call {
    uint64_t site = 0; ///< of the instruction
    std::string callee;
    uint64_t serial = 0;
  };
  /// Null if the pc is in the program's own code, or that has called nothing yet.
  const Call* current(Machine& machine) const;

  /// Whether the pc is in a library, on the way to the program.
  bool is_starting_up(Machine& machine) const;

  /// Acts when a call has returned a term, which it may have computed without a branch.
  std::function<void(Machine&, const Call&, Value)> on_result;

private:
  bool is_library(uint64_t address) const;
  void start(Machine& machine);
  void hook(uint64_t function, std::string name);
  void enter(Machine& machine, const std::string& name);

  Rig& rig_;
  std::vector<AddressRange> libraries_;
  bool has_started_ = false;
  bool is_static_ = false;
  std::map<uint64_t, uint64_t> sites_; ///< of calls, by return address
  std::set<uint64_t> hooked_;
  Call call_;
  uint64_t return_address_ = 0;
  Value stale_result_; ///< what a function that returns nothing may leave behind
};

} // namespace clew
