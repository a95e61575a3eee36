// The parts of a command line, without the effects of parsing it.
#pragma once

#include "cli/help.h"

namespace clew {

using Words = std::vector<std::string>;

struct GivenOption {
  std::string name; ///< the long one
  Words values;

  bool operator==(const GivenOption&) const = default;
  Words words() const;
};

struct CommandLine {
  Words command; ///< such as "vm" and "solve"
  Words positionals;
  std::vector<GivenOption> options;
  Words rest; ///< from "--" on

  Words words() const;
};

/// As the parser reads them. An option that the command lacks counts as positional.
CommandLine split_command(const Words& words);

/// By either name; null if there is none.
const OptionHelp* find_option(const CommandHelp& help, std::string_view name);
size_t value_count(const OptionHelp& option);

} // namespace clew
