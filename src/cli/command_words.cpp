#include "cli/command_words.h"

#include <algorithm>

namespace clew {

Words GivenOption::words() const {
  // By itself, a value of "--" would end the options.
  if (values.size() == 1 && !values[0].empty()) return {name + '=' + values[0]};
  Words all = values;
  all.insert(all.begin(), name);
  return all;
}

Words CommandLine::words() const {
  Words all = command;
  const auto add = [&](const Words& more) { all.insert(all.end(), more.begin(), more.end()); };
  add(positionals);
  for (const GivenOption& option : options) add(option.words());
  add(rest);
  return all;
}

const OptionHelp* find_option(const CommandHelp& help, std::string_view name) {
  const auto found = std::ranges::find_if(help.options, [&](const OptionHelp& option) {
    return name.starts_with('-') && (option.name == name || option.letter == name);
  });
  return found == help.options.end() ? nullptr : &*found;
}

size_t value_count(const OptionHelp& option) {
  return option.value.empty() ? 0 : 1 + std::ranges::count(option.value, ' ');
}

CommandLine split_command(const Words& words) {
  const CommandHelp help = help_for(words);
  const auto end = std::ranges::find(words, "--");
  auto next = words.begin() + std::ranges::count(help.name, ' ');
  CommandLine line{.command = {words.begin(), next}, .rest = {end, words.end()}};
  while (next != end) {
    const std::string& word = *next++;
    const bool is_long = word.starts_with("--");
    const std::string name = word.substr(0, is_long || find_option(help, word) ? word.find('=') : 2);
    const OptionHelp* const option = find_option(help, name);
    if (!option) {
      line.positionals.push_back(word);
      continue;
    }
    Words& values = line.options.emplace_back(GivenOption{option->name}).values;
    if (const size_t start = name.size() + is_long; start < word.size()) values.push_back(word.substr(start));
    while (values.size() < value_count(*option) && next != end) values.push_back(*next++);
  }
  return line;
}

} // namespace clew
