#include "os/stand_ins/stream.h"

#include "os/stand_ins/heap.h"
#include "os/windows/text_mode.h"

#include <fcntl.h>
#include <sys/ioctl.h>

namespace clew::stand_in {
namespace {

/// What glibc's buffers hold, for a file and for a terminal.
constexpr uint64_t block_size = 4096, terminal_block_size = 1024;
constexpr uint64_t musl_block_size = 1024;
/// musl takes standard output for a terminal until it first writes there. glibc has no use for this bit.
constexpr auto seems_terminal = static_cast<Stream::Flag>(0x4000);
/// The lock lies after the fields that programs know.
constexpr uint64_t lock_offset = 224, file_size = 256;
/// After that comes the front, if there is one, and the critical section that MinGW expects behind it.
constexpr uint64_t front_room = 96;
/// What `ungetc` finds before the unread bytes.
constexpr uint64_t headroom = 16;

/// The process's component.
struct OpenStreams {
  std::vector<uint64_t> addresses;
  auto fields() { return std::tie(addresses); }
};

Value prepare(Call& call) {
  const Stream stream = Stream::at(call, call.note(0));
  const int request = call.runtime.abi.requests.to_guest(TCGETS);
  const bool is_terminal = call.system_call("ioctl", {stream.descriptor(), request, call.scratch(0)}).is(0);
  const bool is_mistaken = call.imitates_musl() && !is_terminal && !stream.has(Stream::line_buffered) &&
                           stream.address() == call.load_word(call.runtime.variable("stdout"));
  stream.set_capacity(call.imitates_musl() ? musl_block_size
                      : is_terminal        ? terminal_block_size
                                           : block_size);
  // Windows shows on a console at once what each call writes.
  if (is_terminal && call.is_windows() && !stream.has(Stream::no_writes))
    stream.set(Stream::unbuffered, true);
  if (is_terminal || is_mistaken) stream.set(Stream::line_buffered, true);
  stream.set(seems_terminal, is_mistaken);
  return {};
}

/// Takes the stream and how many bytes are wanted.
Value refill(Call& call) {
  const Stream stream = Stream::at(call, call.note(0));
  if (stream.has(Stream::no_reads)) return stream.set(Stream::has_error, true), call.fail(EBADF);
  if (stream.place(Stream::buffer_base) == 0) call.detour(".prepare", {stream.address()});
  stream.flush(call);
  if (!call.imitates_musl() && (stream.has(Stream::unbuffered) || stream.has(Stream::line_buffered)))
    if (const Stream output = Stream::standard(call, "stdout");
        call.once([&] { return output.has(Stream::line_buffered); }).is(1))
      output.flush(call);
  const Value size = call.once([&] {
    const uint64_t missing = call.note(1) - call.machine.concretize(stream.unread()),
                   block = stream.has(Stream::unbuffered)
                               ? 1
                               : stream.place(Stream::buffer_end) - stream.place(Stream::buffer_base);
    constexpr uint64_t largest_read = 1 << 24;
    const uint64_t wanted = (std::min(missing, largest_read) + block - 1) / block * block;
    return stream.reserve_unread(wanted), wanted;
  });
  const Value count = call.checked(stream.locked_call(call, "read", {stream.get(Stream::read_end), size}));
  if (count.is(call.word(-1).number())) return stream.set(Stream::has_error, true), count;
  if (call.machine.branch(eq(count, 0))) stream.set(Stream::at_end, true);
  stream.set(Stream::read_end, stream.get(Stream::read_end) + count);
  return {};
}

/// Takes the stream and how many of its pending bytes to write.
Value drain(Call& call) {
  for (const Stream stream = Stream::at(call, call.note(0));; call.forget()) {
    const Value size = call.once([&] { return std::min(call.note(1), stream.pending()); });
    if (size.is(0)) return int_of(0);
    if (stream.has(seems_terminal))
      stream.set(seems_terminal, false), stream.set(Stream::line_buffered, false);
    const uint64_t base = stream.place(Stream::write_base);
    const Value result = stream.locked_call(call, "write", {base, size});
    if (call.is_failure(result)) {
      stream.set(Stream::write_next, call.word(base));
      return stream.set(Stream::has_error, true), call.checked(result), int_of(-1);
    }
    const uint64_t written = std::min(call.machine.concretize(result), stream.pending()),
                   rest = stream.pending() - written;
    call.copy(base, base + written, rest);
    stream.set(Stream::write_next, call.word(base + rest));
    call.frame().notes[1] = call.word(size.number() - written);
  }
}

/// Moves the descriptor back to where the program has read.
Value give_back(Call& call) {
  const Stream stream = Stream::at(call, call.note(0));
  stream.locked_call(call, "lseek", {-stream.read_ahead(), SEEK_CUR});
  return stream.drop_unread(), Value();
}

} // namespace

Stream Stream::create(const Call& call, int descriptor, int flags) {
  const uint64_t size = file_size + (call.is_windows() ? front_room : 0), address = Heap(call).allocate(size);
  call.fill(address, size);
  call.store_int(address, magic | is_file);
  call.store_word(address + lock_word(call.word_bits()) * call.word_bytes(), address + lock_offset);
  call.statics<OpenStreams>().addresses.push_back(address);
  const Stream stream(call, *File::at(call.machine, address));
  if (call.is_windows()) call.store_word(stream.chain_place(), address + file_size);
  stream.attach(descriptor, flags);
  return stream;
}

Stream Stream::at(Call& call, uint64_t address) {
  call.machine.check_access(address, call.is_windows() ? front_size(call.word_bits()) : file_size, Write);
  const std::optional<File> file = File::at(call.machine, address);
  if (!file || file->is_musl()) call.give_up("a FILE that is closed or damaged");
  const Stream stream(call, *file);
  if (const uint64_t owner = call.load_word(stream.owner_address()); owner != 0 && owner != call.own(0))
    call.detour(".yield", {});
  return stream;
}

std::vector<uint64_t> Stream::all(const Call& call) { return call.statics<OpenStreams>().addresses; }

uint64_t Stream::owner_address() const { return address() + lock_offset + owner_offset; }

void Stream::attach(int descriptor, int flags) const {
  const uint32_t access = (flags & O_ACCMODE) == O_RDONLY   ? no_writes
                          : (flags & O_ACCMODE) == O_WRONLY ? no_reads
                                                            : Flag{};
  call_->store_int(address(), magic | is_file | access | (flags & O_APPEND ? appending : Flag{}));
  call_->store_int(address() + descriptor_word * call_->word_bytes(), descriptor);
  Heap(*call_).free(place(buffer_base));
  Heap(*call_).free(place(read_base));
  call_->fill(address() + read_next * call_->word_bytes(), buffer_end * call_->word_bytes());
  if (call_->is_windows()) show_at(handle());
}

void Stream::show_at(uint64_t front) const {
  constexpr int reads = 0x1, writes = 0x2, does_both = 0x80;
  const uint64_t flags = front + front_flags(call_->word_bits());
  call_->store_word(chain_place(), front);
  call_->store_int(flags, has(no_writes) ? reads : has(no_reads) ? writes : does_both);
  call_->store_int(flags + 4, descriptor());
  call_->store_word(front + front_size(call_->word_bits()) - call_->word_bytes(), address());
}

Value Stream::read_ahead() const {
  return call_->is_windows() ? windows::size_in_file(call_->machine, descriptor(), unread()) : unread();
}

void Stream::destroy() const {
  attach(-1, O_RDWR);
  set(no_reads, true), set(no_writes, true);
  std::erase(call_->statics<OpenStreams>().addresses, address());
  // The standard ones outlast `fclose`.
  for (const std::string_view variable : {"stdin", "stdout", "stderr"})
    if (call_->machine.load(call_->word(call_->runtime.variable(variable)), call_->word_bytes())
            .is(address()))
      return;
  call_->store_int(address(), 0);
  Heap(*call_).free(address());
}

void Stream::set_capacity(uint64_t size) const {
  const uint64_t held = pending(), block = Heap(*call_).reallocate(place(buffer_base), std::max(size, held));
  set(buffer_base, call_->word(block)), set(buffer_end, call_->word(block + size));
  set(write_base, call_->word(block)), set(write_next, call_->word(block + held));
}

void Stream::reserve_unread(uint64_t count) const {
  const Heap heap(*call_);
  const uint64_t old = place(read_base), next = place(read_next), held = call_->machine.concretize(unread()),
                 size = headroom + held + count;
  const uint64_t block = old != 0 && heap.capacity(old) >= size ? old : heap.allocate(size + held);
  call_->copy(block + headroom, next, held);
  if (block != old) heap.free(old);
  set(read_base, call_->word(block)), set(read_next, call_->word(block + headroom));
  set(read_end, call_->word(block + headroom + held));
}

void Stream::put_back(Value byte) const {
  if (place(read_next) == place(read_base)) reserve_unread(0);
  call_->store(place(read_next) - 1, byte);
  set(read_next, get(read_next) - 1);
  set(at_end, false);
}

void Stream::append(const Chunk& text) const {
  const uint64_t count = call_->machine.concretize(text.count),
                 capacity = place(buffer_end) - place(buffer_base);
  if (pending() + count > capacity)
    set_capacity(pending() + count), set(buffer_end, get(buffer_base) + capacity);
  store_prefix(call_->machine, place(write_next), text.bytes, Value(count, 32));
  set(write_next, get(write_next) + count);
}

/// How many of the pending bytes the library would have written by now.
uint64_t Stream::due(uint64_t added) const {
  const uint64_t held = pending(), capacity = place(buffer_end) - place(buffer_base),
                 base = place(write_base);
  if (has(unbuffered) || (call_->imitates_musl() && held > capacity)) return held;
  const uint64_t blocks = held > capacity ? held / capacity * capacity : 0;
  for (uint64_t count = held; has(line_buffered) && count > blocks && held - count < added; --count)
    if (!call_->machine.prefer(ne(call_->machine.load(call_->word(base + count - 1), 1), '\n'))) return count;
  return blocks;
}

Value Stream::put(Call& call, const std::function<libc::Rope()>& make) const {
  if (has(no_writes)) return set(has_error, true), resize(call.fail(EBADF), 32);
  if (place(buffer_base) == 0) call.detour(".prepare", {address()});
  if (call.machine.branch(ne(unread(), 0))) call.detour(".give_back", {address()});
  const Value count = call.once([&] {
    const Chunk text = libc::joined(call.machine, make());
    return append(text), call.machine.concretize(text.count);
  });
  const Value size = call.once([&] { return due(count.number()); });
  return size.is(0) || call.perform(".drain", {address(), size}).is(0) ? resize(count, 32) : int_of(-1);
}

Value Stream::flush(Call& call) const {
  const Value size = call.once([&] { return pending(); });
  return size.is(0) ? int_of(0) : call.perform(".drain", {address(), size});
}

bool Stream::has_unread(Call& call, uint64_t count) const {
  if (call.machine.branch(ule(get(read_next) + count, get(read_end)))) return true;
  if (has(at_end) || call.frame().has_failed) return false;
  call.detour(".refill", {address(), count});
}

Value Stream::locked_call(Call& call, std::string_view system_call, Call::Words arguments) const {
  arguments.insert(arguments.begin(), descriptor());
  call.store_word(owner_address(), call.own(0));
  // Routines of those names do what text mode needs.
  const Value result = call.is_windows() ? call.perform('.' + std::string(system_call), arguments)
                                         : call.system_call(system_call, arguments);
  return call.store_word(owner_address(), 0), result;
}

bool StreamReader::next_in(const ByteSet& set, Frontier::Expect usually) {
  if (at_end()) return false;
  const Value holds = call_.is_in(byte_at(taken_), set);
  if (usually == Frontier::Expect::Yes && call_.machine.setup().steward) return call_.machine.prefer(holds);
  return usually == Frontier::Expect::No ? !call_.machine.prefer(~holds) : call_.machine.branch(holds);
}

void StreamReader::skip_space() {
  while (next_in(libc::whitespace(), Frontier::Expect::No)) take();
}

Chunk StreamReader::take_run(const ByteSet& set, size_t limit, bool /*is_last*/) {
  std::vector<Value> bytes;
  // A script gives its input the length that it means.
  const auto usually = call_.machine.setup().steward ? Frontier::Expect::Yes : Frontier::Expect::Either;
  while (bytes.size() < limit && next_in(set, usually)) bytes.push_back(take());
  const Value count(bytes.size(), 32);
  return {std::move(bytes), count};
}

libc::ScanSource::Shortcut StreamReader::take_number(unsigned width, unsigned base, bool is_signed) {
  if (!call_.machine.setup().steward || byte_at(taken_).is_concrete()) return {};
  std::vector<Value> text;
  while (text.size() < libc::WholeNumber::window && stream_.has_unread(call_, taken_ + text.size() + 1))
    if (text.push_back(byte_at(taken_ + text.size())); call_.is_in(text.back(), libc::whitespace()).is(1))
      break;
  const std::optional<libc::WholeNumber> number = libc::WholeNumber::at(call_, text, base, is_signed);
  if (!number) return {};
  taken_ += number->settle_length(call_.machine);
  return {Shortcut::Kind::Number, resize(number->value, width)};
}

void complain(Call& call, const std::function<libc::Rope()>& make) {
  Stream::standard(call, "stderr").put(call, make);
}

StandInList stream_routines() {
  return {{".prepare", prepare},
          {".refill", refill},
          {".drain", drain},
          {".give_back", give_back},
          {".yield", [](Call& call) { return call.system_call("sched_yield", {}), Value(); }}};
}

} // namespace clew::stand_in
