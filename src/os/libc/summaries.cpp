#include "os/libc/summaries.h"

#include "os/libc/file.h"
#include "os/libc/go.h"
#include "os/libc/lazy_binding.h"
#include "os/libc/recognition.h"
#include "os/linux/system.h"
#include "os/resolvers.h"
#include "os/stand_ins/stand_ins.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew {
namespace {

using namespace libc;

uint64_t address_of(std::span<const Module> modules, std::string_view name) {
  for (const Module& module : modules)
    if (const std::vector<Symbol> found = module.image->symbols_named(name); !found.empty())
      return module.bias + found[0].address;
  return 0;
}

/// By symbols that only one library has.
Library::Kind kind_of(const Module& libc) {
  const auto has = [&](std::string_view name) { return !libc.image->symbols_named(name).empty(); };
  return has("_IO_2_1_stdout_")                ? Library::Kind::Glibc
         : has("__dls3") || has("__init_libc") ? Library::Kind::Musl
                                               : Library::Kind::Other;
}

bool is_libc(const Module& module) {
  return module.name.starts_with("libc.") || module.name.starts_with("ld-musl-");
}
bool is_libm(const Module& module) { return module.name.starts_with("libm.so"); }

SummarisedProgram program_of(const System& system) {
  return {[&system](Machine& machine) { return loaded_modules(system, machine.state()); },
          // After `execve` the same addresses hold other things.
          [&system](Machine& machine) {
            const Mapping* first =
                machine.memory().mappings().find(system.program_module.bias + system.program->layout().start);
            return first && first->file == system.program->file();
          },
          [&system](Machine& machine) { return system.is_in_interpreter(machine.pc()); }};
}

} // namespace

struct Summaries::Parts {
  bool applies(Machine& machine) const {
    return target.is_running(machine) && !(declines && declines(machine));
  }
  void page_in_standard_files(Machine& machine) const;
  void run(Machine& machine, const Function& function) const;
  void hook(const Summary& summary, uint64_t address);
  void hook_by_name(const Module& module, std::span<const Summary* const> wanted, uint64_t lowest = 0);
  void hook_streams(const Module& module);
  void start(Machine& machine);
  void start_dynamic();
  void hook_lazy_binding(uint64_t address);
  void find_library_start(Machine& machine);
  void on_static_jump(Machine& machine, Arrival arrival);
  bool is_in_library(Machine& machine);
  void recognise(const libc::Call& call, std::string_view (*name_of)(const libc::Call&));

  SummarisedProgram target;
  HookTable& hooks;
  ResolverWatch& resolvers;
  Library library;
  std::vector<const Summary*> summaries =
      summaries_of({watching_summaries, string_summaries, token_summaries, memory_summaries, number_summaries,
                    float_summaries, reading_summaries, scanning_summaries, printing_summaries});
  bool only_watches = false;
  std::atomic<bool> has_started{false};
  /// These are set as it starts, before any hook is.
  std::vector<Module> modules;
  bool is_stripped = false;
  std::optional<LazyBinding> lazy_binding;

  std::recursive_mutex mutex;
  std::map<uint64_t, Function> functions;
  std::set<uint64_t> binders;
  /// Where libc's code starts. A static link puts it last, beginning with what the entry point calls.
  uint64_t library_start = 0;
  // In a stripped program:
  std::set<uint64_t> indirect_functions;
  /// Each with whether it was given symbolic text.
  std::set<std::pair<uint64_t, bool>> tried;
  std::function<bool(Machine&)> declines;
};

/// A FILE that cannot be written to would not be recognised.
void Summaries::Parts::page_in_standard_files(Machine& machine) const {
  const unsigned word = machine.arch().word_bytes();
  for (const uint64_t place : {library.stdin_place, library.stdout_place})
    if (const Value file = place == 0 ? machine.word(0) : machine.load(machine.word(place), word);
        file.is_concrete() &&
        std::ranges::any_of(modules, [&](const Module& module) { return module.holds(file.number()); }))
      machine.check_access(file.number(), File::word_count * word, Write);
}

/// With paging, a fault has the guest's kernel bring the page in, and the hook then runs again.
void Summaries::Parts::run(Machine& machine, const Function& function) const {
  const bool is_paged = machine.memory().paging().has_value();
  if (is_paged && machine.memory().accessible(machine.pc(), 1, Execute) == 0) return;
  if (is_paged) page_in_standard_files(machine);
  libc::Call call(machine, library, function);
  const libc::Result result = function.summary.run(call);
  if (!result && is_paged && call.unreadable && !machine.memory().device_address(*call.unreadable, Read))
    throw MemoryFault{*call.unreadable, Read};
  if (result) call.finish(*result);
  if (result && is_stripped)
    machine.report(
        {Caveat::Kind::Assumption,
         fmt::format("the function at {:#x} is taken for {}, since it acts so on test inputs",
                     machine.arch().code_address(function.address) - modules[0].bias, function.summary.name),
         ""});
}

void Summaries::Parts::hook(const Summary& summary, uint64_t address) {
  if (only_watches && std::ranges::count(watching_summaries(), summary.name, &Summary::name) == 0) return;
  const std::lock_guard lock(mutex);
  const auto [place, is_new] = functions.try_emplace(address, summary, address);
  if (!is_new) return;
  hooks.add({address, [this, &function = place->second](Machine& machine) {
               if (applies(machine)) run(machine, function);
             }});
}

void Summaries::Parts::hook_by_name(const Module& module, std::span<const Summary* const> wanted,
                                    uint64_t lowest) {
  for (const Summary* summary : wanted)
    for (const std::string& name : forms_of(summary->name))
      for (const Symbol& symbol : module.image->symbols_named(name)) {
        const uint64_t entry = module.bias + symbol.entry;
        if (entry < lowest) continue;
        if (symbol.kind == Symbol::Kind::Indirect)
          resolvers.watch(entry, [this, summary](Machine&, uint64_t chosen) { hook(*summary, chosen); });
        else if (symbol.kind == Symbol::Kind::Function)
          hook(*summary, entry);
      }
}

void Summaries::Parts::hook_streams(const Module& module) {
  const std::string name =
      fmt::format("_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE9_M_mutateE{0}{0}PKc{0}",
                  module.image->arch().word_bits == 64 ? 'm' : 'j');
  for (const Symbol& symbol : module.image->symbols_named(name))
    library.grow_string = module.bias + symbol.pointer;
  hook_by_name(module, summaries_of({extraction_summaries}));
}

void Summaries::Parts::hook_lazy_binding(uint64_t address) {
  const std::lock_guard lock(mutex);
  if (!binders.insert(address).second) return;
  hooks.add({address, [this](Machine& machine) {
               if (applies(machine)) lazy_binding->run(machine);
             }});
}

void Summaries::Parts::start_dynamic() {
  for (const Module& module : std::span(modules).subspan(1)) {
    if (module.name == stand_ins_name) {
      // The stand-ins have the other summaries built in. These take shortcuts, and so must be optional.
      hook_by_name(module, summaries_of({watching_summaries, reading_summaries, scanning_summaries,
                                         printing_summaries}));
    } else if (is_libc(module)) {
      library.kind = kind_of(module);
      hook_by_name(module, summaries);
    } else if (is_libm(module)) {
      hook_by_name(module, summaries_of({watching_summaries}));
    }
  }
}

void Summaries::Parts::start(Machine& machine) {
  modules = target.start(machine);
  const Module& program = modules[0];
  // What tries code in a copy of the state, or hooks it for every process, does not suit a whole machine.
  const bool is_alone = !machine.memory().paging() && !only_watches;
  if (is_alone) hook_go_scanning(hooks, program);
  library.stdin_place = address_of(modules, "stdin");
  library.stdout_place = address_of(modules, "stdout");
  // These know only the layouts and conventions of libstdc++ on Linux.
  for (const Module& module : modules)
    if (!program.image->pe() && (module.is_program || module.name.starts_with("libstdc++.so")))
      hook_streams(module);
  if (program.image->pe()) {
    // MinGW links its own printf and scanf into each module.
    std::vector<const Summary*> own = summaries;
    std::erase_if(own, [](const Summary* summary) { return !summary->name.starts_with("__mingw_"); });
    for (const Module& module : modules) hook_by_name(module, own);
  }
  if (modules.size() > 1) {
    if (is_alone) lazy_binding.emplace(modules);
    start_dynamic();
  } else if (!program.image->stripped()) {
    library.kind = kind_of(program);
    // A program's own strlen, say, lies before the library's code.
    library_start = address_of(modules, "__libc_start_main");
    if (library_start != 0) hook_by_name(program, summaries, library_start);
  } else if (is_alone) {
    is_stripped = true;
    for (const IndirectSlot& slot : program.image->indirect_slots())
      resolvers.watch(program.bias + slot.resolver, [this](Machine&, uint64_t chosen) {
        const std::lock_guard lock(mutex);
        indirect_functions.insert(chosen);
      });
  }
}

/// Only where its functions that hand on the flags of floats are watched, or are known to lie elsewhere.
bool Summaries::Parts::is_in_library(Machine& machine) {
  const uint64_t pc = machine.pc();
  if (target.is_loading(machine)) return true;
  if (!has_started) return false;
  if (modules.size() > 1)
    return std::ranges::any_of(modules, [&](const Module& module) {
      return !module.is_program && module.holds(pc) && (is_libc(module) || is_libm(module));
    });
  const std::lock_guard lock(mutex);
  // glibc has them in libm, which comes first.
  const bool is_known =
      !modules[0].image->stripped() || (library.stdout_place != 0 && library.kind == Library::Kind::Glibc);
  return is_known && library_start != 0 && pc >= library_start && modules[0].holds(pc);
}

void Summaries::Parts::recognise(const libc::Call& call, std::string_view (*name_of)(const libc::Call&)) {
  const uint64_t address = call.function.address;
  if (functions.contains(address) ||
      !tried.emplace(address, name_of == recognise_direct && has_symbolic_text(call)).second)
    return;
  const auto found = std::ranges::find(summaries, name_of(call), &Summary::name);
  if (found != summaries.end()) hook(**found, address);
}

void Summaries::Parts::find_library_start(Machine& machine) {
  const std::optional<bool> starts =
      starts_library(machine, modules[0].bias + modules[0].image->layout().entry);
  if (!starts) return;
  is_stripped = *starts;
  library_start = machine.pc();
}

void Summaries::Parts::on_static_jump(Machine& machine, Arrival arrival) {
  const Arch& arch = machine.arch();
  const Value stack_pointer = machine.registers().get(arch.stack_pointer);
  const unsigned arguments_end = arch.calls.first_stack_argument + 6 * arch.word_bytes();
  if (stack_pointer.is_symbolic() ||
      machine.memory().accessible(stack_pointer.number(), arguments_end, Read) < arguments_end)
    return;
  if (library_start == 0) return find_library_start(machine);
  const bool is_indirect = indirect_functions.contains(machine.pc());
  if (!is_indirect && (machine.pc() <= library_start || arrival.from >= library_start || arrival.from == 0 ||
                       arrival.jump == ir::Jump::Return || !modules[0].holds(machine.pc())))
    return;
  if (!is_indirect && library.stdin_place == 0 && library.stdout_place == 0)
    find_standard_files(machine, *modules[0].image, modules[0].bias, library);
  const Function unknown{*summaries[0], machine.pc()};
  recognise(libc::Call(machine, library, unknown), is_indirect ? recognise_indirect : recognise_direct);
}

Summaries::Summaries(const System& system, HookTable& hooks, ResolverWatch& resolvers, bool may_write_early)
    : Summaries(program_of(system), hooks, resolvers, may_write_early) {}
Summaries::Summaries(SummarisedProgram program, HookTable& hooks, ResolverWatch& resolvers,
                     bool may_write_early)
    : parts_(new Parts{std::move(program), hooks, resolvers, {.may_write_early = may_write_early}}) {}
Summaries::~Summaries() = default;

void Summaries::decline_while(std::function<bool(Machine&)> holds) { parts_->declines = std::move(holds); }

void Summaries::only_watch() { parts_->only_watches = true; }

/// A kernel and the C library read the flags only to keep them.
bool Summaries::on_float_flags(Machine& machine, bool are_stale) {
  const std::optional<Paging>& paging = machine.memory().paging();
  if (paging && paging->is_privileged) return false;
  // Another process may run the same code at this address as the program does.
  if (!parts_->target.is_running(machine)) return true;
  if (parts_->is_in_library(machine)) return false;
  if (are_stale) report_float_flags(machine);
  return true;
}

void Summaries::on_new_code(Machine& machine, Arrival arrival) {
  // The dynamic loader maps every library before it runs code of any other module.
  if (!parts_->has_started) {
    if (parts_->target.is_loading(machine)) return;
    // A whole machine may have forked by now.
    const std::lock_guard lock(parts_->mutex);
    if (!parts_->has_started) parts_->start(machine);
    parts_->has_started = true;
  }
  // A script sees every block, and a steward may give the loader's memory a meaning.
  if (parts_->lazy_binding && !machine.setup().steward && parts_->target.is_loading(machine) &&
      LazyBinding::is_entered(machine, arrival))
    parts_->hook_lazy_binding(machine.pc());
  if (!parts_->is_stripped || !parts_->target.is_running(machine)) return;
  const std::lock_guard lock(parts_->mutex);
  parts_->on_static_jump(machine, arrival);
}

} // namespace clew
