#pragma once

#include "os/linux/abi/abi.h"

namespace clew {

/// What most architectures have, for a family to change.
Abi common_abi(const Arch& arch);
/// The calls of the architectures that came after 2011.
extern const std::string_view generic_calls;
/// ARM and AArch64 number their open flags alike.
void use_arm_open_flags(Abi& abi);

Abi x86_abi(const Arch& arch);
Abi aarch64_abi(const Arch& arch);
Abi arm_abi(const Arch& arch);
Abi mips_abi(const Arch& arch);
Abi powerpc_abi(const Arch& arch);
Abi riscv_abi(const Arch& arch);
Abi s390x_abi(const Arch& arch);

} // namespace clew
