// Calls on descriptors, other than those that move data.
#include "os/libc/file.h"
#include "os/linux/channels/channels.h"
#include "os/linux/settings.h"
#include "os/linux/streams.h"

#include <algorithm>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/close_range.h>
#include <sys/ioctl.h>

namespace clew {
namespace {

using Kind = FileNode::Kind;

void close_checked(const Call& call, int descriptor) {
  if (const auto& cursor = open_file(call.state(), descriptor)->cursor)
    libc::check_read_ahead(call.machine, *cursor);
  close_descriptor(call.state(), descriptor);
}

Result close_call(Call& call) {
  const int descriptor = call.integer(0);
  if (!open_file(call.state(), descriptor)) return -EBADF;
  close_checked(call, descriptor);
  return 0;
}

Result duplicate(Call& call, int from, int lowest, bool close_on_exec) {
  if (!open_file(call.state(), from)) return -EBADF;
  return attach_descriptor(call.state(), file_index(call.state(), from), lowest, close_on_exec);
}

Result duplicate_onto(Call& call) {
  const int from = call.integer(0), to = call.integer(1),
            flags = call.name == "dup3" ? call.open_flags(2) : 0;
  if ((flags & ~O_CLOEXEC) != 0) return -EINVAL;
  if (!open_file(call.state(), from) || to < 0 || to >= descriptor_limit(call.state())) return -EBADF;
  if (from == to) return call.name == "dup3" ? -EINVAL : to;
  if (open_file(call.state(), to)) close_checked(call, to);
  return duplicate(call, from, to, (flags & O_CLOEXEC) != 0);
}

bool& close_on_exec(const Call& call, int descriptor) {
  return call.state().process().components.edit<DescriptorTable>().entries[descriptor].close_on_exec;
}

Result lock_file(Call& call) {
  return call.state().processes.size() == 1 ? 0 : call.unsupported("file locks between processes", ENOLCK);
}

/// The locks of `flock` belong to open files, so one process can be in its own way.
Result lock_open_file(Call& call) {
  const FileNode node = node_of(call, call.integer(0));
  if (node.kind == Kind::Missing) return -node.error;
  const auto is_same = [&](const OpenFile& other) {
    return other.node && other.node->kind == node.kind && other.node->path == node.path;
  };
  if (std::ranges::count_if(call.state().components.find<OpenFiles>()->files, is_same) > 1)
    return ignore(call, "a lock on a file that is open twice");
  return lock_file(call);
}

Result close_range(Call& call) {
  const uint32_t known = call.state().process().components.find<DescriptorTable>()->entries.size();
  const uint32_t first = call.integer(0), last = std::min<uint32_t>(call.integer(1), known);
  if (first > static_cast<uint32_t>(call.integer(1))) return -EINVAL;
  const bool only_marks = (call.integer(2) & CLOSE_RANGE_CLOEXEC) != 0;
  for (uint32_t number = first; number <= last; ++number) {
    const auto descriptor = static_cast<int>(number);
    if (!open_file(call.state(), descriptor)) continue;
    if (only_marks)
      close_on_exec(call, descriptor) = true;
    else
      close_checked(call, descriptor);
  }
  return 0;
}

bool was_opened_by_name(const FileNode& node) {
  return !looks_like_pipe(node) && node.kind != Kind::Socket && node.kind != Kind::Counter &&
         node.kind != Kind::Poller;
}

Result control_descriptor(Call& call) {
  constexpr int changeable = O_APPEND | O_NONBLOCK, get_lock64 = 12, set_lock64 = 13, wait_lock64 = 14;
  const int descriptor = call.integer(0), command = call.abi.file_commands.to_host(call.integer(1));
  if (!open_file(call.state(), descriptor)) return -EBADF;
  const int flags = open_file(call.state(), descriptor)->flags;
  switch (command) {
  case F_DUPFD:
  case F_DUPFD_CLOEXEC:
    if (call.integer(2) < 0 || call.integer(2) >= descriptor_limit(call.state())) return -EINVAL;
    return duplicate(call, descriptor, call.integer(2), command == F_DUPFD_CLOEXEC);
  case F_GETFD: return close_on_exec(call, descriptor) ? FD_CLOEXEC : 0;
  case F_SETFD: close_on_exec(call, descriptor) = (call.integer(2) & FD_CLOEXEC) != 0; return 0;
  case F_GETFL:
    return call.abi.open_flags.flags_to_guest(flags &
                                              (O_ACCMODE | O_DIRECTORY | O_NOFOLLOW | O_PATH | changeable)) |
           (was_opened_by_name(node_of(call, descriptor)) && (flags & O_PATH) == 0 ? call.abi.large_file : 0);
  case F_SETFL:
    if ((call.open_flags(2) & (O_ASYNC | O_DIRECT)) != 0) ignore(call, "O_ASYNC or O_DIRECT");
    edit_open_file(call.state(), descriptor).flags =
        (flags & ~changeable) | (call.open_flags(2) & changeable);
    return 0;
  case F_GETLK:
  case get_lock64:
    if (call.state().processes.size() > 1) return lock_file(call);
    return Record().field(2, F_UNLCK).store(call, call.number(2));
  case F_SETLK:
  case F_SETLKW:
  case set_lock64:
  case wait_lock64: return lock_file(call);
  default: return call.unsupported(fmt::format("fcntl command {}", call.integer(1)), EINVAL);
  }
}

/// Of the host's terminal, the guest learns only the size.
Result control_terminal(Call& call, const FileNode& node, uint32_t request) {
  winsize window{24, 80, 0, 0};
  if (node.kind == Kind::HostStream && ioctl(node.number, TIOCGWINSZ, &window) != 0) return -errno;
  Record record;
  switch (request) {
  case TCGETS:
    for (const uint32_t modes : call.abi.terminal_modes) record.field(4, modes);
    return record.pad_to(call.abi.terminal_size).store(call, call.number(2));
  case TIOCGWINSZ:
    return record.fields(2, {window.ws_row, window.ws_col, window.ws_xpixel, window.ws_ypixel})
        .store(call, call.number(2));
  case TIOCGPGRP: return record.field(4, guest_pid).store(call, call.number(2));
  case TCSETS:
  case TCSETSW:
  case TCSETSF: return ignore(call, "setting the terminal's modes");
  case TCFLSH: return 0;
  default:
    return call.unsupported(fmt::format("the terminal request {:#x}", static_cast<uint32_t>(call.integer(1))),
                            ENOTTY);
  }
}

Result count_waiting(Call& call, int descriptor) {
  const uint64_t address = call.number(2);
  const OpenFile file = *open_file(call.state(), descriptor);
  if (int count = 0; file.node->kind == Kind::HostStream)
    return ioctl(file.node->number, FIONREAD, &count) != 0 ? -errno
                                                           : Record().field(4, count).store(call, address);
  if (!file.cursor && file.node->kind == Kind::File)
    return Record()
        .field(4, FileSystem(call.system, call.state()).size_of(*file.node) - file.offset)
        .store(call, address);
  if (!file.cursor && (!file.endpoint || file.endpoint->is_exposed))
    return call.unsupported("the request FIONREAD", ENOTTY);
  if (!file.cursor) return Record().field(4, waiting_bytes(*file.endpoint)).store(call, address);
  const Value size = stream_size(call.machine, file.cursor->input);
  return Record().field(4, size - stream_position(call.machine, *file.cursor)).store(call, address);
}

Result control_device(Call& call) {
  const int descriptor = call.integer(0);
  const uint32_t request = call.abi.requests.to_host(call.integer(1));
  if (!open_file(call.state(), descriptor)) return -EBADF;
  const std::shared_ptr<const FileNode> node = open_file(call.state(), descriptor)->node;
  if (request == FIOCLEX || request == FIONCLEX) close_on_exec(call, descriptor) = request == FIOCLEX;
  if (request == FIONBIO) {
    const int added = call.load(call.number(2), 4) != 0 ? O_NONBLOCK : 0;
    int& flags = edit_open_file(call.state(), descriptor).flags;
    flags = (flags & ~O_NONBLOCK) | added;
  }
  if (request == FIOCLEX || request == FIONCLEX || request == FIONBIO) return 0;
  if (request == FIONREAD) return count_waiting(call, descriptor);
  if (node->kind == Kind::Socket && (request >> 8 & 0xff) == SIOCGIFNAME >> 8)
    return call.unsupported("network interfaces", ENODEV);
  return (node->kind == Kind::Terminal && !looks_like_pipe(*node)) || node->kind == Kind::HostStream
             ? control_terminal(call, *node, request)
             : -ENOTTY;
}

} // namespace

std::vector<SystemCall> descriptor_calls() {
  return {
      {"close", close_call},
      {"close_range", close_range},
      {"dup", [](Call& call) { return duplicate(call, call.integer(0), 0, false); }},
      {"dup2", duplicate_onto},
      {"dup3", duplicate_onto},
      {"fcntl", control_descriptor},
      {"fcntl64", control_descriptor},
      {"ioctl", control_device},
      {"flock", lock_open_file},
  };
}

} // namespace clew
