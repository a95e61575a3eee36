// /dev, /etc, /proc and /sys, which tell nothing of the host.
#include "os/linux/file_system.h"
#include "os/linux/tasks/tasks.h"

#include <charconv>
#include <fmt/core.h>

namespace clew {
namespace {

using Kind = FileNode::Kind;

std::string status(const State& state) {
  const ProcessInfo& process = info_of(state.process());
  return fmt::format(
      "Name:\t{0}\nUmask:\t0022\nState:\tR (running)\nTgid:\t{1}\nNgid:\t0\nPid:\t{1}\nPPid:\t{2}\n"
      "TracerPid:\t{3}\nUid:\t{4}\t{4}\t{4}\t{4}\nGid:\t{4}\t{4}\t{4}\t{4}\nThreads:\t{5}\n",
      command_name(process), process.id, process.parent, process.is_traced ? process.parent : 0, guest_user,
      state.process().threads.size());
}

std::string maps(const State& state) {
  std::string text;
  for (const Mapping& mapping : state.memory().mappings().all()) {
    const auto letter = [&](Access access, char shown) {
      return (mapping.protection & access) != 0 ? shown : '-';
    };
    const std::string start =
        fmt::format("{:08x}-{:08x} {}{}{}p {:08x} 00:00 0", mapping.start, mapping.end, letter(Read, 'r'),
                    letter(Write, 'w'), letter(Execute, 'x'), mapping.file_offset);
    text += fmt::format("{:<{}} {}\n", start, mapping.name.empty() ? 0 : 72, mapping.name);
  }
  return text;
}

struct Entry {
  std::string_view path;
  Kind kind;
  std::string_view text;
  std::string (*make_text)(const State&) = nullptr;
};

constexpr Entry entries[] = {
    {"/dev", Kind::Folder},
    {"/dev/fd", Kind::Link, "/proc/self/fd"},
    {"/dev/null", Kind::Null},
    {"/dev/random", Kind::Random},
    {"/dev/shm", Kind::Folder},
    {"/dev/stderr", Kind::Link, "/proc/self/fd/2"},
    {"/dev/stdin", Kind::Link, "/proc/self/fd/0"},
    {"/dev/stdout", Kind::Link, "/proc/self/fd/1"},
    {"/dev/tty", Kind::Special},
    {"/dev/urandom", Kind::Random},
    {"/dev/zero", Kind::Zero},
    {"/etc", Kind::Folder},
    {"/etc/group", Kind::File, "root:x:0:\nuser:x:1000:\nnogroup:x:65534:\n"},
    {"/etc/hostname", Kind::File, "sandbox\n"},
    {"/etc/hosts", Kind::File, "127.0.0.1 localhost sandbox\n"},
    {"/etc/ld.so.preload", Kind::Missing},
    {"/etc/localtime", Kind::Missing},
    {"/etc/nsswitch.conf", Kind::File, "passwd: files\ngroup: files\nhosts: files\n"},
    {"/etc/passwd", Kind::File,
     "root:x:0:0:root:/root:/bin/sh\nuser:x:1000:1000:user:/home/user:/bin/sh\n"
     "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n"},
    {"/proc", Kind::Folder},
    {"/proc/4200", Kind::Folder},
    {"/proc/4200/cmdline", Kind::File, {"sh\0", 3}},
    {"/proc/4200/comm", Kind::File, "sh\n"},
    {"/proc/filesystems", Kind::File, "nodev\tproc\nnodev\ttmpfs\n"},
    {"/proc/meminfo", Kind::File, "MemTotal:        8388608 kB\nMemFree:         4194304 kB\n"},
    {"/proc/mounts", Kind::File, "tmpfs / tmpfs rw 0 0\n"},
    {"/proc/self", Kind::Folder},
    {"/proc/self/exe", Kind::Link, {}, [](const State& state) { return info_of(state.process()).path; }},
    {"/proc/self/fd", Kind::Folder},
    {"/proc/self/maps", Kind::File, {}, maps},
    {"/proc/self/status", Kind::File, {}, status},
    {"/proc/sys", Kind::Folder},
    {"/proc/sys/net", Kind::Folder},
    {"/proc/sys/net/core", Kind::Folder},
    {"/proc/sys/net/core/somaxconn", Kind::File, "4096\n"},
    {"/sys", Kind::Folder},
    {"/sys/devices", Kind::Folder},
    {"/sys/devices/system", Kind::Folder},
    {"/sys/devices/system/cpu", Kind::Folder},
    {"/sys/devices/system/cpu/online", Kind::File, "0\n"},
    {"/sys/devices/system/cpu/possible", Kind::File, "0\n"},
    {"/sys/kernel", Kind::Folder},
    {"/sys/kernel/mm", Kind::Folder},
    {"/sys/kernel/mm/transparent_hugepage", Kind::Missing},
};
static_assert(guest_parent_pid == 4200 && guest_user == 1000);

} // namespace

FileNode made_up_file(const State& state, const std::string& path) {
  constexpr std::string_view descriptors = "/proc/self/fd/";
  if (path.starts_with(descriptors)) {
    FileNode node{Kind::Descriptor, path};
    const char* const end = path.data() + path.size();
    return std::from_chars(&path[descriptors.size()], end, node.number).ptr == end ? node : FileNode{};
  }
  if (path.starts_with("/proc/") && path == fmt::format("/proc/{}", info_of(state.process()).id))
    return {.kind = Kind::Link, .path = path, .blob = Blob::of_bytes("self")};
  if (path.starts_with("/etc/ld-musl-")) return {.path = path, .error = ENOENT};
  for (const Entry& entry : entries) {
    if (entry.path != path) continue;
    FileNode node{.kind = entry.kind, .path = path, .error = entry.kind == Kind::Missing ? ENOENT : 0};
    if (entry.kind == Kind::File || entry.kind == Kind::Link)
      node.blob = Blob::of_bytes(entry.make_text ? entry.make_text(state) : std::string(entry.text));
    return node;
  }
  return {};
}

std::vector<std::string> made_up_names(const std::string& folder) {
  std::vector<std::string> names;
  for (const Entry& entry : entries)
    if (parent_of(std::string(entry.path)) == folder)
      names.emplace_back(entry.path.substr(entry.path.rfind('/') + 1));
  return names;
}

} // namespace clew
