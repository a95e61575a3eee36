// An answer is run again with variables in place of its bytes, along the one path that those bytes take.
#include "analysis/explain/explain.h"

#include "analysis/explain/call_watch.h"
#include "analysis/explain/dependence.h"
#include "analysis/solve/goal_watch.h"
#include "analysis/solve/replay.h"
#include "analysis/source_files.h"
#include "base/error.h"
#include "base/text.h"
#include "cpu/follower.h"
#include "loader/disassembly.h"
#include "loader/text_file.h"
#include "os/input/input_list.h"
#include "term/variable_ranges.h"

#include <filesystem>

namespace clew {
namespace {

namespace fs = std::filesystem;
using Step = Explanation::Step;

constexpr VariableId first_own_variable = first_variable(VariableRange::ExplainedAccess);

std::string text_of(const SourceLine& line, const std::string& program) {
  const std::shared_ptr<const Blob> file = open_source(line.file, program);
  const std::vector<std::string_view> lines = source_lines(file.get());
  return line.line <= lines.size() ? readable(trimmed(lines[line.line - 1]).substr(0, 200)) : "";
}

class Explainer final : public Follower, public Observer {
public:
  Explainer(Engine& engine, const Launch& answer, const Goals& goals, std::span<const std::string> given)
      : engine_(engine), answer_(answer), goals_(goals), traced_(traced(answer, given)),
        rig_(engine, traced_), watch_(goals, answer, rig_), calls_(rig_) {
    calls_.on_result = [this](Machine& machine, const CallWatch::Call& call, Value result) {
      record(machine, result, Step::Kind::Call, &call);
    };
    watch_.on_met = [this](Machine& machine, Value holds) {
      record(machine, holds, Step::Kind::Goal, calls_.current(machine));
    };
    rig_.staging.on_return = [this, judge = rig_.staging.on_return](Machine& machine) {
      judged_ = "the result of " + escaped(answer_.call);
      if (judge) judge(machine);
    };
  }

  /// Says so if the steps are not all there.
  std::optional<std::string> run(std::vector<Step>& steps);

  void on_use(Machine& machine, Value value, Use use) override {
    constexpr Step::Kind kinds[] = {Step::Kind::Taken, Step::Kind::NotTaken, Step::Kind::Value,
                                    Step::Kind::Jump, Step::Kind::Value};
    if (calls_.is_starting_up(machine)) return;
    const CallWatch::Call* call = calls_.current(machine);
    record(machine, value,
           !judged_.empty() ? Step::Kind::Goal
           : call           ? Step::Kind::Call
                            : kinds[static_cast<int>(use)],
           call);
  }

  /// A library that moves input around would make each byte depend on where all lines end, so there only
  /// tables count.
  Value on_access(Machine& machine, Value address, Value value, Access access) override {
    if (calls_.current(machine) && (access == Write || value.is_symbolic())) return value;
    // With a number as the other choice, two such terms could cancel out.
    const Value elsewhere = machine.terms().variable(first_own_variable + accesses_++, value.width());
    return ite(eq(address, machine.state().path.model().evaluate(address)), value, elsewhere);
  }

  void on_new_code(Machine& machine, Arrival /*arrival*/) override { block_starts_.insert(machine.pc()); }

  /// The goal is judged as in a replay, where an echo counts too.
  void on_output(Machine& machine, int stream, std::span<const Value> bytes, Value count) override {
    const Model& model = machine.state().path.model();
    size_t longest = 0;
    for (const std::string& text : goals_.find_output) longest = std::max(longest, text.size());
    for (const Value byte : bytes.first(std::min<size_t>(model.evaluate(count), bytes.size()))) {
      if (machine.state().ending) return;
      const Value number(model.evaluate(byte), 8);
      watch_.on_output(machine, stream, {&number, 1}, {1, 32});
      written_.push_back(byte);
      if (written_.size() > longest) written_.pop_front();
      if (machine.state().ending)
        for (const Value part : written_) record(machine, part, Step::Kind::Goal, calls_.current(machine));
    }
  }

private:
  struct Record {
    Step step;
    Location location;
    std::vector<Term> terms;
    uint64_t last_call = 0;
  };

  void record(Machine& machine, Value value, Step::Kind kind, const CallWatch::Call* call);
  std::vector<std::string> listing(Machine& machine, const Location& location) const;
  Step describe(Record& record, Dependence& dependence) const;

  Engine& engine_;
  const Launch& answer_;
  const Goals& goals_;
  Launch traced_;
  Rig rig_;
  GoalWatch watch_;
  CallWatch calls_;
  std::string judged_; ///< once the run is over: what of it the goal is about
  uint64_t accesses_ = 0;
  std::set<uint64_t> block_starts_;
  std::deque<Value> written_; ///< the last bytes of output
  std::vector<Record> records_;
  std::map<std::pair<uint64_t, Step::Kind>, size_t> record_numbers_;
};

void Explainer::record(Machine& machine, Value value, Step::Kind kind, const CallWatch::Call* call) {
  if (value.is_concrete()) return;
  const uint64_t address = call ? call->site : machine.pc();
  const auto [number, is_new] = record_numbers_.try_emplace({address, kind}, records_.size());
  if (is_new) {
    const Location location = engine_.platform->locate(machine.state(), address);
    records_.push_back({{.kind = kind,
                         .instructions = listing(machine, location),
                         .callee = call ? escaped(call->callee) : ""},
                        location});
  }
  Record& record = records_[number->second];
  const uint64_t serial = kind == Step::Kind::Goal ? 1 : call ? call->serial : record.last_call + 1;
  record.step.times += std::exchange(record.last_call, serial) != serial;
  if (record.terms.empty() || record.terms.back() != value.term()) record.terms.push_back(value.term());
}

/// Code can only be read forwards, so this begins at the start of a block.
std::vector<std::string> Explainer::listing(Machine& machine, const Location& location) const {
  constexpr size_t most = 3, longest_instruction = 16;
  const Arch& arch = machine.arch();
  const auto after = block_starts_.upper_bound(location.address | arch.mode_bit());
  if (after == block_starts_.begin()) return {};
  const uint64_t start = *std::prev(after), first = arch.code_address(start),
                 last = arch.code_address(location.address);
  if (last - first > Translator::window) return {};
  std::vector<uint8_t> code(machine.memory().accessible(first, last - first + longest_instruction, Execute));
  code.resize(machine.memory().read_bytes(first, code));
  const uint64_t shift = engine_.places.shown(location) - location.address;
  std::vector<std::string> lines;
  for (const Disassembled& instruction : disassemble(arch, start + shift, code)) {
    lines.push_back(escaped(instruction.text));
    if (instruction.address == last + shift) return {lines.end() - std::min(most, lines.size()), lines.end()};
  }
  return {};
}

Step Explainer::describe(Record& record, Dependence& dependence) const {
  const Places& places = engine_.places;
  Step step = std::move(record.step);
  step.readings = dependence.readings(record.terms, step.kind == Step::Kind::Call);
  if (step.kind == Step::Kind::Goal && !judged_.empty()) {
    step.place = judged_;
    step.instructions.clear();
    return step;
  }
  step.place = places.describe(record.location);
  step.address = engine_.platform->arch().code_address(places.shown(record.location));
  step.function = places.function_of(record.location);
  if (const std::optional<SourceLine> line = places.line_of(record.location)) {
    step.source = fmt::format("{}:{}", escaped(fs::path(line->file).filename().native()), line->line);
    step.source_text = text_of(*line, answer_.program);
  }
  return step;
}

std::optional<std::string> Explainer::run(std::vector<Step>& steps) {
  MachineSetup setup = rig_.machine_setup({&calls_, this});
  setup.follower = this;
  Machine machine(std::move(setup));
  const std::unique_ptr<State> state = rig_.staging.start(machine);
  // Terms are never freed here, and following a long computation on the input is slow.
  constexpr size_t most_terms = 1 << 23;
  while (!state->ending && !engine_.stop.raised() && machine.terms().size() < most_terms)
    run_concretely(machine, *state);
  if (state->ending && state->ending->kind == Ending::Kind::Exited && goals_.find_exit) {
    judged_ = "the exit status";
    record(machine, state->ending->code, Step::Kind::Goal, nullptr);
  }

  Dependence dependence(answer_, state->path.model());
  for (Record& record : records_)
    if (Step step = describe(record, dependence); !step.readings.empty()) steps.push_back(std::move(step));
  const std::optional<Ending>& ending = state->ending;
  if (ending && ending->kind != Ending::Kind::Unsupported && ending->kind != Ending::Kind::Exhausted)
    return std::nullopt;
  return fmt::format("at {}, {}", engine_.places.describe(engine_.platform->locate(*state)),
                     ending                  ? ending->detail
                     : engine_.stop.raised() ? engine_.stop_reason()
                                             : "the program had computed too much from its input");
}

} // namespace

Explanation explain(const Launch& launch, const Goals& goals, const EngineOptions& options, StopFlag& stop,
                    std::span<const std::string> given) {
  if (launch.has_symbolic_input()) throw UserError("only a concrete input can be explained");
  Engine engine(launch, options, stop);
  Explanation explanation{replay_on(engine, launch, goals, ~uint64_t{0}, false)};
  explanation.cut_short = Explainer(engine, launch, goals, given).run(explanation.steps);
  return explanation;
}

} // namespace clew
