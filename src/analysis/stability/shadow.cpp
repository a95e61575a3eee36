#include "analysis/stability/shadow.h"

#include <algorithm>
#include <utility>

namespace clew::tracing {

OriginSet Origins::set_of(std::vector<uint32_t> members) {
  const auto [entry, is_new] = set_numbers_.try_emplace(members, sets_.size());
  if (!is_new) return entry->second;
  Set& set = sets_.emplace_back(Set{std::move(members)});
  for (const uint32_t member : set.members) {
    set.is_open = set.is_open || origins_[member].is_open;
    set.kinds |= 1 << static_cast<unsigned>(origins_[member].kind);
  }
  return entry->second;
}

OriginSet Origins::only(const Origin& origin) {
  const auto [entry, is_new] =
      numbers_.try_emplace({origin.kind, origin.name, origin.is_open}, origins_.size());
  if (is_new) origins_.push_back(origin);
  if (origin.site != 0) origins_[entry->second].site = origin.site;
  return set_of({entry->second});
}

OriginSet Origins::join(OriginSet a, OriginSet b) {
  if (a == b || a == 0 || b == 0) return a | b;
  const auto [entry, is_new] = joins_.try_emplace(uint64_t{std::min(a, b)} << 32 | std::max(a, b));
  if (!is_new) return entry->second;
  std::vector<uint32_t> members;
  std::ranges::set_union(sets_[a].members, sets_[b].members, std::back_inserter(members));
  return entry->second = set_of(std::move(members));
}

OriginSet Origins::closed(OriginSet set) {
  if (!is_open(set)) return set;
  if (!sets_[set].closed) {
    std::vector<uint32_t> members = sets_[set].members;
    std::erase_if(members, [&](uint32_t member) { return origins_[member].is_open; });
    const OriginSet rest = set_of(std::move(members));
    sets_[set].closed = rest;
  }
  return *sets_[set].closed;
}

OriginSet Origins::settled(OriginSet set) {
  if (!is_open(set)) return 0;
  if (!sets_[set].settled) {
    OriginSet all = 0;
    for (const std::vector<uint32_t> members = sets_[set].members; const uint32_t member : members)
      if (Origin twin = origins_[member]; std::exchange(twin.is_open, false)) all = join(all, only(twin));
    sets_[set].settled = all;
  }
  return *sets_[set].settled;
}

OriginSet Origins::without(OriginSet set, Cause::Kind kind) {
  if ((sets_[set].kinds >> static_cast<unsigned>(kind) & 1) == 0) return set;
  if (sets_[set].members.size() == 1) return 0;
  std::vector<uint32_t> members = sets_[set].members;
  std::erase_if(members, [&](uint32_t member) { return origins_[member].kind == kind; });
  return set_of(std::move(members));
}

std::vector<const Origin*> Origins::members(OriginSet set) const {
  std::vector<const Origin*> members;
  for (const uint32_t member : sets_[set].members) members.push_back(&origins_[member]);
  return members;
}

Cell* ShadowMemory::own_cells(uint64_t address) {
  Page& page = page_at(address);
  if (page.cells.empty()) page.cells.assign(page_size, page.all);
  return &page.cells[offset_in_page(address)];
}

Cells ShadowMemory::read(uint64_t address, unsigned size) {
  Cells cells{};
  const Page* page = &page_at(address);
  if (page->cells.empty() && page->all == 0 && offset_in_page(address) + size <= page_size) return cells;
  for (unsigned i = 0; i < size; ++i, ++address) {
    if (offset_in_page(address) == 0) page = &page_at(address);
    cells[i] = page->cells.empty() ? page->all : page->cells[offset_in_page(address)];
  }
  return cells;
}

void ShadowMemory::write(uint64_t address, unsigned size, const Cells& cells) {
  if (offset_in_page(address) + size > page_size) {
    for (unsigned i = 0; i < size; ++i) *own_cells(address + i) = cells[i];
  } else if (const Page& page = page_at(address); !page.cells.empty() || page.all != 0 || !is_clean(cells)) {
    Cell* const own = own_cells(address);
    for (unsigned i = 0; i < size; ++i) own[i] = cells[i];
  }
}

void ShadowMemory::fill(uint64_t address, uint64_t size, Cell cell) {
  for (uint64_t part = 0; size != 0; address += part, size -= part) {
    part = std::min(size, page_size - offset_in_page(address));
    if (Page& page = page_at(address); part == page_size)
      page = {cell};
    else if (!page.cells.empty() || page.all != cell)
      std::fill_n(own_cells(address), part, cell);
  }
}

void ShadowMemory::copy(uint64_t to, uint64_t from, uint64_t size) {
  for (uint64_t done = 0; done < size && to != from; done += 8) {
    const unsigned part = std::min<uint64_t>(8, size - done);
    const uint64_t offset = to < from ? done : size - done - part;
    write(to + offset, part, read(from + offset, part));
  }
}

} // namespace clew::tracing
