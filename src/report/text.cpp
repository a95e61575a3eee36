#include "report/text.h"

#include "analysis/explore/explore.h"
#include "base/bits.h"
#include "base/plural.h"
#include "base/text.h"
#include "os/input/input_list.h"

#include <fmt/format.h>
#include <map>

namespace clew {
namespace {

std::string number_text(const NumberInput::Entry& entry, bool is_signed) {
  return is_signed ? fmt::format("{} ({:#x})", to_signed(entry.value, entry.width), entry.value)
                   : fmt::format("{0} ({0:#x})", entry.value);
}

/// What each device gave, in order.
std::string devices_text(const NumberInput& reads) {
  std::map<uint64_t, std::vector<uint64_t>> by_address;
  for (const NumberInput::Entry& entry : reads.values) by_address[entry.address].push_back(entry.value);
  std::string text;
  for (const auto& [address, values] : by_address) {
    const std::string low_bytes(values.begin(), values.end());
    const bool is_text =
        std::ranges::all_of(low_bytes,
                            [](char byte) { return is_printable(byte) || byte == '\n' || byte == '\r'; }) &&
        low_bytes.find_first_not_of(low_bytes[0]) != std::string::npos;
    text += fmt::format("  reads of {:#x}: {:#x}{}\n", address, fmt::join(values, " "),
                        is_text ? fmt::format(" (\"{}\")", escaped(low_bytes)) : "");
  }
  return text;
}

/// One that has the size of an integer is shown as a little-endian one too.
std::string object_text(const KTest::Object& object) {
  const size_t size = object.bytes.size();
  uint64_t number = 0;
  for (size_t i = size; i-- > 0;) number = number << 8 | static_cast<uint8_t>(object.bytes[i]);
  return fmt::format("  object {}: \"{}\"{}\n", escaped(object.name), escaped(object.bytes),
                     size == 2 || size == 4 || size == 8 ? fmt::format(" ({})", to_signed(number, 8 * size))
                                                         : "");
}

std::string answers_text(const Solution& solution) {
  std::string text = inputs_text(solution.launch);
  for (size_t number = 1; const Launch& other : solution.others)
    text += fmt::format("answer {}:\n{}", ++number, inputs_text(other));
  if (!solution.is_exhaustive) return text;
  text +=
      fmt::format("unique: {}{}\n", uniqueness(solution),
                  *solution.is_exhaustive ? "; there is no other answer" : "; there may be other answers");
  return text + list("the search for others is incomplete", solution.reasons);
}

std::string verdict_text(const Replay& replay) {
  if (replay.reached && !replay.provenance.injected.empty())
    return fmt::format("candidate: {}, with what is injected", *replay.reached);
  if (replay.reached) return "found: " + *replay.reached;
  return replay.outcome.kind != Outcome::Kind::Incomplete ? "missed: the input does not reach the goal"
                                                          : "unknown: the run did not finish";
}

std::string reading_text(const Explanation::Reading& reading) {
  constexpr size_t most_spans = 12, most_bytes = 64, most_numbers = 8;
  std::vector<std::string> spans;
  for (const auto [first, last] : std::span(reading.spans).first(std::min(reading.spans.size(), most_spans)))
    spans.push_back(first == last ? std::to_string(first) : fmt::format("{}..{}", first, last));
  if (reading.spans.size() > most_spans) spans.emplace_back("...");
  const std::string values =
      reading.numbers.empty()
          ? fmt::format("\"{}\"{}", escaped(reading.bytes.substr(0, most_bytes)),
                        reading.bytes.size() > most_bytes ? "..." : "")
          : fmt::format(
                "{:#x}{}",
                fmt::join(std::span(reading.numbers).first(std::min(reading.numbers.size(), most_numbers)),
                          " "),
                reading.numbers.size() > most_numbers ? " ..." : "");
  return fmt::format("{}[{}] = {}", reading.name, fmt::join(spans, ", "), values);
}

std::string step_text(const Explanation::Step& step) {
  constexpr std::string_view actions[] = {"branch taken",  "branch not taken", "call of ",
                                          "computed jump", "value needed",     "the goal"};
  std::string text = fmt::format("{}{}{} at {}\n", actions[static_cast<int>(step.kind)],
                                 step.kind == Explanation::Step::Kind::Call ? step.callee : "",
                                 step.times > 1 ? fmt::format(", {} times,", step.times) : "", step.place);
  const std::string code =
      step.source_text.empty() ? fmt::to_string(fmt::join(step.instructions, "; ")) : step.source_text;
  if (!code.empty()) text += fmt::format("       {}\n", code);
  for (const Explanation::Reading& reading : step.readings)
    text += fmt::format("       reads {}\n", reading_text(reading));
  return text;
}

std::string lines_text(std::string_view title, std::string_view output) {
  std::vector<std::string> lines;
  for (std::string_view rest = output; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    lines.push_back(escaped(line));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return list(title, lines);
}

} // namespace

std::string list(std::string_view title, const std::vector<std::string>& items) {
  std::string text = items.empty() ? "" : fmt::format("\n{}:\n", title);
  for (const std::string& item : items) text += fmt::format("  {}\n", item);
  return text;
}

std::string inputs_text(const Launch& launch) {
  std::map<std::pair<InputId::Kind, uint32_t>, std::string> lines;
  for_each_input(launch, [&](InputId id, const Input& input) {
    if (input.generated)
      lines[{id.kind, id.index}] =
          fmt::format("  {}: \"{}\"\n", input_name(launch, id), escaped(input.bytes));
  });
  for_each_numbers(launch, [&](InputId id, const NumberInput& input) {
    std::vector<std::string> numbers;
    for (const NumberInput::Entry& entry : input.values)
      numbers.push_back(number_text(entry, input.is_signed));
    if (!numbers.empty())
      lines[{id.kind, id.index}] =
          id.kind == InputId::Kind::Device
              ? devices_text(input)
              : fmt::format("  {}: {}\n", input_name(launch, id), fmt::join(numbers, ", "));
  });
  std::string text;
  for (const auto& [id, line] : lines) text += line;
  for (const KTest::Object& object : harness_objects(launch)) text += object_text(object);
  return text;
}

std::string output_text(std::string_view output) { return lines_text("output", output); }

std::string provenance_text(const Provenance& provenance) {
  std::string text;
  for (const Injection& one : provenance.injected)
    text += fmt::format("  injected under {}: {}, at {}\n", consistency_name(provenance.model),
                        one.description, one.place);
  return text;
}

std::string plugins_text(const PluginResults& plugins) {
  std::string text;
  for (const auto& [name, report] : plugins.reports) text += lines_text(escaped(name), report);
  return text;
}

std::string progress_text(const SearchStats& stats) {
  return fmt::format(
      "{:.2f} s, {}{}, {} instructions, {} solver {}", stats.seconds, counted(stats.paths, "path"),
      stats.waiting == 0 ? "" : fmt::format(" and {} waiting", stats.waiting), stats.instructions,
      stats.solver_queries, stats.solver_queries == 1 ? "query" : "queries");
}

std::string progress_line(const SearchStats& stats) {
  return fmt::format("{:.0f} s, {} paths, {} waiting{}, {}, {} MiB, {} instructions", stats.seconds,
                     stats.paths, stats.waiting,
                     stats.stored == 0 ? "" : fmt::format(" ({} on disk)", stats.stored),
                     counted(stats.workers, "worker"), stats.memory >> 20, stats.instructions);
}

std::string to_text(const Solution& solution, const std::optional<SavedAnswer>& saved) {
  std::string text;
  switch (solution.status) {
  case Solution::Status::Found:
    text = fmt::format("found: {}\n{}", solution.reached, answers_text(solution));
    break;
  case Solution::Status::Candidate:
    text = fmt::format("candidate: {}, but only with what is injected\n{}{}", solution.reached,
                       inputs_text(solution.launch), provenance_text(solution.provenance));
    break;
  case Solution::Status::Unreachable:
    text = "unreachable: no input within the bounds reaches the goal\n";
    break;
  case Solution::Status::Unknown:
    text = "unknown: no input was found, but there may be one\n" + list("reasons", solution.reasons);
  }
  if (const std::optional<Confirmation>& run = solution.in_qemu)
    text += fmt::format("{} in QEMU: {}\n", status_name(run->status), run->detail);
  if (saved)
    text += saved->command.empty() ? list("reproduce it with", {saved->replay})
                                   : list("reproduce it with either", {saved->command, saved->replay});
  return text + plugins_text(solution.plugins) + list("assumptions", solution.assumptions) + '\n' +
         progress_text(solution.stats) + '\n';
}

std::string to_text(const Replay& replay) {
  return fmt::format("{}\n{}the program {}\n{}{}{}{}", verdict_text(replay),
                     provenance_text(replay.provenance), replay.outcome.description,
                     buffers_text(replay.outcome), output_text(replay.output), plugins_text(replay.plugins),
                     list("assumptions", replay.assumptions));
}

std::string buffers_text(const Outcome& outcome) {
  std::string text;
  for (const std::string& buffer : outcome.buffers)
    text += fmt::format("  output buffer: \"{}\"\n", escaped(buffer));
  return text;
}

std::string to_text(const Explanation& explanation) {
  std::string text = verdict_text(explanation.replay) + "\n\n";
  for (size_t number = 0; const Explanation::Step& step : explanation.steps)
    text += fmt::format("{:3}. {}", ++number, step_text(step));
  if (explanation.cut_short) return text + fmt::format("\nthe steps end early: {}\n", *explanation.cut_short);
  return explanation.steps.empty() ? text + "no branch depends on the input\n" : text;
}

} // namespace clew
