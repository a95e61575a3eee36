// Address translation through the guest's own page tables, in x86-64's format of four levels.
#pragma once

#include "memory/page.h"

#include <array>

namespace clew {

class AddressSpace;

/// Where an address space with paging keeps physical memory. No guest can name these addresses, and the host
/// reads and writes them untranslated.
inline constexpr uint64_t physical_window = uint64_t{0x7e00} << 48, physical_size = uint64_t{1} << 40;
constexpr bool is_physical(uint64_t address) { return address - physical_window < physical_size; }
constexpr bool is_canonical(uint64_t address) { return (address + (uint64_t{1} << 47)) >> 48 == 0; }

/// All that decides how an address is translated, besides the tables.
struct Paging {
  uint64_t root = 0; ///< the physical address of the top table
  bool is_privileged = true;
  bool protects_writes = true; ///< whether read-only pages are so to privileged code
  bool has_no_execute = true;
  bool has_global_pages = true;
  bool bars_user_code = false; ///< whether privileged code may not run in a user's page
  bool operator==(const Paging&) const = default;
};

/// Where a virtual page leads.
struct Route {
  enum class End : uint8_t {
    Page,
    Absent,
    Malformed, ///< an entry has a reserved bit
    Symbolic,  ///< the last of `entries` is
    NonCanonical,
  };
  End end = End::NonCanonical;
  std::array<uint8_t, 2> allowed{}; ///< `Access` bits, for a user and for privileged code
  uint8_t marked = 0;               ///< those that need no further accessed or dirty bit
  uint8_t size_bits = page_bits;    ///< of the aligned range that the last entry stands for
  uint8_t depth = 0;
  bool is_global = false;
  uint64_t frame = 0;                ///< in the window, as are the entries
  std::array<uint64_t, 4> entries{}; ///< `depth` of them

  bool allows(uint8_t access, bool is_privileged) const {
    return end == End::Page && (allowed[is_privileged] & access) == access;
  }
};

Route walk_tables(const AddressSpace& memory, const Paging& paging, uint64_t address);
/// Sets the accessed and dirty bits of a route that ends at a page.
void mark_route(AddressSpace& memory, Route& route, Access access);

} // namespace clew
