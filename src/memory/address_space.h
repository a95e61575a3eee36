#pragma once

#include "memory/mappings.h"
#include "memory/page_table.h"
#include "memory/tlb.h"

namespace clew {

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
class AddressSpace {
public:
  const Mappings& mappings() const { return *mappings_; }
  uint64_t accessible(uint64_t address, uint64_t size, uint8_t access) const {
    return mappings_->accessible(address, size, access);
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
  const uint8_t* host_page(uint64_t page) const { return view(page).bytes; }

  /// The identity of an executable page, or null. While someone holds it, the bytes do not change.
  std::shared_ptr<const uint8_t> code_page(uint64_t page);
  /// Address spaces with one epoch agree on every `code_page` that anyone holds.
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
    void forget_writes() const {
      if (tlb) tlb->forget_writes();
    }
  };
  struct PageView {
    const uint8_t* bytes;
    const Overlay* overlay;
  };

  PageView view(uint64_t page) const;
  uint8_t* own_bytes(uint64_t page, Frame& frame);
  Overlay& own_overlay(uint64_t page, Frame& frame);
  void write_in_page(uint64_t address, std::span<const uint8_t> bytes);
  void forget_page(uint64_t page) const;
  void note_change(uint64_t start, uint64_t end);
  void before_change(uint64_t start, uint64_t end);

  Shared<Mappings> mappings_ = Shared<Mappings>::make();
  PageTable pages_;
  uint64_t code_epoch_ = 0;
  MemoryWatch watch_;
  TlbLink link_;
};

} // namespace clew
