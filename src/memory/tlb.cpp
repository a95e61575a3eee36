#include "memory/tlb.h"

#include <algorithm>
#include <new>
#include <sys/mman.h>
#include <utility>

namespace clew {
namespace {

constexpr Tlb::Entry empty_entry = {Tlb::no_page, Tlb::no_page, 0, Tlb::no_page, Tlb::no_page};
const uint8_t clear_shadow[page_size] = {};

void* map_table(size_t size, int extra_flags) {
  return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | extra_flags, -1, 0);
}

void clear(Tlb::Entry& entry) {
  entry.read_tag = entry.write_tag = entry.checked_read_tag = entry.checked_write_tag = Tlb::no_page;
}

void clear(Tlb::CodeEntry& entry) { entry.version = 0; }

uint32_t region_of(uint64_t address) { return address >> 30; }

} // namespace

Tlb::Tlb() {
  void* table = MAP_FAILED;
#ifdef MAP_32BIT
  // At a low address, generated code reaches the table without spending a register on it.
  table = map_table(sizeof(Tables), MAP_32BIT);
#endif
  if (table == MAP_FAILED) table = map_table(sizeof(Tables), 0);
  if (table == MAP_FAILED) throw std::bad_alloc();
  tables_ = static_cast<Tables*>(table);
  for (const bool is_privileged : {true, false}) {
    select_bank(is_privileged);
    // Zero tags name page 0, which only these two entries are ever asked about.
    entries_[0] = entries_[entry_count - 1] = empty_entry;
  }
}

Tlb::~Tlb() { munmap(tables_, sizeof(Tables)); }

void Tlb::enter(uint64_t page, const uint8_t* bytes, const uint8_t* shadow, bool writable) {
  Entry& entry = entries_[index_of(page)];
  if (!entry.listed) data_.all.push_back(first_ + index_of(page));
  const uint64_t write_tag = writable ? page : no_page;
  entry = {.read_tag = shadow ? no_page : page,
           .write_tag = shadow ? no_page : write_tag,
           .to_host = reinterpret_cast<uintptr_t>(bytes) - page,
           .checked_read_tag = page,
           .checked_write_tag = write_tag,
           .to_shadow = reinterpret_cast<uintptr_t>(shadow ? shadow : clear_shadow) - page,
           .listed = true,
           .listed_as_local = entry.listed_as_local};
}

void Tlb::forget(uint64_t page) {
  if (Entry& entry = entries_[index_of(page)]; entry.listed) clear(entry);
}

void Tlb::forget_writes() {
  for (const uint16_t index : data_.all)
    tables_->entries[index].write_tag = tables_->entries[index].checked_write_tag = no_page;
}

void Tlb::forget_all() {
  for (const uint16_t index : data_.all) tables_->entries[index] = empty_entry;
  data_.all.clear();
  forget_recent_routes();
  if (!std::exchange(is_paged_, false)) return;
  for (const uint16_t index : code_.all) tables_->code[index] = {};
  for (Usage* usage : {&data_, &code_}) {
    usage->all.clear();
    usage->local.clear();
    usage->frames.reset();
  }
  large_regions_.clear();
}

void Tlb::forget_recent_routes() {
  for (RecentRoute& recent : routes_) recent.page = no_page;
}

template <class Listed>
void Tlb::Usage::add_route(Listed& entry, unsigned index, const Route& route) {
  entry.frame = route.frame;
  entry.is_global = route.is_global;
  frames.set((route.frame >> page_bits) % frames.size());
  if (!route.is_global && !std::exchange(entry.listed_as_local, true)) local.push_back(index);
}

void Tlb::note_size(uint64_t page, const Route& route) {
  is_paged_ = true;
  if (route.size_bits > page_bits &&
      std::ranges::find(large_regions_, region_of(page)) == large_regions_.end())
    large_regions_.push_back(region_of(page));
}

void Tlb::set_route(uint64_t page, const Route& route) {
  data_.add_route(entries_[index_of(page)], first_ + index_of(page), route);
  note_size(page, route);
}

void Tlb::enter_code(uint64_t page, const Route& route, uint32_t version) {
  const unsigned index = code_index_of(page);
  CodeEntry& entry = tables_->code[index];
  if (!std::exchange(entry.listed, true)) code_.all.push_back(index);
  entry.page = page;
  entry.version = version;
  code_.add_route(entry, index, route);
  note_size(page, route);
}

void Tlb::forget_route(uint64_t page) {
  forget_recent_routes();
  if (std::erase(large_regions_, region_of(page)) != 0) {
    for (const uint16_t index : data_.all)
      if (Entry& entry = tables_->entries[index]; region_of(entry.checked_read_tag) == region_of(page))
        clear(entry);
    for (const uint16_t index : code_.all)
      if (CodeEntry& entry = tables_->code[index]; region_of(entry.page) == region_of(page)) clear(entry);
  }
  for (const unsigned bank : {0U, entry_count}) {
    if (Entry& entry = tables_->entries[bank + index_of(page)]; entry.checked_read_tag == page) clear(entry);
    if (CodeEntry& entry = tables_->code[bank + code_index_of(page) - first_]; entry.page == page)
      clear(entry);
  }
}

void Tlb::forget_local() {
  const auto forget_among = [](auto* entries, std::vector<uint16_t>& local) {
    for (const uint16_t index : local) {
      entries[index].listed_as_local = false;
      if (!entries[index].is_global) clear(entries[index]);
    }
    local.clear();
  };
  forget_among(tables_->entries, data_.local);
  forget_among(tables_->code, code_.local);
  forget_recent_routes();
}

void Tlb::forget_frame(uint64_t frame) {
  if (!data_.may_have(frame)) return;
  for (const uint16_t index : data_.all)
    if (tables_->entries[index].frame == frame) clear(tables_->entries[index]);
}

bool Tlb::forget_code(uint64_t frame) {
  if (!code_.may_have(frame)) return false;
  bool had_any = false;
  for (const uint16_t index : code_.all)
    if (CodeEntry& entry = tables_->code[index]; entry.frame == frame && entry.version != 0) {
      clear(entry);
      had_any = true;
    }
  return had_any;
}

} // namespace clew
