#pragma once

#include "analysis/vm/linux/kernel.h"
#include "cpu/hooks.h"

namespace clew::vm {

/// The component of a path that has ended as Crashed because its kernel gave up. The registers are those of
/// the instruction that is to blame.
struct KernelFailure {
  enum class Kind : uint8_t { Oops, Bug, Panic };
  Kind kind = Kind::Oops;
  std::vector<uint64_t> trace; ///< innermost first
  auto fields() { return std::tie(kind, trace); }
};

/// The functions through which the kernel gives up. All but the last get a text and the saved registers.
inline constexpr std::string_view failure_functions[] = {"__die", "die_addr", "panic"};

void add_failure_hooks(const LinuxKernel& kernel, HookTable& hooks);
/// Ends the path at the instruction at which a process that runs `program` is killed by a fault or by abort.
void add_crash_hook(const LinuxKernel& kernel, const std::string& program, HookTable& hooks);

} // namespace clew::vm
