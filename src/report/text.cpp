#include "report/text.h"

#include "base/text.h"

#include <fmt/core.h>

namespace clew {
namespace {

std::string list(std::string_view title, const std::vector<std::string>& items) {
  std::string text = items.empty() ? "" : fmt::format("\n{}:\n", title);
  for (const std::string& item : items) text += fmt::format("  {}\n", item);
  return text;
}

std::string inputs_text(const Launch& launch) {
  std::string text;
  const auto add = [&](const std::string& name, const Input& input) {
    if (input.generated) text += fmt::format("  {}: \"{}\"\n", name, escaped(input.bytes));
  };
  add("stdin", launch.standard_input);
  for (size_t i = 0; i < launch.arguments.size(); ++i)
    add(fmt::format("argument {}", i + 1), launch.arguments[i]);
  for (const auto& [name, input] : launch.environment) add("variable " + escaped(name), input);
  for (const auto& [name, input] : launch.files) add("file " + escaped(name), input);
  if (launch.connection) add("connection", *launch.connection);
  for (size_t i = 0; i < launch.datagrams.size(); ++i)
    add(fmt::format("datagram {}", i + 1), launch.datagrams[i]);
  return text;
}

} // namespace

std::string progress_text(const SearchStats& stats) {
  return fmt::format("{:.2f} s, {} paths{}, {} instructions, {} solver queries", stats.seconds, stats.paths,
                     stats.waiting == 0 ? "" : fmt::format(" and {} waiting", stats.waiting),
                     stats.instructions, stats.solver_queries);
}

std::string to_text(const Solution& solution, const std::optional<SavedAnswer>& saved) {
  std::string text;
  switch (solution.status) {
  case Solution::Status::Found:
    text = fmt::format("found: {}\n{}", solution.reached, inputs_text(solution.launch));
    break;
  case Solution::Status::Unreachable:
    text = "unreachable: no input within the bounds reaches the goal\n";
    break;
  case Solution::Status::Unknown:
    text = "unknown: no input was found, but there may be one\n" + list("reasons", solution.reasons);
  }
  if (saved)
    text += list("reproduce it with either", {saved->command, "clew replay " + shell_word(saved->folder)});
  return text + list("assumptions", solution.assumptions) + '\n' + progress_text(solution.stats) + '\n';
}

std::string to_text(const Replay& replay) {
  std::vector<std::string> lines;
  for (std::string_view rest = replay.output; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    lines.push_back(escaped(line));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  const bool is_over = replay.outcome.kind != Outcome::Kind::Incomplete;
  const std::string verdict = replay.reached ? "found: " + *replay.reached
                              : is_over      ? "missed: the input does not reach the goal"
                                             : "unknown: the run did not finish";
  return fmt::format("{}\nthe program {}\n{}{}", verdict, replay.outcome.description, list("output", lines),
                     list("assumptions", replay.assumptions));
}

} // namespace clew
