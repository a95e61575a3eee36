#pragma once

#include "cpu/machine.h"

#include <map>

namespace clew {

/// A register, a part of one or a flag, as a condition names it.
struct NamedRegister {
  enum class Kind : uint8_t { Slot, Flag, Pc };
  Kind kind = Kind::Slot;
  uint8_t width = 1;
  Slot slot = 0;
  uint8_t low_bit = 0;
  uint32_t probe = 0; ///< for a flag: an instruction that copies it to `slot`

  /// May fork.
  Value read(Machine& machine) const;
};

/// Vine's names and the architecture's own.
class RegisterNames {
public:
  explicit RegisterNames(const Arch& arch);
  /// In either case, and with or without "R_". Null if there is none.
  const NamedRegister* find(std::string_view name) const;

private:
  std::map<std::string, NamedRegister> names_;
};

} // namespace clew
