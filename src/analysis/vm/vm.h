// Whole machines. A launch from `in_machine` suits `solve`, `explore`, `run_program`, `trace` and `profile`.
// Everything here throws `UserError`. See docs/machines.md.
#pragma once

#include "analysis/solve/solve.h"

namespace clew::vm {

struct SnapshotOptions {
  std::string folder;  ///< that is to be made; an earlier snapshot there is replaced
  std::string program; ///< that the guest gets, and whose symbols the snapshot keeps
  std::string sysroot;
  std::vector<Mount> mounts;
  std::vector<std::string> modules;   ///< files, or names of the kernel's own; they are loaded
  std::vector<std::string> devices;   ///< as QEMU's -device takes them
  bool has_symbolic_hardware = false; ///< whether those then answer anything
  std::string kernel;                 ///< empty for Debian's
  std::string module_folder;          ///< of that kernel
  std::string kernel_options;
  std::string setup; ///< for the guest's shell, after the modules are loaded
  uint64_t memory = 128 << 20;

  /// "marker" or a place, up to which the program or the command runs. If empty, neither starts yet.
  std::string at;
  std::string command;
  std::vector<std::string> arguments;

  std::string state;        ///< a migration stream to import, in place of booting
  std::string symbols_file; ///< the kernel's, as /proc/kallsyms has them; by default they are found in memory
  std::string cache_folder;
  double seconds = 900;
};

struct Description {
  struct Task {
    uint32_t id = 0;
    std::string name, program; ///< a thread of the kernel has no program
    bool is_current = false;
  };
  struct Part {
    std::string name;
    uint64_t start = 0, size = 0, symbols = 0;
  };
  std::string folder, machine;
  std::string kernel; ///< its release; empty if it is not known to be Linux
  std::string place;  ///< where it stands; safe to print
  uint64_t memory = 0;
  bool is_waiting = false; ///< for a command
  bool has_symbolic_hardware = false;
  std::vector<std::string> devices;
  std::vector<Part> modules;
  std::vector<Task> processes;
};

void make_snapshot(const SnapshotOptions& options, const StopFlag& stop);
/// The folder of a guest with Debian's kernel and no program, which is made once.
std::string default_snapshot(const std::string& cache_folder, const StopFlag& stop);
Description describe(const std::string& snapshot);
/// Writes clew/guest.h, and clew-guest for a guest of the user's own.
void write_guest_files(const std::string& folder, const std::string& cache_folder, const StopFlag& stop);

/// Where the agent enters the kernel when it has no command: the default `start` for a `call` there.
inline constexpr std::string_view kernel_entry = "__x64_sys_getpgid";

/// Puts `launch` in the snapshot's machine. If it has no program, it gets the snapshot's, or else the kernel.
Launch in_machine(const std::string& snapshot, Launch launch = {});
/// Makes the guest's marks symbolic, and standard input too if the program has no other input.
void add_default_input(Launch& launch);

/// Runs a concrete launch in QEMU, up to its end or to a goal.
Replay run_in_qemu(const Launch& launch, const Goals& goals, std::optional<double> seconds,
                   const StopFlag& stop, const std::function<void(std::string_view)>& on_output = nullptr);
/// As `solve`, but an answer that misses the goal in QEMU is none, and the search goes on.
Solution solve_and_confirm(Launch launch, const Goals& goals, const EngineOptions& options, StopFlag& stop);
/// Whether QEMU comes to the goal too. It throws nothing: what keeps QEMU from trying is in the result.
Confirmation confirm(const Launch& answer, const Goals& goals, const StopFlag& stop);

} // namespace clew::vm
