// What the kernel's functions promise a driver and ask of it.
#pragma once

#include "analysis/drivers/memory_checks.h"

namespace clew::drivers {

/// Has `action` run in place of the first instruction of each of `functions`, when the unit calls it.
/// `action` is given the name. It does what may fork first.
void on_calls(Bench& bench, std::initializer_list<const char*> functions,
              const std::function<void(const char*)>& action);
/// Whether the running call is to fail on this path, in which case it has returned `result`.
bool fails(Bench& bench, const char* function, uint64_t result);
/// Reports a bug if the driver may not sleep now.
void check_may_sleep(Bench& bench, const char* function);

/// Memory, mappings, regions and registrations: they may fail, and must be given back.
void add_resource_contracts(Bench& bench, MemoryChecks& checks);
/// Reports all that the driver still holds.
void check_for_leaks(Bench& bench);
/// Reports the bug if the path has ended because its kernel gave up.
void check_for_oops(Bench& bench);
/// Locks, interrupts, time, and the kernel's own complaints.
void add_context_contracts(Bench& bench, MemoryChecks& checks, Hardware& hardware);

} // namespace clew::drivers
