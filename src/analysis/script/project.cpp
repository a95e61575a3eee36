#include "analysis/script/project.h"

#include "analysis/script/access.h"
#include "base/error.h"
#include "base/text.h"
#include "cpu/calling.h"
#include "loader/library_caller.h"
#include "os/input/stream.h"

#include <filesystem>

namespace clew::script {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t default_base = 0x400000;
constexpr size_t input_bound = 1 << 16;

/// Shows the guest the libraries that it needs from those folders, among the system's.
void mount_libraries(Launch& launch, const Image& image, std::span<const std::string> folders) {
  for (const std::string& name : image.linkage().needed)
    for (const std::string& folder : folders) {
      const std::string host = fs::path(folder) / name, guest = "/usr/lib/" + name;
      std::error_code error;
      if (name.find('/') != std::string::npos || !fs::is_regular_file(host, error) ||
          std::ranges::count(launch.mounts, guest, &Mount::guest) != 0)
        continue;
      launch.mounts.push_back({host, guest});
      mount_libraries(launch, Image(Blob::of_file(host), host), folders);
    }
}

Launch with_libraries(Launch launch, const Image& image, std::span<const std::string> folders) {
  launch.no_libs = false;
  mount_libraries(launch, image, folders);
  std::error_code error;
  if (const std::string sysroot = "/usr/" + std::string(image.arch().triplet);
      !fs::exists(image.layout().interpreter, error) && fs::is_directory(sysroot, error))
    launch.sysroot = sysroot;
  return launch;
}

/// These are not taken to return.
bool leaves(std::string_view function) {
  return function.starts_with("exec") || function.starts_with("_Unwind_") || function == "__cxa_throw" ||
         function == "__cxa_rethrow" || function.find("__throw_") != std::string_view::npos;
}

void check_served(const std::string& name) {
  static const std::vector<std::string_view> names = StandIns::names();
  if (std::ranges::count(names, name) == 0) throw UserError("there is no stand-in for {}", escaped(name));
}

/// Stands for the text until the stack is built.
std::string placeholder(const BitVector& text) {
  return text.is_concrete() ? text.bytes() : std::string(text.width() / 8, '?');
}

} // namespace

Project::Project(const Loading& loading, TermStore& terms) {
  Launch launch{.program = loading.path, .no_libs = true, .contents = loading.contents};
  launch.standard_input.bound = input_bound;
  launch.load_address = loading.base.value_or(default_base);
  const Image image(loading.contents ? loading.contents : Blob::of_file(loading.path), loading.path);
  if (image.layout().entry == 0) launch.contents = as_program(image);

  // Stand-ins cannot link every program.
  std::exception_ptr failure;
  bool needs_libraries = true;
  try {
    load(launch, loading, terms);
    const std::vector<std::string_view> unserved = program_->kernel.stand_ins()->unserved();
    const auto is_cpp = [](std::string_view name) {
      return name.starts_with("_ZNS") || name.starts_with("_ZS");
    };
    needs_libraries = loading.wants_libraries ? !unserved.empty() : std::ranges::any_of(unserved, is_cpp);
  } catch (const UserError&) {
    failure = std::current_exception();
  }
  if (needs_libraries && !image.layout().interpreter.empty()) {
    try {
      load(with_libraries(launch, image, loading.library_folders), loading, terms);
      failure = nullptr;
    } catch (const UserError&) {
      if (!failure) load(launch, loading, terms);
    }
  }
  if (failure) std::rethrow_exception(failure);

  const uint64_t start = page_of(modules_[0].bias + image.layout().start);
  if (loading.base && start != *loading.base)
    throw UserError("{} cannot lie at {:#x}, since {}", escaped(loading.path), *loading.base,
                    image.layout().position_independent ? "that is not aligned"
                                                        : "it is not position-independent");
  register_names_.emplace(arch());
}

void Project::load(Launch launch, const Loading& loading, TermStore& terms) {
  loaded_.reset();
  stepper_.reset();
  program_ = std::make_unique<Program>(std::move(launch), loading.cache_folder);
  stepper_ = std::make_unique<Stepper>(*program_, stop, &terms);
  procedures_ = std::make_shared<Procedures>();
  (*procedures_)[program_->return_address()] = {Procedure::Kind::End};
  if (const StandIns* stand_ins = program_->stand_ins())
    for (const std::string_view name : stand_ins->unserved())
      if (!leaves(name)) (*procedures_)[*stand_ins->address_of(name)] = {Procedure::Kind::Unknown};
  built_in_ = std::make_shared<const Procedures>(*procedures_);
  modules_.clear();
  loaded_ = start(program_->launch);
}

/// Without the script's hooks. False if the state forks or ends first, or takes very long.
bool Project::run_until(std::unique_ptr<State>& state, uint64_t address) {
  constexpr uint64_t most_instructions = 1 << 28;
  stepper_->stops = {built_in_, {arch().code_address(address)}};
  stepper_->watch_stops();
  while (!stepper_->is_stop(state->thread().pc) && !state->ending && !stop.raised() &&
         state->instructions < most_instructions) {
    Successors next;
    stepper_->sprint(std::move(state), next);
    state = std::move(next.states.at(0));
    if (next.states.size() > 1) return false;
  }
  edit_trail(*state).last.reset();
  edit_trail(*state).is_sprinting = false;
  return !state->ending && arch().code_address(state->thread().pc) == arch().code_address(address);
}

std::unique_ptr<State> Project::start(const Launch& launch) {
  Machine& machine = stepper_->machine();
  std::unique_ptr<State> state = program_->kernel.start(machine, launch);
  const System& system = program_->system();
  edit_trail(*state) = {.first_stack_pointer = machine.registers().get(arch().stack_pointer).number(),
                        .is_strict = true};
  state->components.edit<Output>();
  // A script's standard input has no end, and no read of it is short.
  Stream& input = edit_stream(machine, {});
  input.size = Value(input_bound, 32);
  input.has_long_lines = input.has_nuls = true;
  const AddressRange own = program_->extern_range();
  machine.memory().map({own.start, own.end(), Read | Write, nullptr, 0, "[extern]"});

  if (system.interpreter.image &&
      !run_until(state, system.program_module.bias + system.program->layout().entry))
    throw UserError("the dynamic loader does not come to the entry point of {}", escaped(launch.program));
  machine.enter(*state);
  if (modules_.empty()) {
    modules_ = loaded_modules(system, *state);
    program_->summaries.on_new_code(machine, {});
  }
  for (const Module& module : modules_)
    for (const Symbol& symbol : module.image->symbols_named("stdout"))
      stop_buffering(machine, module.bias + symbol.address);
  return state;
}

/// A static program's library works only once its start-up code has run, so this goes on to `main`.
void Project::start_library(std::unique_ptr<State>& state) {
  const Module& program = modules_[0];
  if (modules_.size() > 1 || program_->launch.contents) return;
  auto trial = std::make_unique<State>(*state);
  std::optional<uint64_t> main;
  if (const std::vector<Symbol> named = program.image->symbols_named("main");
      !named.empty() && !program.image->symbols_named("__libc_start_main").empty())
    main = program.bias + named[0].entry;
  // Without names: the entry point's first call with a pointer to code passes `main`.
  constexpr unsigned most_steps = 4;
  stepper_->stops = {built_in_};
  for (unsigned count = 0; !main && program.image->stripped() && count < most_steps && !trial->ending;
       ++count) {
    Successors next;
    stepper_->step(std::move(trial), {}, next);
    trial = std::move(next.states.at(0));
    if (last_jump(*trial) != JumpKind::Call) continue;
    const Value first = CallFrame(enter(*trial)).argument(0);
    if (first.is_concrete() && trial->memory().accessible(first.number(), 1, Execute) != 0)
      main = first.number();
  }
  if (!main || !run_until(trial, *main)) return;
  trial->thread().pc = state->thread().pc;
  trial->components.edit<Output>() = {};
  state = std::move(trial);
}

const State& Project::running_state() {
  if (!running_) {
    auto state = std::make_unique<State>(*loaded_);
    start_library(state);
    running_ = std::move(state);
  }
  return *running_;
}

void Project::prepare(State& state, bool is_midway) {
  edit_trail(state).is_strict = false;
  edit_trail(state).makes_files = true;
  for (const auto& [address, bytes] : patches_)
    state.memory().write_bytes(address, {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
  if (!is_midway) return;
  make_registers_undefined(enter(state));
  const uint64_t top = blank_stack_top(arch()), arguments = page_of(trail_of(state).first_stack_pointer);
  state.thread().registers.set(arch().stack_pointer, top);
  // The process's own stack may reach down to there.
  if (const Mapping* stack = state.memory().mappings().find(top); stack && stack->name == "[stack]")
    state.memory().unmap(uint64_t{stack->start}, std::min(top + page_size, arguments));
}

std::unique_ptr<State> Project::entry_state(const Arguments& arguments, bool is_midway) {
  Launch launch = program_->launch;
  if (arguments.words.empty()) throw UserError("a process has at least one argument, its name");
  launch.name = placeholder(arguments.words[0]);
  for (const BitVector& word : std::span(arguments.words).subspan(1))
    launch.arguments.push_back({placeholder(word)});
  // The name has taken the place of the sign, which follows it.
  for (const BitVector& variable : arguments.environment)
    launch.environment.push_back({"", {placeholder(variable).substr(variable.width() >= 8)}});
  std::unique_ptr<State> state = start(launch);
  if (is_midway) start_library(state);
  prepare(*state, is_midway);

  Machine& machine = enter(*state);
  const uint64_t top = trail_of(*state).first_stack_pointer, word = arch().word_bytes();
  uint64_t place = top;
  for (const std::vector<BitVector>* strings : {&arguments.words, &arguments.environment}) {
    for (const BitVector& text : *strings)
      if (const Value address = machine.load(machine.word(place += word), word); text.width() != 0)
        store(machine, address, text, true);
    place += word;
  }
  if (is_midway)
    store(machine, machine.word(blank_stack_top(arch())),
          script::load(machine, machine.word(top), place + word - top), false);
  return state;
}

std::unique_ptr<State> Project::blank_state() {
  auto state = std::make_unique<State>(running_state());
  prepare(*state, true);
  return state;
}

bool Project::patch(uint64_t address, std::string bytes) {
  if (loaded_->memory().accessible(address, bytes.size(), 0) < bytes.size()) return false;
  loaded_->memory().write_bytes(address, {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
  patches_.emplace_back(address, std::move(bytes));
  return true;
}

uint64_t Project::resolve(uint64_t resolver) {
  auto state = std::make_unique<State>(running_state());
  Machine& machine = enter(*state);
  const std::array arguments = {machine.word(arch().hardware_capabilities), machine.word(0)};
  begin_call(machine, resolver, arguments, program_->return_address());
  if (!run_until(state, program_->return_address())) return resolver;
  return state->path.model().evaluate(call_result(enter(*state), arch().word_bits));
}

Stepper& Project::stepper() {
  stepper_->stops.procedures = procedures_;
  stepper_->stops.extra.clear();
  stepper_->stops.at_output = false;
  stepper_->may_postpone = false;
  return *stepper_;
}

Machine& Project::enter(State& state) {
  stepper_->machine().enter(state);
  return stepper_->machine();
}

void Project::hook(uint64_t address, Procedure procedure) {
  // A real library needs its own start-up code, which does all that the stand-in would.
  if (procedure.name == "__libc_start_main" && !program_->is_linked_to_stand_ins()) return unhook(address);
  if (procedure.kind == Procedure::Kind::StandIn) check_served(procedure.name), program_->need_stand_ins();
  unhook(address);
  (*procedures_)[arch().code_address(address)] = std::move(procedure);
}

void Project::unhook(uint64_t address) {
  // Workers of another thread's search may be reading them.
  if (procedures_.use_count() > 2) procedures_ = std::make_shared<Procedures>(*procedures_);
  address = arch().code_address(address);
  procedures_->erase(address);
  if (built_in_->contains(address)) (*procedures_)[address] = built_in_->at(address);
  stepper_->stops.procedures = procedures_;
}

std::optional<Value> Project::call_stand_in(std::unique_ptr<State>& state, const std::string& name,
                                            std::span<const Value> arguments) {
  check_served(name);
  program_->need_stand_ins();
  const uint64_t back = program_->return_address(), gate = back + 4;
  const Thread before = state->thread();
  const std::shared_ptr<Step> history = trail_of(*state).last;
  auto calling = std::make_unique<State>(*state);
  calling->thread().pending_jump.reset();
  calling->ending.reset();
  begin_call(enter(*calling), gate, arguments, back);
  auto procedures = std::make_shared<Procedures>(*built_in_);
  (*procedures)[gate] = {Procedure::Kind::StandIn, name};
  stepper_->stops = {procedures};
  while (calling->thread().pc != back && !calling->ending) {
    Successors next;
    stepper_->step(std::move(calling), {}, next);
    if (stop.raised() || next.states.empty() || next.states[0]->thread().pending_jump) throw Undecided();
    calling = std::move(next.states[0]);
  }
  const Value result = call_result(enter(*calling), arch().word_bits);
  calling->thread().registers = before.registers;
  calling->thread().pc = before.pc;
  calling->thread().pending_jump = before.pending_jump;
  edit_trail(*calling).last = history;
  const bool has_ended = calling->ending.has_value();
  if (!has_ended) calling->ending = state->ending;
  state = std::move(calling);
  return has_ended ? std::nullopt : std::optional(result);
}

} // namespace clew::script
