#include "memory/paging.h"

#include "memory/address_space.h"

namespace clew {
namespace {

constexpr uint64_t present = 1, writable = 2, for_user = 4, accessed = 0x20, dirty = 0x40, large = 0x80,
                   global = 0x100, no_execute = uint64_t{1} << 63;
constexpr unsigned index_bits = 9, top_bits = 39;
constexpr uint64_t frame_bits = physical_size - page_size, past_physical = low_mask(52) & -physical_size;

bool is_malformed(uint64_t entry, unsigned size_bits, const Paging& paging) {
  constexpr unsigned past_attribute = 13;
  if ((entry & past_physical) != 0 || (!paging.has_no_execute && (entry & no_execute) != 0)) return true;
  return size_bits > page_bits && (entry & large) != 0 &&
         (size_bits == top_bits || (entry & low_mask(size_bits)) >> past_attribute != 0);
}

} // namespace

Route walk_tables(const AddressSpace& memory, const Paging& paging, uint64_t address) {
  Route route;
  if (!is_canonical(address)) return route;
  const auto end = [&](Route::End how) { return route.end = how, route; };
  uint64_t entry = paging.root, in_all = ~uint64_t{0}, in_any = 0;
  for (route.size_bits = top_bits;; route.size_bits -= index_bits) {
    const uint64_t place =
        physical_window + (entry & frame_bits) + 8 * (address >> route.size_bits & low_mask(index_bits));
    route.entries[route.depth++] = place;
    const Value held = memory.read(place, 8);
    if (held.is_symbolic()) return end(Route::End::Symbolic);
    entry = held.number();
    if ((entry & present) == 0) return end(Route::End::Absent);
    if (is_malformed(entry, route.size_bits, paging)) return end(Route::End::Malformed);
    in_all &= entry;
    in_any |= entry;
    if (route.size_bits == page_bits || (entry & large) != 0) break;
  }
  const uint64_t within = low_mask(route.size_bits);
  route.frame = physical_window + (entry & frame_bits & ~within) + page_of(address & within);
  route.is_global = paging.has_global_pages && (entry & global) != 0;
  if ((in_all & accessed) != 0) route.marked = Read | Execute | ((entry & dirty) != 0 ? Write : 0);
  const uint8_t access =
      Read | ((in_all & writable) != 0 ? Write : 0) | ((in_any & no_execute) != 0 ? 0 : Execute);
  const bool is_for_user = (in_all & for_user) != 0;
  route.allowed[0] = is_for_user ? access : 0;
  route.allowed[1] =
      (access | (paging.protects_writes ? 0 : Write)) & ~(is_for_user && paging.bars_user_code ? Execute : 0);
  return end(Route::End::Page);
}

void mark_route(AddressSpace& memory, Route& route, Access access) {
  for (unsigned level = 0; level < route.depth; ++level) {
    const Value entry = memory.read(route.entries[level], 1);
    const Value marked = entry | (accessed | (access == Write && level + 1 == route.depth ? dirty : 0));
    if (marked != entry) memory.write(route.entries[level], marked);
  }
  route.marked |= Read | Execute | access;
}

} // namespace clew
