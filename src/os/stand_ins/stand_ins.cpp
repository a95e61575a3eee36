#include "os/stand_ins/stand_ins.h"

#include "base/error.h"
#include "base/text.h"
#include "loader/library_caller.h"
#include "os/stand_ins/heap.h"
#include "os/stand_ins/linker.h"
#include "os/stand_ins/variables.h"

#include <fmt/format.h>
#include <set>

namespace clew {

using namespace stand_in;
using Service = Linker::Import::Service;

struct StandIns::Parts {
  Parts(const System& system, std::optional<uint64_t> room) : runtime(system, room), linker(runtime) {}

  void start(Machine& machine, uint64_t top) const;
  void report(Machine& machine) const;
  void hook_import(HookTable& hooks, const Linker::Import& import) const;

  Runtime runtime;
  Linker linker;
};

void StandIns::Parts::start(Machine& machine, uint64_t top) const {
  linker.apply(machine);
  const stand_in::Call call(machine, runtime, {});
  call.statics<Start>() = {call.load_word(top), top + call.word_bytes()};
  if (!runtime.is_detached) {
    call.litter_stack(top, page_size);
    const ThreadStorage& storage = runtime.storage;
    const uint64_t block = Heap(call).allocate_fresh(storage.size(), storage.alignment());
    machine.registers().set(machine.arch().thread_pointer,
                            storage.fill(machine, block, runtime.bias, stack_guard(call)));
  }
  for (const Variable& variable : variables()) {
    const Value value = resize(variable.initial(call), 8 * variable.size(machine.arch()));
    if (!value.is(0) && !linker.is_defined_by_program(variable.name()))
      call.store(runtime.variable(variable.name()), value);
  }
  const uint64_t start = runtime.bias + runtime.linking.read_only.address,
                 end = page_of(start + runtime.linking.read_only.size);
  if (runtime.indirect_slots.empty() && runtime.linking.read_only.size != 0 && end > page_of(start))
    machine.memory().protect(page_of(start), end, Read);
}

void StandIns::Parts::report(Machine& machine) const {
  constexpr std::pair<Service, std::string_view> sentences[] = {
      {Service::StandIn, "no library is loaded, and stand-ins serve these imports: {}"},
      {Service::ReturnsZero, "these imports have no stand-in, and are taken to do nothing and return 0: {}"},
      {Service::EndsPath, "these imports have no stand-in, and a call of one ends its path: {}"},
      {Service::Zeros, "these imported variables have no stand-in, and are taken to hold zeros: {}"},
      {Service::Missing, "these weak imports have no stand-in, and are taken to be missing: {}"}};
  for (const auto& [service, sentence] : sentences) {
    std::set<std::string> names;
    for (const Linker::Import& import : linker.imports())
      if (import.service == service && !import.name.starts_with('.')) names.insert(escaped(import.name));
    if (names.empty()) continue;
    machine.report(
        {Caveat::Kind::Assumption, fmt::format(fmt::runtime(sentence), fmt::join(names, ", ")), ""});
    if (service == Service::Zeros)
      machine.report({Caveat::Kind::Gap,
                      fmt::format("the real contents of {} are not known", fmt::join(names, ", ")),
                      "give the libraries with --sysroot"});
  }
}

void StandIns::Parts::hook_import(HookTable& hooks, const Linker::Import& import) const {
  if (import.service == Service::StandIn)
    return hook_function(runtime, hooks, libc::plain_name(import.name), import.address);
  hooks.add({import.address + (import.is_function ? ModuleFile::step : 0), [&import](Machine& machine) {
               const std::string what =
                   fmt::format("the program calls {}, which has no stand-in", escaped(import.name));
               if (import.service == Service::EndsPath)
                 return machine.end({Ending::Kind::Unsupported, {}, what});
               machine.report({Caveat::Kind::Gap, what + " and was taken to return 0",
                               "give its library with --sysroot, or another result with --return"});
               CallFrame(machine).finish(Value(0, 64));
             }});
}

StandIns::StandIns(const System& system) {
  if (!system.program->layout().interpreter.empty() || !system.program->linkage().needed.empty() ||
      !system.program->imports().empty() || is_shared_library(*system.program))
    parts_ = std::make_unique<Parts>(system, std::nullopt);
}
StandIns::StandIns(const System& system, uint64_t room) : parts_(std::make_unique<Parts>(system, room)) {}
StandIns::~StandIns() = default;

void StandIns::link(Machine& machine, uint64_t top) const {
  if (!parts_) return;
  try {
    parts_->start(machine, top);
  } catch (const MemoryFault&) {
    throw UserError("{} is damaged: its data is not where its headers say",
                    escaped(parts_->runtime.system.program->name()));
  }
  parts_->report(machine);
}

void StandIns::add_hooks(HookTable& hooks) const {
  if (!parts_) return;
  const Runtime& runtime = parts_->runtime;
  // A symbol without a type that was taken for a variable may yet be called.
  for (const Linker::Import& import : parts_->linker.imports())
    if (import.is_function || import.service == Service::Zeros) parts_->hook_import(hooks, import);
  for (const Linker::Branch& branch : parts_->linker.branches())
    hooks.add({branch.place, [&branch](Machine& machine) { machine.jump(branch.target); }});
  hook_runtime(runtime, hooks);
  // It finds the descriptor where results go, and keeps all other registers.
  hooks.add({runtime.code.descriptor, [](Machine& machine) {
               const Arch& arch = machine.arch();
               CallFrame(machine).finish(
                   machine.load(call_result(machine, arch.word_bits) + arch.word_bytes(), arch.word_bytes()));
             }});
  hooks.add({runtime.code.restorer, [&runtime](Machine& machine) {
               machine.registers().set(machine.arch().system_calls.number,
                                       runtime.call_numbers.at("rt_sigreturn"));
               machine.jump(runtime.code.system_call);
             }});
}

std::optional<uint64_t> StandIns::address_of(std::string_view import) const {
  if (!parts_) return std::nullopt;
  const auto found = std::ranges::find(parts_->linker.imports(), import, &Linker::Import::name);
  return found != parts_->linker.imports().end() && found->is_function ? std::optional(found->address)
                                                                       : std::nullopt;
}

std::vector<std::string_view> StandIns::unserved() const {
  std::vector<std::string_view> found;
  for (const Linker::Import& import :
       parts_ ? std::span(parts_->linker.imports()) : std::span<const Linker::Import>())
    if (import.is_function && import.service != Service::StandIn) found.push_back(import.name);
  return found;
}

std::vector<std::string_view> StandIns::names() {
  std::vector<std::string_view> found;
  for (const auto& [name, run] : functions_for(Flavour::Glibc))
    if (!name.starts_with('.')) found.push_back(name);
  return found;
}

uint64_t StandIns::variable(std::string_view name) const { return parts_->runtime.variable(name); }

bool StandIns::holds(uint64_t pc) const {
  return parts_ && pc >= parts_->runtime.code.system_call && pc < parts_->runtime.module_end;
}

void StandIns::enter(Machine& machine, std::string_view name) const {
  stand_in::Call::enter(machine, name, parts_->runtime.code.clone + 2 * ModuleFile::step);
}

} // namespace clew
