// Reading, writing and seeking.
#include "cpu/sources.h"
#include "os/libc/file.h"
#include "os/linux/channels/channels.h"
#include "os/linux/shared_memory.h"
#include "os/linux/streams.h"
#include "os/linux/tasks/signals.h"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace clew {
namespace {

using Kind = FileNode::Kind;

uint64_t size_of(const Call& call, const FileNode& node) {
  return FileSystem(call.system, call.state()).size_of(node);
}

/// Linux copies what is written in such pieces, and a fault loses only the one that it lies in.
size_t unit_of(const FileNode& node) {
  if (looks_like_pipe(node) || node.kind == Kind::HostStream) return page_size;
  return node.kind == Kind::File ? 1 : node.kind == Kind::Terminal ? 2048 : all_or_nothing;
}

/// False if the work was stopped first, which ends the path.
bool wait_for_host(const Call& call, int host_descriptor) {
  constexpr int milliseconds = 20;
  for (pollfd wanted{host_descriptor, POLLOUT, 0}; !call.machine.setup().stop.raised();)
    if (poll(&wanted, 1, milliseconds) != 0) return true;
  call.machine.end({Ending::Kind::Exhausted, {}, "the run was stopped while it waited for a stream"});
  return false;
}

Result read_stream_file(Call& call, int descriptor, const Buffers& buffers,
                        std::optional<uint64_t> position) {
  StreamCursor cursor = *open_file(call.state(), descriptor)->cursor;
  if (position) seek_stream(call.machine, cursor, Value(std::min(*position, low_mask(31)), 32));
  const Value count = read_symbolic(call, cursor, buffers);
  if (!position) set_stream_cursor(call.state(), descriptor, cursor);
  return count;
}

/// Of a file that is not symbolic.
GuestBytes contents_of(const Call& call, const FileNode& node, uint64_t offset, size_t count) {
  if (node.inode != FileNode::no_inode) publish_shared_memory(call.state());
  if (const Inode* inode = FileSystem(call.system, call.state()).inode(node))
    return inode->data->slice(offset, count);
  return GuestBytes(
      node.blob ? std::string(node.blob->text().substr(std::min(offset, size_of(call, node)), count)) : "");
}

Result read_into(Call& call, int descriptor, const Buffers& buffers, std::optional<uint64_t> position = {}) {
  const OpenFile* file = open_file(call.state(), descriptor);
  if (file && file->node->kind == Kind::Terminal) return call.unsupported("typing at the terminal", EBADF);
  if (!file || !file->is_readable()) return -EBADF;
  if (file->node->kind == Kind::Poller) return -EINVAL;
  if (file->endpoint) return position ? -ESPIPE : receive(call, descriptor, buffers, 0);
  if (file->node->kind == Kind::Counter) return read_counter(call, descriptor, buffers);
  if (file->cursor) return read_stream_file(call, descriptor, buffers, position);
  const FileNode& node = *file->node;
  const uint64_t offset = position.value_or(file->offset);
  if (node.kind == Kind::Folder) return -EISDIR;
  if (node.kind == Kind::Null || (node.kind == Kind::File && offset >= size_of(call, node))) return 0;
  const size_t wanted = writable_size(call, buffers);
  GuestBytes bytes;
  if (node.kind == Kind::Zero) bytes.resize(wanted);
  if (node.kind == Kind::Random) {
    report_chance(call.machine, "random bytes");
    for (const auto [address, size] : buffers)
      if (size != 0) report_source(call.machine, {Source::Kind::Random, call.name, address, size});
    bytes = GuestBytes(random_bytes(call.state(), wanted));
  } else if (node.kind == Kind::HostStream) {
    if (wanted != 0 && readiness(call, file_index(call.state(), descriptor)) == 0)
      return (file->flags & O_NONBLOCK) != 0 ? -EAGAIN
                                             : block(call, {.what = Wait::For::HostInput, .restarts = true});
    std::string text(std::min<size_t>(wanted, 1 << 20), '\0');
    const ssize_t count = position ? pread(node.number, text.data(), text.size(), offset)
                                   : read(node.number, text.data(), text.size());
    if (count < 0) return -errno;
    text.resize(count);
    bytes = GuestBytes(std::move(text));
  } else if (node.kind == Kind::File) {
    bytes = contents_of(call, node, offset, wanted);
  }
  scatter(call, buffers, bytes);
  if (!position) edit_open_file(call.state(), descriptor).offset += bytes.size();
  return bytes.size();
}

Result write_to_host(Call& call, int host_descriptor, const GuestBytes& bytes) {
  if (!wait_for_host(call, host_descriptor)) return std::nullopt;
  const ssize_t count = write(host_descriptor, bytes.numbers().data(), bytes.size());
  const int error = errno;
  if (count < 0 && error == EPIPE)
    send_signal(call.state(), call.state().process(), {SIGPIPE}, &call.state().thread());
  return count < 0 ? -error : count;
}

void write_to_terminal(Call& call, int descriptor, const GuestBytes& bytes, Value count) {
  if (const uint64_t early_writer = open_file(call.state(), descriptor)->early_writer) {
    const std::optional<libc::File> file = libc::File::at(call.machine, early_writer);
    if (!file || file->get(libc::File::write_base) != call.value(1))
      report_shortcut(call.machine,
                      "the program writes both through stdio and directly, which may change the order");
    set_early_writer(call.state(), descriptor, 0);
  }
  call.machine.report_output(open_file(call.state(), descriptor)->node->number, bytes.values(), count);
}

/// The descriptor is open for writing.
Result write_bytes(Call& call, int descriptor, const GuestBytes& bytes, std::optional<uint64_t> position) {
  const OpenFile* file = open_file(call.state(), descriptor);
  if (position &&
      (file->endpoint || file->node->kind == Kind::Terminal || file->node->kind == Kind::HostStream))
    return -ESPIPE;
  if (bytes.size() == 0 && file->node->kind != Kind::Socket) return 0;
  if (file->cursor && !file->endpoint) return call.give_up("writing into a symbolic file");
  const FileNode& node = *file->node;
  if (file->endpoint) return send(call, descriptor, {bytes, Value(bytes.size(), 32)}, 0);
  if (call.is_from_loader())
    call.state().components.edit<LoaderMessage>().text += bytes.numbers().substr(0, 1000);
  if (node.kind == Kind::HostStream) return write_to_host(call, node.number, bytes);
  if (node.kind == Kind::Terminal) write_to_terminal(call, descriptor, bytes, Value(bytes.size(), 32));
  if (node.kind != Kind::File) return bytes.size();

  FileSystem files(call.system, call.state());
  const uint64_t size = size_of(call, node),
                 offset = (file->flags & O_APPEND) != 0 ? size : position.value_or(file->offset);
  if (offset > FileOverlay::capacity || !files.resize(node, std::max(size, offset + bytes.size())))
    return call.unsupported("more than 1 GiB for files", ENOSPC);
  check_unmapped(call, node, offset, bytes.size());
  files.edit_inode(node).data.edit().overwrite(offset, bytes);
  if (!position) edit_open_file(call.state(), descriptor).offset = offset + bytes.size();
  return bytes.size();
}

Result write_from(Call& call, int descriptor, const Buffers& buffers, std::optional<uint64_t> position = {}) {
  const OpenFile* file = open_file(call.state(), descriptor);
  if (!file || !file->is_writable()) return -EBADF;
  switch (file->node->kind) {
  case Kind::Counter: return write_counter(call, descriptor, buffers);
  case Kind::Poller: return -EINVAL;
  case Kind::Null:
  case Kind::Zero: return total_size(buffers);
  default: return write_bytes(call, descriptor, gather(call, buffers, unit_of(*file->node)), position);
  }
}

Result write_call(Call& call) {
  const int descriptor = call.integer(0);
  const OpenFile* file = open_file(call.state(), descriptor);
  const bool takes_any_count =
      file && file->is_writable() && (file->endpoint || file->node->kind == Kind::Terminal);
  if (!takes_any_count || call.value(2).is_concrete())
    return write_from(call, descriptor, single_buffer(call));
  const auto [bytes, count] = gather_counted(call, unit_of(*file->node));
  if (endpoint_of(call.state(), descriptor)) return send(call, descriptor, {bytes, count}, 0);
  write_to_terminal(call, descriptor, bytes, count);
  return count;
}

/// A file that a call copies from or to: at its own offset, or at the one that `place` points to.
struct CopyEnd {
  CopyEnd(const Call& call, unsigned descriptor_argument, uint64_t place, unsigned size)
      : descriptor(call.integer(descriptor_argument)), place_(place), size_(size) {
    if (place != 0) position = call.load(place, size);
  }
  void store_position(const Call& call, uint64_t moved) const {
    if (position) Record().field(size_, *position + moved).store(call, place_);
  }

  int descriptor;
  std::optional<uint64_t> position;

private:
  uint64_t place_;
  unsigned size_;
};

Result copy_between(Call& call, const CopyEnd& from, const CopyEnd& to, uint64_t count) {
  constexpr size_t most_without_waiting = 1 << 16;
  const OpenFile *source = open_file(call.state(), from.descriptor),
                 *target = open_file(call.state(), to.descriptor);
  if (!source || !source->is_readable() || !target || !target->is_writable()) return -EBADF;
  if ((target->flags & O_APPEND) != 0) return call.name == "copy_file_range" ? -EBADF : -EINVAL;
  if (source->node->kind != Kind::File || source->cursor)
    return call.unsupported("copying from a symbolic file or a stream within the kernel", EINVAL);
  const GuestBytes bytes = contents_of(
      call, *source->node, from.position.value_or(source->offset),
      std::min(count, (target->flags & O_NONBLOCK) != 0 ? most_without_waiting : largest_transfer));
  const Result sent = write_bytes(call, to.descriptor, bytes, to.position);
  if (!sent.has_succeeded()) return sent;
  if (!from.position) edit_open_file(call.state(), from.descriptor).offset += sent.value->number();
  from.store_position(call, sent.value->number());
  to.store_position(call, sent.value->number());
  return sent;
}

Result send_file(Call& call) {
  const CopyEnd from(call, 1, call.number(2), call.is_wide() ? 8 : 4), to(call, 0, 0, 0);
  return copy_between(call, from, to, call.number(3));
}

Result copy_range(Call& call) {
  const CopyEnd from(call, 0, call.number(1), 8), to(call, 2, call.number(3), 8);
  for (const int descriptor : {from.descriptor, to.descriptor})
    if (const Kind kind = node_of(call, descriptor).kind; kind != Kind::File && kind != Kind::Missing)
      return kind == Kind::HostStream ? -EXDEV : -EINVAL;
  return copy_between(call, from, to, call.number(4));
}

Result seek(Call& call, int descriptor, Value distance, int whence) {
  const OpenFile* file = open_file(call.state(), descriptor);
  if (!file) return -EBADF;
  if (whence < SEEK_SET || whence > SEEK_HOLE) return -EINVAL;
  const std::shared_ptr<const FileNode> node = file->node;
  Machine& machine = call.machine;
  if (node->kind == Kind::Terminal || node->kind == Kind::Counter || file->endpoint) return -ESPIPE;
  if (node->kind == Kind::HostStream) {
    const off_t offset = lseek(node->number, static_cast<off_t>(distance.number()), whence);
    return offset < 0 ? -errno : offset;
  }
  if (node->kind != Kind::File && node->kind != Kind::Folder) return 0;
  if (whence > SEEK_END) {
    // No file has a hole before its end.
    const Value size = file->cursor ? resize(stream_size(machine, file->cursor->input), 64)
                                    : Value(size_of(call, *node), 64);
    if (!machine.branch(ult(distance, size))) return -ENXIO;
    return seek(call, descriptor, whence == SEEK_DATA ? distance : size, SEEK_SET);
  }
  if (std::optional<StreamCursor> cursor = file->cursor) {
    libc::check_read_ahead(machine, *cursor);
    const Value base = whence == SEEK_SET   ? Value(0, 32)
                       : whence == SEEK_CUR ? stream_position(machine, *cursor)
                                            : stream_size(machine, cursor->input);
    const Value position = resize(base, 64) + distance;
    if (machine.branch(slt(position, 0))) return -EINVAL;
    if (!machine.branch(ule(position, low_mask(31))))
      return call.give_up("offsets past 2 GiB in a symbolic file");
    seek_stream(machine, *cursor, resize(position, 32));
    set_stream_cursor(call.state(), descriptor, *cursor);
    return position;
  }
  const uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->offset : size_of(call, *node);
  const auto position = static_cast<int64_t>(base + machine.concretize(distance));
  if (position < 0) return -EINVAL;
  return edit_open_file(call.state(), descriptor).offset = position;
}

Result seek_with_two_words(Call& call) {
  const uint64_t result = call.number(3);
  const int descriptor = call.integer(0), whence = call.integer(4);
  const std::optional<Value> position =
      seek(call, descriptor, resize(call.value(1), 64) << 32 | resize(call.value(2), 64), whence).value;
  if (!position) return std::nullopt;
  if (position->is_concrete() && to_signed(position->number(), 64) < 0) return *position;
  return Record().field(8, *position).store(call, result);
}

/// The calls with several buffers take the low word first, on every architecture.
uint64_t position_of(const Call& call) {
  if (call.is_wide()) return call.wide_number(3);
  const uint64_t low = call.number(3);
  return low | call.number(4) << 32;
}

template <auto Transfer, auto GetBuffers, bool Positioned = false>
Result transfer(Call& call) {
  const int descriptor = call.integer(0);
  const std::optional<uint64_t> position = Positioned ? std::optional(position_of(call)) : std::nullopt;
  if (position && to_signed(*position, 64) < 0) return -EINVAL;
  if (call.name.ends_with('v') && call.number(2) > most_buffers) return -EINVAL;
  return Transfer(call, descriptor, GetBuffers(call), position);
}

Result advise_file(Call& call) {
  const FileNode node = node_of(call, call.integer(0));
  return node.kind == Kind::Missing ? -node.error : node.kind == Kind::Pipe ? -ESPIPE : 0;
}

Result flush_file(Call& call) {
  const Kind kind = node_of(call, call.integer(0)).kind;
  if (kind == Kind::Missing) return -EBADF;
  return kind == Kind::File || kind == Kind::Folder || kind == Kind::HostStream ? 0 : -EINVAL;
}

} // namespace

std::vector<SystemCall> io_calls() {
  return {
      {"read", transfer<read_into, single_buffer>},
      {"readv", transfer<read_into, listed_buffers>},
      {"pread64", transfer<read_into, single_buffer, true>},
      {"preadv", transfer<read_into, listed_buffers, true>},
      {"write", write_call},
      {"writev", transfer<write_from, listed_buffers>},
      {"pwrite64", transfer<write_from, single_buffer, true>},
      {"pwritev", transfer<write_from, listed_buffers, true>},
      {"lseek",
       [](Call& call) {
         const int descriptor = call.integer(0);
         return seek(call, descriptor, resize_signed(call.value(1), 64), call.integer(2));
       }},
      {"_llseek", seek_with_two_words},
      {"sendfile", send_file},
      {"sendfile64", send_file},
      {"copy_file_range", copy_range},
      {"fadvise64", advise_file},
      {"fadvise64_64", advise_file},
      {"arm_fadvise64_64", advise_file},
      {"fsync", flush_file},
      {"fdatasync", flush_file},
  };
}

} // namespace clew
