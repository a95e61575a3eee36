// Who the process is, and what it runs on.
#include "arch/x86.h"
#include "os/linux/descriptors.h"
#include "os/linux/settings.h"
#include "os/linux/tasks/tasks.h"

#include <asm/prctl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/ptrace.h>

namespace clew {
namespace {

Result set_segment_base(Call& call) {
  const int code = call.integer(0);
  const Slot base = code == ARCH_SET_FS || code == ARCH_GET_FS ? x86_slot::fs_base : x86_slot::gs_base;
  if (call.word() != 8 || code < ARCH_SET_GS || code > ARCH_GET_GS) return -EINVAL;
  if (code >= ARCH_GET_FS)
    return Record().field(8, call.machine.registers().get(base)).store(call, call.number(1));
  call.machine.registers().set(base, call.number(1));
  return 0;
}

Result set_thread_pointer(Call& call) {
  call.machine.registers().set(call.system.arch.thread_pointer, call.number(0));
  return 0;
}

Result set_thread_area(Call& call) {
  if (call.system.arch.id != ArchId::X86) return set_thread_pointer(call);
  constexpr uint32_t first_free_entry = 12;
  const uint64_t descriptor = call.number(0), base = call.load(descriptor + 4, 4);
  if (call.load(descriptor, 4) == low_mask(32)) Record().field(4, first_free_entry).store(call, descriptor);
  call.machine.registers().set(call.system.arch.thread_pointer, base);
  return 0;
}

/// No debugger is attached, so a program that asks to be traced succeeds, once.
Result trace(Call& call) {
  if (call.state().processes.size() > 1) return call.give_up("ptrace between processes");
  if (call.signed_number(0) == PTRACE_TRACEME)
    return std::exchange(call.edit_process().is_traced, true) ? -EPERM : 0;
  const bool attaches = call.signed_number(0) == PTRACE_ATTACH || call.signed_number(0) == PTRACE_SEIZE;
  const uint32_t target = call.integer(1);
  return attaches && (target == guest_pid || target == guest_parent_pid) ? -EPERM : -ESRCH;
}

Result name_system(Call& call) {
  Record record;
  for (const std::string_view text : std::initializer_list<std::string_view>{
           "Linux", "sandbox", "6.1.0", "#1 SMP", call.abi.machine, "(none)"})
    record.text(65, text);
  call.machine.report({Caveat::Kind::Assumption, "the machine is Linux 6.1 and is called sandbox", ""});
  return record.store(call, call.number(0));
}

Result describe_system(Call& call) {
  constexpr uint64_t pages = (uint64_t{8} << 30) / page_size;
  report_memory(call);
  Record record;
  record.fields(call.word(), {1000, 0, 0, 0, pages, pages / 2, 0, 0, 0, 0}).field(2, 1);
  record.pad_to(13 * call.word()).field(4, page_size);
  return record.pad_to(call.word() == 8 ? 112 : 64).store(call, call.number(0));
}

Result user_id(Call& call) {
  call.machine.report({Caveat::Kind::Assumption, fmt::format("the user and group are {}", guest_user), ""});
  return guest_user;
}

Result user_ids(Call& call) {
  user_id(call);
  for (const uint64_t address : {call.number(0), call.number(1), call.number(2)})
    Record().field(4, guest_user).store(call, address);
  return 0;
}

Result process_id(Call& call) {
  call.machine.report({Caveat::Kind::Assumption, fmt::format("the process id is {}", guest_pid), ""});
  return call.name == "gettid" ? info_of(call.state().thread()).id : call.process().id;
}

Result parent_id(Call& call) {
  if (call.process().parent == init_pid) report_race(call.machine);
  return call.process().parent;
}

/// Null if there is none. 0 is the caller.
Process* named_process(const Call& call) {
  const uint32_t id = call.name == "getpgrp" ? 0 : call.integer(0);
  return id == 0 ? &call.state().process() : find_process(call.state(), id);
}

Result get_group(Call& call) {
  const Process* process = named_process(call);
  if (!process) return -ESRCH;
  process_id(call);
  return call.name == "getsid" ? info_of(*process).session : info_of(*process).group;
}

Result set_group(Call& call) {
  const uint32_t group = call.integer(1);
  Process* process = named_process(call);
  if (process) edit_info(*process).group = group != 0 ? group : info_of(*process).id;
  return process ? 0 : -ESRCH;
}

Result start_session(Call& call) {
  ProcessInfo& process = call.edit_process();
  if (process.group == process.id) return -EPERM;
  return process.session = process.group = process.id;
}

/// Each of the ids must stay as it is.
Result set_id(Call& call) {
  const unsigned count = call.name.starts_with("setres") ? 3 : call.name.starts_with("setre") ? 2 : 1;
  user_id(call);
  for (unsigned i = 0; i < count; ++i)
    if (const int id = call.integer(i); id != guest_user && id != -1) return -EPERM;
  return 0;
}

} // namespace

std::vector<SystemCall> process_calls() {
  std::vector<SystemCall> calls = {
      {"arch_prctl", set_segment_base},
      {"set_thread_area", set_thread_area},
      {"set_tls", set_thread_pointer},
      {"get_tls",
       [](Call& call) -> Result { return call.machine.registers().get(call.system.arch.thread_pointer); }},
      {"rseq", always<-ENOSYS>},
      {"ptrace", trace},
      {"uname", name_system},
      {"sysinfo", describe_system},
      {"getpid", process_id},
      {"gettid", process_id},
      {"getppid", parent_id},
      {"setpgid", set_group},
      {"setsid", start_session},
      {"sched_getscheduler", always<SCHED_OTHER>},
      {"membarrier", always<0>},
      {"getgroups", always<0>},
      {"getgroups32", always<0>},
  };
  add_calls(calls, get_group, {"getpgrp", "getpgid", "getsid"});
  add_calls(calls, user_id,
            {"getuid", "geteuid", "getgid", "getegid", "getuid32", "geteuid32", "getgid32", "getegid32"});
  add_calls(calls, user_ids, {"getresuid", "getresgid", "getresuid32", "getresgid32"});
  add_calls(calls, set_id,
            {"setuid", "setgid", "setreuid", "setregid", "setresuid", "setresgid", "setuid32", "setgid32",
             "setreuid32", "setregid32", "setresuid32", "setresgid32"});
  return calls;
}

} // namespace clew
