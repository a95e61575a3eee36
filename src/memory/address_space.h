#pragma once

#include "memory/mappings.h"
#include "memory/page_table.h"
#include "memory/paging.h"

namespace clew {

class Tlb;

/// A range of memory in which changes are noted.
struct MemoryWatch {
  uint64_t start = 0, end = 0;
  uint64_t changed_start = 0, changed_end = 0; ///< encloses all that was written since it was last emptied

  bool overlaps(uint64_t from, uint64_t to) const { return from < end && start < to; }
  bool has_changes() const { return changed_end != 0; }
  bool operator==(const MemoryWatch&) const = default;
};

/// A guest's memory: copy-on-write pages in which any byte may be symbolic. Copying takes constant time.
///
/// Reads and writes here ignore protection, as a loader's must, and need their bytes to be mapped.
/// Whoever acts for the guest asks `accessible` first.
///
/// With paging, addresses are virtual, and so is the watch. Mappings and written pages are then those of
/// physical memory, in the `physical_window`.
class AddressSpace {
public:
  const Mappings& mappings() const { return *mappings_; }
  uint64_t accessible(uint64_t address, uint64_t size, uint8_t access) const {
    return paging_ ? accessible_pages(address, size, access) : mappings_->accessible(address, size, access);
  }

  /// Replaces whatever was mapped there.
  void map(Mapping mapping);
  void unmap(uint64_t start, uint64_t end);
  void protect(uint64_t start, uint64_t end, uint8_t protection);
  /// Forgets what was written, so that the pages read as when they were mapped.
  void discard(uint64_t start, uint64_t end);
  /// Gives the `size` mapped bytes at `to` what was written at `from` in `source`, which may be this one. All
  /// three are whole pages.
  void take_pages(const AddressSpace& source, uint64_t from, uint64_t to, uint64_t size);

  /// One to eight bytes, little-endian.
  Value read(uint64_t address, unsigned size) const;
  void write(uint64_t address, Value value);
  /// Copies bytes up to the first symbolic one, and returns how many.
  size_t read_bytes(uint64_t address, std::span<uint8_t> into) const;
  void write_bytes(uint64_t address, std::span<const uint8_t> bytes);
  /// How many of the `size` bytes at `address` come before the first symbolic one.
  uint64_t concrete_prefix(uint64_t address, uint64_t size) const;
  /// Calls `visit` with the address of each symbolic byte, for as long as it returns true.
  template <class Visit>
  bool for_each_symbolic(uint64_t start, uint64_t end, Visit&& visit) const {
    for (uint64_t at = start; at < end && (at += concrete_prefix(at, end - at)) < end; ++at)
      if (!visit(at)) return false;
    return true;
  }
  template <class Visit>
  void for_each_symbolic(Visit&& visit) const {
    for (const uint64_t page : written_pages())
      if (!for_each_symbolic(page, page + page_size, visit)) return;
  }

  std::vector<uint64_t> written_pages() const { return pages_.pages(0, ~uint64_t{0}); }
  std::vector<uint64_t> written_pages(uint64_t start, uint64_t end) const { return pages_.pages(start, end); }
  bool is_written(uint64_t page) const { return pages_.find(page) != nullptr; }
  /// How much the guest has written, in whole pages.
  uint64_t resident_bytes() const { return pages_.frame_count() * page_size; }

  /// Where the page's concrete bytes lie on the host for now.
  const uint8_t* host_page(uint64_t page) const { return view(placed(page)).bytes; }
  /// Grows whenever such a place changes.
  uint32_t page_moves() const { return page_moves_; }

  /// The identity of an executable page, or null. While someone holds it, the bytes do not change.
  std::shared_ptr<const uint8_t> code_page(uint64_t page);
  /// Address spaces with one epoch agree on every `code_page` that anyone holds. With paging, only the
  /// TLB knows that, and the epoch changes when it loses code to a write.
  uint64_t code_epoch() const { return code_epoch_; }

  /// Its pages are never writable in the TLB, so that no write escapes it.
  const MemoryWatch& watch() const { return watch_; }
  void set_watch(MemoryWatch watch);

  /// From now on keeps `tlb` true of this address space; null detaches it. A copy is not attached.
  void attach(Tlb* tlb);
  bool attached() const { return link_.tlb != nullptr; }
  /// Enters the page in the attached TLB if it allows `access`. One with symbolic bytes is entered only
  /// `with_shadow`. Returns whether it was.
  bool enter_in_tlb(uint64_t page, Access access, bool with_shadow);

  const std::optional<Paging>& paging() const { return paging_; }
  /// As on a real CPU, a new root keeps the global pages in the TLB.
  void set_paging(const Paging& paging);
  // These need paging.
  /// The way to the page. It may be one that the TLB remembers, if that allows `access`.
  Route route(uint64_t address, uint8_t access = 0) const;
  std::optional<uint64_t> physical_address(uint64_t address) const;
  /// The physical address, if it allows the access and has no RAM.
  std::optional<uint64_t> device_address(uint64_t address, Access access) const;
  Value read_physical(uint64_t address, unsigned size) const { return read(physical_window + address, size); }
  void write_physical(uint64_t address, Value value) { write(physical_window + address, value); }
  /// Sets the accessed and dirty bits, as the guest's own access would.
  void mark_used(uint64_t address, uint64_t size, Access access);
  /// The first and last byte of each range that allows `access`, as far as that many walks find them.
  std::vector<std::pair<uint64_t, uint64_t>> accessible_ranges(uint64_t first, uint64_t last, Access access,
                                                               size_t steps) const;
  /// The guest has changed its tables for that page, or for any that is not global.
  void forget_route(uint64_t address) const;
  void forget_local_routes() const;

  /// Saves memory while the address space waits. No TLB may be in use.
  void pack(PageTemplates& templates) {
    attach(nullptr);
    pages_.pack(templates);
  }
  void relocate(Relocator& relocator);

private:
  /// Copying shares every frame, so the original may no longer write through its TLB.
  struct TlbLink {
    Tlb* tlb = nullptr;
    TlbLink() = default;
    TlbLink(const TlbLink& original) { original.forget_writes(); }
    TlbLink& operator=(const TlbLink& original) {
      if (this != &original) original.forget_writes();
      tlb = nullptr;
      return *this;
    }
    void forget_writes() const;
  };
  struct PageView {
    const uint8_t* bytes;
    const Overlay* overlay;
  };

  /// Where a page that is not present leads. It reads as zeros.
  static constexpr uint64_t nowhere = physical_window + physical_size;

  /// The functions from `view` on take such addresses, but for the pages of the TLB.
  uint64_t placed(uint64_t address) const { return paging_ ? translated(address) : address; }
  uint64_t placed_for_writing(uint64_t address) const {
    return paging_ ? translated_for_writing(address) : address;
  }
  uint64_t translated(uint64_t address) const;
  uint64_t translated_for_writing(uint64_t address) const;
  uint64_t accessible_pages(uint64_t address, uint64_t size, uint8_t access) const;
  bool leads_to_ram(const Route& route, uint8_t access) const;
  void mark(uint64_t page, Route& route, Access access);
  bool enter_route_in_tlb(uint64_t page, Access access, bool with_shadow);

  PageView view(uint64_t page) const;
  bool enter_frame_in_tlb(uint64_t page, uint64_t frame, Access access, bool with_shadow);
  uint8_t* own_bytes(uint64_t page, Frame& frame);
  Overlay& own_overlay(uint64_t page, Frame& frame);
  void write_in_page(uint64_t address, std::span<const uint8_t> bytes);
  void forget_page(uint64_t page) const;
  void note_change(uint64_t start, uint64_t end);
  void before_change(uint64_t start, uint64_t end);

  Shared<Mappings> mappings_ = Shared<Mappings>::make();
  PageTable pages_;
  uint64_t code_epoch_ = 0;
  uint32_t page_moves_ = 0;
  std::optional<Paging> paging_;
  MemoryWatch watch_;
  TlbLink link_;
};

} // namespace clew
