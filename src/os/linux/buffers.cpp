#include "os/linux/buffers.h"

#include "os/libc/file.h"
#include "os/linux/typing.h"

namespace clew {
namespace {

/// `read` and `write` refuse a buffer that leaves the address space, as one of a negative size does. The
/// calls for sockets cut the size first, and 32-bit programs mostly run on kernels with room for any.
void check_extent(const Call& call) {
  if (call.word() == 8 && !call.name.starts_with("recv") && !call.name.starts_with("send") &&
      call.machine.branch(ule(Value(uint64_t{1} << 47, 64), resize(call.value(2), 64))))
    throw MemoryFault{call.system.layout.stack_end, Read};
}

} // namespace

Buffers single_buffer(const Call& call) {
  // A script expects every small size to be followed, and a large one sooner than none.
  constexpr uint64_t most_followed = 256;
  if (Machine& machine = call.machine; machine.setup().steward && call.value(2).is_symbolic()) {
    const Value size = machine.simplify(call.value(2));
    const auto range = machine.solver().bounds(call.state().path, size);
    if (range.last > most_followed)
      machine.prefer(eq(size, std::max(range.first, most_followed)));
    else
      for (uint64_t each = range.last; each > range.first && !machine.branch(eq(size, each));) --each;
  }
  check_extent(call);
  return {{call.number(1), std::min(call.number(2), largest_transfer)}};
}
Buffers listed_buffers(const Call& call) {
  const uint64_t list = call.number(1);
  return load_buffers(call, list, call.number(2));
}

Buffers load_buffers(const Call& call, uint64_t list, uint64_t count) {
  Buffers buffers;
  for (size_t i = 0, room = largest_transfer; i < std::min(count, most_buffers); ++i) {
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

size_t writable_size(const Call& call, const Buffers& buffers) {
  size_t total = 0;
  for (const auto& [address, size] : buffers) {
    const size_t room = call.machine.reachable(address, size, Write);
    total += room;
    if (room < size && total == 0) throw MemoryFault{address, Write};
    if (room < size) break;
  }
  return total;
}

GuestBytes gather(const Call& call, const Buffers& buffers, size_t unit) {
  GuestBytes bytes;
  for (const auto& [address, size] : buffers) {
    const size_t readable = call.machine.reachable(address, size, Read);
    bytes.append(GuestBytes::load(call.machine, address, readable));
    if (readable == size) continue;
    if (bytes.size() < unit) throw MemoryFault{address + readable, Read};
    bytes.resize(bytes.size() / unit * unit);
    break;
  }
  return bytes;
}

void scatter(const Call& call, const Buffers& buffers, const GuestBytes& bytes) {
  size_t done = 0;
  for (const auto& [address, size] : buffers) {
    if (done < bytes.size()) bytes.slice(done, size).store(call.machine, address);
    done += size;
  }
}

void scatter(const Call& call, const Buffers& buffers, const Chunk& chunk) {
  size_t done = 0;
  for (const auto& [address, size] : buffers) {
    const size_t part = std::min(size, chunk.bytes.size() - done);
    const Value left =
        done == 0 ? chunk.count : ite(ult(chunk.count, done), Value(0, 32), chunk.count - done);
    store_prefix(call.machine, address, std::span(chunk.bytes).subspan(done, part), left);
    done += part;
  }
}

std::pair<GuestBytes, Value> gather_counted(const Call& call, size_t unit) {
  constexpr size_t largest_symbolic_write = 1 << 16;
  Machine& machine = call.machine;
  const uint64_t address = call.number(1);
  const Value count = machine.simplify(call.value(2));
  if (count.is_symbolic())
    if (const uint64_t most = machine.solver().bounds(call.state().path, count).last;
        most <= largest_symbolic_write && machine.memory().accessible(address, most, Read) == most)
      return {GuestBytes::load(machine, address, most), resize(count, 32)};
  GuestBytes bytes = gather(call, single_buffer(call), unit);
  const Value size(bytes.size(), 32);
  return {std::move(bytes), size};
}

Value read_symbolic(const Call& call, StreamCursor& cursor, const Buffers& buffers) {
  // Whatever is read must fit, for a fork or a fault after the read would repeat or lose it.
  const size_t wanted = writable_size(call, buffers);
  const bool has_more = cursor.borrower == 0 || wanted == 0 || libc::settle_read_ahead(call.machine, cursor);
  const std::optional<Chunk> line =
      has_more ? read_typed(call.machine, call.system, cursor, wanted) : std::nullopt;
  const Chunk chunk = line ? *line : read_stream(call.machine, cursor, has_more ? wanted : 0);
  scatter(call, buffers, chunk);
  return chunk.count;
}

} // namespace clew
