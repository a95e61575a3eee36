#pragma once

#include "analysis/vm/qemu/migration.h"
#include "os/machine/saved_machine.h"

namespace clew::vm {

/// Throws `UserError` unless the devices are those of a PC with one x86-64 CPU that QEMU has emulated.
pc::SavedMachine machine_of(std::span<const SavedDevice> devices, std::shared_ptr<const Blob> memory);

} // namespace clew::vm
