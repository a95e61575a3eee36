// The status of files, and the entries of folders.
#include "os/stand_ins/heap.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace clew::stand_in {
namespace {

/// Where the library's `struct stat` has each field, if that is not the kernel's.
struct StatusPlaces {
  unsigned size, device, serial, mode, links, user, special, file_size, block_size, blocks, times;
};
constexpr StatusPlaces narrow_places{88, 0, 12, 16, 20, 24, 32, 44, 48, 52, 56};
constexpr StatusPlaces mips64_places{216, 0, 24, 32, 40, 48, 56, 72, 136, 152, 88};

void convert_status(const Call& call, uint64_t from, uint64_t to, const StatusPlaces& places) {
  const auto field = [&](size_t offset, unsigned size) {
    return resize(call.machine.load(call.word(from + offset), size), 64);
  };
  const auto device = [&](size_t offset) { return field(offset, 4) << 8 | field(offset + 4, 4); };
  call.fill(to, places.size);
  call.store(to + places.device, device(offsetof(struct statx, stx_dev_major)));
  call.store(to + places.special, device(offsetof(struct statx, stx_rdev_major)));
  call.store_word(to + places.serial, field(offsetof(struct statx, stx_ino), 8));
  call.store_int(to + places.mode, field(offsetof(struct statx, stx_mode), 2));
  call.store_word(to + places.links, field(offsetof(struct statx, stx_nlink), 4));
  call.copy(to + places.user, from + offsetof(struct statx, stx_uid), 8);
  call.store_word(to + places.file_size, field(offsetof(struct statx, stx_size), 8));
  call.store_word(to + places.block_size, field(offsetof(struct statx, stx_blksize), 4));
  call.store_word(to + places.blocks, field(offsetof(struct statx, stx_blocks), 8));
  uint64_t place = to + places.times;
  for (const size_t time : {offsetof(struct statx, stx_atime), offsetof(struct statx, stx_mtime),
                            offsetof(struct statx, stx_ctime)}) {
    call.store_word(place, field(time, 8)), call.store_word(place + call.word_bytes(), field(time + 8, 4));
    place += 2 * call.word_bytes();
  }
}

/// Also the old forms, such as __lxstat64, which take a version first.
Value get_status(Call& call) {
  const ArchId id = call.machine.arch().id;
  const bool is_old = call.name.starts_with("__"), is_wide = call.name.ends_with("64");
  const char kind = call.name[is_old ? 2 : 0];
  const Value subject = call.argument(is_old), result = call.argument(is_old + 1);
  const Value folder = kind == 'f' ? subject : call.word(AT_FDCWD),
              path = kind == 'f' ? call.store_text(call.scratch(0), "") : subject;
  const int flags = kind == 'f' ? AT_EMPTY_PATH : kind == 'l' ? AT_SYMLINK_NOFOLLOW : 0;
  if (call.word_bits() == 32 && call.runtime.flavour == Flavour::Musl) call.give_up("32-bit musl");
  if (id == ArchId::Mips32 && !is_wide)
    return call.checked_call(kind == 'f' ? "fstat" : kind == 'l' ? "lstat" : "stat", {subject, result});
  if (id != ArchId::Mips64 && (is_wide || call.word_bits() == 64))
    return call.checked_call(call.word_bits() == 64 ? "newfstatat" : "fstatat64",
                             {folder, path, result, flags});
  if (call.is_failure(call.checked_call("statx", {folder, path, flags, STATX_BASIC_STATS, call.scratch(1)})))
    return int_of(-1);
  StatusPlaces places = id == ArchId::Mips64 ? mips64_places : narrow_places;
  if (is_wide) places.file_size += 8;
  convert_status(call, call.scratch(1), call.machine.concretize(result), places);
  return int_of(0);
}

/// A DIR: three words, an entry in the narrow form, and what the kernel gave.
enum FolderWord : uint8_t { descriptor, next, end };
constexpr uint64_t narrow_entry = 32, entries = 320, entries_size = 2048;

uint64_t word_of(const Call& call, uint64_t folder, FolderWord word) {
  return folder + word * call.word_bytes();
}

Value open_folder(Call& call) {
  const uint32_t flags = call.runtime.abi.open_flags.flags_to_guest(O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const Value opened = call.checked_call("openat", {AT_FDCWD, call.argument(0), flags});
  if (call.is_failure(opened)) return call.word(0);
  const uint64_t folder = Heap(call).allocate(entries + entries_size);
  call.fill(folder, narrow_entry);
  return call.store(folder, opened), call.word(folder);
}

Value read_folder(Call& call) {
  constexpr uint64_t length_offset = 16, name_offset = 19;
  const uint64_t folder = call.pointer(0), next_place = word_of(call, folder, next),
                 end_place = word_of(call, folder, end);
  if (call.load_word(next_place) == call.load_word(end_place)) {
    const Value size =
        call.checked_call("getdents64", {call.load_word(folder), folder + entries, entries_size});
    if (call.is_failure(size) || size.is(0)) return call.word(0);
    call.store_word(next_place, folder + entries), call.store_word(end_place, size + folder + entries);
  }
  const uint64_t entry = call.load_word(next_place), length = call.load(entry + length_offset, 2),
                 narrow = folder + narrow_entry;
  call.store_word(next_place, entry + length);
  if (call.word_bits() == 64 || call.name.ends_with("64") || call.runtime.flavour == Flavour::Musl)
    return call.word(entry);
  call.store_int(narrow, call.load(entry, 8)), call.store_int(narrow + 4, call.load(entry + 8, 8));
  call.copy(narrow + 8, entry + length_offset, std::min(length, name_offset + 256) - length_offset);
  return call.word(narrow);
}

Value close_folder(Call& call) {
  const Value result = call.checked_call("close", {call.load_word(call.pointer(0))});
  return Heap(call).free(call.pointer(0)), result;
}

} // namespace

StandInList status_functions() {
  return {
      {"stat lstat fstat stat64 lstat64 fstat64 __xstat __lxstat __fxstat __xstat64 __lxstat64 __fxstat64",
       get_status},
      {"opendir", open_folder},
      {"readdir readdir64", read_folder},
      {"closedir", close_folder},
      {"dirfd",
       [](Call& call) { return call.word(call.load_word(word_of(call, call.pointer(0), descriptor))); }},
  };
}

} // namespace clew::stand_in
