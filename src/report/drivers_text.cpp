#include "base/plural.h"
#include "base/text.h"
#include "report/drivers.h"
#include "report/text.h"

#include <fmt/format.h>
#include <utility>

namespace clew::drivers {
namespace {

std::string event_text(const Event& event) {
  const std::string place = event.place.empty() ? "" : " at " + event.place;
  if (event.kind == Event::Kind::Entry) return "the kernel calls " + event.what;
  if (event.kind == Event::Kind::Choice) return event.what + place;
  return fmt::format("  {} is {:#x}{}{}", event.what, event.value, place,
                     event.count == 1 ? "" : ", " + counted(event.count, "time"));
}

/// All choices, and of the other events only the last.
std::string events_text(const std::vector<Event>& events) {
  constexpr size_t last = 12;
  std::string text;
  size_t skipped = 0;
  for (size_t i = 0; i < events.size(); ++i) {
    if (events[i].kind != Event::Kind::Choice && i + last < events.size()) {
      ++skipped;
      continue;
    }
    if (skipped != 0) text += fmt::format("    ({})\n", counted(std::exchange(skipped, 0), "other event"));
    text += fmt::format("    {}\n", event_text(events[i]));
  }
  return text;
}

std::string name_of(const FunctionFlow& function, const BasicBlock& block) {
  return block.offset == 0 ? function.name : fmt::format("{}+{:#x}", function.name, block.offset);
}

std::string dot_word(const std::string& text) {
  std::string word = "\"";
  for (const char one : text) word += one == '"' ? "\\\"" : one == '\n' ? "\\l" : std::string(1, one);
  return word + '"';
}

} // namespace

std::string to_text(const Bug& bug) {
  std::string text = fmt::format("{}: {}\n", bug.kind, bug.what);
  for (size_t depth = 0; const std::string& place : bug.backtrace)
    text += fmt::format("    #{} {}\n", depth++, place);
  text += "  how it comes about\n" + events_text(bug.scenario.events);
  return bug.saved.empty() ? text
                           : text + fmt::format("  replay it: clew replay {}\n", shell_word(bug.saved));
}

std::string to_text(const Study& study) {
  std::string text;
  for (const Bug& bug : study.bugs) text += to_text(bug) + '\n';
  if (study.recovery) text += registers_text(study) + '\n';
  text += fmt::format("{}: {}\n", study.reasons.empty() ? "finished" : "incomplete",
                      study.recovery       ? counted(study.recovery->paths.size(), "recorded path")
                      : study.bugs.empty() ? "no bugs were found"
                                           : counted(study.bugs.size(), "bug"));
  for (const ModuleFlow& module : study.modules)
    text += fmt::format("{}: covered {} of {} ({:.1f}%)\n", module.name, module.covered,
                        counted(module.blocks, "block"),
                        100.0 * module.covered / std::max<size_t>(module.blocks, 1));
  text += fmt::format("entry points: {}\n", fmt::join(study.entries, ", "));
  if (!study.folder.empty()) text += fmt::format("see {}\n", shell_word(study.folder));
  return text + list("reasons", {study.reasons.begin(), study.reasons.end()}) +
         list("assumptions", {study.assumptions.begin(), study.assumptions.end()}) + '\n' +
         progress_text(study.stats) + '\n';
}

std::string flow_text(const Study& study) {
  std::string text;
  for (const ModuleFlow& module : study.modules)
    for (const FunctionFlow& function : module.functions)
      for (const BasicBlock& block : function.blocks) {
        text += fmt::format("{}{}:{}\n", block.offset == 0 ? "\n" : "", name_of(function, block),
                            block.is_covered ? "" : " not reached");
        for (const std::string& instruction : block.instructions)
          text += fmt::format("    {}\n", instruction);
        if (!block.successors.empty()) text += fmt::format("    -> {}\n", fmt::join(block.successors, ", "));
      }
  return text;
}

std::string flow_dot(const Study& study) {
  std::string text = "digraph driver {\n  node [shape=box, fontname=monospace];\n";
  for (const ModuleFlow& module : study.modules)
    for (const FunctionFlow& function : module.functions)
      for (const BasicBlock& block : function.blocks) {
        const std::string name = name_of(function, block);
        text += fmt::format("  {} [label={}{}];\n", dot_word(name),
                            dot_word(fmt::format("{}:\n{}\n", name, fmt::join(block.instructions, "\n"))),
                            block.is_covered ? "" : ", style=dashed");
        for (const std::string& next : block.successors)
          text += fmt::format("  {} -> {};\n", dot_word(name), dot_word(next));
      }
  return text + "}\n";
}

std::string registers_text(const Study& study) {
  constexpr auto row = "{:<11} {:>6} {:>4} {:<6} {:>10}  {}";
  std::string text =
      fmt::format(row, "space", "offset", "bits", "access", "tested", "written values; functions\n");
  for (const Register& one : study.registers) {
    std::vector<std::string> values;
    for (const uint64_t value : one.values) values.push_back(fmt::format("{:#x}", value));
    if (one.has_other_values) values.emplace_back("...");
    text += fmt::format(row, one.space + (one.is_port && one.space != "ports" ? " ports" : ""),
                        fmt::format("{:#x}", one.offset), 8 * one.size,
                        std::string(one.is_read ? "r" : "") + (one.is_written ? "w" : ""),
                        one.tested_bits == 0 ? "" : fmt::format("{:#x}", one.tested_bits),
                        fmt::format("{}{}{}\n", fmt::join(values, " "), values.empty() ? "" : "; ",
                                    fmt::join(one.functions, " ")));
  }
  return text;
}

std::string sequences_text(const Recovery& recovery) {
  std::string text;
  for (const IoSequence& sequence : recovery.sequences)
    text += fmt::format("{}:\n    {}\n\n", sequence.entry, fmt::join(sequence.accesses, "\n    "));
  return text;
}

} // namespace clew::drivers
