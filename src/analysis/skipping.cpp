#include "analysis/skipping.h"

#include "analysis/function_code.h"
#include "analysis/parameters.h"
#include "arch/x86.h"
#include "base/text.h"
#include "cpu/calling.h"
#include "os/libc/floats.h"

#include <fmt/core.h>
#include <map>

namespace clew {
namespace {

class Skipper {
public:
  Skipper(const Platform& platform, const SkippedFunction& function, InputId id)
      : platform_(platform), function_(function), id_(id) {}

  void skip(Machine& machine);

private:
  struct Code {
    uint64_t popped;
    Clobbers clobbers;
  };

  Code code_at_pc(Machine& machine);
  void clear_other_results(Machine& machine, const Clobbers& clobbers) const;

  const Platform& platform_;
  const SkippedFunction& function_;
  InputId id_;
  std::mutex mutex_;
  std::map<uint64_t, Code> known_;
};

Skipper::Code Skipper::code_at_pc(Machine& machine) {
  const std::lock_guard lock(mutex_);
  if (const auto found = known_.find(machine.pc()); found != known_.end()) return found->second;
  const Code code{platform_.popped_by(machine.pc()) + popped_by_code(machine), clobbered_by_code(machine)};
  return known_.emplace(machine.pc(), code).first->second;
}

/// The result's type is not known, so 0 goes wherever the function might have put one.
void Skipper::clear_other_results(Machine& machine, const Clobbers& clobbers) const {
  const Arch& arch = machine.arch();
  if (arch.word_bits == 32 && clobbers.may_include(arch.calls.second_result))
    machine.registers().set(arch.calls.second_result, 0);
  if (const std::optional<Slot> slot = libc::float_result_slot(arch); slot && clobbers.may_include(*slot))
    machine.registers().set(*slot, 0);
  // A number too many or too few on that stack spoils the caller's own.
  if (arch.id == ArchId::X86 && clobbers.seen.contains(x86_slot::x87_top))
    machine.report({Caveat::Kind::Gap,
                    escaped(function_.place) + " uses the x87, and if it returns a float, none was given",
                    ""});
}

void Skipper::skip(Machine& machine) {
  const NumberInput& result = function_.result;
  const Arch& arch = machine.arch();
  Registers& registers = machine.registers();
  const auto [popped, clobbers] = code_at_pc(machine);
  const bool is_fixed = result.kind == NumberInput::Kind::Fixed, is_zero = is_fixed && result.fixed == 0;
  // A function may return its first argument without touching it, so a number that was asked for is given.
  const bool is_argument = !arch.calls.arguments.empty() && arch.calls.arguments[0] == arch.calls.result;
  const bool sets_result = clobbers.may_include(arch.calls.result) || !is_fixed || (is_argument && !is_zero);
  CallFrame(machine).finish(sets_result ? draw_for_register(machine, id_, result)
                                        : registers.get(arch.calls.result));
  if (is_zero) clear_other_results(machine, clobbers);
  registers.set(arch.stack_pointer, registers.get(arch.stack_pointer) + popped);
  const std::string given = !sets_result ? "no integer, since its code sets none"
                            : is_fixed   ? std::to_string(static_cast<int64_t>(result.fixed))
                                         : "an input each time";
  machine.report({Caveat::Kind::Assumption,
                  fmt::format("{} does not run, and returns {}", escaped(function_.place), given), ""});
}

} // namespace

PlaceWatch::Action skipping(const Platform& platform, const SkippedFunction& function, InputId id) {
  return [skipper = std::make_shared<Skipper>(platform, function, id)](Machine& machine) {
    skipper->skip(machine);
  };
}

} // namespace clew
