// What an address space does only with paging.
#include "memory/address_space.h"
#include "memory/tlb.h"

#include <stdexcept>

namespace clew {

void AddressSpace::set_paging(const Paging& paging) {
  Paging same_tables = paging;
  if (paging_) same_tables.root = paging_->root, same_tables.is_privileged = paging_->is_privileged;
  if (link_.tlb) {
    if (same_tables != paging_)
      link_.tlb->forget_all();
    else if (paging.root != paging_->root)
      link_.tlb->forget_local();
    link_.tlb->select_bank(paging.is_privileged);
  }
  paging_ = paging;
}

void AddressSpace::forget_route(uint64_t address) const {
  if (link_.tlb) link_.tlb->forget_route(page_of(address));
}

void AddressSpace::forget_local_routes() const {
  if (link_.tlb) link_.tlb->forget_local();
}

Route AddressSpace::route(uint64_t address, uint8_t access) const {
  // A guest need not announce that a page allows more than it did.
  if (const Route* recent = link_.tlb ? link_.tlb->recent_route(page_of(address)) : nullptr;
      recent && recent->allows(access, paging_->is_privileged) && (recent->marked & access) == access)
    return *recent;
  const Route found = walk_tables(*this, *paging_, address);
  if (link_.tlb && found.end == Route::End::Page) link_.tlb->keep_route(page_of(address), found);
  return found;
}

bool AddressSpace::leads_to_ram(const Route& route, uint8_t access) const {
  return route.allows(access, paging_->is_privileged) && mappings_->find(route.frame) != nullptr;
}

std::optional<uint64_t> AddressSpace::physical_address(uint64_t address) const {
  const Route found = route(address);
  if (found.end != Route::End::Page) return std::nullopt;
  return found.frame - physical_window + offset_in_page(address);
}

uint64_t AddressSpace::translated(uint64_t address) const {
  if (is_physical(address)) return address;
  const Route found = route(address);
  return (found.end == Route::End::Page ? found.frame : nowhere) + offset_in_page(address);
}

uint64_t AddressSpace::translated_for_writing(uint64_t address) const {
  const uint64_t place = translated(address);
  if (!mappings_->find(place)) throw std::logic_error("a write to a page that is not in RAM");
  return place;
}

uint64_t AddressSpace::accessible_pages(uint64_t address, uint64_t size, uint8_t access) const {
  uint64_t done = 0;
  while (done < size && leads_to_ram(route(address + done, access), access))
    done += page_size - offset_in_page(address + done);
  return std::min(done, size);
}

std::optional<uint64_t> AddressSpace::device_address(uint64_t address, Access access) const {
  const Route found = route(address, access);
  if (!found.allows(access, paging_->is_privileged) || mappings_->find(found.frame)) return std::nullopt;
  return found.frame - physical_window + offset_in_page(address);
}

void AddressSpace::mark(uint64_t page, Route& route, Access access) {
  if ((route.marked & access) != 0) return;
  mark_route(*this, route, access);
  if (link_.tlb) link_.tlb->keep_route(page, route);
}

void AddressSpace::mark_used(uint64_t address, uint64_t size, Access access) {
  for (uint64_t done = 0; done < size; done += page_size - offset_in_page(address + done))
    if (Route found = route(address + done, access); found.end == Route::End::Page)
      mark(page_of(address + done), found, access);
}

std::vector<std::pair<uint64_t, uint64_t>>
AddressSpace::accessible_ranges(uint64_t first, uint64_t last, Access access, size_t steps) const {
  constexpr uint64_t upper_half = ~low_mask(47);
  std::vector<std::pair<uint64_t, uint64_t>> ranges;
  for (uint64_t at = page_of(first); steps > 0; --steps) {
    const Route found = walk_tables(*this, *paging_, at);
    const uint64_t rest = (~at & low_mask(found.size_bits)) + 1;
    const uint64_t in_ram =
        found.allows(access, paging_->is_privileged) ? mappings_->accessible(found.frame, rest, 0) : 0;
    const uint64_t size = found.end == Route::End::NonCanonical          ? upper_half - at
                          : in_ram != 0                                  ? in_ram
                          : found.allows(access, paging_->is_privileged) ? page_size
                                                                         : rest;
    if (in_ram != 0 && !ranges.empty() && ranges.back().second + 1 == at)
      ranges.back().second += size;
    else if (in_ram != 0)
      ranges.emplace_back(at, at + size - 1);
    if (size > last - at) break;
    at += size;
  }
  return ranges;
}

bool AddressSpace::enter_route_in_tlb(uint64_t page, Access access, bool with_shadow) {
  Route found = route(page, access);
  if (!leads_to_ram(found, access)) return false;
  mark(page, found, access);
  if (!enter_frame_in_tlb(page, found.frame, access, with_shadow)) return false;
  link_.tlb->set_route(page, found);
  return true;
}

} // namespace clew
