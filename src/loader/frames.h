#pragma once

#include "loader/image.h"

#include <map>

namespace clew {

/// The variables that DWARF puts at fixed places in the frames of a file's functions.
class FrameTable {
public:
  explicit FrameTable(const Blob& file);

  const FrameLayout* at(uint64_t address) const;

private:
  class Reader;
  struct Stretch {
    uint64_t start;
    size_t function;
  };

  std::vector<FrameLayout> functions_;
  std::map<uint64_t, Stretch> code_; ///< by its end
};

} // namespace clew
