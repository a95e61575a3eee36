#include "analysis/drivers/contracts.h"
#include "analysis/vm/linux/failures.h"
#include "analysis/vm/linux/memory.h"
#include "arch/x86.h"
#include "base/text.h"

#include <cerrno>
#include <fmt/core.h>

namespace clew::drivers {
namespace {

/// With one CPU, a spin lock that is held will never be released.
void acquire(Bench& bench, bool is_spin_lock) {
  const uint64_t address = bench.settle(bench.argument(0)),
                 serial = bench.activation() ? bench.activation()->serial : 0;
  const std::vector<HeldLock>& locks = bench.path().locks;
  if (const auto held = std::ranges::find(locks, address, &HeldLock::address);
      held != locks.end() && (is_spin_lock || held->activation == serial))
    return bench.report("lock-misuse",
                        fmt::format("a deadlock on the lock that {} holds", bench.unit.describe(held->site)));
  const HeldLock lock{address, bench.site(), serial};
  bench.after_return([&bench, lock, is_spin_lock] {
    if (is_spin_lock || bench.read(lock.address, 8) != 0) bench.path().locks.push_back(lock);
  });
}

void add_locks(Bench& bench, MemoryChecks& checks) {
  const auto is_valid = [&bench, &checks] {
    checks.check(bench.argument(0), Value(4, 64), Write);
    return !bench.machine().state().ending;
  };
  on_calls(bench, {"_raw_spin_lock", "_raw_spin_lock_bh", "_raw_spin_lock_irq", "_raw_spin_lock_irqsave"},
           [&bench, is_valid](const char*) {
             if (is_valid()) acquire(bench, true);
           });
  on_calls(bench, {"mutex_lock", "mutex_lock_interruptible", "mutex_lock_killable"},
           [&bench, is_valid](const char* name) {
             check_may_sleep(bench, name);
             if (is_valid()) acquire(bench, false);
           });
  // The kernel may have taken the lock for the driver, so its own word decides.
  on_calls(bench,
           {"_raw_spin_unlock", "_raw_spin_unlock_bh", "_raw_spin_unlock_irq", "_raw_spin_unlock_irqrestore",
            "mutex_unlock"},
           [&bench, is_valid](const char* name) {
             if (!is_valid()) return;
             const uint64_t address = bench.settle(bench.argument(0));
             if (bench.read(address, name == std::string_view("mutex_unlock") ? 8 : 4) == 0)
               return bench.report("lock-misuse", "the lock that is released is not held");
             std::erase_if(bench.path().locks, [&](const HeldLock& one) { return one.address == address; });
           });
}

/// The handlers are the bench's to call, so the kernel never hears of them, nor asks the firmware about the
/// device.
void add_interrupts(Bench& bench) {
  for (const char* name : {"pci_set_acpi_fwnode", "acpi_pci_irq_enable", "acpi_pci_irq_disable",
                           "pirq_enable_irq", "pirq_disable_irq"})
    bench.hook(name, [&bench] { bench.finish(0); });
  const auto number = [&bench](unsigned index) { return bench.settle(bench.argument(index)); };
  bench.hook("request_threaded_irq", [&bench, number] {
    if (!bench.activation() || fails(bench, "request_irq", -uint64_t{EBUSY})) return;
    const InterruptHandler handler{number(0) & low_mask(32), number(1), number(2), number(5)};
    bench.path().handlers.push_back(handler);
    bench.path().holdings.push_back({Holding::Kind::Interrupt, handler.data, bench.site()});
    bench.finish(0);
  });
  bench.hook("free_irq", [&bench, number] {
    const uint64_t line = number(0) & low_mask(32), data = number(1);
    if (std::erase_if(bench.path().handlers, [&](const InterruptHandler& one) {
          return one.line == line && one.data == data;
        }) == 0) {
      if (bench.activation())
        bench.report("invalid-free", "the interrupt handler that is freed is not installed");
      return;
    }
    std::erase_if(bench.path().holdings, [&](const Holding& one) {
      return one.kind == Holding::Kind::Interrupt && one.key == data;
    });
    bench.finish(0);
  });
  for (const auto& [name, change] :
       {std::pair("disable_irq", 1), {"disable_irq_nosync", 1}, {"disable_hardirq", 1}, {"enable_irq", -1}})
    bench.hook(name, [&bench, change = change] {
      if (!bench.activation()) return;
      bench.path().masks += change;
      bench.finish(1);
    });
}

void add_time(Bench& bench, Hardware& hardware) {
  on_calls(bench, {"__const_udelay", "__udelay", "__ndelay", "__delay"},
           [&bench](const char*) { bench.finish(0); });
  on_calls(bench,
           {"msleep", "msleep_interruptible", "usleep_range_state", "usleep_range",
            "schedule_timeout_uninterruptible"},
           [&bench](const char* name) {
             constexpr unsigned real_sleeps = 8;
             check_may_sleep(bench, name);
             if (++bench.path().sleeps > real_sleeps) bench.finish(0);
           });
  on_calls(bench,
           {"schedule", "schedule_timeout", "schedule_timeout_interruptible", "wait_for_completion",
            "wait_for_completion_timeout", "wait_for_completion_interruptible",
            "wait_for_completion_interruptible_timeout"},
           [&bench](const char* name) {
             constexpr unsigned answered_sleeps = 4;
             check_may_sleep(bench, name);
             if (bench.machine().state().ending || bench.path().sleeps >= answered_sleeps ||
                 !bench.can_interrupt())
               return;
             const bool stays_silent = bench.happens("no interrupt ends the wait");
             ++bench.path().sleeps;
             if (!stays_silent) bench.interrupt();
           });
  // Clocks run ever faster for a driver that keeps looking at them, so that its time-outs take few rounds.
  on_calls(bench, {"ktime_get", "ktime_get_mono_fast_ns", "ktime_get_with_offset", "ktime_get_raw"},
           [&bench, &hardware](const char*) {
             constexpr uint64_t millisecond = 1'000'000;
             hardware.note_effect(bench.machine().state().instructions);
             if (Path& path = bench.path(); path.device.is_polled)
               path.skipped_nanoseconds += ++path.clock_reads * millisecond;
             bench.after_return([&bench] {
               bench.machine().registers().set(x86_slot::ax,
                                               bench.result() + bench.path().skipped_nanoseconds);
             });
           });
}

/// Formatting and protocols would only fork on what the device has said, and fix it.
void add_sinks(Bench& bench) {
  on_calls(bench, {"_printk",        "_dev_emerg",         "_dev_alert",        "_dev_crit",
                   "_dev_err",       "_dev_warn",          "_dev_notice",       "_dev_info",
                   "_dev_printk",    "netdev_emerg",       "netdev_alert",      "netdev_crit",
                   "netdev_err",     "netdev_warn",        "netdev_notice",     "netdev_info",
                   "netdev_printk",  "__dynamic_pr_debug", "__dynamic_dev_dbg", "__dynamic_netdev_dbg",
                   "print_hex_dump", "__warn_printk"},
           [&bench](const char*) { bench.finish(0); });
  on_calls(bench, {"netif_rx", "netif_receive_skb", "napi_gro_receive"}, [&bench](const char* name) {
    Registers& registers = bench.machine().registers();
    if (name == std::string_view("napi_gro_receive")) registers.set(x86_slot::di, bench.argument(1));
    bench.after_return([&bench] { bench.machine().registers().set(x86_slot::ax, 0); });
    bench.machine().jump(bench.kernel_symbol("consume_skb"));
  });
  // An interface does not come up without a valid address.
  on_calls(bench, {"dev_addr_mod"}, [&bench](const char*) {
    Machine& machine = bench.machine();
    const uint64_t start = bench.settle(bench.argument(2)), size = bench.settle(bench.argument(3));
    for (uint64_t at = start; at - start < size; ++at) {
      machine.solver().assume(machine.state().path, eq(machine.memory().read(at, 1), 2));
      bench.write(at, bench.read(at, 1), 1);
    }
  });
}

void add_complaints(Bench& bench) {
  bench.hook("__warn", [&bench] {
    bench.report("assertion",
                 "the kernel warns at " + bench.unit.describe(bench.evaluate(bench.argument(2))));
  });
  bench.hook("__schedule_bug",
             [&bench] { bench.report("lock-misuse", "the kernel schedules in an atomic context"); });
  bench.hook("__stack_chk_fail",
             [&bench] { bench.report("out-of-bounds", "a buffer on the stack has overflowed"); });
  bench.hook("fortify_panic", [&bench] {
    bench.report("out-of-bounds",
                 escaped(vm::text_at(bench.machine().memory(), bench.evaluate(bench.argument(0)))) +
                     " would overflow its buffer");
  });
}

} // namespace

void check_may_sleep(Bench& bench, const char* function) {
  const uint64_t counter = bench.unit.kernel_symbol("__preempt_count");
  const uint64_t per_cpu = bench.settle(bench.machine().registers().get(x86_slot::gs_base));
  const bool is_atomic = counter != 0 && (bench.read(per_cpu + counter, 4) & low_mask(31)) != 0;
  if (!is_atomic && pc::interrupts_enabled(bench.machine().state())) return;
  const std::vector<HeldLock>& locks = bench.path().locks;
  bench.report("lock-misuse",
               fmt::format("{} may sleep, {}", function,
                           locks.empty() ? "in a context that must not"
                                         : "under the lock from " + bench.unit.describe(locks.back().site)));
}

void check_for_oops(Bench& bench) {
  State& state = bench.machine().state();
  const auto* failure = state.components.find<vm::KernelFailure>();
  if (!failure) return;
  const std::string detail = std::exchange(state.ending, {})->detail;
  const bool is_null =
      detail.find("a bad ") != std::string::npos && pc::system_registers(state).cr2 < page_size;
  bench.report(failure->kind == vm::KernelFailure::Kind::Bug      ? "assertion"
               : detail.find("divide error") != std::string::npos ? "division-by-zero"
               : is_null                                          ? "null-dereference"
                                                                  : "crash",
               fmt::format("{} at {}", detail, bench.unit.describe(state.thread().pc)));
}

void add_context_contracts(Bench& bench, MemoryChecks& checks, Hardware& hardware) {
  add_locks(bench, checks);
  add_interrupts(bench);
  add_time(bench, hardware);
  add_sinks(bench);
  add_complaints(bench);
}

} // namespace clew::drivers
