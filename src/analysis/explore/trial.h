// Running one input under the checks, with no summaries.
#pragma once

#include "analysis/engine.h"
#include "analysis/explore/checks/code_map.h"
#include "analysis/explore/explore.h"

#include <map>

namespace clew {

/// A jump in the program's own code, or into it.
struct Edge {
  uint64_t from = 0, to = 0;
  auto operator<=>(const Edge&) const = default;
  uint64_t key() const { return mix(from, to); }
};

struct Trial {
  std::optional<Bug> bug;
  Outcome outcome;
  uint64_t instructions = 0;
  bool has_ended = false;
  std::string output;
  std::vector<std::string> assumptions, gaps;
  std::vector<Edge> edges;             ///< each once
  std::map<uint64_t, uint16_t> blocks; ///< their sizes
  std::vector<Edge> route;             ///< the first many edges, in order
};

struct Finding;
class PluginHost;
/// What the machine's state, which has ended, says of it.
Bug bug_of(const Engine& engine, const CodeMap& code, Machine& machine, const Finding& finding,
           Launch launch);

/// Two bugs of one kind are the same if they have the same site.
std::string site_of(const Bug& bug);

/// A trial that the user has asked for, which has plugins and injections.
struct Audience {
  Selection selection; ///< `for_replay`
  PluginHost& plugins;
};

Trial run_trial(Engine& engine, CodeMap& code, const Launch& launch, const Checks& checks,
                const std::optional<Claim>& claim, uint64_t instructions, const Audience* audience = nullptr);

} // namespace clew
