// Reading, writing and seeking.
#include "os/libc/file.h"
#include "os/linux/descriptors.h"
#include "os/linux/signals.h"
#include "os/linux/streams.h"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace clew {
namespace {

using Kind = FileNode::Kind;

/// Linux moves up to 2 GiB at once, but any call may do less.
constexpr size_t largest_transfer = 64 << 20;
constexpr size_t largest_symbolic_write = 1 << 16;

struct Buffer {
  uint64_t address;
  size_t size;
};
using Buffers = std::vector<Buffer>;

Buffers single_buffer(const Call& call) {
  return {{call.number(1), std::min(call.number(2), largest_transfer)}};
}

Buffers listed_buffers(const Call& call) {
  constexpr size_t most_buffers = 1024;
  const uint64_t list = call.number(1), count = std::min(call.number(2), most_buffers);
  Buffers buffers;
  for (size_t i = 0, room = largest_transfer; i < count; ++i) {
    const uint64_t entry = list + 2 * i * call.word();
    buffers.push_back(
        {call.load(entry, call.word()), std::min(call.load(entry + call.word(), call.word()), room)});
    room -= buffers.back().size;
  }
  return buffers;
}

size_t total_size(const Buffers& buffers) {
  size_t total = 0;
  for (const Buffer& buffer : buffers) total += buffer.size;
  return total;
}

uint64_t size_of(const Call& call, const FileNode& node) {
  if (const Inode* inode = FileSystem(call.system, call.state()).inode(node)) return inode->data->size();
  return node.blob ? node.blob->bytes().size() : 0;
}

/// False if the work was stopped first, which ends the path.
bool wait_for_host(const Call& call, int host_descriptor, short events) {
  constexpr int milliseconds = 20;
  for (pollfd wanted{host_descriptor, events, 0}; !call.machine.setup().stop.raised();)
    if (poll(&wanted, 1, milliseconds) != 0) return true;
  call.machine.end({Ending::Kind::Exhausted, {}, "the run was stopped while it waited for a stream"});
  return false;
}

Result read_symbolic(Call& call, int descriptor, const Buffers& buffers, std::optional<uint64_t> position) {
  Machine& machine = call.machine;
  StreamCursor cursor = *open_file(call.state(), descriptor)->cursor;
  if (position) seek_stream(machine, cursor, Value(std::min(*position, low_mask(31)), 32));
  // Whatever is read must fit, for a fork or a fault after the read would repeat or lose it.
  size_t wanted = 0;
  for (const auto& [address, size] : buffers) {
    const size_t room = machine.memory().accessible(address, size, Write);
    wanted += room;
    if (room < size) break;
  }
  if (wanted == 0 && total_size(buffers) != 0) return -EFAULT;
  const bool has_more = cursor.borrower == 0 || wanted == 0 || libc::settle_read_ahead(machine, cursor);
  const Chunk chunk = read_stream(machine, cursor, has_more ? wanted : 0);
  if (!position) set_stream_cursor(call.state(), descriptor, cursor);
  size_t done = 0;
  for (const auto& [address, size] : buffers) {
    const size_t part = std::min(size, chunk.bytes.size() - done);
    const Value left =
        done == 0 ? chunk.count : ite(ult(chunk.count, done), Value(0, 32), chunk.count - done);
    store_prefix(machine, address, std::span(chunk.bytes).subspan(done, part), left);
    done += part;
  }
  return chunk.count;
}

Result read_into(Call& call, int descriptor, const Buffers& buffers, std::optional<uint64_t> position = {}) {
  const OpenFile* file = open_file(call.state(), descriptor);
  if (!file || !file->is_readable()) return -EBADF;
  if (file->cursor) return read_symbolic(call, descriptor, buffers, position);
  const FileNode& node = *file->node;
  const uint64_t offset = position.value_or(file->offset);
  const size_t wanted = total_size(buffers);
  GuestBytes bytes;
  if (node.kind == Kind::Folder) return -EISDIR;
  if (node.kind == Kind::Zero) bytes.resize(wanted);
  if (node.kind == Kind::Random) {
    report_chance(call.machine, "random bytes");
    bytes = GuestBytes(random_bytes(call.state(), wanted));
  } else if (node.kind == Kind::HostStream) {
    if (wanted != 0 && !wait_for_host(call, node.number, POLLIN)) return std::nullopt;
    std::string text(std::min<size_t>(wanted, 1 << 20), '\0');
    const ssize_t count = position ? pread(node.number, text.data(), text.size(), offset)
                                   : read(node.number, text.data(), text.size());
    if (count < 0) return -errno;
    text.resize(count);
    bytes = GuestBytes(std::move(text));
  } else if (const Inode* inode = FileSystem(call.system, call.state()).inode(node)) {
    bytes = inode->data->slice(offset, wanted);
  } else if (node.blob) {
    bytes = GuestBytes(std::string(node.blob->text().substr(std::min(offset, size_of(call, node)), wanted)));
  }
  size_t done = 0;
  for (const auto& [address, size] : buffers) {
    if (done < bytes.size()) bytes.slice(done, size).store(call.machine, address);
    done += size;
  }
  if (!position) edit_open_file(call.state(), descriptor).offset += bytes.size();
  return bytes.size();
}

Result write_to_host(Call& call, int host_descriptor, const GuestBytes& bytes) {
  if (!wait_for_host(call, host_descriptor, POLLOUT)) return std::nullopt;
  const ssize_t count = write(host_descriptor, bytes.numbers().data(), bytes.size());
  const int error = errno;
  if (count < 0 && error == EPIPE) send_signal(call.state(), {SIGPIPE});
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

Result write_from(Call& call, int descriptor, const Buffers& buffers, std::optional<uint64_t> position = {}) {
  const OpenFile* file = open_file(call.state(), descriptor);
  if (!file || !file->is_writable()) return -EBADF;
  if (file->cursor) return call.give_up("writing into a symbolic file");
  const FileNode& node = *file->node;
  GuestBytes bytes;
  for (const auto& [address, size] : buffers) bytes.append(GuestBytes::load(call.machine, address, size));
  if (call.is_from_loader())
    call.state().components.edit<LoaderMessage>().text += bytes.numbers().substr(0, 1000);
  if (node.kind == Kind::HostStream) return position ? -ESPIPE : write_to_host(call, node.number, bytes);
  if (node.kind == Kind::Terminal) write_to_terminal(call, descriptor, bytes, Value(bytes.size(), 32));
  if (node.kind != Kind::File) return bytes.size();

  FileSystem files(call.system, call.state());
  const uint64_t size = size_of(call, node),
                 offset = (file->flags & O_APPEND) != 0 ? size : position.value_or(file->offset);
  if (offset > FileOverlay::capacity || !files.resize(node, std::max(size, offset + bytes.size())))
    return call.unsupported("more than 1 GiB for files", ENOSPC);
  files.edit_inode(node).data.edit().overwrite(offset, bytes);
  if (!position) edit_open_file(call.state(), descriptor).offset = offset + bytes.size();
  return bytes.size();
}

/// Text of a symbolic length goes to the terminal as it is, without a fork for each length.
Result write_call(Call& call) {
  const int descriptor = call.integer(0);
  const uint64_t address = call.number(1);
  const Value count = call.machine.simplify(call.value(2));
  const OpenFile* file = open_file(call.state(), descriptor);
  const uint64_t most = call.machine.solver().bounds(call.state().path, count).last;
  if (count.is_concrete() || !file || file->node->kind != Kind::Terminal || most > largest_symbolic_write ||
      call.machine.memory().accessible(address, most, Read) < most)
    return write_from(call, descriptor, single_buffer(call));
  write_to_terminal(call, descriptor, GuestBytes::load(call.machine, address, most), resize(count, 32));
  return count;
}

Result seek(Call& call, int descriptor, Value distance, int whence) {
  const OpenFile* file = open_file(call.state(), descriptor);
  if (!file) return -EBADF;
  if (whence < SEEK_SET || whence > SEEK_END) return -EINVAL;
  const std::shared_ptr<const FileNode> node = file->node;
  Machine& machine = call.machine;
  if (node->kind == Kind::Terminal) return -ESPIPE;
  if (node->kind == Kind::HostStream) {
    const off_t offset = lseek(node->number, static_cast<off_t>(distance.number()), whence);
    return offset < 0 ? -errno : offset;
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
  return Transfer(call, descriptor, GetBuffers(call), position);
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
      // Callers fall back on read and write.
      {"copy_file_range", always<-ENOSYS>},
      {"sendfile", always<-EINVAL>},
      {"sendfile64", always<-EINVAL>},
      {"splice", always<-EINVAL>},
      {"fadvise64", always<0>},
      {"fadvise64_64", always<0>},
      {"arm_fadvise64_64", always<0>},
      {"fsync", always<0>},
      {"fdatasync", always<0>},
      {"flock", always<0>},
  };
}

} // namespace clew
