#include "analysis/stability/advice.h"
#include "analysis/stability/study.h"
#include "base/error.h"
#include "base/plural.h"
#include "base/text.h"

#include <filesystem>
#include <fmt/format.h>

namespace clew {
namespace {

using namespace tracing;
using Kind = Cause::Kind;

constexpr size_t most_trials = 40;

bool lies_in_sanitizer(std::string_view gap) {
  return gap.find("at __sanitizer") != gap.npos || gap.find("san.so") != gap.npos;
}

/// Names the causes of what a study finds, and tries their fixes.
class Diagnosis {
public:
  Diagnosis(Engine& engine, const Samples& samples, const StabilityOptions& wanted,
            const std::string& function)
      : engine_(engine), wanted_(wanted), function_(function), study_(engine, samples, wanted, function),
        base_(study_.measure(wanted.fixes, &dependences_)) {}
  Stability finish();

private:
  /// What a fix has done.
  struct Trial {
    double figure = 0;
    std::set<uint64_t> divergent;
  };

  const Recorder& recorder() { return study_.runner().recorder(); }
  std::vector<CodeLine> list(Stretch stretch);
  CodeSite site_at(uint64_t address);
  size_t cause_for(const Origin& origin);
  void add_causes(Divergence& divergence, OriginSet origins, bool only_open);
  OriginSet origins_at(uint64_t address) const;
  void set_steady_variables_aside();
  void list_divergences();
  void mark_first_calls();
  const std::optional<Trial>& trial(const Fixes& fix);
  bool is_observed(size_t cause) const;
  bool removes(const Cause& cause, size_t divergence);
  void weigh_causes(size_t divergence);
  void try_fix(Cause& cause, const std::set<uint64_t>& its_own);
  void rank();
  void check_pins();
  std::string subject() const;

  Engine& engine_;
  const StabilityOptions& wanted_;
  std::string function_;
  Study study_;
  Dependences dependences_;
  Study::Findings base_;
  Stability result_;
  std::vector<uint64_t> addresses_; ///< of the divergences, in memory
  std::vector<Origin> origins_;     ///< of the causes
  std::map<std::string, std::optional<Trial>> trials_;
};

std::vector<CodeLine> Diagnosis::list(Stretch stretch) {
  constexpr uint64_t longest_instruction = 16, longest = 1 << 12;
  const Location location = recorder().locate(stretch.first);
  if (!location.module || stretch.last - stretch.first > longest) return {};
  const Arch& arch = engine_.platform->arch();
  const uint64_t shown = engine_.places.shown(location), size = stretch.last - stretch.first;
  const std::span<const uint8_t> code =
      location.module->image->bytes_at(arch.code_address(stretch.first) - location.module->bias);
  std::vector<CodeLine> lines;
  for (const Disassembled& one :
       disassemble(arch, shown, code.first(std::min(code.size(), size + longest_instruction))))
    if (one.address - arch.code_address(shown) <= size) lines.push_back({one.address, escaped(one.text)});
  return lines;
}

CodeSite Diagnosis::site_at(uint64_t address) {
  const Places& places = engine_.places;
  const Location location = recorder().locate(address);
  const std::optional<SourceLine> line = places.line_of(location);
  return {
      engine_.platform->arch().code_address(places.shown(location)),
      location.module ? escaped(location.module->name) : "", places.function_of(location),
      line ? fmt::format("{}:{}", escaped(std::filesystem::path(line->file).filename().string()), line->line)
           : "",
      places.describe(location)};
}

size_t Diagnosis::cause_for(const Origin& origin) {
  std::vector<Cause>& causes = result_.causes;
  const size_t number = std::ranges::find_if(causes,
                                             [&](const Cause& cause) {
                                               return cause.kind == origin.kind && cause.name == origin.name;
                                             }) -
                        causes.begin();
  if (number == causes.size()) causes.push_back({origin.kind, origin.name}), origins_.push_back(origin);
  if (origin.site != 0 && !causes[number].writer) causes[number].writer = site_at(origin.site);
  return number;
}

void Diagnosis::add_causes(Divergence& divergence, OriginSet origins, bool only_open) {
  for (const Origin* origin : dependences_.origins.members(origins))
    if (origin->is_open || !only_open)
      if (const size_t cause = cause_for(*origin); std::ranges::count(divergence.causes, cause) == 0)
        divergence.causes.push_back(cause);
}

OriginSet Diagnosis::origins_at(uint64_t address) const {
  const auto found = dependences_.branches.find(address);
  return found == dependences_.branches.end() ? 0 : found->second.origins;
}

/// A variable of the environment that stays as it is makes no runs part, but the user may want to set it.
void Diagnosis::set_steady_variables_aside() {
  Origins& origins = dependences_.origins;
  std::set<std::string> names;
  for (auto& [address, branch] : dependences_.branches)
    for (const Origin* origin : origins.members(std::exchange(branch.origins, 0))) {
      const auto variable = dependences_.variables.find(origin->name);
      if (origin->kind == Kind::Environment && variable != dependences_.variables.end() && !variable->second)
        names.insert(origin->name);
      else
        branch.origins = origins.join(branch.origins, origins.only(*origin));
    }
  if (!names.empty())
    result_.notes.push_back(fmt::format(
        "branches depend on the environment, which a fuzzer keeps the same: {}", fmt::join(names, ", ")));
}

void Diagnosis::list_divergences() {
  constexpr size_t lines_before = 5;
  addresses_ = base_.tally.divergent();
  for (const uint64_t address : addresses_) {
    Divergence& divergence = result_.divergences.emplace_back(
        base_.tally.view(address, [this](Stretch stretch) { return list(stretch); }));
    divergence.branch = site_at(address);
    // A value that an earlier branch has chosen has no taint, so that branch's causes stand for it.
    OriginSet origins = origins_at(address);
    for (const uint64_t earlier : base_.tally.branches().at(address).earlier)
      if (origins == 0) origins = origins_at(earlier);
    add_causes(divergence, origins, false);
  }
  std::set<uint64_t> at_risk;
  for (const auto& [address, branch] : dependences_.branches)
    if (branch.risks != 0 && !base_.tally.branches().contains(address)) at_risk.insert(address);
  for (const uint64_t address : at_risk) {
    const Dependences::Branch& branch = dependences_.branches.at(address);
    Divergence divergence{
        .branch = site_at(address), .input = branch.input, .before = list({branch.block, address})};
    divergence.before.erase(divergence.before.begin(),
                            divergence.before.end() - std::min(divergence.before.size(), lines_before));
    add_causes(divergence, branch.risks, true);
    addresses_.push_back(address);
    result_.divergences.push_back(std::move(divergence));
  }
}

/// Only the first call differs at a branch if later ones agree, and nothing may yet make them part.
void Diagnosis::mark_first_calls() {
  std::vector<bool> goes_on(result_.causes.size());
  for (size_t i = 0; i < addresses_.size(); ++i) {
    Divergence& divergence = result_.divergences[i];
    divergence.is_first_call_only =
        divergence.count != 0 && base_.tally.branches().at(addresses_[i]).pairs == Tally::FirstCalls &&
        (base_.calls > 2 ||
         (!divergence.causes.empty() && !dependences_.origins.is_open(origins_at(addresses_[i]))));
    // What a call leaves in the system is like state.
    const auto is_state = [&](size_t cause) {
      const Origin& origin = origins_[cause];
      return !function_.empty() &&
             (origin.kind == Kind::State || (origin.kind == Kind::Environment && !origin.is_open));
    };
    const bool has_other_cause = !std::ranges::all_of(divergence.causes, is_state);
    if (dependences_.origins.is_open(origins_at(addresses_[i])) && has_other_cause &&
        std::ranges::none_of(divergence.causes, is_state))
      divergence.is_first_call_only = false;
    for (const size_t cause : divergence.causes)
      goes_on[cause] = goes_on[cause] || (!divergence.is_first_call_only && !has_other_cause);
    for (const size_t cause : divergence.causes)
      result_.causes[cause].is_first_call_only |= divergence.is_first_call_only && is_state(cause);
  }
  for (size_t i = 0; i < goes_on.size(); ++i) {
    result_.causes[i].is_first_call_only &= !goes_on[i];
    advise(result_.causes[i], origins_[i], wanted_.fixes);
  }
}

/// Nothing if there is no time or room for it, or if the fix breaks the program.
const std::optional<Diagnosis::Trial>& Diagnosis::trial(const Fixes& fix) {
  const auto [entry, is_new] = trials_.try_emplace(fix.spelled());
  if (!is_new || fix.empty() || trials_.size() > most_trials || engine_.stop.raised()) return entry->second;

  try {
    const Fixes all = joined(wanted_.fixes, fix);
    const Study::Findings tried = study_.measure(all);
    const std::vector<uint64_t> divergent = tried.tally.divergent();
    if (!engine_.stop.raised() && tried.reasons.size() <= base_.reasons.size() &&
        tried.failures <= base_.failures)
      entry->second = Trial{tried.tally.figure(), {divergent.begin(), divergent.end()}};
  } catch (const UserError&) {
    // What was to be reset is not there yet at the first call.
    entry->second.reset();
  }
  return entry->second;
}

bool Diagnosis::is_observed(size_t cause) const {
  return std::ranges::any_of(result_.divergences, [&](const Divergence& divergence) {
    return divergence.count != 0 && std::ranges::count(divergence.causes, cause) != 0;
  });
}

bool Diagnosis::removes(const Cause& cause, size_t divergence) {
  const std::optional<Trial>& tried = trial(cause.fix);
  return tried && !tried->divergent.contains(addresses_[divergence]);
}

/// Taints say what may be a cause, and trials say what is one.
void Diagnosis::weigh_causes(size_t number) {
  Divergence& divergence = result_.divergences[number];
  if (divergence.count == 0) return;
  const bool is_direct = origins_at(addresses_[number]) != 0;
  std::vector<size_t> proven;
  for (size_t cause = 0; cause < result_.causes.size(); ++cause) {
    const Cause& suspect = result_.causes[cause];
    const bool is_listed = std::ranges::count(divergence.causes, cause) != 0;
    // A warm-up removes what any first call does, so it proves nothing about another variable.
    if ((is_listed || suspect.kind == Kind::Thread ||
         (!is_direct && suspect.fix.warm_up == 0 && is_observed(cause))) &&
        removes(suspect, number))
      proven.push_back(cause);
  }
  if (proven.empty()) return;
  // A pinned source can change a run in other ways, so what the value shows goes first.
  const auto is_listed = [&](size_t cause) { return std::ranges::count(divergence.causes, cause) != 0; };
  if (std::ranges::any_of(proven, is_listed))
    std::erase_if(proven, [&](size_t cause) {
      return !is_listed(cause) && result_.causes[cause].kind != Kind::Thread;
    });
  for (const size_t cause : is_direct ? divergence.causes : std::vector<size_t>())
    if (result_.causes[cause].kind != Kind::State && std::ranges::count(proven, cause) == 0)
      proven.push_back(cause);
  divergence.causes = proven;
}

/// `its_own` are the branches that have no other cause.
void Diagnosis::try_fix(Cause& cause, const std::set<uint64_t>& its_own) {
  const auto helps = [&](const Fixes& fix) {
    const std::optional<Trial>& tried = trial(fix);
    return tried && (its_own.empty() || !std::ranges::includes(tried->divergent, its_own));
  };
  // What the first call sets up has no first value before that.
  if (const Fixes later = joined(cause.fix, {.warm_up = 1});
      !cause.fix.resets.empty() && !helps(cause.fix) && helps(later)) {
    cause.fix = later;
    cause.advice = "run the target once, and then " + cause.advice;
  }
  const std::optional<Trial>& tried = trial(cause.fix);
  cause.is_estimate = !helps(cause.fix);
  cause.alone = cause.is_estimate ? base_.tally.figure_without(its_own) : tried->figure;
  if (cause.is_estimate && (tried || (trials_.size() <= most_trials && !engine_.stop.raised())))
    cause.fix = {};
}

void Diagnosis::rank() {
  std::vector<size_t> order, uses(result_.causes.size()), places(result_.causes.size());
  for (size_t cause = 0; cause < result_.causes.size(); ++cause) {
    std::set<uint64_t> its_own;
    for (size_t i = 0; i < addresses_.size(); ++i) {
      const Divergence& divergence = result_.divergences[i];
      if (std::ranges::count(divergence.causes, cause) == 0) continue;
      ++uses[cause];
      // Causes of one kind that have no fix to try get the same advice.
      const auto goes_with_it = [&](size_t other) {
        return other == cause ||
               (result_.causes[cause].fix.empty() && origins_[other].kind == origins_[cause].kind);
      };
      if (divergence.count != 0 && std::ranges::all_of(divergence.causes, goes_with_it))
        its_own.insert(addresses_[i]);
    }
    if (uses[cause] == 0) continue;
    order.push_back(cause);
    Cause& ranked = result_.causes[cause];
    ranked.alone = base_.tally.figure();
    ranked.is_observed = is_observed(cause);
    if (ranked.is_observed) try_fix(ranked, its_own);
  }
  std::ranges::stable_sort(order, std::greater(), [&](size_t cause) {
    return std::tuple(*result_.causes[cause].alone, result_.causes[cause].is_observed, uses[cause],
                      -static_cast<int>(result_.causes[cause].kind));
  });
  std::vector<Cause> ranked;
  Fixes all;
  for (const size_t cause : order) {
    places[cause] = ranked.size();
    Cause& next = ranked.emplace_back(std::move(result_.causes[cause]));
    if (next.is_estimate || !next.is_observed) continue;
    all = joined(all, next.fix);
    if (const std::optional<Trial>& tried = trial(all)) next.together = tried->figure;
  }
  result_.causes = std::move(ranked);
  for (Divergence& divergence : result_.divergences) {
    for (size_t& cause : divergence.causes) cause = places[cause];
    std::ranges::sort(divergence.causes);
  }
}

void Diagnosis::check_pins() {
  for (const std::string& pin : wanted_.fixes.pins)
    if (std::ranges::count(Cause::kind_names, pin) == 0 && !study_.runner().probe().names().contains(pin) &&
        !dependences_.pinned.contains(pin))
      result_.notes.push_back(
          fmt::format("--pin {} changed nothing, as the program used no source of that name", escaped(pin)));
}

std::string Diagnosis::subject() const {
  const std::string processes =
                        fmt::format("{} process{}", base_.processes, base_.processes == 1 ? "" : "es"),
                    inputs = base_.inputs > 1 ? fmt::format(", for each of {} inputs", base_.inputs) : "";
  if (function_.empty()) return processes + inputs;
  return fmt::format("{} of {}, and the first in {}{}",
                     counted(base_.calls, base_.repeats && base_.calls > 1 ? "repeated call" : "call"),
                     escaped(function_), processes, inputs);
}

Stability Diagnosis::finish() {
  if (base_.reasons.empty()) recorder().check_modules();
  result_.reasons = base_.reasons;
  result_.notes = base_.notes;
  if (recorder().has_left_out_process()) result_.reasons.emplace_back("only the first process is compared");
  if (base_.tally.counters().hit_count() == 0 && result_.reasons.empty())
    result_.reasons.emplace_back("no code that counts has run; name its module with --module");
  // A study does not keep to one seed and one schedule, as a search does.
  for (const std::string& gap : study_.runner().rig().describe(Caveat::Kind::Gap, Caveat::Cause::Chance))
    if (!lies_in_sanitizer(gap)) result_.reasons.push_back(gap);
  check_pins();
  set_steady_variables_aside();
  list_divergences();
  if (base_.has_threads) cause_for({.kind = Kind::Thread, .name = "the schedule"});
  mark_first_calls();
  for (size_t number = 0; number < addresses_.size(); ++number) weigh_causes(number);
  rank();
  if (engine_.stop.raised() && base_.reasons.empty())
    result_.notes.push_back("not every fix was tried, as " + engine_.stop_reason());
  if (base_.has_threads && addresses_.empty() && std::ranges::count(wanted_.fixes.pins, "thread") == 0)
    result_.reasons.emplace_back("the program has threads, and these schedules, which switch only between "
                                 "blocks, may hide a race; --pin thread judges the rest");
  base_.tally.conclude(result_);
  result_.subject = subject();
  result_.applied = wanted_.fixes;
  const MachineStats& stats = study_.runner().machine().stats();
  result_.stats = {.paths = base_.inputs * (base_.calls + base_.processes - 1),
                   .instructions = stats.instructions,
                   .compiled_instructions = stats.compiled_instructions,
                   .seconds = engine_.watchdog.seconds()};
  return std::move(result_);
}

} // namespace

Stability stability(const Launch& launch, const StabilityOptions& wanted, const EngineOptions& options,
                    StopFlag& stop) {
  for (const std::string& pin : wanted.fixes.pins)
    if (pin == "state" || pin == "address")
      throw UserError("{} cannot be pinned{}", pin, pin == "state" ? "; use --reset or --warm-up" : "");
  Samples samples(launch, wanted.inputs, wanted.function);
  samples.launch.pass_through = false;
  // As AFL++ does, so that the first call of each import is like the others.
  if (std::ranges::count(launch.environment, "LD_BIND_NOW", &NamedInput::name) == 0 && !samples.launch.board)
    samples.launch.environment.push_back({"LD_BIND_NOW", {"1"}});
  const std::string function = wanted.function.empty() ? samples.launch.call : wanted.function;
  if (function.empty() && (wanted.fixes.warm_up != 0 || !wanted.fixes.resets.empty()))
    throw UserError("--reset and --warm-up need --function");
  Engine engine(samples.launch, options, stop);
  return Diagnosis(engine, samples, wanted, function).finish();
}

} // namespace clew
