#pragma once

#include "analysis/profile/caches.h"
#include "analysis/profile/profile.h"
#include "analysis/rig.h"

#include <set>

namespace clew::profiling {

/// Hashes of the instructions that have counted, and of the addresses that they have accessed.
struct Footprint {
  uint64_t branches = 0, addresses = 0;
  bool operator==(const Footprint&) const = default;
};

/// The state's component, from when counting first begins.
struct Account {
  Costs costs;
  CacheContents contents;
  Footprint footprint;
  uint64_t calls = 0;
  auto fields() { return std::tie(costs, contents, footprint, calls); }
};

/// Knows which part of each path counts. Subscribe it after the rig's observers.
class Region final : public Observer {
public:
  Region(Rig& rig, const Launch& launch, const ProfileOptions& wanted);

  std::unique_ptr<State> start(Machine& machine) const;
  bool counts(const State& state) const;
  /// Whether anything on a path is left out.
  bool is_partial() const { return !function_.empty() || has_start_; }
  void on_new_code(Machine& machine, Arrival arrival) override;

private:
  void at_entry(Machine& machine);
  void at_exit(Machine& machine) const;
  void watch_exit(uint64_t address);

  Rig& rig_;
  std::string function_;
  bool has_start_;
  uint32_t most_calls_;
  std::mutex mutex_;
  std::set<uint64_t> exits_;
};

} // namespace clew::profiling
