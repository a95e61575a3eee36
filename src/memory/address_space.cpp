#include "memory/address_space.h"

#include "memory/tlb.h"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace clew {
namespace {

alignas(64) const uint8_t zero_page[page_size] = {};

uint64_t fresh_epoch() {
  static std::atomic<uint64_t> last{0};
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

/// What the mapping's file holds of `page`: all of it, the first part, or nothing.
std::span<const uint8_t> file_bytes(const Mapping& mapping, uint64_t page) {
  if (!mapping.file) return {};
  const std::span<const uint8_t> file = mapping.file->bytes();
  const uint64_t offset = mapping.file_offset + (page - mapping.start);
  if (offset >= file.size()) return {};
  return file.subspan(offset, std::min(page_size, file.size() - offset));
}

unsigned part_in_page(uint64_t address, uint64_t size) {
  return std::min<uint64_t>(size, page_size - offset_in_page(address));
}

} // namespace

void AddressSpace::TlbLink::forget_writes() const {
  if (tlb) tlb->forget_writes();
}

void AddressSpace::set_watch(MemoryWatch watch) {
  if (watch.start != watch_.start || watch.end != watch_.end) link_.forget_writes();
  watch_ = watch;
}

void AddressSpace::note_change(uint64_t start, uint64_t end) {
  if (!watch_.overlaps(start, end)) return;
  watch_.changed_start =
      std::max(watch_.start, watch_.has_changes() ? std::min(watch_.changed_start, start) : start);
  watch_.changed_end = std::min(watch_.end, std::max(watch_.changed_end, end));
}

void AddressSpace::before_change(uint64_t start, uint64_t end) {
  note_change(start, end);
  if (link_.tlb) link_.tlb->forget_all();
  for (const Mapping& mapping : mappings_->overlapping(start, end))
    if (mapping.protection & Execute) code_epoch_ = fresh_epoch();
}

void AddressSpace::map(Mapping mapping) {
  const uint64_t start = mapping.start, end = mapping.end;
  if (!mappings_->overlapping(start, end).empty()) unmap(start, end);
  if (mapping.protection & Execute) code_epoch_ = fresh_epoch();
  note_change(start, end);
  const bool has_file = mapping.file != nullptr;
  mappings_.edit().insert(std::move(mapping));
  if (has_file) discard(start, end);
}

void AddressSpace::unmap(uint64_t start, uint64_t end) {
  before_change(start, end);
  pages_.erase(start, end);
  mappings_.edit().erase(start, end);
}

void AddressSpace::protect(uint64_t start, uint64_t end, uint8_t protection) {
  before_change(start, end);
  if (protection & Execute) code_epoch_ = fresh_epoch();
  mappings_.edit().protect(start, end, protection);
}

void AddressSpace::discard(uint64_t start, uint64_t end) {
  before_change(start, end);
  pages_.erase(start, end);
  // The page in which a file ends always has a frame, so that no view reads past the file.
  for (const Mapping& mapping : mappings_->overlapping(start, end)) {
    if (!mapping.file || mapping.file->bytes().size() <= mapping.file_offset) continue;
    const uint64_t last = mapping.start + page_of(mapping.file->bytes().size() - mapping.file_offset);
    if (last >= start && last < std::min(end, mapping.end))
      pages_.edit(last).bytes = copy_of_page(file_bytes(mapping, last));
  }
}

void AddressSpace::take_pages(const AddressSpace& source, uint64_t from, uint64_t to, uint64_t size) {
  source.link_.forget_writes();
  before_change(to, to + size);
  for (const uint64_t page : source.pages_.pages(from, from + size)) {
    const Frame frame = *source.pages_.find(page);
    pages_.edit(page - from + to) = frame;
  }
}

AddressSpace::PageView AddressSpace::view(uint64_t page) const {
  const Frame* frame = pages_.find(page);
  const Overlay* overlay = frame ? frame->overlay.get() : nullptr;
  if (frame && frame->bytes) return {frame->bytes.get(), overlay};
  const Mapping* mapping = mappings_->find(page);
  const std::span<const uint8_t> bytes = mapping ? file_bytes(*mapping, page) : std::span<const uint8_t>();
  return {bytes.empty() ? zero_page : bytes.data(), overlay};
}

void AddressSpace::forget_page(uint64_t page) const {
  if (link_.tlb) paging_ ? link_.tlb->forget_frame(page) : link_.tlb->forget(page);
}

uint8_t* AddressSpace::own_bytes(uint64_t page, Frame& frame) {
  if (frame.bytes.use_count() == 1) {
    // Another worker may have been reading these bytes until it let go of them.
#ifdef __SANITIZE_THREAD__
    // The sanitizer knows no fences, and counting a copy orders as much.
    std::shared_ptr(frame.bytes).reset();
#else
    std::atomic_thread_fence(std::memory_order_acquire);
#endif
    return frame.bytes.get();
  }
  frame.bytes = copy_of_page({view(page).bytes, page_size});
  forget_page(page);
  ++page_moves_;
  if (paging_ ? link_.tlb && link_.tlb->forget_code(page) : accessible(page, 1, Execute) != 0)
    code_epoch_ = fresh_epoch();
  return frame.bytes.get();
}

Overlay& AddressSpace::own_overlay(uint64_t page, Frame& frame) {
  if (!frame.overlay || !frame.overlay.unique()) forget_page(page);
  return frame.overlay.edit();
}

Value AddressSpace::read(uint64_t address, unsigned size) const {
  const unsigned first = part_in_page(address, size);
  if (first < size) return concat(read(address + first, size - first), read(address, first));
  const PageView page = view(placed(page_of(address)));
  if (page.overlay) return page.overlay->read(page.bytes, offset_in_page(address), size);
  uint64_t number = 0;
  std::memcpy(&number, page.bytes + offset_in_page(address), size);
  return {number, 8 * size};
}

void AddressSpace::write(uint64_t address, Value value) {
  const unsigned size = value.width() / 8;
  if (value.is_concrete()) {
    const uint64_t number = value.number();
    return write_bytes(address, {reinterpret_cast<const uint8_t*>(&number), size});
  }
  const unsigned first = part_in_page(address, size);
  if (first < size) {
    write(address, extract(value, 0, 8 * first));
    return write(address + first, extract(value, 8 * first, 8 * (size - first)));
  }
  note_change(address, address + size);
  const uint64_t page = placed_for_writing(page_of(address));
  Frame& frame = pages_.edit(page);
  // The page's identity is that of its bytes, and code that turns symbolic must lose it.
  if (frame.bytes.use_count() != 1 && mappings_->accessible(page, 1, Execute) != 0) own_bytes(page, frame);
  own_overlay(page, frame).write(offset_in_page(address), value.term());
}

void AddressSpace::write_in_page(uint64_t address, std::span<const uint8_t> bytes) {
  const uint64_t page = page_of(address);
  const unsigned offset = offset_in_page(address);
  Frame& frame = pages_.edit(page);
  std::memcpy(own_bytes(page, frame) + offset, bytes.data(), bytes.size());
  if (!frame.overlay || frame.overlay->concrete_prefix(offset, bytes.size()) == bytes.size()) return;
  own_overlay(page, frame).clear(offset, bytes.size());
  if (frame.overlay->empty()) {
    frame.overlay = {};
    forget_page(page);
  }
}

void AddressSpace::write_bytes(uint64_t address, std::span<const uint8_t> bytes) {
  for (size_t done = 0, part = 0; done < bytes.size(); done += part) {
    part = part_in_page(address + done, bytes.size() - done);
    note_change(address + done, address + done + part);
    write_in_page(placed_for_writing(address + done), bytes.subspan(done, part));
  }
}

uint64_t AddressSpace::concrete_prefix(uint64_t address, uint64_t size) const {
  for (uint64_t done = 0, part = 0; done < size; done += part) {
    part = part_in_page(address + done, size - done);
    const Frame* frame = pages_.find(placed(page_of(address + done)));
    if (!frame || !frame->overlay) continue;
    const unsigned concrete = frame->overlay->concrete_prefix(offset_in_page(address + done), part);
    if (concrete < part) return done + concrete;
  }
  return size;
}

size_t AddressSpace::read_bytes(uint64_t address, std::span<uint8_t> into) const {
  const size_t size = concrete_prefix(address, into.size());
  for (size_t done = 0, part = 0; done < size; done += part) {
    const uint64_t at = address + done;
    part = part_in_page(at, size - done);
    std::memcpy(into.data() + done, view(placed(page_of(at))).bytes + offset_in_page(at), part);
  }
  return size;
}

std::shared_ptr<const uint8_t> AddressSpace::code_page(uint64_t page) {
  if (paging_) {
    if (accessible(page, 1, Execute) == 0) return nullptr;
    mark_used(page, 1, Execute);
    page = translated(page);
  }
  const Mapping* mapping = mappings_->find(page);
  if (!mapping || !(mapping->protection & Execute)) return nullptr;
  const Frame* frame = pages_.find(page);
  if (!frame || !frame->bytes) return {mapping->file, view(page).bytes};
  // The bytes are about to be shared, so the next write must come here and copy them.
  if (frame->bytes.use_count() == 1) forget_page(page);
  return frame->bytes;
}

void AddressSpace::attach(Tlb* tlb) {
  link_.tlb = tlb;
  if (!tlb) return;
  tlb->forget_all();
  tlb->select_bank(paging_ && paging_->is_privileged);
}

bool AddressSpace::enter_in_tlb(uint64_t page, Access access, bool with_shadow) {
  if (access == Write && watch_.overlaps(page, page + page_size)) return false;
  if (paging_) return enter_route_in_tlb(page, access, with_shadow);
  return accessible(page, 1, access | Read) != 0 && enter_frame_in_tlb(page, page, access, with_shadow);
}

bool AddressSpace::enter_frame_in_tlb(uint64_t page, uint64_t frame, Access access, bool with_shadow) {
  const PageView found = view(frame);
  if (found.overlay && !with_shadow) return false;
  const uint8_t* bytes = access == Write ? own_bytes(frame, pages_.edit(frame)) : found.bytes;
  link_.tlb->enter(page, bytes, found.overlay ? found.overlay->shadow() : nullptr, access == Write);
  return true;
}

void AddressSpace::relocate(Relocator& relocator) {
  attach(nullptr);
  relocator.move(mappings_, [](Mappings&) {});
  pages_.relocate(relocator);
}

} // namespace clew
