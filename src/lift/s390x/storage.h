// Instructions on two strings of bytes in storage.
#pragma once

#include "lift/guest.h"

namespace clew::lift::s390x {

/// The low bits of the slot `step`. Above them lies the instruction that an `execute` has fetched.
enum class Phase : uint8_t { Start, Words, Bytes };

struct StorageInstruction {
  uint8_t opcode;
  ir::Expr target, source;
  ir::Expr length; ///< from 1 to 256
  uint64_t step;   ///< as the block assumes it
  uint64_t following;
};

constexpr bool is_storage_opcode(uint8_t opcode) {
  return opcode == 0xd2 || (opcode >= 0xd4 && opcode <= 0xd7);
}

/// `mvc`, `nc`, `clc`, `oc` or `xc`. Whatever must not be repeated is done in steps of one store each, and
/// each step ends its block.
void lift_storage(Guest& guest, const StorageInstruction& instruction);

/// The register plus the displacement of twelve bits that two bytes name.
ir::Expr storage_address(Guest& guest, const uint8_t* field);

} // namespace clew::lift::s390x
