#include "memory/tlb.h"

#include <new>
#include <sys/mman.h>

namespace clew {
namespace {

constexpr size_t table_size = sizeof(Tlb::Entry) * Tlb::entry_count;
constexpr Tlb::Entry empty_entry = {Tlb::no_page, Tlb::no_page, 0, Tlb::no_page, Tlb::no_page, 0, false};
const uint8_t clear_shadow[page_size] = {};

void* map_table(int extra_flags) {
  return mmap(nullptr, table_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | extra_flags, -1, 0);
}

} // namespace

Tlb::Tlb() {
  void* table = MAP_FAILED;
#ifdef MAP_32BIT
  // At a low address, generated code reaches the table without spending a register on it.
  table = map_table(MAP_32BIT);
#endif
  if (table == MAP_FAILED) table = map_table(0);
  if (table == MAP_FAILED) throw std::bad_alloc();
  entries_ = static_cast<Entry*>(table);
  // Zero tags name page 0, which only these two entries are ever asked about.
  entries_[0] = entries_[entry_count - 1] = empty_entry;
}

Tlb::~Tlb() { munmap(entries_, table_size); }

void Tlb::enter(uint64_t page, const uint8_t* bytes, const uint8_t* shadow, bool writable) {
  Entry& entry = entries_[index_of(page)];
  if (!entry.listed) used_.push_back(index_of(page));
  const uint64_t write_tag = writable ? page : no_page;
  entry = {.read_tag = shadow ? no_page : page,
           .write_tag = shadow ? no_page : write_tag,
           .to_host = reinterpret_cast<uintptr_t>(bytes) - page,
           .checked_read_tag = page,
           .checked_write_tag = write_tag,
           .to_shadow = reinterpret_cast<uintptr_t>(shadow ? shadow : clear_shadow) - page,
           .listed = true};
}

void Tlb::forget(uint64_t page) {
  Entry& entry = entries_[index_of(page)];
  if (entry.listed)
    entry.read_tag = entry.write_tag = entry.checked_read_tag = entry.checked_write_tag = no_page;
}

void Tlb::forget_writes() {
  for (const uint16_t index : used_) entries_[index].write_tag = entries_[index].checked_write_tag = no_page;
}

void Tlb::forget_all() {
  for (const uint16_t index : used_) entries_[index] = empty_entry;
  used_.clear();
}

} // namespace clew
