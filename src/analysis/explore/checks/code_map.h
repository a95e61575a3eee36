#pragma once

#include "analysis/explore/checks/unnamed_heap.h"
#include "analysis/platform.h"

#include <set>

namespace clew {

/// Whose code lies where, and the program's variables. Every run of one analysis has the same layout, so the
/// first fills this in, before it forks.
class CodeMap {
public:
  explicit CodeMap(const Platform& platform) : platform_(platform) {}

  /// Call it for all new code. Returns whether the libraries are loaded.
  bool update(Machine& machine);

  enum class Owner : uint8_t {
    Program, ///< with the libraries that it is linked to, but for the next
    Library, ///< of C or C++, or one that is loaded later
    Loader,
  };
  Owner owner(uint64_t pc) const;
  bool is_program(uint64_t pc) const { return owner(pc) == Owner::Program; }
  /// Whether `pc` is in the few instructions that start the C library.
  bool is_entry_code(uint64_t pc) const;
  const std::vector<Module>& own_modules() const { return own_; }
  /// Those in which the functions of the libraries are, if they have names.
  const std::vector<Module>& libraries() const { return libraries_; }
  bool is_static() const { return is_static_; }
  /// Not so in Go, which moves its stacks.
  bool has_plain_stacks() const { return has_plain_stacks_; }

  const FrameLayout* frame_at(uint64_t pc) const;
  /// Unoptimised x86 code shows each place in its frame that it makes a pointer to. Any thread may add one.
  void expose(const FrameLayout& frame, int64_t offset) const;
  /// The last of those that is not past `offset`.
  std::optional<int64_t> exposed_before(const FrameLayout& frame, int64_t offset) const;

  struct Global {
    uint64_t start, end;
    std::string_view name;
  };
  const Global* global_at(uint64_t address) const;

  /// Whether there is a C library whose functions have no names.
  bool has_unnamed_library() const {
    return is_static_ && libraries_.empty() && has_plain_stacks_ && platform_.system() && !excluded_.empty();
  }
  UnnamedHeap unnamed_heap;

private:
  void fill(Machine& machine);
  void add_globals(const Module& module);

  const Platform& platform_;
  bool is_filled_ = false, is_static_ = false, seeks_library_ = false, has_plain_stacks_ = true;
  std::vector<Module> own_, libraries_;
  std::vector<AddressRange> excluded_; ///< from the own modules
  std::vector<Global> globals_;        ///< disjoint, by address
  mutable std::mutex mutex_;
  mutable std::set<std::pair<const FrameLayout*, int64_t>> exposed_;
};

} // namespace clew
