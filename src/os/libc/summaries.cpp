#include "os/libc/summaries.h"

#include "os/libc/recognition.h"
#include "os/linux/system.h"
#include "os/resolvers.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew {
namespace {

using namespace libc;

std::vector<const Summary*> all_summaries() {
  std::vector<const Summary*> all;
  for (const auto group : {watching_summaries, string_summaries, memory_summaries, number_summaries,
                           reading_summaries, scanning_summaries, printing_summaries})
    for (const Summary& summary : group()) all.push_back(&summary);
  return all;
}

uint64_t address_of(std::span<const Module> modules, std::string_view name) {
  for (const Module& module : modules)
    if (const std::vector<Symbol> found = module.image->symbols_named(name); !found.empty())
      return module.bias + found[0].address;
  return 0;
}

} // namespace

struct Summaries::Parts {
  void hook(const Summary& summary, uint64_t address);
  void hook_by_name(std::span<const Module> modules, const Module& libc, uint64_t lowest);
  void start(Machine& machine);
  void on_static_jump(Machine& machine, Arrival arrival);
  void recognise(Machine& machine, std::string_view (*name_of)(const libc::Call&));

  const System& system;
  HookTable& hooks;
  ResolverWatch& resolvers;
  Library library;
  std::vector<const Summary*> summaries = all_summaries();
  bool has_started = false; ///< set before any fork, so only one thread writes it
  bool is_stripped = false;

  std::recursive_mutex mutex;
  std::map<uint64_t, Function> functions;
  // In a stripped program:
  /// Where libc's code starts. A static link puts it last, beginning with what the entry point calls.
  uint64_t library_start = 0;
  std::set<uint64_t> indirect_functions, tried;
};

void Summaries::Parts::hook(const Summary& summary, uint64_t address) {
  const std::lock_guard lock(mutex);
  const auto [place, is_new] = functions.try_emplace(address, summary, address);
  if (!is_new) return;
  hooks.add({address, [this, &function = place->second](Machine& machine) {
               libc::Call call(machine, library, function);
               const libc::Result result = function.summary.run(call);
               if (result) call.finish(*result);
               if (result && is_stripped)
                 machine.report(
                     {Caveat::Kind::Assumption,
                      fmt::format("the function at {:#x} is taken for {}, since it acts so on test inputs",
                                  function.address - system.program_module.bias, function.summary.name),
                      ""});
             }});
}

void Summaries::Parts::hook_by_name(std::span<const Module> modules, const Module& libc, uint64_t lowest) {
  library.stdin_variable = address_of(modules, "stdin");
  library.stdout_variable = address_of(modules, "stdout");

  for (const Summary* summary : summaries)
    for (const Symbol& symbol : libc.image->symbols_named(summary->name)) {
      const uint64_t address = libc.bias + symbol.address;
      if (address < lowest) continue;
      if (symbol.kind == Symbol::Kind::Indirect)
        resolvers.watch(address, [this, summary](Machine&, uint64_t chosen) { hook(*summary, chosen); });
      else if (symbol.kind == Symbol::Kind::Function)
        hook(*summary, address);
    }
}

void Summaries::Parts::start(Machine& machine) {
  const std::vector<Module> modules = loaded_modules(system, machine.state());
  const Module& program = modules[0];
  if (system.interpreter.image) {
    const auto libc = std::ranges::find(modules, "libc.so.6", &Module::name);
    if (libc != modules.end()) hook_by_name(modules, *libc, 0);
  } else if (!program.image->stripped()) {
    // A program's own strlen, say, lies before the library's code.
    if (const uint64_t lowest = address_of(modules, "__libc_start_main"))
      hook_by_name(modules, program, lowest);
  } else {
    const std::vector<IndirectSlot> slots = program.image->indirect_slots();
    // Of the C libraries, only glibc has IFUNCs.
    is_stripped = !slots.empty();
    for (const IndirectSlot& slot : slots)
      resolvers.watch(program.bias + slot.resolver,
                      [this](Machine&, uint64_t chosen) { indirect_functions.insert(chosen); });
  }
}

void Summaries::Parts::recognise(Machine& machine, std::string_view (*name_of)(const libc::Call&)) {
  if (!tried.insert(machine.pc()).second) return;
  const Function unknown{*summaries[0], machine.pc()};
  const auto found =
      std::ranges::find(summaries, name_of(libc::Call(machine, library, unknown)), &Summary::name);
  if (found != summaries.end()) hook(**found, machine.pc());
}

void Summaries::Parts::on_static_jump(Machine& machine, Arrival arrival) {
  const Value stack_pointer = machine.registers().get(system.arch.stack_pointer);
  const unsigned word = system.arch.word_bytes();
  constexpr unsigned argument_words = 8;
  if (stack_pointer.is_symbolic() ||
      machine.memory().accessible(stack_pointer.number(), argument_words * word, Read) <
          argument_words * word)
    return;

  // 32-bit code first calls a few bytes near the entry point, to learn its own address.
  constexpr uint64_t entry_size = 64;
  const uint64_t entry = system.program_module.bias + system.program->layout().entry;
  if (library_start == 0 && arrival.jump == ir::Jump::Call && machine.pc() - entry > entry_size)
    library_start = machine.pc();
  if (library_start == 0 || machine.pc() <= library_start || arrival.from >= library_start) return;
  if (library.stdin_variable == 0)
    find_standard_files(machine, *system.program, system.program_module.bias, library);
  recognise(machine, recognise_direct);
}

Summaries::Summaries(const System& system, HookTable& hooks, ResolverWatch& resolvers, bool may_write_early)
    : parts_(new Parts{system, hooks, resolvers, {.may_write_early = may_write_early}}) {}
Summaries::~Summaries() = default;

void Summaries::on_new_code(Machine& machine, Arrival arrival) {
  // The dynamic loader maps every library before it runs code of any other module.
  if (!parts_->has_started && !parts_->system.is_in_interpreter(machine.pc())) {
    parts_->has_started = true;
    parts_->start(machine);
  }
  if (!parts_->is_stripped) return;
  const std::lock_guard lock(parts_->mutex);
  if (parts_->indirect_functions.contains(machine.pc()))
    parts_->recognise(machine, recognise_indirect);
  else if (arrival.jump != ir::Jump::Return && arrival.from != 0)
    parts_->on_static_jump(machine, arrival);
}

} // namespace clew
