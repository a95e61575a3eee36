// `clew net`.
#pragma once

#include "cli/commands.h"
#include "cli/help.h"

namespace clew {

struct NetInvocation {
  std::string command;       ///< empty if there is only help to print
  std::string folder, other; ///< `other` is the policy file, or the second snapshot
  std::string from = "*", to, where, arrives;
  std::vector<std::string> later_flows;
  std::string pcap, page;
  bool json = false, keeps_going = false, only_endless = false, only_arriving = false,
       allows_incomplete = false;
  bool needs_json = true;
  size_t most_paths = 1000;
  Limits limits;
};

inline constexpr const char* net_summary = "Verify a network's data plane";

/// `words` come after `net`.
CommandHelp net_help(std::span<const std::string> words);
/// These throw `UserError`.
NetInvocation parse_net_options(const std::vector<std::string>& words);
Report perform_net(const std::vector<std::string>& words, bool needs_json, StopFlag& stop);

} // namespace clew
