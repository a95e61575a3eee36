// What the files of the API and of the C runtime have in common. A handle and a descriptor are two numbers
// for one thing.
#pragma once

#include "os/windows/text.h"

namespace clew::windows {

inline constexpr uint64_t first_file_handle = 0x40, first_object_handle = 0x1'0000;
inline uint64_t handle_of(uint64_t descriptor) { return first_file_handle + 4 * descriptor; }
/// -1 if it is no file's.
inline int descriptor_of(uint64_t handle) {
  return handle >= first_file_handle && handle < first_object_handle
             ? static_cast<int>((handle - first_file_handle) / 4)
             : -1;
}
inline int descriptor_argument(const Call& call) { return descriptor_of(call.pointer(0)); }

/// As `GetFileType` numbers them.
enum class FileType : uint8_t { Unknown, Disk, Character, Pipe };
FileType type_of(const Call& call, int descriptor);
bool is_console(const Call& call, int descriptor);

/// These give what the kernel does. `flags` are the host's.
Value open_path(Call& call, const std::string& path, int flags, bool takes_folder = false);
Value read_raw(Call& call, int descriptor, uint64_t buffer, Call::Word size);
/// `offset` has 64 bits.
Value seek_to(Call& call, int descriptor, Value offset, int whence);

struct FileStatus {
  Value result, size;
  uint64_t serial = 0, seconds = 0; ///< of the last change
  uint32_t mode = 0;
  uint32_t attributes() const;
};
/// Of the descriptor if the path is empty.
FileStatus status_of(Call& call, int descriptor, const std::string& path = {});
/// A FILETIME.
inline uint64_t file_time(uint64_t nanoseconds) { return nanoseconds / 100 + 116'444'736'000'000'000; }
inline uint64_t file_time_of(const FileStatus& status) { return file_time(status.seconds * 1'000'000'000); }

} // namespace clew::windows
