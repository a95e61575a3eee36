#pragma once

#include "ir/block.h"
#include "memory/page.h"
#include "term/value.h"

#include <string>

namespace clew {

/// Steers one machine for a script, which starts in the middle of a program and steps it block by block. Such
/// a machine defers all but a few numbers of what it makes concrete, and pauses before a symbolic jump.
class Steward {
public:
  virtual ~Steward() = default;

  /// The bytes are about to be accessed, which not all of them allow. May map them.
  virtual void provide(uint64_t address, uint64_t size, Access access) = 0;
  /// The address to use in place of a symbolic one. May limit the path, and does not fork.
  virtual Value settle(Value address, unsigned size, Access access) = 0;
  /// Whether the byte is one that nobody has written.
  virtual bool is_undefined(Value byte) const = 0;
  /// The guest opens a file that is not there. Returns whether it has been made.
  virtual bool provide_file(const std::string& path) = 0;
  /// The block is about to run. Returns how many of its bytes to interpret, or 0 to let it run freely.
  virtual size_t admit(const ir::Block& block) = 0;

  /// While it is set, the machine pauses after each hook and block.
  bool pauses = false;
  /// The machine sets it when it defers the other numbers that a value could be.
  bool has_fixed_number = false;
};

} // namespace clew
