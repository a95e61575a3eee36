// The guest's address space.
#include "os/linux/descriptors.h"
#include "os/linux/settings.h"
#include "os/linux/shared_memory.h"

#include <sys/mman.h>
#include <sys/stat.h>

namespace clew {
namespace {

/// Linux refuses one writable mapping that is larger than all of memory.
constexpr uint64_t largest_commitment = uint64_t{64} << 30;

uint8_t protection_of(const Call& call, int asked) {
  uint8_t protection = asked & (Read | Write | Execute);
  if (protection != 0) protection |= Read;
  return protection != 0 && call.process().read_implies_execute ? protection | Execute : protection;
}

bool is_user_range(const Call& call, uint64_t start, uint64_t size) {
  return size <= call.system.layout.stack_end && start <= call.system.layout.stack_end - size;
}

bool is_free(const Call& call, uint64_t start, uint64_t size) {
  return start >= MemoryLayout::lowest && is_user_range(call, start, size) &&
         call.machine.memory().mappings().overlapping(start, start + size).empty();
}

bool is_mapped(const Call& call, uint64_t start, uint64_t size) {
  uint64_t covered = start;
  for (const Mapping& mapping : call.machine.memory().mappings().overlapping(start, start + size))
    if (mapping.start <= covered) covered = mapping.end;
  return is_user_range(call, start, size) && covered >= start + size;
}

std::optional<uint64_t> free_place(const Call& call, uint64_t size, bool is_low = false) {
  return call.machine.memory().mappings().highest_gap(
      size, MemoryLayout::lowest, is_low ? uint64_t{1} << 31 : call.system.layout.mapping_end);
}

Result set_break(Call& call) {
  const uint64_t wanted = call.number(0), current = call.process().heap_end;
  const uint64_t old_end = align_up(current, page_size), new_end = align_up(wanted, page_size);
  if (wanted < call.process().heap_start || !is_user_range(call, wanted, 0)) return current;
  if (new_end > old_end) {
    if (new_end - old_end > largest_commitment || !is_free(call, old_end, new_end - old_end)) return current;
    call.machine.memory().map({old_end, new_end, protection_of(call, Read | Write), nullptr, 0, "[heap]"});
  }
  if (new_end < old_end) call.machine.memory().unmap(new_end, old_end);
  return call.edit_process().heap_end = wanted;
}

Result map_file(Call& call, Mapping mapping, OpenFile file) {
  Machine& machine = call.machine;
  const uint64_t start = mapping.start, size = mapping.end - start, offset = mapping.file_offset;
  Chunk contents{{}, {0, 32}};
  uint64_t filled = 0;
  if (file.cursor) {
    seek_stream(machine, *file.cursor, Value(std::min(offset, low_mask(31)), 32));
    contents = read_stream(machine, *file.cursor, size);
    filled = machine.concretize((contents.count + (page_size - 1)) & ~(page_size - 1));
  } else if (const Inode* inode = FileSystem(call.system, call.state()).inode(*file.node)) {
    if (!inode->data->is_concrete()) contents.bytes = inode->data->slice(offset, size).values();
    contents.count = Value(contents.bytes.size(), 32);
    mapping.file = Blob::of_bytes(inode->data->numbers());
  } else {
    mapping.file = file.node->blob;
  }
  mapping.name = file.node->path;
  if (mapping.file)
    filled =
        align_up(mapping.file->bytes().size() - std::min(offset, mapping.file->bytes().size()), page_size);
  const uint32_t object = mapping.shared_object;
  if (object != 0) machine.memory().unmap(start, start + size);
  if (object != 0 && maps_object(call.state().process(), object, offset, size))
    machine.report({Caveat::Kind::Gap,
                    "the program maps a file twice, and neither mapping shows what is written to the other",
                    ""});
  machine.memory().map(std::move(mapping));
  if (filled < size)
    machine.memory().map(
        {start + filled, start + size, 0, nullptr, offset + filled, std::string(past_end_of_file), object});
  for (size_t i = 0; i < std::min(contents.bytes.size(), filled); ++i)
    machine.memory().write(start + i, ite(ult(Value(i, 32), contents.count), contents.bytes[i], Value(0, 8)));
  return start;
}

/// Null unless it is the host's standard input, and that is a file.
std::shared_ptr<const Blob> redirected_input(const Call& call, const OpenFile& file) {
  struct stat status {};
  const bool is_file = file.node->kind == FileNode::Kind::HostStream && file.node->number == 0 &&
                       fstat(0, &status) == 0 && S_ISREG(status.st_mode);
  return is_file ? call.system.sandbox.contents("/dev/stdin") : nullptr;
}

Result map_call(Call& call) {
  const bool is_in_memory = call.abi.maps_from_memory && call.name == "mmap";
  std::array<uint64_t, 6> arguments{};
  for (unsigned i = 0; i < arguments.size(); ++i)
    arguments[i] = is_in_memory ? call.load(call.number(0) + call.word() * i, call.word()) : call.number(i);
  const auto [hint, length, protection, flags, descriptor, offset] = arguments;
  return map_memory(call,
                    {hint, length, protection, call.abi.map_flags.flags_to_host(flags),
                     call.name == "mmap2" ? offset * page_size : offset},
                    open_file(call.state(), static_cast<int>(descriptor)));
}

Result unmap(Call& call) {
  const uint64_t start = call.number(0), size = align_up(call.number(1), page_size);
  if (offset_in_page(start) != 0 || size == 0 || !is_user_range(call, start, size)) return -EINVAL;
  publish_shared_memory(call.state());
  call.machine.memory().unmap(start, start + size);
  return 0;
}

Result protect(Call& call) {
  const uint64_t size = align_up(call.number(1), page_size), first = call.number(0);
  const int asked = call.integer(2);
  // The low byte has each architecture's own bits.
  if (offset_in_page(first) != 0 || (asked & ~(0xff | PROT_GROWSDOWN)) != 0) return -EINVAL;
  if (size == 0) return call.number(1) == 0 ? 0 : -ENOMEM;
  if (!is_mapped(call, first, size)) return -ENOMEM;
  AddressSpace& memory = call.machine.memory();
  uint64_t start = (asked & PROT_GROWSDOWN) != 0 ? memory.mappings().find(first)->start : first;
  while (start < first + size) {
    const Mapping& mapping = *memory.mappings().find(start);
    const uint64_t end = std::min(mapping.end, first + size);
    if (mapping.name != past_end_of_file) memory.protect(start, end, protection_of(call, asked));
    start = end;
  }
  if (!call.process().has_protected) call.edit_process().has_protected = true;
  return 0;
}

Result remap(Call& call) {
  const uint64_t start = call.number(0), old_size = align_up(call.number(1), page_size);
  const uint64_t size = align_up(call.number(2), page_size);
  const int flags = call.integer(3);
  AddressSpace& memory = call.machine.memory();
  if ((flags & ~MREMAP_MAYMOVE) != 0) return call.unsupported("mremap to a fixed place", EINVAL);
  if (offset_in_page(start) != 0 || size == 0 || old_size == 0) return -EINVAL;
  const Mapping* found = memory.mappings().find(start);
  if (!found || found->end - start < old_size) return -EFAULT;
  if (found->shared_object != 0) return call.unsupported("mremap of shared memory", ENOMEM);
  if (size < old_size) memory.unmap(start + size, start + old_size);
  if (size <= old_size) return start;

  const bool grows_in_place = is_free(call, start + old_size, size - old_size);
  const std::optional<uint64_t> place = grows_in_place ? start + old_size
                                        : flags != 0   ? free_place(call, size)
                                                       : std::nullopt;
  if (!place || size > largest_commitment) return -ENOMEM;
  Mapping added = *found;
  if (added.file) added.file_offset += (grows_in_place ? *place : start) - added.start;
  added.start = *place;
  added.end = (grows_in_place ? start : *place) + size;
  memory.map(std::move(added));
  if (grows_in_place) return start;
  memory.take_pages(memory, start, *place, old_size);
  memory.unmap(start, start + old_size);
  return *place;
}

void discard_private(AddressSpace& memory, uint64_t start, uint64_t end) {
  while (start < end) {
    const Mapping& mapping = *memory.mappings().find(start);
    const uint64_t next = std::min(mapping.end, end);
    if (mapping.shared_object == 0) memory.discard(start, next);
    start = next;
  }
}

Result advise(Call& call) {
  constexpr int last_advice = 25;
  const uint64_t start = call.number(0), size = align_up(call.number(1), page_size);
  const int advice = call.integer(2);
  if (offset_in_page(start) != 0) return -EINVAL;
  if (!is_mapped(call, start, size)) return -ENOMEM;
  switch (advice) {
  case MADV_DONTNEED:
  case MADV_DONTNEED_LOCKED: return discard_private(call.machine.memory(), start, start + size), 0;
  case MADV_DONTFORK:
  case MADV_WIPEONFORK: return edit_settings(call.state().process()).has_fork_advice = true, 0;
  case MADV_REMOVE: return call.unsupported("MADV_REMOVE", EOPNOTSUPP);
  case MADV_POPULATE_READ:
  case MADV_POPULATE_WRITE:
    return call.machine.memory().accessible(start, size, advice == MADV_POPULATE_READ ? Read : Write) == size
               ? 0
               : -EINVAL;
  // The rest that Linux 6.1 knows only changes how fast memory is, or lets it be dropped when it is short.
  default:
    return (advice >= MADV_NORMAL && advice <= MADV_WILLNEED) ||
                   (advice >= MADV_FREE && advice <= last_advice)
               ? 0
               : -EINVAL;
  }
}

/// Nothing is swapped out or written back, but programs use these calls to learn what is mapped.
Result check_range(Call& call) {
  const uint64_t address = call.number(0),
                 size = align_up(offset_in_page(address) + call.number(1), page_size);
  if (call.name == "msync" && offset_in_page(address) != 0) return -EINVAL;
  return is_mapped(call, page_of(address), size) ? 0 : -ENOMEM;
}

} // namespace

Result map_memory(Call& call, const MapRequest& request, const OpenFile* file) {
  const auto [hint, length, asked, flags, offset] = request;
  const uint64_t size = align_up(length, page_size);
  const uint8_t protection = protection_of(call, static_cast<int>(asked));
  const bool is_fixed = (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0;
  if (length == 0 || offset_in_page(offset) != 0 || (flags & MAP_TYPE) == 0 ||
      (flags & MAP_TYPE) > MAP_SHARED_VALIDATE || (is_fixed && offset_in_page(hint) != 0))
    return -EINVAL;
  if ((flags & MAP_HUGETLB) != 0) return call.unsupported("huge pages", ENOMEM);
  if ((flags & MAP_GROWSDOWN) != 0) ignore(call, "MAP_GROWSDOWN");
  const bool commits = (protection & Write) != 0 && (flags & MAP_NORESERVE) == 0;
  if (size == 0 || (commits && size > largest_commitment) || !is_user_range(call, is_fixed ? hint : 0, size))
    return -ENOMEM;
  if (commits && size > uint64_t{8} << 30)
    call.machine.report({Caveat::Kind::Assumption, "one mapping may have up to 64 GiB, with swap space", ""});
  if (is_fixed && hint < MemoryLayout::lowest) return -EPERM;
  if ((flags & MAP_FIXED_NOREPLACE) != 0 && !is_free(call, hint, size)) return -EEXIST;
  const std::optional<uint64_t> start =
      is_fixed || is_free(call, page_of(hint), size)
          ? page_of(hint)
          : free_place(call, size, call.system.arch.id == ArchId::Amd64 && (flags & MAP_32BIT) != 0);
  if (!start) return -ENOMEM;

  publish_shared_memory(call.state());
  const bool is_shared = (flags & MAP_TYPE) != MAP_PRIVATE;
  Mapping mapping{*start, *start + size, protection};
  if ((flags & MAP_ANONYMOUS) != 0 || (file && file->node->kind == FileNode::Kind::Zero)) {
    if (is_shared)
      mapping.shared_object = shared_object_of(FileSystem(call.system, call.state()).create("", {}).inode);
    call.machine.memory().map(std::move(mapping));
    return *start;
  }
  if (!file) return -EBADF;
  const std::shared_ptr<const Blob> redirected = redirected_input(call, *file);
  if (file->node->kind != FileNode::Kind::File && !redirected) return -ENODEV;
  const bool writes_file = is_shared && (protection & Write) != 0;
  if (!file->is_readable() || (writes_file && !file->is_writable())) return -EACCES;
  if (writes_file && redirected) return -EACCES;
  if (writes_file && file->cursor) return call.give_up("writing into a symbolic file");
  if (is_shared && file->node->inode != FileNode::no_inode && !file->cursor)
    mapping.shared_object = shared_object_of(file->node->inode);
  mapping.file_offset = offset;
  if (!redirected) return map_file(call, std::move(mapping), *file);
  return map_file(call, std::move(mapping), {std::make_shared<const FileNode>(FileNode{.blob = redirected})});
}

std::vector<SystemCall> memory_calls() {
  return {
      {"brk", set_break},
      {"mmap", map_call},
      {"mmap2", map_call},
      {"munmap", unmap},
      {"mprotect", protect},
      {"mremap", remap},
      {"madvise", advise},
      {"msync", check_range},
      {"mlock", check_range},
      {"munlock", check_range},
      {"mlockall", always<0>},
      {"munlockall", always<0>},
      // Changed code is noticed without being told.
      {"cacheflush", always<0>},
      {"riscv_flush_icache", always<0>},
  };
}

} // namespace clew
