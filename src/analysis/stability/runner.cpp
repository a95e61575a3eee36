#include "analysis/stability/runner.h"

#include "base/error.h"
#include "base/text.h"
#include "loader/text_file.h"

namespace clew::tracing {

Runner::Runner(Engine& engine, const Samples& samples, const std::string& function,
               std::vector<std::string> modules)
    : engine_(engine), rig_(engine, samples.launch), recorder_(engine, {std::move(modules), {}, true}),
      probe_(engine, recorder_, rig_.hooks), machine_(machine_setup()) {
  recorder_.sink = [this](uint32_t thread, std::span<const uint32_t> pieces) { take(thread, pieces); };
  if (samples.is_harness) feeder_.emplace(rig_);
  if (function.empty()) return;
  calls_.emplace(rig_, function);
  calls_->on_begin = [this](Machine&) { begin_call(); };
  calls_->on_end = [this](Machine&, bool has_returned) { end_call(has_returned); };
}

MachineSetup Runner::machine_setup() {
  MachineSetup setup = rig_.machine_setup({&probe_});
  setup.tape = &recorder_;
  setup.sources = &probe_;
  setup.make_monitor = [this](Machine& machine) { return probe_.monitor_for(machine); };
  return setup;
}

void Runner::use(const Fixes& fixes) {
  fixes_ = &fixes;
  probe_.use(fixes);
  checkpoint_.reset();
}

void Runner::take(uint32_t thread, std::span<const uint32_t> pieces) {
  if (!is_in_call_ || !plan_->records || !counts()) return;
  EdgeMaker::Strand& strand = strands_[thread];
  edge_maker_.add(strand, pieces);
  // Three calls are held at a time, and a growing one twice.
  if (strand.flow.size() * sizeof strand.flow[0] > engine_.watchdog.memory_limit() / 8)
    engine_.stop.raise(StopCause::Memory);
}

/// Empty unless AFL++ has given each edge a counter of its own.
AddressRange Runner::fuzzer_map() {
  const Image& image = engine_.platform->image();
  const std::vector<Symbol> pointer = image.symbols_named("__afl_area_ptr"),
                            last = image.symbols_named("__afl_final_loc");
  if (pointer.empty() || last.empty()) return {};
  const uint64_t bias = engine_.platform->modules(machine_.state())[0].bias;
  const uint64_t start = machine_.load(machine_.word(bias + pointer[0].address), machine_.arch().word_bytes())
                             .number(),
                 count = machine_.load(machine_.word(bias + last[0].address), 4).number();
  return {start, count == 0 ? 0 : machine_.memory().accessible(start, count + 1, Write)};
}

void Runner::save_variables() {
  for (const std::string_view spelled : fixes_->resets) {
    const size_t colon = spelled.rfind(':');
    std::optional<uint64_t> size =
        colon == std::string_view::npos ? std::nullopt : number_in(spelled.substr(colon + 1), 10);
    const uint64_t address = engine_.places.find_data(size ? spelled.substr(0, colon) : spelled, machine_);
    const std::optional<Module> module = engine_.platform->locate(machine_.state(), address).module;
    if (const auto symbol = module && !size ? module->image->symbol_at(address - module->bias) : std::nullopt;
        symbol && symbol->size != 0)
      size = symbol->address + symbol->size - (address - module->bias);
    if (!size) throw UserError("the size of {0} is not known; give it as in --reset {0}:8", escaped(spelled));
    if (machine_.memory().accessible(address, *size, Write) < *size)
      throw UserError("{} is not writable memory when the first call starts", escaped(spelled));
    machine_.memory().read_bytes(address, variables_.emplace_back(address, *size).second);
  }
}

void Runner::reset_variables(AddressSpace& memory) const {
  for (const auto& [address, bytes] : variables_)
    if (memory.accessible(address, bytes.size(), Write) == bytes.size()) memory.write_bytes(address, bytes);
}

void Runner::begin_call() {
  if (process_.calls == 0 && calls_ && !checkpoint_ && !probe_.has_varied())
    checkpoint_ = std::make_unique<State>(machine_.state());
  if (process_.calls++ == 0) process_.prelude = machine_.state().instructions;
  if (process_.calls == fixes_->warm_up + 1 && calls_) save_variables();
  reset_variables(machine_.memory());
  const AddressRange map = fuzzer_map();
  machine_.memory().write_bytes(map.start, std::vector<uint8_t>(map.size));
  probe_.begin_call(machine_);
  if (tracker_) {
    tracker_->begin_call(entry_ != nullptr, counts());
    for (const auto& [address, bytes] : variables_) tracker_->forget(address, bytes.size());
  }
  if (process_.calls == plan_->repeats_after) entry_ = std::make_unique<State>(machine_.state());
  if (process_.calls >= fixes_->warm_up && plan_->on_begin) plan_->on_begin();
  is_in_call_ = true;
}

void Runner::repeat_call() {
  const Arch& arch = machine_.arch();
  machine_.registers() = entry_->thread().registers;
  // The callee may have changed arguments on the stack, which lie after the return address.
  constexpr unsigned most_arguments = 6;
  const uint64_t top = stack_pointer_of(machine_);
  const unsigned words = arch.calls.arguments.empty() ? 1 + most_arguments : !arch.calls.link;
  std::vector<uint8_t> bytes(machine_.memory().accessible(top, words * arch.word_bytes(), Write));
  entry_->memory().read_bytes(top, bytes);
  machine_.memory().write_bytes(top, bytes);
  engine_.platform->rewind_input(machine_.state(), *entry_);
  machine_.jump(entry_->thread().pc);
  probe_.is_own_jump = true;
}

void Runner::end_call(bool has_returned) {
  is_in_call_ = false;
  process_.has_returned = has_returned;
  last_return_ = machine_.state().instructions;
  if (tracker_) tracker_->end_call();
  Call call{{plan_->process != 0 || !calls_ ? fmt::format("process {}", plan_->process + 1)
                                            : fmt::format("call {}", process_.calls)},
            has_returned};
  const AddressRange map = fuzzer_map();
  call.recording.map.resize(map.size);
  machine_.memory().read_bytes(map.start, call.recording.map);
  for (auto& [thread, strand] : std::exchange(strands_, {})) {
    edge_maker_.finish(strand);
    call.recording.threads.push_back(std::move(strand.flow));
  }
  if (counts() && !plan_->on_call(std::move(call)) && !machine_.state().ending) {
    process_.was_ended = true;
    return machine_.end({Ending::Kind::Avoided, {}, "it has made enough calls"});
  }
  if (entry_ && has_returned) repeat_call();
}

Runner::Process Runner::run(const Plan& plan) {
  constexpr uint64_t slice = 1 << 22, longest_pause = 500'000'000;
  plan_ = &plan;
  process_ = {};
  strands_.clear();
  variables_.clear();
  entry_.reset();
  is_in_call_ = false;
  if (calls_) calls_->reset();
  const bool is_copy = checkpoint_ && !plan.make_tracker;
  if (feeder_ && !is_copy) feeder_->reset(plan.launch.standard_input.bytes);
  Launch launch = plan.launch;
  launch.seed += plan.process;
  probe_.begin_process(launch.seed);
  const std::unique_ptr<State> state =
      is_copy ? std::make_unique<State>(*checkpoint_) : rig_.staging.start(machine_, launch);
  machine_.enter(*state);
  if (plan.untracked != 0) run_concretely(machine_, *state, plan.untracked);
  if (plan.make_tracker) tracker_ = plan.make_tracker();
  probe_.tracker = tracker_.get();
  if (!calls_) begin_call();
  // A server may never make another call.
  const auto is_idle = [&] {
    return process_.calls != 0 && !is_in_call_ && state->instructions - last_return_ > longest_pause;
  };
  while (!state->ending && !engine_.stop.raised() && !is_idle()) run_concretely(machine_, *state, slice);
  process_.outcome = engine_.outcome(machine_);
  if (is_in_call_ && process_.outcome.kind != Outcome::Kind::Incomplete) end_call(false);
  if (!is_in_call_ && is_idle()) process_.was_ended = true;
  probe_.tracker = nullptr;
  tracker_.reset();
  return process_;
}

} // namespace clew::tracing
