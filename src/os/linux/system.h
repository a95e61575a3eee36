// What the files of this folder share.
#pragma once

#include "base/random.h"
#include "os/linux/modules.h"
#include "os/linux/sandbox.h"

#include <atomic>
#include <unordered_map>

namespace clew {

struct Abi;
class Call;
class Machine;

/// What a system call gives the guest: a value, a negated errno, or nothing if it has set the registers.
struct Result {
  Result(int64_t number) : value(Value(number, 64)) {}
  Result(Value result) : value(result) {}
  Result(std::nullopt_t) {}
  bool has_failed() const { return value && value->is_concrete() && value->number() >= -uint64_t{4095}; }
  bool has_succeeded() const { return value && !has_failed(); }
  std::optional<Value> value;
};

struct SystemCall {
  std::string_view name;
  Result (*run)(Call&) = nullptr;
  /// Whether it is the old form of a call whose first argument is a folder's descriptor.
  bool from_working_folder = false;
  /// Whether it comes out the same whenever other processes run, or itself reports when it may not.
  bool is_orderly = false;
};

inline void add_calls(std::vector<SystemCall>& calls, Result (*run)(Call&),
                      std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) calls.push_back({name, run});
}

/// Where things lie in every address space. There is no randomisation.
struct MemoryLayout {
  static constexpr uint64_t lowest = 0x10000, stack_size = 8 << 20;
  uint64_t program;     ///< if it is position-independent
  uint64_t mapping_end; ///< mappings grow down from here
  uint64_t stack_end;
};

/// The name of the pages of a file's mapping that the file does not reach. Touching them raises SIGBUS.
inline constexpr std::string_view past_end_of_file = "[past the end of a file]";

inline constexpr uint32_t guest_pid = 4242, guest_parent_pid = 4200, guest_user = 1000;

/// What all paths have in common.
struct System {
  explicit System(const Launch& launch);
  ~System();

  /// Null unless the blob is an image. Thread-safe.
  const Image* image_of(const std::shared_ptr<const Blob>& file, const std::string& name) const;

  std::unique_ptr<const Image> program;
  const Arch& arch;
  std::unique_ptr<const Abi> abi;
  Sandbox sandbox;
  MemoryLayout layout;
  Module program_module;
  Module interpreter; ///< without an image in a static program
  uint64_t seed;
  std::unordered_map<uint32_t, SystemCall> calls; ///< by number

  bool is_in_interpreter(uint64_t address) const {
    return interpreter.image && address - interpreter.bias < interpreter.image->layout().end;
  }

private:
  mutable std::mutex mutex_;
  mutable std::map<const Blob*, std::pair<std::shared_ptr<const Blob>, std::shared_ptr<const Image>>> images_;
};

/// The component for what a process has other than files and signals.
struct ProcessInfo {
  uint32_t id = guest_pid, parent = guest_parent_pid, group = guest_pid, session = guest_parent_pid;
  std::string path; ///< of its program
  uint64_t heap_start = 0;
  uint64_t heap_end = 0;
  bool read_implies_execute = false;
  bool is_traced = false;
  /// How far glibc's start-up has come, which tells its heap key from the program's own random numbers.
  bool has_robust_list = false, has_protected = false, has_drawn_random = false;
  uint32_t umask = 022;
  /// After a `vfork`: whether the parent waits, and whether this child has its memory meanwhile.
  bool is_held = false, holds_parent = false, borrows_memory = false;
  int exit_signal = 0;
  std::optional<Ending> status;
  bool is_reaped = false;
  auto fields() {
    return std::tie(id, parent, group, session, path, heap_start, heap_end, read_implies_execute, is_traced,
                    has_robust_list, has_protected, has_drawn_random, umask, is_held, holds_parent,
                    borrows_memory, exit_signal, status, is_reaped);
  }
};

inline std::string command_name(const ProcessInfo& process) {
  return process.path.substr(process.path.rfind('/') + 1, 15);
}

/// The component for the clock and random numbers.
struct Chance {
  Random random{0};
  uint64_t slept = 0; ///< in nanoseconds
  auto fields() { return std::tie(random, slept); }
};

/// The component for what the dynamic loader has said, in case it gives up.
struct LoaderMessage {
  std::string text;
  auto fields() { return std::tie(text); }
};

std::string random_bytes(State& state, size_t count);
/// Reports that the guest has asked for `what`, which would differ from run to run on a real machine.
void report_chance(Machine& machine, std::string_view what);
inline constexpr uint64_t instructions_a_nanosecond = 4;
/// In nanoseconds. It reports that the guest has asked.
uint64_t read_clock(Machine& machine, const System& system, int clock);
/// Since the guest started.
uint64_t nanoseconds(const State& state);

std::vector<SystemCall> io_calls();
std::vector<SystemCall> descriptor_calls();
std::vector<SystemCall> path_calls();
std::vector<SystemCall> status_calls();
std::vector<SystemCall> memory_calls();
std::vector<SystemCall> segment_calls();
std::vector<SystemCall> process_calls();
std::vector<SystemCall> time_calls();
std::vector<SystemCall> signal_calls();
std::vector<SystemCall> timer_calls();
std::vector<SystemCall> futex_calls();
std::vector<SystemCall> clone_calls();
std::vector<SystemCall> exit_calls();
std::vector<SystemCall> execve_calls();
std::vector<SystemCall> pipe_calls();
std::vector<SystemCall> poll_calls();
std::vector<SystemCall> socket_calls();

} // namespace clew
