// Files by their handles.
#include "os/windows/files.h"

#include "os/linux/descriptors.h"
#include "os/windows/text_mode.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace clew::windows {
namespace {

Value create_file(Call& call) {
  constexpr uint32_t reads = 0x9000'0001, writes = 0x5000'0002, appends = 0x4, opens_folders = 0x200'0000,
                     deletes_on_close = 0x400'0000;
  enum Disposition : uint8_t { create_new = 1, create_always, open_existing, open_always, truncate_existing };
  const uint32_t access = dword(call, 1), disposition = dword(call, 4), options = dword(call, 5);
  if (disposition < create_new || disposition > truncate_existing)
    return fail(call, Error::InvalidParameter, -1);
  const std::string path = path_argument(call, 0);
  const int flags = (!(access & (writes | appends)) ? O_RDONLY
                     : access & reads               ? O_RDWR
                                                    : O_WRONLY) |
                    ((access & (writes | appends)) == appends ? O_APPEND : 0) |
                    (disposition == create_always || disposition == truncate_existing ? O_TRUNC : 0);
  const bool creates = disposition != open_existing && disposition != truncate_existing;
  // The kernel then reports it if the sandbox hides a file that would be read.
  if (disposition == open_always && access & reads) status_of(call, AT_FDCWD, path);
  Value result =
      open_path(call, path, flags | (creates ? O_CREAT | O_EXCL : 0), (options & opens_folders) != 0);
  const bool existed = result == call.word(-EEXIST);
  if (existed && disposition == create_new) return fail(call, Error::FileExists, -1);
  if (existed) result = open_path(call, path, flags);
  if (call.is_failure(result)) return succeeded(call, result), call.word(-1);
  if (options & deletes_on_close) call.system_call("unlinkat", {AT_FDCWD, kernel_path(call, path), 0});
  return fail(call, existed ? Error::AlreadyExists : Error::None), call.word(handle_of(result.number()));
}

template <bool Writes>
Value transfer(Call& call) {
  const int descriptor = descriptor_argument(call);
  const uint64_t overlapped = call.pointer(4), offset = overlapped + 2 * call.word_bytes();
  const Value size = resize(call.int_argument(2), call.word_bits());
  if (overlapped != 0) seek_to(call, descriptor, call.machine.load(call.word(offset), 8), SEEK_SET);
  const Value count = Writes ? call.system_call("write", {descriptor, call.argument(1), size})
                             : read_raw(call, descriptor, call.pointer(1), size);
  const bool has_failed = call.is_failure(count);
  store_result(call, 3, has_failed ? int_of(0) : resize(count, 32));
  if (has_failed && type_of(call, descriptor) != FileType::Unknown && errno_in(call, count) == EBADF)
    return fail(call, Error::AccessDenied);
  if (!Writes && count.is(0) && !size.is(0) && type_of(call, descriptor) == FileType::Pipe)
    return fail(call, Error::BrokenPipe);
  return succeeded(call, count);
}

Value moved(const Call& call, Value result) {
  return call.is_failure(result) && errno_in(call, result) == EINVAL ? fail(call, Error::NegativeSeek)
                                                                     : succeeded(call, result);
}

Value set_pointer(Call& call) {
  const uint64_t high = call.pointer(2);
  const Value low = call.int_argument(1),
              result = seek_to(call, descriptor_argument(call),
                               high == 0 ? resize_signed(low, 64)
                                         : concat(call.machine.load(call.word(high), 4), low),
                               call.integer(3));
  return moved(call, result).is(0)
             ? int_of(-1)
             : (store_result(call, 2, extract(resize(result, 64), 32, 32)), resize(result, 32));
}

Value set_wide_pointer(Call& call) {
  unsigned index = 1;
  const Value offset = call.wide_argument(index),
              result = seek_to(call, descriptor_argument(call), offset, call.integer(index + 1));
  return moved(call, result).is(0) ? int_of(0) : (store_result(call, index, resize(result, 64)), int_of(1));
}

Value get_size(Call& call) {
  const FileStatus status = status_of(call, descriptor_argument(call));
  const bool is_whole = call.name == "GetFileSizeEx";
  if (succeeded(call, status.result).is(0)) return int_of(is_whole ? 0 : -1);
  store_result(call, 1, is_whole ? status.size : extract(status.size, 32, 32));
  return is_whole ? int_of(1) : resize(status.size, 32);
}

Value get_information(Call& call) {
  const FileStatus status = status_of(call, descriptor_argument(call));
  const uint64_t time = file_time_of(status);
  if (succeeded(call, status.result).is(0)) return int_of(0);
  Record()
      .field(4, status.attributes())
      .fields(8, {time, time, time})
      .field(4, 1)
      .field(4, status.size >> 32)
      .field(4, status.size)
      .fields(4, {1, status.serial >> 32, status.serial})
      .store(call.machine, call.pointer(1));
  return int_of(1);
}

Value create_pipe(Call& call) {
  if (succeeded(call, call.system_call("pipe2", {call.scratch(0), 0})).is(0)) return int_of(0);
  for (const unsigned end : {0, 1})
    store_result(call, end, call.word(handle_of(call.load(call.scratch(0) + 4 * end, 4))));
  return int_of(1);
}

Value duplicate_handle(Call& call) {
  const int descriptor = descriptor_of(call.pointer(1));
  // Other objects last for good, so one handle serves for all.
  if (descriptor < 0)
    return store_result(call, 3,
                        call.argument(1) == call.word(-2)
                            ? call_export(call, "OpenThread",
                                          {0, 0, call.load(thread_field(call, &ThreadBlock::thread_id), 4)})
                            : call.argument(1)),
           int_of(1);
  const Value copy = call.system_call("dup", {descriptor});
  return succeeded(call, copy).is(0)
             ? int_of(0)
             : (store_result(call, 3, call.word(handle_of(copy.number()))), int_of(1));
}

} // namespace

FileType type_of(const Call& call, int descriptor) {
  using Kind = FileNode::Kind;
  const OpenFile* file = open_file(call.machine.state(), descriptor);
  if (!file) return FileType::Unknown;
  const Kind kind = file->node->kind;
  if (struct stat status{}; kind == Kind::HostStream && fstat(file->node->number, &status) == 0)
    return S_ISREG(status.st_mode)   ? FileType::Disk
           : S_ISCHR(status.st_mode) ? FileType::Character
                                     : FileType::Pipe;
  return kind == Kind::File || kind == Kind::Folder ? FileType::Disk
         : kind == Kind::Pipe                       ? FileType::Pipe
                                                    : FileType::Character;
}

bool is_console(const Call& call, int descriptor) {
  const OpenFile* file = open_file(call.machine.state(), descriptor);
  return file && (file->node->kind == FileNode::Kind::Terminal ||
                  (file->node->kind == FileNode::Kind::HostStream && isatty(file->node->number) != 0));
}

Value open_path(Call& call, const std::string& path, int flags, bool takes_folder) {
  if (path == "/dev/stdin" || path == "/dev/stdout") return call.system_call("dup", {path == "/dev/stdout"});
  const Value result = call.system_call("openat", {AT_FDCWD, kernel_path(call, path), flags, 0666});
  const auto is_folder = [&] {
    return open_file(call.machine.state(), static_cast<int>(result.number()))->node->kind ==
           FileNode::Kind::Folder;
  };
  if (takes_folder || call.is_failure(result) || call.once(is_folder).is(0)) return result;
  return call.system_call("close", {result}), call.word(-EACCES);
}

Value read_raw(Call& call, int descriptor, uint64_t buffer, Call::Word size) {
  call.once([&] { prepare_read(call.machine, descriptor, true); });
  return call.system_call("read", {descriptor, buffer, size});
}

Value seek_to(Call& call, int descriptor, Value offset, int whence) {
  const Value narrow = resize(offset, call.word_bits());
  if (!call.machine.prefer(eq(resize_signed(narrow, 64), offset))) call.give_up("offsets of more than 2 GiB");
  return call.perform(".lseek", {descriptor, narrow, whence});
}

uint32_t FileStatus::attributes() const {
  constexpr uint32_t read_only = 0x1, folder = 0x10, archive = 0x20;
  return S_ISDIR(mode) ? folder : archive | (mode & S_IWUSR ? 0 : read_only);
}

FileStatus status_of(Call& call, int descriptor, const std::string& path) {
  const uint64_t record = call.scratch(0);
  const Value result = call.system_call(
      "statx", {descriptor, kernel_path(call, path), AT_EMPTY_PATH, STATX_BASIC_STATS, record});
  if (call.is_failure(result)) return {result};
  // Later calls use the same room.
  const auto field = [&](unsigned offset, unsigned size) {
    return call.once([&] { return resize(call.machine.load(call.word(record + offset), size), 64); });
  };
  return {result, field(40, 8), field(32, 8).number(), field(112, 8).number(),
          static_cast<uint32_t>(field(28, 2).number())};
}

ApiList file_api() {
  return {
      {"CreateFile*", 7, create_file},
      {"ReadFile", 5, transfer<false>},
      {"WriteFile", 5, transfer<true>},
      {"SetFilePointer", 4, set_pointer},
      {"SetFilePointerEx", 5, set_wide_pointer},
      {"GetFileSize GetFileSizeEx", 2, get_size},
      {"GetFileInformationByHandle", 2, get_information},
      {"GetFileType", 1,
       [](Call& call) {
         const FileType type = type_of(call, descriptor_argument(call));
         return type == FileType::Unknown ? fail(call, Error::InvalidHandle) : int_of(static_cast<int>(type));
       }},
      {"SetEndOfFile", 1,
       [](Call& call) {
         const int descriptor = descriptor_argument(call);
         return succeeded(
             call, call.system_call("ftruncate",
                                    {descriptor, call.system_call("lseek", {descriptor, 0, SEEK_CUR})}));
       }},
      {"CloseHandle", 1,
       [](Call& call) {
         return call.pointer(0) >= first_object_handle
                    ? int_of(1)
                    : succeeded(call, call.perform(".close", {descriptor_argument(call)}));
       }},
      {"CreatePipe", 4, create_pipe},
      {"DuplicateHandle", 7, duplicate_handle},
      {"FlushFileBuffers", 1, gives<1>},
      {"SetHandleInformation", 3, gives<1>},
      {"GetHandleInformation", 2,
       [](Call& call) { return store_result(call, 1, int_of(0)), int_of(call.pointer(0) != 0); }},
      {"SetHandleCount", 1, [](Call& call) { return call.int_argument(0); }},
      {"AreFileApisANSI", 0, gives<1>},
  };
}

} // namespace clew::windows
