#include "analysis/staging.h"

#include "analysis/parameters.h"
#include "analysis/skipping.h"
#include "arch/windows.h"
#include "base/error.h"
#include "base/text.h"
#include "cpu/calling.h"
#include "os/input/numbers.h"
#include "os/linux/system.h"
#include "os/stand_ins/library_start.h"

namespace clew {
namespace {

/// The state's component.
struct Stage {
  enum class Phase : uint8_t { Waiting, Constructing, Resolving, Running, Returned };
  Phase phase = Phase::Waiting;
  uint64_t instructions = 0;       ///< at the start
  std::vector<uint64_t> addresses; ///< of the launch's memory, as the user reads them
  std::vector<OutputBuffer> outputs;
  auto fields() { return std::tie(phase, instructions, addresses, outputs); }
};
using Phase = Stage::Phase;

const Stage& stage_of(const State& state) {
  static const Stage waiting;
  const Stage* stage = state.components.find<Stage>();
  return stage ? *stage : waiting;
}

Stage& edit_stage(Machine& machine) { return machine.state().components.edit<Stage>(); }

/// Where calls return to. Nothing can be mapped in the last page.
uint64_t return_address(const Arch& arch) { return page_of(low_mask(arch.word_bits)) + 0x100; }

void assume(Machine& machine, std::string what) {
  machine.report({Caveat::Kind::Assumption, std::move(what), ""});
}

} // namespace

Staging::Staging(const Launch& launch, const Places& places, Platform& platform, PlaceWatch& watch,
                 HookTable& hooks)
    : launch_(launch), places_(places), platform_(platform), hooks_(hooks), start_(launch.start) {
  check_parameters(launch);
  if (platform.is_library() && !start_.empty())
    throw UserError("a library runs nothing but the --call, so it has no --start");
  if (start_.empty() && !launch.call.empty() && !platform.is_library()) {
    if (places.has_symbol("main"))
      start_ = "main";
    else
      seeks_main_ = platform.system() != nullptr;
  }
  if (!start_.empty())
    watch.add(start_, PlaceWatch::Role::Start, [this](Machine& machine) { begin(machine); });
  if (!launch.call.empty())
    hooks.add({return_address(platform.arch()), [this](Machine& machine) { at_return(machine); }});
  for (uint32_t i = 0; const SkippedFunction& function : launch.skipped)
    watch.add(function.place, PlaceWatch::Role::Skip,
              skipping(platform, function, {InputId::Kind::Result, i++}));
}

std::unique_ptr<State> Staging::start(Machine& machine, const Launch& launch) const {
  std::unique_ptr<State> state = platform_.start(machine, launch);
  for_each_numbers(launch_,
                   [&](InputId id, const NumberInput& input) { declare_numbers(machine, id, input); });
  return state;
}

void Staging::on_new_code(Machine& machine, Arrival arrival) {
  if (seeks_main_) watch_for_main(machine, arrival);
  if (has_entered_ || machine.pc() != platform_.entry()) return;
  has_entered_ = true;
  // A misspelt name is refused at once, unless it may be loaded on the way to the start.
  if (!launch_.call.empty() && launch_.start.empty()) called_function(machine);
  bool has_work = has_start();
  for_each_input(launch_,
                 [&](InputId, const Input& input) { has_work = has_work || !input.shape.is_free(); });
  if (has_work) hooks_.add({machine.pc(), [this](Machine& entered) { at_entry(entered); }, true});
}

/// The code at the entry point hands main to the C library: as the first argument, or on PowerPC in a table.
void Staging::watch_for_main(Machine& machine, Arrival arrival) {
  constexpr uint64_t entry_size = 192;
  const Arch& arch = machine.arch();
  if (is_windows(arch)) return watch_for_windows_main(machine, arrival);
  if (arrival.from - arch.code_address(platform_.entry()) > entry_size || has_begun_) return;
  const CallFrame frame(machine);
  const bool has_table = arch.id == ArchId::PowerPc32 || arch.id == ArchId::PowerPc64;
  try {
    const Value main = has_table ? machine.load(frame.argument(5) + arch.word_bytes(), arch.word_bytes())
                                 : frame.argument(0);
    if (main.is_concrete() && platform_.modules(machine.state())[0].holds(main.number()))
      hooks_.add({main.number(), [this](Machine& arrived) { begin(arrived); }, true});
  } catch (const MemoryFault&) {
    return;
  }
}

/// There the program's own start-up code calls main, with as many arguments as it was given and an
/// environment.
void Staging::watch_for_windows_main(Machine& machine, Arrival arrival) {
  if (has_begun_ || arrival.jump != ir::Jump::Call) return;
  const CallFrame frame(machine);
  const unsigned word = machine.arch().word_bytes();
  const auto is_list = [&](Value table, uint64_t count) {
    return table.is_concrete() && (count == 0 || !machine.load(table + (count - 1) * word, word).is(0)) &&
           machine.load(table + count * word, word).is(0);
  };
  try {
    const uint64_t count = launch_.arguments.size() + 1;
    if (resize(frame.argument(0), 32).is(count) && is_list(frame.argument(1), count) &&
        is_list(frame.argument(2), launch_.environment.size()))
      hooks_.add({machine.pc(), [this](Machine& arrived) { begin(arrived); }, true});
  } catch (const MemoryFault&) {
    return;
  }
}

void Staging::at_entry(Machine& machine) {
  if (stage_of(machine.state()).phase != Phase::Waiting) return;
  for_each_input(launch_, [&](InputId id, const Input& input) {
    if (id.kind == InputId::Kind::Argument || id.kind == InputId::Kind::Environment)
      impose_shape(machine, id, input, Extent::Terminated);
  });
  if (has_start() && start_.empty() && !seeks_main_ && !run_constructor(machine)) begin(machine);
}

/// musl leaves constructors to the function that calls main, for which the return address then stands.
bool Staging::start_musl(Machine& machine) const {
  if (platform_.system()->program->layout().interpreter.find("ld-musl") == std::string::npos) return false;
  const Arch& arch = machine.arch();
  const Value top = machine.registers().get(arch.stack_pointer);
  const std::array arguments = {machine.word(return_address(arch)), machine.load(top, arch.word_bytes()),
                                top + arch.word_bytes()};
  begin_call(machine, places_.find_code("__libc_start_main", platform_.modules(machine.state()))[0].pointer,
             arguments, return_address(arch));
  edit_stage(machine).phase = Phase::Constructing;
  return true;
}

/// Runs those of a library that its dynamic loader has not. False once they have run.
bool Staging::run_constructor(Machine& machine) const {
  if (!platform_.is_library() || stage_of(machine.state()).phase != Phase::Waiting) return false;
  if (!launch_.no_libs) return start_musl(machine);
  begin_call(machine, places_.find_code(library_start_name, platform_.modules(machine.state()))[0].pointer,
             {}, return_address(machine.arch()));
  edit_stage(machine).phase = Phase::Constructing;
  return true;
}

CodeAddress Staging::called_function(Machine& machine) const {
  const std::vector<CodeAddress> found = places_.find_code(launch_.call, platform_.modules(machine.state()));
  if (found[0].is_inside)
    throw UserError("{} is not the start of a function, so it cannot be called", escaped(launch_.call));
  if (found.size() == 1) return found[0];
  std::string list;
  for (const CodeAddress& code : found)
    list += (list.empty() ? "" : " and ") + places_.describe(platform_.locate(machine.state(), code.pointer));
  throw UserError("{} names {}; add its parameters, or give an address", escaped(launch_.call), list);
}

MemoryWatch Staging::find_watched(Machine& machine) const {
  if (!watched_) return {};
  const auto& [place, size] = *watched_;
  const uint64_t start = places_.find_data(place, machine), end = start + size;
  if (end < start || end > page_of(low_mask(machine.arch().word_bits)))
    throw UserError("the memory at {} goes past the end of the address space", escaped(place));
  if (machine.memory().accessible(start, size, Read) < size)
    assume(machine,
           fmt::format("{} is the right place, though it is not all mapped at the start", escaped(place)));
  return {start, end, end, end};
}

void Staging::begin(Machine& machine) {
  if (stage_of(machine.state()).phase > Phase::Constructing) return;
  has_begun_ = true;
  std::vector<uint64_t> addresses;
  addresses.reserve(launch_.memory.size());
  for (const MemoryInput& region : launch_.memory)
    addresses.push_back(places_.find_data(region.place, machine));
  const MemoryWatch watched = launch_.call.empty() ? find_watched(machine) : MemoryWatch();
  for_each_input(launch_, [&](InputId id, const Input& input) {
    if (id.kind == InputId::Kind::Parameter || id.kind == InputId::Kind::Memory)
      impose_shape(machine, id, input, extent_of(launch_, id));
  });

  for (uint32_t i = 0; i < addresses.size(); ++i) {
    write_region(machine, launch_, i, addresses[i]);
    const Location location = platform_.locate(machine.state(), addresses[i]);
    edit_stage(machine).addresses.push_back(
        location.module && location.module->is_program ? places_.shown(location) : addresses[i]);
  }
  machine.memory().set_watch(watched);
  edit_stage(machine).phase = Phase::Running;
  edit_stage(machine).instructions = machine.state().instructions;
  const std::string place = !start_.empty() ? escaped(start_)
                            : seeks_main_   ? "main"
                            : launch_.guest ? "the snapshot's stop"
                                            : "its entry point";
  assume(machine,
         platform_.is_library()
             ? "the library is loaded and its constructors run; then " + escaped(launch_.call) + " is called"
             : fmt::format("the program runs up to {}, where {}{}", place,
                           addresses.empty() ? "" : "memory is overwritten and ",
                           launch_.call.empty() ? "goals begin to count"
                                                : escaped(launch_.call) + " is called"));
  if (launch_.call.empty()) return;
  const CodeAddress function = called_function(machine);
  if (!function.is_resolver) return call(machine, function.pointer);
  edit_stage(machine).phase = Phase::Resolving;
  begin_call(machine, function.pointer, std::array{machine.word(machine.arch().hardware_capabilities)},
             return_address(machine.arch()));
}

void Staging::call(Machine& machine, uint64_t function) const {
  const Arguments arguments = make_arguments(machine, launch_, places_);
  begin_call(machine, function, arguments.words, return_address(machine.arch()));
  machine.memory().set_watch(find_watched(machine));
  edit_stage(machine).phase = Phase::Running;
  edit_stage(machine).outputs = arguments.outputs;
}

void Staging::at_return(Machine& machine) {
  switch (stage_of(machine.state()).phase) {
  case Phase::Waiting: return;
  case Phase::Constructing: return begin(machine);
  case Phase::Resolving:
    return call(machine, machine.concretize(call_result(machine, machine.arch().word_bits)));
  default: break;
  }
  if (on_return) on_return(machine);
  edit_stage(machine).phase = Phase::Returned;
  if (!machine.state().ending) machine.end({Ending::Kind::Avoided, {}, "the function has returned"});
}

std::optional<uint64_t> Staging::since_start(const State& state) const {
  const Stage& stage = stage_of(state);
  if (has_start() && stage.phase < Phase::Running) return std::nullopt;
  return state.instructions - stage.instructions;
}

std::optional<std::string> Staging::missed_start() const {
  if (!has_start() || has_begun_) return std::nullopt;
  if (seeks_main_)
    return "no path came to main, or it was not recognised; say with --start where the call is to be made";
  return fmt::format("no path came to the start, {}", start_.empty() ? "the entry point" : escaped(start_));
}

Launch Staging::answer(Machine& machine) const {
  Launch launch = concrete_launch(machine, launch_);
  for (size_t i = 0; const uint64_t address : stage_of(machine.state()).addresses)
    launch.memory[i++].address = address;
  return launch;
}

std::optional<Outcome> Staging::returned(Machine& machine) {
  const Stage& stage = stage_of(machine.state());
  if (stage.phase != Phase::Returned) return std::nullopt;
  const Model& model = machine.state().path.model();
  const uint64_t result = model.evaluate(call_result(machine, machine.arch().word_bits));
  Outcome outcome{.kind = Outcome::Kind::Returned,
                  .description = fmt::format("returned {:#x} from the call, which as an int is {}", result,
                                             to_signed(result, 32)),
                  .result = result};
  for (const OutputBuffer& output : stage.outputs) {
    std::string& bytes =
        outcome.buffers.emplace_back(machine.memory().accessible(output.start, output.size, Read), 0);
    for (size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = static_cast<char>(model.evaluate(machine.memory().read(output.start + i, 1)));
  }
  return outcome;
}

} // namespace clew
