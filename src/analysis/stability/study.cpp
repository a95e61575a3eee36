#include "analysis/stability/study.h"

#include "base/text.h"

#include <fmt/core.h>

namespace clew::tracing {
namespace {

void add_once(std::vector<std::string>& sentences, std::string sentence) {
  constexpr size_t most = 8;
  if (sentences.size() < most && std::ranges::count(sentences, sentence) == 0)
    sentences.push_back(std::move(sentence));
}

std::string on_input(const std::string& name) { return name.empty() ? "" : ", on " + escaped(name); }

} // namespace

Study::Study(Engine& engine, const Samples& samples, const StabilityOptions& wanted, std::string function)
    : engine_(engine), samples_(samples), wanted_(wanted), function_(std::move(function)),
      runner_(engine, samples, function_, wanted.modules) {}

/// How many calls the program makes, if they are too few to compare; otherwise 0.
unsigned Study::own_calls(size_t index, const Launch& launch, const Fixes& fixes) {
  if (function_.empty()) return 0;
  if (launch.call == function_) return 1;
  const auto [entry, is_new] = repeats_after_.try_emplace({index, fixes.warm_up});
  if (!is_new) return entry->second;
  unsigned counted = 0;
  const Runner::Process process = runner_.run({.launch = launch, .on_call = [&](const Runner::Call&) {
                                                 return ++counted < 2 && fixes.warm_up == 0;
                                               }});
  // A caller that makes several may prepare each, which a repeated one would miss.
  return entry->second = counted == 0 || process.calls == 1 ? process.calls : 0;
}

void Study::check_end(const Runner::Process& process, const Sample& sample, Findings& findings) const {
  if (engine_.stop.raised()) return add_once(findings.reasons, engine_.stop_reason());
  const std::string ending = process.outcome.description + on_input(sample.name);
  if (process.calls == 0)
    add_once(findings.reasons,
             fmt::format("the program never called {}, and {}", escaped(function_), ending));
  else if (process.outcome.kind == Outcome::Kind::Incomplete && !process.was_ended)
    add_once(findings.reasons, "the program " + ending);
  else if (process.outcome.kind == Outcome::Kind::Crashed ||
           (!process.has_returned && !process.was_ended && !function_.empty()))
    add_once(findings.notes, function_.empty() || process.has_returned
                                 ? "the program " + ending
                                 : fmt::format("in call {} the program {}", process.calls, ending));
}

void Study::run_calls(Sample& sample, Findings& findings, bool finds_changes) {
  Machine& machine = runner_.machine();
  std::vector<Snapshot> starts;
  std::optional<AddressSpace> after;
  std::map<std::string, uint64_t> first_answers;
  const auto on_begin = [&] {
    if (finds_changes) starts.push_back({machine.memory(), machine.registers()});
  };
  const auto on_call = [&](Runner::Call call) {
    findings.has_threads = findings.has_threads || call.recording.threads.size() > 1;
    if (finds_changes && call.has_returned) runner_.reset_variables(after.emplace(machine.memory()));
    if (sample.calls++ == 0) {
      first_answers = runner_.probe().answers();
      findings.tally.start(sample.name, std::move(call.recording));
    } else {
      for (const auto& [name, hash] : runner_.probe().answers())
        if (const auto first = first_answers.find(name);
            first != first_answers.end() && first->second != hash)
          sample.changing_answers.insert(name);
      findings.tally.add_call(std::move(call.recording));
      if (!call.has_returned && machine.state().ending) {
        ++findings.failures;
        add_once(findings.reasons, "the program did not survive a later call" + on_input(sample.name));
      }
    }
    return sample.calls < wanted_.runs;
  };
  const Runner::Process process = runner_.run({.launch = sample.launch,
                                               .repeats_after = sample.repeats_after,
                                               .records = true,
                                               .on_begin = on_begin,
                                               .on_call = on_call});
  check_end(process, sample, findings);
  if (process.calls != 0 && sample.calls == 0 && findings.reasons.empty())
    findings.reasons.emplace_back("no call came after the warm-up");
  if (sample.calls == 1 && !function_.empty())
    process.has_returned
        ? add_once(findings.notes,
                   "only one call came after the warm-up, so the figure is from fresh processes alone")
        : add_once(findings.reasons,
                   "the only call did not return, so state that calls leave was not looked for");
  // The last call that warms up is needed only if no two others show what changes.
  if (starts.size() > std::max(sample.calls, 2U)) starts.erase(starts.begin());
  sample.prelude = process.prelude;
  sample.processes = sample.calls != 0;
  sample.changes = changes_between(machine.arch(), starts, after ? &*after : nullptr);
}

void Study::run_processes(Sample& sample, Findings& findings) {
  const auto on_call = [&](const Runner::Call& call) {
    return findings.tally.add_process(call.recording), false;
  };
  // Processes that ask for nothing that varies are all alike, and one shows that.
  for (bool varies = sample.calls != 0; varies && sample.processes < wanted_.runs && !engine_.stop.raised();
       ++sample.processes) {
    check_end(runner_.run({.launch = sample.launch,
                           .process = sample.processes,
                           .repeats_after = sample.repeats_after,
                           .records = true,
                           .on_call = on_call}),
              sample, findings);
    varies = runner_.probe().has_varied();
  }
}

/// Interpreting is slow, so once the calls are long it goes on only for branches that have diverged.
void Study::track(const Sample& sample, const Fixes& fixes, Findings& findings, Dependences& found) {
  constexpr uint64_t longest_prelude = 20'000'000, budget = 4'000'000;
  Tracker::Task task{function_.empty(), sample.changes, fixes, sample.changing_answers, sample.name};
  for (const auto& [address, branch] : findings.tally.branches())
    if (branch.counts && branch.is_jump && branch.input == sample.name) task.awaited.insert(address);
  Machine& machine = runner_.machine();
  // With 64 bits, the pointers that the dynamic loader leaves show by their values.
  constexpr uint64_t margin = 10'000;
  const uint64_t loading = machine.arch().word_bits == 64 && !function_.empty()
                               ? std::min(runner_.probe().own_start(), sample.prelude)
                               : 0;
  const uint64_t untracked = sample.prelude - loading > longest_prelude
                                 ? sample.prelude - longest_prelude / 10
                                 : loading - std::min(loading, margin);
  if (sample.prelude - loading > longest_prelude && runner_.probe().has_varied())
    add_once(findings.reasons,
             "the program asks for values that vary, and those of its long start were not followed");
  for (unsigned process = 0; process < sample.processes && (process == 0 || !task.awaited.empty());
       ++process) {
    unsigned calls = 0;
    const auto on_call = [&](const Runner::Call&) {
      const bool is_spent = machine.state().instructions - sample.prelude > budget / samples_.count();
      return ++calls < (process == 0 ? sample.calls : 1) && (calls < 2 || !is_spent || !task.awaited.empty());
    };
    runner_.run(
        {.launch = sample.launch,
         .process = process,
         .repeats_after = sample.repeats_after,
         .make_tracker =
             [&] { return std::make_unique<Tracker>(machine, engine_, runner_.recorder(), found, task); },
         .untracked = untracked,
         .on_call = on_call});
  }
}

Study::Findings Study::measure(const Fixes& fixes, Dependences* found) {
  Findings findings(runner_.edges());
  for (size_t index = 0; index < samples_.count() && !engine_.stop.raised(); ++index) {
    runner_.use(fixes);
    Sample sample{samples_.launch_for(index), samples_.path(index)};
    sample.repeats_after = own_calls(index, sample.launch, fixes);
    run_calls(sample, findings, found != nullptr);
    run_processes(sample, findings);
    if (found && !engine_.stop.raised()) track(sample, fixes, findings, *found);
    findings.inputs += sample.calls != 0;
    findings.calls = std::max(findings.calls, sample.calls);
    findings.processes = std::max(findings.processes, sample.processes);
    findings.repeats = findings.repeats || sample.repeats_after != 0;
  }
  if (engine_.stop.raised()) add_once(findings.reasons, engine_.stop_reason());
  return findings;
}

} // namespace clew::tracing
