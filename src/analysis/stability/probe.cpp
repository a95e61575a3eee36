#include "analysis/stability/probe.h"

#include "analysis/runtime_code.h"
#include "analysis/trace/function_calls.h"
#include "cpu/calling.h"

#include <cmath>
#include <fmt/core.h>

namespace clew::tracing {

class Probe::Steps final : public Monitor {
public:
  Steps(Probe& probe, Machine& machine) : probe_(probe), machine_(machine) { marks_[0] = 1; }

  size_t admit(const ir::Block& block) override { return tracker() ? tracker()->admit(block) : 0; }
  const uint8_t* on_block(const ir::Block& block, Arrival /*arrival*/) override {
    return tracker() ? tracker()->on_block(block), marks_.data() : nullptr;
  }
  void on_marked(unsigned /*place*/, const Interpreter& operands) override {
    tracker()->on_operands(operands);
  }
  bool may_compile(const ir::Block& /*block*/) override { return !tracker(); }
  void on_departure(const Departure& departure) override {
    if (tracker()) tracker()->on_departure(departure);
    last_ = departure;
    thread_ = thread_number(machine_.state());
    probe_.step_.writes.clear();
    if (departure.jump != ir::Jump::SystemCall) probe_.stand_in_ = 0;
  }
  void on_host_write(Value address, Value size) override {
    probe_.step_.writes.push_back(
        {address.number(), machine_.memory().accessible(address.number(), size.number(), Write)});
  }
  void after_host() override {
    HostStep& step = probe_.step_;
    const uint64_t start = last_.target.number();
    const bool is_system_call = last_.jump == ir::Jump::SystemCall;
    const bool has_moved =
        !is_system_call && start != machine_.pc() && !std::exchange(probe_.is_own_jump, false);
    if (is_system_call) step.result = machine_.arch().system_calls.result;
    // A stand-in that goes on elsewhere starts afresh later, and then reports its sources again.
    if (has_moved)
      probe_.is_in_stand_in(start, machine_.pc()) ? step.sources.clear()
                                                  : void(step.result = machine_.arch().calls.result);
    step.is_for_stand_in = is_system_call && probe_.name_after_stand_in(last_.instruction);
    if (has_moved) probe_.stand_in_ = start;
    last_ = {machine_.word(machine_.pc())};
    if (thread_number(machine_.state()) == thread_) probe_.after_host(machine_);
    step = {};
  }
  void on_fault(MemoryFault /*fault*/) override {
    if (tracker()) tracker()->on_fault();
  }

private:
  Tracker* tracker() const { return machine_.state().current_process == 0 ? probe_.tracker : nullptr; }

  Probe& probe_;
  Machine& machine_;
  std::array<uint8_t, ir::max_instructions> marks_{};
  Departure last_;
  uint32_t thread_ = 0;
};

std::unique_ptr<Monitor> Probe::monitor_for(Machine& machine) {
  machine_ = &machine;
  return std::make_unique<Steps>(*this, machine);
}

void Probe::use(const Fixes& fixes) {
  fixes_ = &fixes;
  pinned_.clear();
}

void Probe::begin_process(uint64_t seed) {
  random_ = Random(seed_ = seed);
  extra_ticks_ = random_.below(uint64_t{1} << 40);
  draws_.clear();
  has_called_ = has_varied_ = has_read_clock_ = false;
}

void Probe::begin_call(Machine& machine) {
  constexpr uint64_t cleared_stack = 1 << 16;
  draws_.clear();
  answers_.clear();
  // So it makes no difference whether the process has run up to here or was copied.
  if (!std::exchange(has_called_, true)) random_ = Random(~seed_);
  const uint64_t bottom = stack_pointer_of(machine) - cleared_stack;
  if (const Mapping* stack = machine.memory().mappings().find(stack_pointer_of(machine));
      is_pinned(*fixes_, Cause::Kind::Uninitialized, "") && stack && stack->start <= bottom)
    machine.memory().write_bytes(bottom, std::vector<uint8_t>(cleared_stack));
}

void Probe::on_source(Machine& /*machine*/, const Source& source) { step_.sources.push_back(source); }

bool Probe::is_in_stand_in(uint64_t hook, uint64_t pc) const {
  const std::optional<Module> module = recorder_.locate(hook).module;
  return module && is_runtime(*module) && module->holds(pc);
}

/// The program has not made that system call, and on Windows has never heard of it.
bool Probe::name_after_stand_in(uint64_t system_call) {
  if (!is_in_stand_in(stand_in_, system_call)) return false;
  const Location served = recorder_.locate(stand_in_);
  if (const std::optional<Symbol> function = served.module->image->symbol_at(stand_in_ - served.module->bias))
    for (Source& source : step_.sources) source.name = function->name;
  return true;
}

uint64_t Probe::noise(Source::Kind kind) {
  has_varied_ = has_varied_ || kind == Source::Kind::Thread;
  if (is_pinned(*fixes_, cause_of(kind), "")) return 0;
  if (kind == Source::Kind::Thread) return random_.next() | uint64_t{1} << 63;
  // A process starts at any time of a day, and then the clock jitters by microseconds.
  return random_.below(uint64_t{1} << (std::exchange(has_read_clock_, true) ? 10 + random_.below(8) : 46));
}

std::string Probe::replayed(std::string_view name, std::string bytes) {
  const std::string key(name);
  const std::string& first = pinned_.try_emplace({has_called_, key, draws_[key]++}, bytes).first->second;
  return first.size() == bytes.size() ? first : bytes;
}

uint64_t Probe::replayed(std::string_view name, uint64_t number) {
  return std::stoull(replayed(name, fmt::format("{:020}", number)));
}

uint64_t Probe::on_ticks(uint64_t ticks) {
  // The dynamic loader only times itself.
  if (engine_.platform->is_loading(machine_->pc())) return ticks;
  names_.emplace("rdtsc");
  has_varied_ = true;
  if (is_pinned(*fixes_, Cause::Kind::Time, "rdtsc")) return replayed("rdtsc", ticks);
  return ticks + (extra_ticks_ += random_.below(64));
}

/// Gives a pinned source its first value, and random bytes that differ between copies of a process.
void Probe::replace(Machine& machine, const Source& source, std::optional<Slot> result) {
  const bool pins = is_pinned(*fixes_, cause_of(source.kind), source.name);
  if (pins && source.size == 0 && result)
    machine.registers().set(*result, replayed(source.name, machine.registers().get(*result).number()));
  std::vector<uint8_t> bytes(machine.memory().accessible(source.address, source.size, Write));
  if (bytes.empty()) return;
  machine.memory().read_bytes(source.address, bytes);
  if (source.kind == Source::Kind::Random) std::ranges::generate(bytes, [this] { return random_.next(); });
  if (pins) std::ranges::copy(replayed(source.name, {bytes.begin(), bytes.end()}), bytes.begin());
  machine.memory().write_bytes(source.address, bytes);
}

void Probe::hash_answer(Machine& machine, std::string_view name) {
  uint64_t& hash = answers_[std::string(name)];
  if (step_.result) hash = mix(hash, machine.registers().get(*step_.result).number());
  for (const AddressRange& written : step_.writes) {
    std::string bytes(machine.memory().accessible(written.start, written.size, Read), 0);
    machine.memory().read_bytes(written.start, {reinterpret_cast<uint8_t*>(bytes.data()), bytes.size()});
    hash = mix(hash, std::hash<std::string>()(bytes));
  }
}

void Probe::after_host(Machine& machine) {
  const auto is_answer = [](const Source& source) { return source.kind == Source::Kind::Answer; };
  if (!std::ranges::all_of(step_.sources, is_answer)) std::erase_if(step_.sources, is_answer);
  for (const Source& source : step_.sources) {
    if (is_answer(source)) hash_answer(machine, source.name);
    if (is_answer(source) || source.kind == Source::Kind::Address) continue;
    names_.emplace(source.name);
    if (source.kind == Source::Kind::Environment) continue;
    has_varied_ = true;
    replace(machine, source, step_.result);
  }
  if (tracker && machine.state().current_process == 0) tracker->after_host(step_);
}

void Probe::draw(Machine& machine, const KnownFunction& function) {
  const std::string name(function.name);
  names_.insert(name);
  if (!is_pinned(*fixes_, Cause::Kind::Random, name)) return;
  const unsigned bits = drawn_bits(function, machine.arch());
  const uint64_t drawn = mix(++draws_[name], 1) & low_mask(bits);
  CallFrame(machine).finish(Value(drawn, 32));
  if (function.role == KnownFunction::Role::DrawFraction)
    machine.registers().set(machine.arch().calls.float_arguments[0],
                            std::bit_cast<uint64_t>(std::ldexp(drawn, -static_cast<int>(bits))));
}

void Probe::allocate(Machine& machine, uint64_t clearing_function) const {
  if (!is_pinned(*fixes_, Cause::Kind::Uninitialized, "malloc")) return;
  const CallFrame frame(machine);
  // A C library's calloc may itself call malloc.
  const Location caller = recorder_.locate(frame.return_address().number());
  if (!recorder_.is_wanted(caller) && (!caller.module || caller.module->holds(machine.pc()))) return;
  // A second argument on the stack would overwrite the caller's data.
  if (machine.arch().calls.arguments.empty()) return;
  frame.set_argument(1, machine.word(1));
  if (const std::optional<Slot> own = machine.arch().calls.own_address)
    machine.registers().set(*own, clearing_function);
  machine.jump(clearing_function);
}

void Probe::on_new_code(Machine& machine, Arrival /*arrival*/) {
  if (own_start_ == 0 && !engine_.platform->is_loading(machine.pc()) &&
      recorder_.is_wanted(engine_.platform->locate(machine.state(), machine.pc())))
    own_start_ = machine.state().instructions + 1;
  if (machine.pc() != engine_.platform->entry() || std::exchange(has_hooks_, true)) return;
  const std::vector<Module> modules = engine_.platform->modules(machine.state());
  for (const Module& module : modules) {
    const auto functions = known_functions({&module, 1});
    uint64_t calloc = 0;
    for (const auto& [address, function] : functions)
      if (function->name == "calloc") calloc = address;
    for (const auto& [address, function] : functions) {
      if (function->role == KnownFunction::Role::Draw || function->role == KnownFunction::Role::DrawFraction)
        hooks_.add(
            {address, [this, drawing = function](Machine& running) { draw(running, *drawing); }, true});
      if (function->name == "malloc" && calloc != 0)
        hooks_.add({address, [this, calloc](Machine& running) { allocate(running, calloc); }, true});
    }
  }
}

} // namespace clew::tracing
