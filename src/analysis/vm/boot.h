#pragma once

#include "analysis/vm/qemu/qemu.h"
#include "analysis/vm/vm.h"

namespace clew::vm {

/// What boots the guest that `options` ask for. Its initramfs is written to `archive`. Throws `UserError`.
Qemu::Start prepare_boot(const SnapshotOptions& options, const std::string& archive, const StopFlag& stop);

} // namespace clew::vm
