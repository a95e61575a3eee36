// What a command takes, as data. --help, the manual page and the shells' completion are all made from it.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace clew {

struct OptionHelp {
  std::string name;   ///< with its dashes, unless it is positional
  std::string letter; ///< its short name, if any
  std::string value;  ///< a word for each value that it takes
  std::string text;
  std::string group; ///< empty for one that is accepted, but has no effect on this command
  std::vector<std::string> choices;
  bool is_required = false, is_list = false;

  bool is_positional() const { return !name.starts_with('-'); }
  std::string spelling() const {
    return (letter.empty() ? "" : letter + ", ") + name + (value.empty() ? "" : ' ' + value);
  }
};

struct CommandHelp {
  std::string name; ///< such as "clew vm solve"
  std::string summary;
  std::string usage;    ///< what follows the name
  std::string examples; ///< one on each line
  std::vector<OptionHelp> options;
  std::vector<std::pair<std::string, std::string>> commands; ///< below it, with their summaries

  /// In the order in which they are shown.
  std::vector<std::string> groups() const;
};

/// Of the longest command that `words` begin with. They come after the program's name.
CommandHelp help_for(std::span<const std::string> words);

std::string to_text(const CommandHelp& help);

/// Of all commands, in roff.
std::string manual_page();

/// As in "a, b or c".
std::string one_of(const std::vector<std::string>& names);

} // namespace clew
