#pragma once

#include "memory/paging.h"

#include <bitset>
#include <vector>

namespace clew {

/// Maps recently used guest pages to host memory, for the interpreter and for generated code. A whole machine
/// has a bank for each privilege, so that a system call forgets nothing.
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
    uint64_t frame; ///< with paging
    bool listed, listed_as_local, is_global;
  };
  /// With paging, which version of its code a page is known to hold. Generated code checks that.
  struct CodeEntry {
    uint64_t page, frame;
    uint32_t version; ///< 0 for none
    bool listed, listed_as_local, is_global;
  };
  static constexpr unsigned entry_count = 4096;
  static constexpr uint64_t no_page = 1;

  Tlb();
  Tlb(const Tlb&) = delete;
  Tlb& operator=(const Tlb&) = delete;
  ~Tlb();

  void select_bank(bool is_privileged) {
    first_ = is_privileged ? entry_count : 0;
    entries_ = tables_->entries + first_;
  }
  const Entry* entries() const { return entries_; }
  const Entry& entry(uint64_t address) const { return entries_[index_of(address)]; }
  const CodeEntry& code_entry(uint64_t page) const { return tables_->code[code_index_of(page)]; }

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
  /// In the bank that is selected.
  void forget(uint64_t page);
  void forget_writes();
  void forget_all();

  // The rest is only for paging.

  /// Says how the page that has just been entered was found.
  void set_route(uint64_t page, const Route& route);
  void enter_code(uint64_t page, const Route& route, uint32_t version);
  /// For accesses that the entries cannot serve. Null if it is not at hand.
  Route* recent_route(uint64_t page) {
    RecentRoute& recent = routes_[(page >> page_bits) % routes_.size()];
    return recent.page == page ? &recent.route : nullptr;
  }
  void keep_route(uint64_t page, const Route& route) {
    routes_[(page >> page_bits) % routes_.size()] = {page, route};
  }
  /// In both banks, and with all of a large page that holds it.
  void forget_route(uint64_t page);
  /// All but global pages.
  void forget_local();
  /// The data of every page that leads there.
  void forget_frame(uint64_t frame);
  /// The same for code. Returns whether there was any.
  bool forget_code(uint64_t frame);

private:
  struct Tables {
    Entry entries[2 * entry_count];
    CodeEntry code[2 * entry_count];
  };
  /// The entries that may be in use, so that forgetting costs no more than entering did.
  struct Usage {
    std::vector<uint16_t> all, local;
    std::bitset<1 << 15> frames; ///< by their low bits
    template <class Listed>
    void add_route(Listed& entry, unsigned index, const Route& route);
    bool may_have(uint64_t frame) const { return frames[(frame >> page_bits) % frames.size()]; }
  };
  struct RecentRoute {
    uint64_t page = no_page;
    Route route;
  };

  static unsigned index_of(uint64_t address) { return (address >> page_bits) % entry_count; }
  /// Neighbours never collide, and nor do most pages at one offset in two regions.
  unsigned code_index_of(uint64_t page) const {
    return first_ + ((page >> page_bits) + (page >> 24) * 1237) % entry_count;
  }
  static uint8_t* host(const Entry& entry, uint64_t address) {
    return reinterpret_cast<uint8_t*>(entry.to_host + address);
  }
  void note_size(uint64_t page, const Route& route);
  void forget_recent_routes();

  Tables* tables_;
  Entry* entries_;
  unsigned first_ = 0; ///< the index of the selected bank
  Usage data_, code_;
  std::vector<uint32_t> large_regions_; ///< the gigabytes in which a large page has been entered
  std::array<RecentRoute, 16> routes_;
  bool is_paged_ = false; ///< whether any route has been set since all was forgotten
};

} // namespace clew
