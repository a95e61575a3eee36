#pragma once

#include "cpu/machine.h"

#include <map>

namespace clew {

/// Bytes outside the guest's memory, any of which may be symbolic.
class GuestBytes {
public:
  GuestBytes() = default;
  explicit GuestBytes(std::string bytes) : numbers_(std::move(bytes)) {}
  /// Throws `MemoryFault`, as `store` does.
  static GuestBytes load(Machine& machine, uint64_t address, size_t size);
  /// Whatever their protection, and as they are.
  static GuestBytes copied(const AddressSpace& memory, uint64_t address, size_t size);
  void store(Machine& machine, uint64_t address) const;
  /// Whatever the protection there.
  void restore(AddressSpace& memory, uint64_t address) const;

  size_t size() const { return numbers_.size(); }
  bool is_concrete() const { return terms_.empty(); }
  /// With 0 in place of each symbolic byte.
  const std::string& numbers() const { return numbers_; }
  std::vector<Value> values() const;
  GuestBytes slice(size_t offset, size_t count) const;

  void resize(size_t size);
  /// Grows as needed.
  void overwrite(size_t offset, const GuestBytes& bytes);
  void append(const GuestBytes& bytes) { overwrite(size(), bytes); }
  /// The bytes of `value`, lowest first.
  void append(Value value);

  /// Bytes that differ become symbolic.
  bool merge(const GuestBytes& other, Value guard);

private:
  std::string numbers_;
  std::map<size_t, Value> terms_;

public:
  auto fields() { return std::tie(numbers_, terms_); }
};

/// Stores the first `count` of `text`, then `suffix`. Where that is not known to reach a byte, the old one
/// may stay.
void store_prefix(Machine& machine, uint64_t address, std::span<const Value> text, Value count,
                  std::string_view suffix = {});

} // namespace clew
