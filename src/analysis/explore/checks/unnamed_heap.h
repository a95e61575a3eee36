#pragma once

#include "cpu/machine.h"

#include <map>

namespace clew {

/// Finds glibc's allocator in a stripped static program, by what the functions that the program calls do to
/// test inputs. Thread-safe.
class UnnamedHeap {
public:
  /// The program has just called the function at the pc. Returns the name of each that is known by now.
  std::map<uint64_t, std::string_view> consider(Machine& machine);

private:
  std::mutex mutex_;
  std::vector<uint64_t> seen_;
  size_t tried_ = 0; ///< of those, on a block
  std::optional<uint64_t> allocator_;
  std::map<uint64_t, std::string_view> names_;
};

} // namespace clew
