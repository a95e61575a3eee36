#pragma once

#include "memory/page.h"

#include <vector>

namespace clew {

/// Maps recently used guest pages to host memory, for the interpreter and for generated code.
class Tlb {
public:
  /// A tag is the guest page's address while the entry allows that access.
  struct alignas(64) Entry {
    uint64_t read_tag;
    uint64_t write_tag;
    uintptr_t to_host; ///< added to a guest address
    /// The same, for code that first checks the shadow: a byte that is non-zero where the guest's is
    /// symbolic.
    uint64_t checked_read_tag;
    uint64_t checked_write_tag;
    uintptr_t to_shadow;
    bool listed;
  };
  static constexpr unsigned entry_count = 4096;
  static constexpr uint64_t no_page = 1;

  Tlb();
  Tlb(const Tlb&) = delete;
  Tlb& operator=(const Tlb&) = delete;
  ~Tlb();

  const Entry* entries() const { return entries_; }
  const Entry& entry(uint64_t address) const { return entries_[index_of(address)]; }

  /// Where the bytes lie on the host if they are known to be concrete and readable, or else null.
  /// Matching the last byte's page against the first byte's entry rejects an access that spans two.
  const uint8_t* readable(uint64_t address, unsigned size) const {
    const Entry& found = entry(address);
    return found.read_tag == page_of(address + size - 1) ? host(found, address) : nullptr;
  }
  uint8_t* writable(uint64_t address, unsigned size) const {
    const Entry& found = entry(address);
    return found.write_tag == page_of(address + size - 1) ? host(found, address) : nullptr;
  }

  /// `shadow` is null for a page without symbolic bytes.
  void enter(uint64_t page, const uint8_t* bytes, const uint8_t* shadow, bool writable);
  void forget(uint64_t page);
  void forget_writes();
  void forget_all();

private:
  static unsigned index_of(uint64_t address) { return (address >> page_bits) % entry_count; }
  static uint8_t* host(const Entry& entry, uint64_t address) {
    return reinterpret_cast<uint8_t*>(entry.to_host + address);
  }

  Entry* entries_;
  std::vector<uint16_t> used_; ///< so that forgetting costs no more than entering did
};

} // namespace clew
