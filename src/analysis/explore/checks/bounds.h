// Which object an access is meant for, and whether it stays inside.
#pragma once

#include "analysis/explore/checks/code_map.h"
#include "analysis/explore/checks/heap.h"

namespace clew {

struct MemoryObject {
  enum class Kind : uint8_t {
    Heap,
    Global,
    Local,
    Frame, ///< all the stack between two return addresses
  };
  Kind kind;
  uint64_t start;
  Value size;
  std::string_view name;
  const HeapBlock* block = nullptr;

  bool is_variable() const { return kind == Kind::Global || kind == Kind::Local; }
  /// For what is not on the heap.
  uint64_t end() const { return start + size.number(); }
};

struct MemoryUse {
  Value address, size;
  Access access;
  std::string_view function; ///< of a library, which does it for the program
  uint64_t slack = 0;        ///< how far past the end it may go
};

class BoundsCheck {
public:
  BoundsCheck(Machine& machine, const CodeMap& code, const std::optional<Claim>& claim)
      : machine_(machine), code_(code), claim_(claim) {}

  /// On the heap, the margins of a block count as its own.
  std::optional<MemoryObject> object_at(uint64_t address) const;
  /// The object that a search has claimed an address to be meant for, at this step.
  std::optional<MemoryObject> claimed_object(uint64_t address) const;

  /// The local variable that a pointer to `address` must have come from, if the address is past its end.
  std::optional<MemoryObject> overrun_local(uint64_t address) const;

  void check_inside(const MemoryUse& use, const MemoryObject& object) const;
  /// Finds the object itself, or else makes sure that the access meets no margin of the heap.
  void check(const MemoryUse& use) const;
  /// Of a concrete write by the program or its library.
  void check_stack_write(uint64_t address, uint64_t size, bool is_by_program) const;
  /// Of a write by the library, which must stay in the variables that it was given.
  void check_receivers(const MemoryUse& use) const;

private:
  std::optional<MemoryObject> on_stack(uint64_t address) const;
  std::optional<MemoryObject> object_for(Value address, uint64_t base) const;
  bool chooses_object(uint64_t base, Value addend) const;
  void check_choices(const MemoryUse& use, uint64_t base, Value choice) const;
  Value is_outside(const MemoryUse& use, const MemoryObject& object) const;
  Finding finding_for(const MemoryUse& use, const MemoryObject& object) const;
  void check_scattered(const MemoryUse& use) const;

  Machine& machine_;
  const CodeMap& code_;
  const std::optional<Claim>& claim_;
};

/// The address that DWARF counts a function's variables from.
uint64_t frame_address(const Arch& arch, const CallRecord& call);

} // namespace clew
