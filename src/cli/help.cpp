#include "cli/help.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>
#include <sstream>

namespace clew {
namespace {

constexpr size_t width = 80, column = 26;

/// Continues a line that has come to `indent`.
std::string wrapped(const std::string& text, size_t indent) {
  std::string lines;
  std::istringstream words(text);
  size_t reached = indent;
  for (std::string word; words >> word; reached += word.size()) {
    if (!lines.empty()) {
      const bool fits = ++reached + word.size() <= width;
      lines += fits ? " " : '\n' + std::string(reached = indent, ' ');
    }
    lines += word;
  }
  return lines + '\n';
}

std::string row(const std::string& head, const std::string& text, size_t indent) {
  const std::string start = "  " + head;
  return (start.size() + 2 <= indent ? fmt::format("{:{}}", start, indent)
                                     : start + '\n' + std::string(indent, ' ')) +
         wrapped(text, indent);
}

} // namespace

std::vector<std::string> CommandHelp::groups() const {
  std::vector<std::string> found;
  for (const OptionHelp& option : options)
    if (!option.group.empty() && std::ranges::count(found, option.group) == 0) found.push_back(option.group);
  // What most users need comes early, and what tunes the engine last.
  std::ranges::stable_sort(found, {}, [](std::string_view group) {
    constexpr std::array<std::string_view, 9> late = {
        "Limits", "Output", "Sandbox", "Starting", "Long runs", "Firmware", "Selecting", "Chains", "Engine"};
    const auto* const place =
        std::ranges::find_if(late, [&](std::string_view start) { return group.starts_with(start); });
    return group == "Arguments" ? -2 : place == late.end() ? -1 : place - late.begin();
  });
  return found;
}

std::string to_text(const CommandHelp& help) {
  std::string text = fmt::format("{}\nUsage: {}{}\n", wrapped(help.summary + '.', 0), help.name, help.usage);
  if (!help.examples.empty()) text += '\n';
  std::istringstream examples(help.examples);
  for (std::string line; std::getline(examples, line);) text += "  " + line + '\n';
  if (!help.commands.empty()) text += fmt::format("\nCommands (see {} COMMAND --help):\n", help.name);
  constexpr size_t after_command = 15;
  for (const auto& [name, summary] : help.commands) text += row(name, summary, after_command);
  for (const std::string& group : help.groups()) {
    text += '\n' + wrapped(group + ':', 0);
    for (const OptionHelp& option : help.options)
      if (option.group == group) text += row(option.spelling(), option.text, column);
  }
  return text;
}

std::string one_of(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names)
    text += (text.empty() ? "" : &name == &names.back() ? " or " : ", ") + name;
  return text;
}

} // namespace clew
