#include "analysis/vm/linux/chance.h"

#include "analysis/vm/linux/memory.h"
#include "cpu/calling.h"

#include <algorithm>
#include <fmt/core.h>
#include <sched.h>
#include <sys/random.h>

namespace clew::vm {
namespace {

/// The vDSO reads the time from a page that each process has to fault in.
constexpr std::string_view clock_functions[] = {"vvar_fault",
                                                "__x64_sys_time",
                                                "__x64_sys_times",
                                                "__x64_sys_gettimeofday",
                                                "__x64_sys_alarm",
                                                "__x64_sys_setitimer",
                                                "__x64_sys_clock_gettime",
                                                "__x64_sys_timer_settime",
                                                "__x64_sys_timerfd_settime"};

/// The state's component: the processes that have drawn their heap's key since their last `execve`.
struct Keyed {
  std::vector<uint32_t> processes;
  auto fields() { return std::tie(processes); }
};

uint64_t first_argument(Machine& machine) { return machine.concretize(CallFrame(machine).argument(0)); }

void report(Machine& machine, std::string_view what) {
  machine.report(
      {Caveat::Kind::Gap, fmt::format("a program asked for {}, which the snapshot fixes", what), ""});
}

/// At `getrandom`. glibc draws a word once, into its own data. That lies just below the loader, if there is
/// one.
bool takes_heap_key(const LinuxKernel& kernel, Machine& machine) {
  constexpr uint64_t libraries_size = 64 << 20, saved_rdx = 96, saved_rsi = 104, saved_rdi = 112;
  const AddressSpace& memory = machine.memory();
  const uint64_t saved = first_argument(machine);
  const std::optional<LinuxKernel::Task> task = kernel.current_task(memory);
  if (!task || number_at(memory, saved + saved_rsi) != 8 ||
      number_at(memory, saved + saved_rdx) != GRND_NONBLOCK)
    return false;
  const uint64_t loader = kernel.loader_base(memory, *task);
  std::vector<uint32_t>& keyed = machine.state().components.edit<Keyed>().processes;
  if (std::ranges::count(keyed, task->id) != 0 ||
      (loader != 0 && loader - number_at(memory, saved + saved_rdi) > libraries_size))
    return false;
  keyed.push_back(task->id);
  return true;
}

} // namespace

void ChanceWatch::add_hooks(HookTable& hooks) const {
  for (const std::string_view name : clock_functions)
    kernel_.hook(hooks, name, [](Machine& machine) { report(machine, "the time"); });
  for (const std::string_view name : {"urandom_read_iter", "random_read_iter"})
    kernel_.hook(hooks, name, [](Machine& machine) { report(machine, "random bytes"); });
  kernel_.hook(hooks, "__x64_sys_getrandom", [this](Machine& machine) {
    if (!takes_heap_key(kernel_, machine)) report(machine, "random bytes");
  });
  kernel_.hook(hooks, "start_thread", [this](Machine& machine) {
    if (const auto task = kernel_.current_task(machine.memory()))
      std::erase(machine.state().components.edit<Keyed>().processes, task->id);
  });
  kernel_.hook(hooks, "kernel_clone", [](Machine& machine) {
    if (const Value flags = machine.memory().read(first_argument(machine), 8); !(flags & CLONE_THREAD).is(0))
      machine.report({Caveat::Kind::Gap, "a program has threads, which run in one schedule only", ""});
  });
}

/// The dynamic loader times itself, and does nothing with that.
void ChanceWatch::on_time_stamp(Machine& machine) {
  if (pc::privilege(machine.state()) != 0 && !kernel_.is_in_loader(machine.memory(), machine.pc()))
    report(machine, "the time");
}

} // namespace clew::vm
