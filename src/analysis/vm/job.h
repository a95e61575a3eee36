// What the guest's agent is handed, whether Clew or QEMU runs it. guests/job.h has the guest's side.
#pragma once

#include "analysis/vm/guest_files.h"
#include "analysis/vm/snapshot.h"
#include "os/input/input_list.h"

namespace clew::vm {

struct Item {
  uint32_t kind = 0;
  uint32_t mode = 0;
  std::string name;
  std::string bytes;
  std::optional<InputId> symbolic; ///< in place of `bytes`
  uint64_t room = 0;
  auto fields() { return std::tie(kind, mode, name, bytes, symbolic, room); }

  /// As a `clew_item`.
  std::string description() const;
};

/// The launch's program and mounts, which come first. Throws `UserError`, also if the snapshot takes no
/// command and the launch has one.
std::vector<Item> host_items(const Launch& launch, const Snapshot& snapshot);
/// Its command and inputs.
std::vector<Item> input_items(const Launch& launch, const Snapshot& snapshot);

inline constexpr uint64_t longest_mark_name = 256;
/// Which of the `given` names a mark takes in a concrete run, after the `earlier` marks. With none, it leaves
/// the memory as it is.
std::optional<size_t> marked_input(std::span<const std::string> given, std::span<const std::string> earlier,
                                   const std::string& name);

/// Such as "SIGSEGV".
std::string signal_text(int signal);

} // namespace clew::vm
