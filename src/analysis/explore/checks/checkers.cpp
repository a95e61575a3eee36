#include "analysis/explore/checks/checkers.h"

#include "analysis/explore/checks/library_calls.h"
#include "analysis/runtime_code.h"
#include "analysis/vm/linux/failures.h"
#include "os/libc/call.h"

#include <csignal>
#include <fmt/core.h>

namespace clew {
namespace {

/// Functions through which a library or a compiler's own checks give up.
constexpr struct {
  std::string_view name;
  BugKind kind;
  std::string_view what;
} alarms[] = {{"__stack_chk_fail", BugKind::OutOfBounds,
               "a write has gone past its buffer on the stack, into the canary"},
              {"__chk_fail", BugKind::OutOfBounds, "a fortified function finds that its buffer is too small"},
              {"__ubsan_handle_add_overflow", BugKind::SignedOverflow, "a signed addition overflows"},
              {"__ubsan_handle_sub_overflow", BugKind::SignedOverflow, "a signed subtraction overflows"},
              {"__ubsan_handle_mul_overflow", BugKind::SignedOverflow, "a signed multiplication overflows"},
              {"__ubsan_handle_negate_overflow", BugKind::SignedOverflow, "a signed negation overflows"},
              {"__ubsan_handle_divrem_overflow", BugKind::SignedOverflow, "a signed division overflows"}};

bool is_called_from(Machine& machine, const Module& module) {
  const Value back = CallFrame(machine).return_address();
  return back.is_concrete() && module.holds(back.number());
}

/// The checks know one program's stack and heap, so in a whole machine there is only coverage to follow.
class MachineMonitor final : public Monitor {
public:
  MachineMonitor(Machine& machine, const CodeMap& code, const Platform& platform,
                 std::unique_ptr<Tracker> tracker)
      : machine_(machine), code_(code), platform_(platform), tracker_(std::move(tracker)) {}

  const uint8_t* on_block(const ir::Block& block, Arrival arrival) override {
    const State& state = machine_.state();
    if (code_.is_program(block.address) && platform_.is_mapped(state, block.address))
      tracker_->on_block(block, edge_source(state, block, arrival));
    return nullptr;
  }
  bool may_compile(const ir::Block& block) override { return !code_.is_program(block.address); }

private:
  Machine& machine_;
  const CodeMap& code_;
  const Platform& platform_;
  std::unique_ptr<Tracker> tracker_;
};

Finding finding_in_machine(const State& state) {
  using Kind = vm::KernelFailure::Kind;
  const vm::KernelFailure* failure = state.components.find<vm::KernelFailure>();
  if (!failure)
    return {state.ending->code.is(SIGABRT) ? BugKind::Abort : BugKind::Crash,
            "the program is killed by " + state.ending->detail};
  return {.kind = failure->kind == Kind::Oops  ? BugKind::KernelOops
                  : failure->kind == Kind::Bug ? BugKind::KernelBug
                                               : BugKind::KernelPanic,
          .what = state.ending->detail,
          .trace = failure->trace};
}

} // namespace

Checkers::Checkers(Rig& rig, const Launch& launch, CodeMap& code, const Checks& checks,
                   std::optional<Claim> claim)
    : rig_(rig), launch_(launch), code_(code), checks_(checks), claim_(claim), allocator_(checks) {
  if (!launch.call.empty() && !launch.guest)
    rig.places.add(launch.call, PlaceWatch::Role::Goal, [](Machine& machine) {
      if (!is_direct_call(machine)) push_call(machine, 0);
    });
}

std::unique_ptr<Monitor> Checkers::make_monitor(Machine& machine, std::unique_ptr<Tracker> tracker) const {
  if (launch_.guest)
    return std::make_unique<MachineMonitor>(machine, code_, *rig_.engine.platform, std::move(tracker));
  return std::make_unique<Inspector>(machine, code_, checks_, claim_, std::move(tracker));
}

void Checkers::hook(const Module& module, std::string_view name, const std::function<void(Machine&)>& run) {
  for_function(rig_.resolvers, module, name, [this, run](uint64_t function) {
    const std::lock_guard lock(mutex_);
    if (hooked_.insert(function).second) rig_.hooks.add({function, run});
  });
}

void Checkers::start(Machine& machine) {
  const auto defines_malloc = [](const Module& module) {
    return !module.image->symbols_named("malloc").empty();
  };
  // On Windows, even a runtime that is linked in gets each block from the system.
  const bool on_windows = is_windows(machine.arch());
  const bool has_own_heap =
      !on_windows && !code_.is_static() && std::ranges::any_of(code_.own_modules(), defines_malloc);
  const bool is_replaceable = replaces_heap_ && (on_windows || (!launch_.no_libs && !has_own_heap));
  std::set<std::string_view> imports;
  for (const Module& module : code_.own_modules())
    for (const std::string_view name : module.image->imports()) imports.insert(name);
  const auto cxx = std::ranges::find_if(code_.libraries(), [](const Module& module) {
    return module.name.starts_with("libstdc++.") || module.name.starts_with("libc++.");
  });
  const Module* cxx_library = cxx != code_.libraries().end() ? &*cxx : nullptr;
  for (const Module& module : code_.libraries()) {
    if (is_replaceable)
      for (const std::string_view name : Allocator::functions())
        hook(module, name, allocator_.hook_for(name));
    for (const Contract& contract : contracts()) {
      const Module* client = serves_cxx_library(contract) ? cxx_library : nullptr;
      for (const std::string& name : libc::forms_of(contract.function))
        if (code_.is_static() || on_windows || imports.contains(name) || client)
          hook(module, name, [this, &contract, client](Machine& called) {
            // A static program may have a function of its own by that name.
            if (code_.is_program(called.pc()) && contract.arguments != "!") return;
            if (is_direct_call(called) || contract.arguments == "!" ||
                (client && is_called_from(called, *client)))
              check_call(called, bounds(called), contract, claim_);
          });
    }
  }
  for (const std::vector<Module>* modules : {&code_.libraries(), &code_.own_modules()})
    for (const Module& module : *modules)
      for (const auto& alarm : alarms)
        for (const char* ending : {"", "_abort"})
          hook(module, std::string(alarm.name) + ending, [&alarm](Machine& called) {
            report_finding(called, {alarm.kind, std::string(alarm.what)});
          });

  if (!rig_.engine.platform->system() || on_windows || !code_.has_plain_stacks()) return;
  if (launch_.no_libs ? imports.contains("malloc") || imports.contains("calloc") ||
                            imports.contains("realloc") || imports.contains("_Znwm")
                      : has_own_heap)
    machine.report({Caveat::Kind::Gap,
                    has_own_heap ? "the heap is not checked, since the program has an allocator of its own"
                                 : "the heap is not checked without the C library",
                    has_own_heap ? "" : "leave out --no-libs"});
  else if (code_.is_static() && code_.own_modules()[0].image->stripped())
    machine.report({Caveat::Kind::Gap,
                    "in a program that is both static and stripped, only the heap blocks that it asks of "
                    "glibc itself are checked, and the library's reads are not",
                    ""});
}

/// The library may not have shown all its functions yet, so its own blocks stay with it.
void Checkers::hook_unnamed_heap(Machine& machine) {
  for (const auto& [function, name] : code_.unnamed_heap.consider(machine)) {
    const std::lock_guard lock(mutex_);
    if (!hooked_.insert(function).second) continue;
    rig_.hooks.add({function,
                    [run = allocator_.hook_for(name),
                     takes_block = name == "free" || name == "realloc"](Machine& called) {
                      const uint64_t block =
                          takes_block ? called.concretize(CallFrame(called).argument(0)) : 0;
                      if (block == 0 ? is_direct_call(called) : heap_blocks(called).at(block) != nullptr)
                        run(called);
                    },
                    true});
  }
}

void Checkers::on_new_code(Machine& machine, Arrival arrival) {
  if (replaces_heap_ && code_.has_unnamed_library() && arrival.jump != ir::Jump::Return &&
      code_.is_program(arrival.from) && !code_.is_program(machine.pc()) && is_direct_call(machine))
    hook_unnamed_heap(machine);
  if (code_.update(machine) && !has_started_ && !launch_.guest) {
    has_started_ = true;
    start(machine);
  }
}

std::optional<Finding> Checkers::finding_for_crash(Machine& machine) const {
  if (launch_.guest) return finding_in_machine(machine.state());
  const Ending& ending = *machine.state().ending;
  Finding finding{BugKind::Crash, "the program is killed by " + ending.detail};
  const LastFault* fault = machine.state().thread().components.find<LastFault>();
  switch (ending.code.number()) {
  case SIGABRT: finding.kind = BugKind::Abort; break;
  case SIGILL: finding.kind = BugKind::IllegalInstruction; break;
  // A divisor of 0 in the program's own code is reported before it traps.
  case SIGFPE:
    finding.kind = code_.is_program(machine.pc()) && machine.arch().id <= ArchId::X86
                       ? BugKind::SignedOverflow
                       : BugKind::DivisionByZero;
    break;
  case SIGTRAP:
  case SIGSYS: break;
  case SIGSEGV:
  case SIGBUS:
    if (!fault || (fault->access != Execute && fault->pc != machine.pc())) break;
    // A real board may have a device there, and the gap that is reported says how to give it.
    if (launch_.board && fault->access != Execute && fault->address >= null_pages &&
        !machine.memory().mappings().find(fault->address))
      return std::nullopt;
    finding.trace = trace_at(machine, fault->pc);
    if (fault->address < null_pages)
      finding.kind = BugKind::NullDereference;
    else if (fault->access != Execute &&
             machine.memory().accessible(stack_pointer(machine) - page_size, 1, Write) == 0 &&
             fault->address + page_size - stack_pointer(machine) < 1 << 20)
      finding.kind = BugKind::StackOverflow;
    else if (fault->access != Execute && !machine.memory().mappings().find(fault->address))
      finding.kind = BugKind::OutOfBounds;
    break;
  default: return std::nullopt;
  }
  return finding;
}

const Finding* Checkers::judge_ending(Machine& machine) const {
  State& state = machine.state();
  if (state.ending->kind == Ending::Kind::Exited && checks_.leaks) Allocator::find_leak(machine);
  if (state.ending->kind == Ending::Kind::Crashed)
    if (std::optional<Finding> finding = finding_for_crash(machine))
      report_finding(machine, std::move(*finding));
  return state.components.find<Finding>();
}

} // namespace clew
