// Heaps, which are all the C runtime's, and regions of pages.
#include "cpu/sources.h"
#include "os/linux/call.h"
#include "os/windows/files.h"
#include "os/windows/modules.h"

#include <sys/mman.h>

namespace clew::windows {
namespace {

/// The process's component.
struct Regions {
  struct Section {
    int descriptor;
    uint64_t size, address; ///< one without a file is mapped once
    bool is_writable;
    bool operator==(const Section&) const = default;
  };
  std::map<uint64_t, uint64_t> ends; ///< by their starts
  std::vector<Section> sections;
  auto fields() { return std::tie(ends, sections); }
};
constexpr uint64_t first_section = 0x200'0000;

constexpr uint32_t commits = 0x1000, reserves = 0x2000, decommits = 0x4000;
/// PAGE_NOACCESS and the others, by their bit.
constexpr uint8_t protections[] = {0,
                                   Read,
                                   Read | Write,
                                   Read | Write,
                                   Read | Execute,
                                   Read | Execute,
                                   Read | Write | Execute,
                                   Read | Write | Execute};

uint8_t protection_argument(const Call& call, unsigned index) {
  const uint32_t given = dword(call, index);
  if (given > UINT8_MAX || !std::has_single_bit(given)) call.give_up("guard pages, or this protection");
  const uint8_t protection = protections[std::countr_zero(given)];
  return protection | (protection != 0 ? data_protection(call) & Execute : 0);
}

uint32_t shown_protection(const Call& call, uint8_t protection) {
  if (protection & Write) protection &= ~data_protection(call) | Read | Write;
  return protection == (Read | Execute) ? 0x20
                                        : 1 << (std::ranges::find(protections, protection) - protections);
}

/// Its start and end, or zeros.
std::pair<uint64_t, uint64_t> region_holding(const Call& call, uint64_t address) {
  const std::map<uint64_t, uint64_t>& ends = call.statics<Regions>().ends;
  auto found = ends.upper_bound(address);
  if (found == ends.begin() || address >= (--found)->second) return {};
  return *found;
}

Value note_region(const Call& call, uint64_t start, uint64_t size) {
  if (start == 0) return fail(call, Error::NoMemory);
  report_source(call.machine, {Source::Kind::Address, call.name});
  return call.statics<Regions>().ends[start] = align_up(start + size, page_size), call.word(start);
}

Value allocate_pages(Call& call) {
  const uint64_t address = call.pointer(0), size = call.pointer(1), end = align_up(address + size, page_size),
                 start = align_down(address, granularity);
  const uint32_t kind = dword(call, 2);
  const uint8_t protection = kind & commits ? protection_argument(call, 3) : 0;
  AddressSpace& memory = call.machine.memory();
  if (size == 0 || !(kind & (commits | reserves))) return fail(call, Error::InvalidParameter);
  if (address == 0) return note_region(call, map_region(call, size, protection), size);
  if (!(kind & reserves)) {
    if (end <= address || region_holding(call, address).second < end)
      return fail(call, Error::InvalidAddress);
    return memory.protect(page_of(address), end, protection), call.word(page_of(address));
  }
  if (start == 0 || end <= address || end > call.runtime.module_end ||
      !memory.mappings().overlapping(start, end).empty())
    return fail(call, Error::InvalidAddress);
  return memory.map({start, end, protection}), note_region(call, start, end - start);
}

Value free_pages(Call& call) {
  const uint64_t address = call.pointer(0), size = call.pointer(1);
  const uint32_t kind = dword(call, 2);
  const auto [start, end] = region_holding(call, address);
  if (start == 0 || size > end - address || (kind != decommits && address != start))
    return fail(call, Error::InvalidAddress);
  if (kind == decommits)
    return call.machine.memory().map(
               {page_of(address), size == 0 ? end : align_up(address + size, page_size), 0}),
           int_of(1);
  if (size != 0) return fail(call, Error::InvalidParameter);
  return call.machine.memory().unmap(start, end), call.statics<Regions>().ends.erase(start), int_of(1);
}

Value protect_pages(Call& call) {
  const uint64_t start = page_of(call.pointer(0)),
                 end = align_up(call.pointer(0) + std::max<uint64_t>(call.pointer(1), 1), page_size);
  const uint8_t protection = protection_argument(call, 2);
  AddressSpace& memory = call.machine.memory();
  if (end <= start || memory.accessible(start, end - start, 0) < end - start)
    return fail(call, Error::InvalidAddress);
  store_result(call, 3, int_of(shown_protection(call, memory.mappings().find(start)->protection)));
  return memory.protect(start, end, protection), int_of(1);
}

Value query_pages(Call& call) {
  constexpr uint32_t is_free = 0x1'0000, is_private = 0x2'0000, is_image = 0x100'0000;
  const uint64_t address = page_of(call.pointer(0)), word = call.word_bytes(),
                 own = region_holding(call, address).first;
  const std::span<const Mapping> rest = call.machine.memory().mappings().overlapping(address, ~uint64_t{0});
  if (rest.empty()) return fail(call, Error::InvalidParameter);
  const Mapping& next = rest[0];
  const LoadedModule* module = module_holding(call, address);
  const uint32_t protection = next.protection == 0 ? 0 : shown_protection(call, next.protection);
  Record record;
  if (next.start > address)
    record.fields(word, {address, 0, 0, next.start - address}).fields(4, {is_free, 1, 0});
  else
    record
        .fields(word, {address,
                       module     ? module->base
                       : own != 0 ? own
                                  : next.start,
                       module ? 0x80 : protection, next.end - address})
        .fields(4, {protection == 0 ? reserves : commits, protection, module ? is_image : is_private});
  record.pad_to(align_up(record.size(), word)).store(call.machine, call.pointer(1));
  return call.word(record.size());
}

Value create_section(Call& call) {
  const int descriptor = descriptor_argument(call);
  const bool is_writable = (protection_argument(call, 2) & Write) != 0;
  uint64_t size = uint64_t{dword(call, 3)} << 32 | dword(call, 4), address = 0;
  Value copy = call.word(-1);
  if (descriptor >= 0) {
    const FileStatus status = status_of(call, descriptor);
    if (call.is_failure(status.result)) return succeeded(call, status.result);
    if (size == 0 && (size = call.machine.concretize(status.size)) == 0)
      return fail(call, Error::InvalidFile);
    if (call.machine.branch(ult(status.size, size)) &&
        call.is_failure(call.system_call("ftruncate", {descriptor, size})))
      return fail(call, Error::NoMemory);
    copy = call.system_call("dup", {descriptor});
  } else if (size == 0 || (address = map_region(call, size, Read | Write)) == 0) {
    return fail(call, Error::InvalidParameter);
  }
  auto& sections = call.statics<Regions>().sections;
  sections.push_back({static_cast<int>(copy.number()), size, address, is_writable});
  return fail(call, Error::None), call.word(first_section + sections.size() - 1);
}

Value map_view(Call& call) {
  constexpr uint32_t copies = 1, writes = 2;
  const uint64_t index = call.pointer(0) - first_section, offset = dword(call, 3), access = dword(call, 1);
  if (index >= call.statics<Regions>().sections.size()) return fail(call, Error::InvalidHandle);
  const Regions::Section section = call.statics<Regions>().sections[index];
  if (offset > section.size || call.pointer(4) > section.size - offset ||
      (access & writes && !section.is_writable))
    return fail(call, Error::AccessDenied);
  if (section.address != 0) return call.word(section.address + offset);
  const uint64_t size = call.pointer(4) != 0 ? call.pointer(4) : section.size - offset;
  const bool is_long = call.word_bits() == 64;
  const Value start = call.system_call(is_long ? "mmap" : "mmap2",
                                       {0, size, PROT_READ | (access & (copies | writes) ? PROT_WRITE : 0),
                                        access & writes ? MAP_SHARED : MAP_PRIVATE, section.descriptor,
                                        is_long ? offset : offset / page_size});
  return call.is_failure(start) ? succeeded(call, start) : note_region(call, start.number(), size);
}

Value unmap_view(Call& call) {
  const auto [start, end] = region_holding(call, call.pointer(0));
  if (start != 0) call.system_call("munmap", {start, end - start}), call.statics<Regions>().ends.erase(start);
  return int_of(1);
}

template <unsigned FlagsArgument, uint32_t Clears>
Value allocate_block(Call& call) {
  const Value size = call.argument(FlagsArgument + 1);
  return dword(call, FlagsArgument) & Clears ? call_export(call, "calloc", {size, 1})
                                             : call_export(call, "malloc", {size});
}

Value resize_block(Call& call, Value block, Value size, bool clears) {
  const Value old = clears && !block.is(0) ? call_export(call, "_msize", {block}) : call.word(0),
              moved = call_export(call, "realloc", {block, ite(eq(size, 0), call.word(1), size)});
  if (clears && !moved.is(0) && call.machine.branch(ult(old, size)))
    call_export(call, "memset", {moved + old, 0, size - old});
  return moved;
}

Value resize_in_heap(Call& call) {
  constexpr uint32_t clears = 0x8, stays = 0x10;
  if (!(dword(call, 1) & stays))
    return resize_block(call, call.argument(2), call.argument(3), (dword(call, 1) & clears) != 0);
  return ite(ule(call.argument(3), call_export(call, "_msize", {call.argument(2)})), call.argument(2),
             call.word(0));
}

template <unsigned Argument, int Result>
Value free_block(Call& call) {
  return call_export(call, "free", {call.argument(Argument)}), call.word(Result);
}
template <unsigned Argument>
Value block_size(Call& call) {
  return call_export(call, "_msize", {call.argument(Argument)});
}
template <Access Wanted>
Value is_bad(Call& call) {
  return int_of(call.machine.memory().accessible(call.pointer(0), call.pointer(1), Wanted) < call.pointer(1));
}
Value process_heap(Call& call) {
  return call.word(call.load_word(process_block(call) + 6 * call.word_bytes()));
}

} // namespace

ApiList memory_api() {
  return {
      {"VirtualAlloc", 4, allocate_pages},
      {"VirtualFree", 3, free_pages},
      {"VirtualProtect", 4, protect_pages},
      {"VirtualQuery", 3, query_pages},
      {"CreateFileMapping*", 6, create_section},
      {"MapViewOfFile", 5, map_view},
      {"UnmapViewOfFile", 1, unmap_view},
      {"FlushViewOfFile VirtualLock VirtualUnlock", 2, gives<1>},
      {"FlushInstructionCache HeapValidate", 3, gives<1>},
      {"IsBadReadPtr", 2, is_bad<Read>},
      {"IsBadWritePtr", 2, is_bad<Write>},
      {"GetProcessHeap", 0, process_heap},
      {"HeapCreate", 3, process_heap},
      {"HeapDestroy GlobalUnlock LocalUnlock", 1, gives<1>},
      {"HeapSetInformation", 4, gives<1>},
      {"HeapAlloc RtlAllocateHeap", 3, allocate_block<1, 0x8>},
      {"HeapReAlloc", 4, resize_in_heap},
      {"HeapFree RtlFreeHeap", 3, free_block<2, 1>},
      {"HeapSize", 3, block_size<2>},
      {"LocalAlloc GlobalAlloc", 2, allocate_block<0, 0x40>},
      {"LocalReAlloc GlobalReAlloc", 3,
       [](Call& call) {
         return resize_block(call, call.argument(0), call.argument(1), (dword(call, 2) & 0x40) != 0);
       }},
      {"LocalFree GlobalFree CoTaskMemFree", 1, free_block<0, 0>},
      {"LocalSize GlobalSize", 1, block_size<0>},
      {"CoTaskMemAlloc", 1, [](Call& call) { return call.word(allocate(call, call.argument(0))); }},
      {"LocalLock GlobalLock EncodePointer DecodePointer", 1, [](Call& call) { return call.argument(0); }},
  };
}

} // namespace clew::windows
