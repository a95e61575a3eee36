// What a process can set about itself: its limits, name, priority and the like.
#pragma once

#include "os/linux/call.h"

#include <sys/resource.h>

namespace clew {

struct Limit {
  uint64_t soft = RLIM_INFINITY, hard = RLIM_INFINITY;
  auto fields() { return std::tie(soft, hard); }
};

/// The process's component, once it has changed any of them.
struct Settings {
  std::map<int, Limit> limits; ///< by the host's number
  int niceness = 0;
  uint32_t personality = 0;
  // These end with the program.
  bool is_dumpable = true;
  bool has_fork_advice = false; ///< whether `madvise` has asked that a child get other memory than a copy
  auto fields() { return std::tie(limits, niceness, personality, is_dumpable, has_fork_advice); }
};

const Settings& settings_of(const State& state);
inline Settings& edit_settings(Process& process) { return process.components.edit<Settings>(); }
Limit limit_of(const State& state, int resource);
/// No descriptor is this high.
inline int descriptor_limit(const State& state) {
  return static_cast<int>(limit_of(state, RLIMIT_NOFILE).soft);
}

/// Lets the call succeed, and reports that `what` lacks the effect that it has on Linux.
Result ignore(const Call& call, std::string_view what);
/// Reports what the verdict rests on, if the guest looks at the made-up file at `path`.
void report_made_up(const Call& call, const std::string& path);
void report_memory(const Call& call);

std::vector<SystemCall> setting_calls();

} // namespace clew
