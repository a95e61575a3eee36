// A stopped machine on disk. See docs/machines.md for the files of its folder.
#pragma once

#include "analysis/vm/qemu/qemu.h"
#include "os/machine/saved_machine.h"

namespace clew::vm {

struct Snapshot {
  /// Throws `UserError` if it is missing, truncated or of another format.
  static Snapshot open(const std::string& folder);
  /// Whether its manifest says so, whatever its format.
  static bool is_one(const std::string& folder);
  /// Of a folder that has only QEMU's stream so far, which errors call `name`. Writes the memory.
  static Snapshot unpack(const std::string& folder, std::string_view name);
  void write_manifest() const;

  /// Throws `UserError` if the CPU is not one that QEMU has emulated for a PC.
  pc::SavedMachine machine() const;

  static std::string state_file(const std::string& folder) { return folder + "/qemu-state"; }
  std::string manifest_file() const { return folder + "/manifest"; }
  std::string memory_file() const { return folder + "/memory"; }
  std::string kernel_file() const { return folder + "/vmlinux"; }
  std::string program_folder() const { return folder + "/program"; } ///< which has its libraries too
  std::string program_file() const { return program_folder() + '/' + program; }

  std::string folder;
  Hardware hardware;
  uint64_t state_size = 0;
  uint64_t devices_at = 0; ///< in the stream
  uint64_t identity = 0;   ///< tells it from other snapshots
  std::string program;     ///< the name of the user's, if it has one
  bool is_waiting = false; ///< whether its agent is yet to be given a command
  bool has_symbolic_hardware = false;
};

} // namespace clew::vm
