// Files by their paths, and folders, for the API and the C runtime.
#include "os/linux/descriptors.h"
#include "os/windows/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

namespace clew::windows {
namespace {

/// The process's component: the paths that each search has still to give, the next one last.
struct Searches {
  std::vector<std::vector<std::string>> list;
  auto fields() { return std::tie(list); }
};
constexpr uint64_t first_search = 0x100'0000, longest_path = 260;

FileNode node_at(const Call& call, const std::string& path) {
  return FileSystem(call.runtime.system, call.machine.state()).find("/", absolute_path(call, path), true);
}

uint64_t path_in_memory(const Call& call, unsigned index) {
  return kernel_path(call, path_argument(call, index), index);
}

// These give what the kernel does.
Value make_folder(Call& call) {
  return call.system_call("mkdirat", {AT_FDCWD, path_in_memory(call, 0), 0777});
}
template <int Flags>
Value remove_path(Call& call) {
  return call.system_call("unlinkat", {AT_FDCWD, path_in_memory(call, 0), Flags});
}
Value enter_folder(Call& call) { return call.system_call("chdir", {path_in_memory(call, 0)}); }
Value check_access(Call& call) {
  return call.system_call("faccessat", {AT_FDCWD, path_in_memory(call, 0), dword(call, 1) & (R_OK | W_OK)});
}
Value move_path(Call& call) {
  const bool replaces = is_named(call, "Ex") && (dword(call, 2) & 1) != 0;
  if (!replaces &&
      call.once([&] { return node_at(call, path_argument(call, 1)).kind != FileNode::Kind::Missing; }).is(1))
    return call.word(-EEXIST);
  return call.system_call("renameat", {AT_FDCWD, path_in_memory(call, 0), AT_FDCWD, path_in_memory(call, 1)});
}
template <Value (*Act)(Call&)>
Value for_api(Call& call) {
  return succeeded(call, Act(call));
}
template <Value (*Act)(Call&)>
Value for_runtime(Call& call) {
  return checked(call, Act(call));
}

Value copy_file(Call& call) {
  const Value from = open_path(call, path_argument(call, 0), O_RDONLY);
  if (call.is_failure(from)) return succeeded(call, from);
  const Value to =
      open_path(call, path_argument(call, 1), O_WRONLY | O_CREAT | (dword(call, 2) != 0 ? O_EXCL : O_TRUNC));
  if (!call.is_failure(to)) {
    const uint64_t size = call.machine.concretize(status_of(call, static_cast<int>(from.number())).size),
                   block = allocate(call, size);
    call.system_call("write", {to, block, read_raw(call, static_cast<int>(from.number()), block, size)});
    call_export(call, "free", {block}), call.system_call("close", {to});
  }
  call.system_call("close", {from});
  return to == call.word(-EEXIST) ? fail(call, Error::FileExists) : succeeded(call, to);
}

Record attribute_record(const FileStatus& status) {
  const uint64_t time = file_time_of(status);
  const Value size = S_ISDIR(status.mode) ? Value(0, 64) : status.size;
  return Record()
      .field(4, status.attributes())
      .fields(8, {time, time, time})
      .field(4, size >> 32)
      .field(4, size);
}

Value get_attributes(Call& call) {
  const FileStatus status = status_of(call, AT_FDCWD, path_argument(call, 0));
  const bool is_extended = is_named(call, "Ex");
  if (succeeded(call, status.result).is(0)) return int_of(is_extended ? 0 : -1);
  if (is_extended) attribute_record(status).store(call.machine, call.pointer(2));
  return int_of(is_extended ? 1 : status.attributes());
}

Text full_path(const Call& call, const std::string& path) {
  const std::string whole = windows_path(absolute_path(call, sandbox_path(path)));
  return text_of(whole + (whole.back() != '\\' && (path.ends_with('\\') || path.ends_with('/')) ? "\\" : ""));
}

Value get_full_path(Call& call) {
  const Text path = full_path(call, string_argument(call, 0));
  const auto name =
      static_cast<uint64_t>(std::find(path.rbegin(), path.rend(), Value('\\', 16)).base() - path.begin());
  store_result(call, 3, call.word(name == path.size() ? 0 : call.pointer(2) + name * unit_size(call)));
  return give_text(call, path, call.pointer(2), dword(call, 1));
}

/// Into the first argument, or a new block if that is null.
Value give_path(Call& call, const Text& path, uint64_t room) {
  if (call.pointer(0) == 0) return new_text(call, path, unit_size(call));
  return path.size() < room ? store_text(call, call.pointer(0), path, unit_size(call)) : call.fail(ERANGE, 0);
}

Value make_temporary(Call& call) {
  for (uint32_t given = dword(call, 2), number = std::max(given, 1U);; ++number) {
    const std::string path = fmt::format("{}/{}{:X}.tmp", path_argument(call, 0),
                                         string_argument(call, 1).substr(0, 3), number & 0xffff);
    const Value result = given != 0 ? call.word(0) : open_path(call, path, O_WRONLY | O_CREAT | O_EXCL);
    if (result == call.word(-EEXIST)) continue;
    if (succeeded(call, result).is(0)) return int_of(0);
    if (given == 0) call.system_call("close", {result});
    return store_text(call, call.pointer(3), full_path(call, path), unit_size(call)), int_of(number);
  }
}

/// Into the drive, the folder, the name and the extension. The forms that end in _s have a size after each.
Value split_path(Call& call) {
  const std::string path = string_argument(call, 0);
  const size_t drive = path.size() >= 2 && path[1] == ':' ? 2 : 0,
               name = std::max(path.find_last_of("/\\") + 1, drive), dot = path.rfind('.');
  const size_t ends[] = {0, drive, name, dot >= name ? std::min(dot, path.size()) : path.size(), path.size()};
  const unsigned step = call.name.ends_with("_s") ? 2 : 1;
  for (unsigned i = 0; i < 4; ++i) {
    const Text part = text_of(path.substr(ends[i], ends[i + 1] - ends[i]));
    const uint64_t buffer = call.pointer(1 + step * i);
    if (buffer != 0 && step == 2 && part.size() >= call.pointer(2 + step * i))
      return call.fail(ERANGE, ERANGE);
    if (buffer != 0) store_text(call, buffer, part, unit_size(call));
  }
  return int_of(0);
}

uint64_t start_search(const Call& call) {
  const std::string path = absolute_path(call, path_argument(call, 0)), folder = parent_of(path);
  std::string pattern = path.substr(path.rfind('/') + 1);
  if (pattern.ends_with("*.*")) pattern.resize(pattern.size() - 2);
  std::vector<std::string> found = {child_of(folder, "."), child_of(folder, "..")};
  const FileNode node = node_at(call, folder);
  if (node.kind != FileNode::Kind::Folder)
    found.clear();
  else
    for (const FileNode& entry : FileSystem(call.runtime.system, call.machine.state()).list(node))
      found.push_back(entry.path);
  check_listing(call.machine, node);
  std::erase_if(found, [&](const std::string& one) {
    return fnmatch(pattern.c_str(), &one[one.rfind('/') + 1], FNM_CASEFOLD | FNM_NOESCAPE) != 0;
  });
  std::ranges::sort(found, std::greater(), lowered);
  std::vector<std::vector<std::string>>& searches = call.statics<Searches>().list;
  return searches.push_back(std::move(found)), first_search + searches.size() - 1;
}

/// The C runtime's structures differ in the sizes of times and lengths, which the name gives in that order.
Record runtime_record(const Call& call, const FileStatus& status) {
  const std::string_view sizes = call.name.substr(std::min(call.name.find_first_of("36"), call.name.size()));
  const bool only_length = call.name.ends_with("ti64");
  const unsigned time = sizes.empty() || only_length ? call.word_bytes()
                        : sizes.starts_with("64")    ? 8
                                                     : 4,
                 length = sizes.ends_with("64") ? 8 : 4;
  Record record;
  record.field(time, status.attributes()).fields(time, {status.seconds, status.seconds, status.seconds});
  return record.field(length, S_ISDIR(status.mode) ? Value(0, 64) : status.size);
}

/// Whether there was a further entry.
bool give_entry(Call& call, uint64_t handle, uint64_t buffer) {
  const uint64_t index = handle - first_search;
  if (index >= call.statics<Searches>().list.size() || call.statics<Searches>().list[index].empty())
    return false;
  const std::string path = call.statics<Searches>().list[index].back();
  FileStatus status = status_of(call, AT_FDCWD, path);
  if (call.is_failure(status.result)) status.size = Value(0, 64);
  const Record record =
      call.name.starts_with('_') ? runtime_record(call, status) : attribute_record(status).field(8, 0);
  record.store(call.machine, buffer);
  call.fill(buffer + record.size(), longest_path * unit_size(call));
  store_text(call, buffer + record.size(), text_of(path.substr(path.rfind('/') + 1, longest_path - 1)),
             unit_size(call));
  return call.statics<Searches>().list[index].pop_back(), true;
}

Value find_first(Call& call) {
  const Value handle = call.once([&] { return start_search(call); });
  return give_entry(call, handle.number(), call.pointer(is_named(call, "Ex") ? 2 : 1))
             ? resize(handle, call.word_bits())
             : checked(call, call.word(-ENOENT));
}

} // namespace

ApiList folder_api() {
  return {
      {"CreateDirectory*", 2, for_api<make_folder>},
      {"RemoveDirectory*", 1, for_api<remove_path<AT_REMOVEDIR>>},
      {"DeleteFile*", 1, for_api<remove_path<0>>},
      {"SetCurrentDirectory*", 1, for_api<enter_folder>},
      {"MoveFile*", 2, for_api<move_path>},
      {"MoveFileEx*", 3, for_api<move_path>},
      {"CopyFile*", 3, copy_file},
      {"GetFileAttributes*", 1, get_attributes},
      {"GetFileAttributesEx*", 3, get_attributes},
      {"PathFileExists*", 1,
       [](Call& call) {
         return succeeded(call, call.system_call("faccessat", {AT_FDCWD, path_in_memory(call, 0), 0}));
       }},
      {"GetFullPathName*", 4, get_full_path},
      {"GetCurrentDirectory*", 2,
       [](Call& call) { return give_text(call, full_path(call, "."), call.pointer(1), dword(call, 0)); }},
      {"GetTempPath*", 2,
       [](Call& call) { return give_text(call, full_path(call, "/tmp/"), call.pointer(1), dword(call, 0)); }},
      {"GetTempFileName*", 4, make_temporary},
      {"FindFirstFile*", 2, find_first},
      {"FindFirstFileEx*", 6, find_first},
      {"FindNextFile*", 2,
       [](Call& call) {
         return give_entry(call, call.pointer(0), call.pointer(1)) ? int_of(1)
                                                                   : fail(call, Error::NoMoreFiles);
       }},
      {"FindClose", 1, gives<1>},
  };
}

StandInList folder_functions() {
  return {
      {"_mkdir _wmkdir", for_runtime<make_folder>},
      {"_rmdir _wrmdir", for_runtime<remove_path<AT_REMOVEDIR>>},
      {"remove _unlink _wunlink _wremove", for_runtime<remove_path<0>>},
      {"_chdir _wchdir", for_runtime<enter_folder>},
      {"_access _waccess", for_runtime<check_access>},
      {"rename _wrename", for_runtime<move_path>},
      {"_getcwd _wgetcwd", [](Call& call) { return give_path(call, full_path(call, "."), dword(call, 1)); }},
      {"_fullpath _wfullpath",
       [](Call& call) {
         return give_path(call, full_path(call, call.pointer(1) == 0 ? "." : string_argument(call, 1)),
                          call.pointer(2));
       }},
      {"_findfirst _findfirst32 _findfirst64 _findfirsti64 _findfirst64i32 _wfindfirst _wfindfirst32 "
       "_wfindfirst64 _wfindfirsti64 _wfindfirst64i32",
       find_first},
      {"_findnext _findnext32 _findnext64 _findnexti64 _findnext64i32 _wfindnext _wfindnext32 _wfindnext64 "
       "_wfindnexti64 _wfindnext64i32",
       [](Call& call) {
         return give_entry(call, call.pointer(0), call.pointer(1))
                    ? int_of(0)
                    : (call.set_errno(ENOENT), fail(call, Error::NoMoreFiles, -1));
       }},
      {"_findclose", gives<0>},
      {"_splitpath _wsplitpath _splitpath_s _wsplitpath_s", split_path},
  };
}

} // namespace clew::windows
