#include "analysis/explain/call_watch.h"

#include "analysis/runtime_code.h"
#include "cpu/calling.h"
#include "loader/source_names.h"

namespace clew {
namespace {

/// These only make room for data or move it. With their sizes as numbers, the heap does not come to depend on
/// input.
constexpr std::pair<std::string_view, unsigned> sized_functions[] = {
    {"malloc", 0}, {"calloc", 0},  {"calloc", 1}, {"realloc", 1},
    {"memcpy", 2}, {"memmove", 2}, {"memset", 2}};

void fix_argument(Machine& machine, unsigned index) {
  const CallFrame frame(machine);
  if (const Value size = frame.argument(index); size.is_symbolic())
    frame.set_argument(index, machine.word(machine.state().path.model().evaluate(size)));
}

} // namespace

bool CallWatch::is_library(uint64_t address) const {
  return std::ranges::any_of(libraries_, [&](const AddressRange& range) { return range.holds(address); });
}

const CallWatch::Call* CallWatch::current(Machine& machine) const {
  return call_.serial != 0 && is_library(machine.pc()) ? &call_ : nullptr;
}

bool CallWatch::is_starting_up(Machine& machine) const {
  const bool is_called = call_.serial != 0 && !call_.callee.starts_with("__libc_start_main");
  return !is_called && (is_library(machine.pc()) || rig_.engine.platform->is_loading(machine.pc()));
}

void CallWatch::enter(Machine& machine, const std::string& name) {
  const uint64_t caller = machine.state().path.model().evaluate(CallFrame(machine).return_address());
  if (is_library(caller)) return;
  const auto site = sites_.find(caller);
  call_ = {site == sites_.end() ? caller : site->second, name, call_.serial + 1};
  return_address_ = caller;
  stale_result_ = call_result(machine, machine.arch().word_bits);
  if (hooked_.insert(caller).second)
    rig_.hooks.add({caller, [this](Machine& returned) {
                      const Value result = call_result(returned, returned.arch().word_bits);
                      if (std::exchange(return_address_, 0) == returned.pc() && result != stale_result_)
                        on_result(returned, call_, result);
                    }});
}

void CallWatch::hook(uint64_t function, std::string name) {
  if (hooked_.insert(function).second)
    rig_.hooks.add(
        {function, [this, name = std::move(name)](Machine& machine) { enter(machine, name); }, true});
}

void CallWatch::start(Machine& machine) {
  const std::vector<Module> modules = rig_.engine.platform->modules(machine.state());
  if (const auto linked = linked_library(modules[0]); linked && modules.size() == 1) {
    libraries_ = {*linked};
    is_static_ = true;
  }
  std::vector<std::string_view> imports;
  for (const Module& module : modules)
    if (!is_runtime(module)) std::ranges::copy(module.image->imports(), std::back_inserter(imports));
  for (const Module& module : modules) {
    if (!is_runtime(module) && !is_static_) continue;
    const ImageLayout& layout = module.image->layout();
    if (!is_static_) libraries_.push_back({module.bias + layout.start, layout.end - layout.start});
    for (const std::string_view import : imports)
      for_function(rig_.resolvers, module, import,
                   [this, import](uint64_t function) { hook(function, source_name(import)); });
    for (const auto& [name, argument] : sized_functions)
      for_function(rig_.resolvers, module, name, [this, index = argument](uint64_t function) {
        rig_.hooks.add({function, [index](Machine& called) { fix_argument(called, index); }, true});
      });
  }
}

void CallWatch::on_new_code(Machine& machine, Arrival arrival) {
  const Platform& platform = *rig_.engine.platform;
  if (!platform.system() || platform.is_loading(machine.pc())) return;
  if (!std::exchange(has_started_, true)) start(machine);
  if (arrival.from == 0 || arrival.jump == ir::Jump::Return || is_library(arrival.from)) return;
  if (arrival.jump == ir::Jump::Call)
    sites_[machine.state().path.model().evaluate(CallFrame(machine).return_address())] = arrival.from;
  if (is_static_ && is_library(machine.pc()))
    hook(machine.pc(), rig_.engine.places.name_of(platform.locate(machine.state(), machine.pc())));
}

} // namespace clew
