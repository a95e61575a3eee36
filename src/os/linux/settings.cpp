#include "os/linux/settings.h"

#include "os/linux/descriptors.h"

#include <algorithm>
#include <elf.h>
#include <fmt/core.h>
#include <sys/personality.h>
#include <sys/prctl.h>

namespace clew {
namespace {

/// The thread's component, once it has named itself.
struct ThreadName {
  std::vector<Value> bytes;
  auto fields() { return std::tie(bytes); }
};

constexpr size_t name_size = 16;

bool is_caller(const Call& call, uint32_t id) { return id == 0 || id == call.process().id; }

void report_processors(const Call& call) {
  call.machine.report({Caveat::Kind::Assumption, "the machine has one processor", ""});
}

/// The name of a limit that would hold the guest back on Linux, but does not here.
const char* unenforced_limit(int resource) {
  switch (resource) {
  case RLIMIT_AS: return "RLIMIT_AS";
  case RLIMIT_CPU: return "RLIMIT_CPU";
  case RLIMIT_DATA: return "RLIMIT_DATA";
  case RLIMIT_FSIZE: return "RLIMIT_FSIZE";
  case RLIMIT_MEMLOCK: return "RLIMIT_MEMLOCK";
  case RLIMIT_NPROC: return "RLIMIT_NPROC";
  case RLIMIT_SIGPENDING: return "RLIMIT_SIGPENDING";
  case RLIMIT_STACK: return "RLIMIT_STACK";
  default: return nullptr;
  }
}

Limit first_limit(int resource) {
  constexpr uint64_t most_descriptors = 1 << 19;
  if (resource == RLIMIT_NOFILE) return {DescriptorTable::limit, most_descriptors};
  return resource == RLIMIT_STACK ? Limit{MemoryLayout::stack_size} : Limit{};
}

/// `fresh` and `old` are the addresses of limits whose fields have `size` bytes, or 0.
Result exchange_limit(Call& call, int guest_resource, unsigned size, uint64_t fresh, uint64_t old) {
  const int resource = call.abi.limits.to_host(guest_resource);
  if (resource < 0 || resource >= RLIM_NLIMITS) return -EINVAL;
  const uint64_t none = size == 8 ? RLIM_INFINITY : call.abi.no_limit & low_mask(32);
  const Limit before = limit_of(call.state(), resource);
  if (fresh != 0) {
    const auto load = [&](uint64_t address) -> uint64_t {
      const uint64_t number = call.load(address, size);
      return number >= none ? RLIM_INFINITY : number;
    };
    const Limit limit{load(fresh), load(fresh + size)};
    if (limit.soft > limit.hard) return -EINVAL;
    if (limit.hard > before.hard) return -EPERM;
    if (const char* name = unenforced_limit(resource); name && limit.soft < first_limit(resource).soft)
      ignore(call, fmt::format("a lower {}", name));
    edit_settings(call.state().process()).limits[resource] = limit;
  }
  // The C library asks for the stack's limit as it starts.
  if (resource != RLIMIT_STACK)
    call.machine.report(
        {Caveat::Kind::Assumption, "at the start, only the stack and open files are limited", ""});
  return Record()
      .fields(size, {std::min(before.soft, none), std::min(before.hard, none)})
      .store_unless_null(call, old);
}

Result plain_limit(Call& call) {
  const uint64_t address = call.number(1);
  const bool sets = call.name == "setrlimit";
  if (address == 0) return -EFAULT;
  return exchange_limit(call, call.integer(0), call.word(), sets ? address : 0, sets ? 0 : address);
}

Result wide_limit(Call& call) {
  if (!is_caller(call, call.integer(0))) return call.unsupported("the limits of another process", EPERM);
  const uint64_t fresh = call.number(2), old = call.number(3);
  return exchange_limit(call, call.integer(1), 8, fresh, old);
}

Result set_name(Call& call) {
  const uint64_t address = call.number(1);
  std::vector<Value> bytes;
  for (Value has_ended = Value::truth(false); bytes.size() < name_size - 1 && !has_ended.is(1);) {
    const Value byte = call.machine.load(call.machine.word(address + bytes.size()), 1);
    bytes.push_back(ite(has_ended, Value(0, 8), byte));
    has_ended = has_ended | eq(byte, 0);
  }
  call.state().thread().components.edit<ThreadName>().bytes = std::move(bytes);
  return 0;
}

Result get_name(Call& call) {
  const uint64_t address = call.number(1);
  Record record;
  if (const auto* name = call.state().thread().components.find<ThreadName>())
    for (const Value byte : name->bytes) record.field(1, byte);
  else
    record.text(name_size, command_name(call.process()));
  return record.pad_to(name_size).store(call, address);
}

Result set_dumpable(Call& call) {
  const uint64_t value = call.number(1);
  if (value > 1) return -EINVAL;
  edit_settings(call.state().process()).is_dumpable = value == 1;
  return 0;
}

Result control_process(Call& call) {
  switch (const int option = call.integer(0)) {
  case PR_GET_DUMPABLE: return settings_of(call.state()).is_dumpable ? 1 : 0;
  case PR_SET_DUMPABLE: return set_dumpable(call);
  case PR_GET_NAME: return get_name(call);
  case PR_SET_NAME: return set_name(call);
  case PR_GET_FP_MODE: return call.system.arch.elf_machine == EM_MIPS ? 0 : -EINVAL;
  // The first process's parent never ends.
  case PR_SET_PDEATHSIG:
    return call.number(1) == 0 || call.process().id == guest_pid ? 0 : ignore(call, "PR_SET_PDEATHSIG");
  // Nothing here traces a process or gives it privileges.
  case PR_SET_PTRACER:
  case PR_SET_NO_NEW_PRIVS: return 0;
  default: return call.unsupported(fmt::format("prctl option {}", option), EINVAL);
  }
}

Result set_personality(Call& call) {
  const uint32_t wanted = call.integer(0), before = settings_of(call.state()).personality;
  if (wanted == low_mask(32) || wanted == before) return before;
  if ((wanted & ~uint32_t{ADDR_NO_RANDOMIZE}) != 0)
    ignore(call, fmt::format("the personality {:#x}", wanted));
  edit_settings(call.state().process()).personality = wanted;
  return before;
}

Result priority(Call& call) {
  constexpr int nicest = 19;
  if (call.integer(0) != PRIO_PROCESS || !is_caller(call, call.integer(1)))
    return call.unsupported("the priority of another process", EPERM);
  const int before = settings_of(call.state()).niceness;
  if (call.name == "getpriority") return nicest + 1 - before;
  const int wanted = std::min(call.integer(2), nicest);
  if (wanted < before) return call.unsupported("a higher priority", EACCES);
  edit_settings(call.state().process()).niceness = wanted;
  return 0;
}

Result affinity(Call& call) {
  const uint32_t size = call.integer(1);
  const uint64_t address = call.number(2);
  report_processors(call);
  if (call.name == "sched_setaffinity")
    return size != 0 && (call.load(address, call.word()) & 1) != 0 ? 0 : -EINVAL;
  if (size == 0 || size % call.word() != 0) return -EINVAL;
  Record().field(call.word(), 1).store(call, address);
  return call.word();
}

} // namespace

const Settings& settings_of(const State& state) {
  static const Settings unchanged;
  const auto* settings = state.process().components.find<Settings>();
  return settings ? *settings : unchanged;
}

Limit limit_of(const State& state, int resource) {
  const std::map<int, Limit>& limits = settings_of(state).limits;
  const auto found = limits.find(resource);
  return found == limits.end() ? first_limit(resource) : found->second;
}

Result ignore(const Call& call, std::string_view what) {
  call.machine.report({Caveat::Kind::Gap, fmt::format("{} has no effect in the sandbox", what), ""});
  return 0;
}

void report_made_up(const Call& call, const std::string& path) {
  if (path.starts_with("/sys/devices/system/cpu")) report_processors(call);
  if (path == "/proc/meminfo") report_memory(call);
  if (path == "/proc/self/status" && call.state().thread().components.find<ThreadName>())
    ignore(call, "on /proc/self/status, PR_SET_NAME");
}

void report_memory(const Call& call) {
  call.machine.report({Caveat::Kind::Assumption, "the machine has 8 GiB of memory", ""});
}

std::vector<SystemCall> setting_calls() {
  std::vector<SystemCall> calls = {
      {"prlimit64", wide_limit}, {"prctl", control_process}, {"personality", set_personality}};
  add_calls(calls, plain_limit, {"getrlimit", "ugetrlimit", "setrlimit"});
  add_calls(calls, priority, {"getpriority", "setpriority"});
  add_calls(calls, affinity, {"sched_getaffinity", "sched_setaffinity"});
  return calls;
}

} // namespace clew
