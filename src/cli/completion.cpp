#include "cli/completion.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>

namespace clew {
namespace {

constexpr std::string_view for_bash =
#include "embedded/clew.bash.inc"
    ;
constexpr std::string_view for_zsh =
#include "embedded/clew.zsh.inc"
    ;
constexpr std::string_view for_fish =
#include "embedded/clew.fish.inc"
    ;

using Candidates = std::vector<std::pair<std::string, std::string>>;

std::string offer(const Candidates& candidates, const std::string& typed) {
  std::string lines = "words\n";
  for (const auto& [word, text] : candidates)
    if (word.starts_with(typed)) lines += fmt::format("{}\t{}\n", word, text);
  return lines;
}

/// `start` is the option and its sign, if they are part of what is typed.
std::string offer_value(const OptionHelp& option, const std::string& start, const std::string& typed) {
  if (option.value == "DIR") return "folders\n";
  if (option.value.starts_with("FILE") || option.value == "PATH" || option.value.starts_with("HOST"))
    return "files\n";
  Candidates candidates;
  for (const std::string& choice : option.choices) candidates.emplace_back(start + choice, "");
  return offer(candidates, typed);
}

/// Bash makes a word of each equals sign.
void drop_signs(Words& words) {
  for (size_t index = words.size() - 1; index > 0; --index) {
    if (words[index] != "=" || !words[index - 1].starts_with("--")) continue;
    index + 1 == words.size() ? words.back().clear() : void(words.erase(words.begin() + index));
  }
}

} // namespace

std::string completion_script(const std::string& shell) {
  if (shell != "bash" && shell != "zsh" && shell != "fish")
    throw UserError("SHELL is bash, zsh or fish, not \"{}\"", escaped(shell));
  return std::string(shell == "bash" ? for_bash : shell == "zsh" ? for_zsh : for_fish);
}

std::string complete(Words words) {
  if (words.empty()) words.emplace_back();
  drop_signs(words);
  const std::string typed = words.back();
  words.pop_back();
  if (!words.empty() && words[0] == "help") words.erase(words.begin());
  const CommandHelp help = help_for(words);
  const CommandLine line = split_command(words);
  if (!line.rest.empty()) return "files\n";
  if (!line.options.empty())
    if (const OptionHelp& last = *find_option(help, line.options.back().name);
        line.options.back().values.size() < value_count(last))
      return offer_value(last, "", typed);

  if (typed.starts_with('-')) {
    const size_t sign = typed.find('=');
    if (const OptionHelp* option =
            sign == std::string::npos ? nullptr : find_option(help, typed.substr(0, sign)))
      return offer_value(*option, typed.substr(0, sign + 1), typed);
    Candidates candidates = {{"--help", "Describe the options"}};
    for (const OptionHelp& option : help.options)
      if (!option.is_positional() && !option.group.empty()) candidates.emplace_back(option.name, option.text);
    return offer(candidates, typed);
  }
  if (!help.commands.empty()) return offer(line.positionals.empty() ? help.commands : Candidates(), typed);
  const auto positional = std::ranges::find_if(help.options, &OptionHelp::is_positional);
  if (positional == help.options.end()) return offer({}, typed);
  return positional->choices.empty() ? "files\n" : offer_value(*positional, "", typed);
}

} // namespace clew
