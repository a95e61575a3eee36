// Opening, closing, flushing and moving streams.
#include "os/stand_ins/stream.h"

#include <fcntl.h>

namespace clew::stand_in {
namespace {

/// Gives the descriptor, or -1.
int open_path(Call& call, int flags) {
  const Value result = call.checked_call(
      "openat", {AT_FDCWD, call.argument(0), call.runtime.abi.open_flags.flags_to_guest(flags), 0666});
  const auto descriptor = static_cast<int32_t>(call.machine.concretize(result));
  if (descriptor >= 0 && flags & O_APPEND && (flags & O_ACCMODE) == O_WRONLY)
    call.system_call("lseek", {descriptor, 0, SEEK_END});
  return descriptor;
}

Value open_file(Call& call) {
  const std::optional<int> flags = flags_of(call.fixed_string(call.pointer(1)));
  if (!flags) return call.fail(EINVAL, 0);
  const int descriptor = open_path(call, *flags);
  return call.word(descriptor < 0 ? 0 : Stream::create(call, descriptor, *flags).address());
}

/// Names are tried in order, where a real library would draw them.
Value make_temporary(Call& call) {
  constexpr size_t digits = 6;
  const bool is_anonymous = call.name.starts_with("tmpfile"), is_folder = call.name == "mkdtemp";
  const uint64_t path = is_anonymous ? call.store_text(call.scratch(0), "/tmp/tmpfXXXXXX").number()
                                     : call.pointer(0),
                 length = call.text(path).size();
  const int failure = is_anonymous || is_folder ? 0 : -1;
  if (call.once([&] { return call.fixed_string(path).ends_with("XXXXXX"); }).is(0))
    return call.fail(EINVAL, failure);
  const uint32_t flags = call.runtime.abi.open_flags.flags_to_guest(O_RDWR | O_CREAT | O_EXCL);
  Value result = call.word(-EEXIST);
  for (unsigned serial = 100'000; result == call.word(-EEXIST); ++serial) {
    call.store_text(path + length - digits, std::to_string(serial));
    result = is_folder ? call.system_call("mkdirat", {AT_FDCWD, path, 0700})
                       : call.system_call("openat", {AT_FDCWD, path, flags, 0600});
  }
  if (call.is_failure(call.checked(result))) return call.word(failure);
  if (!is_anonymous) return is_folder ? call.word(path) : result;
  call.system_call("unlinkat", {AT_FDCWD, path, 0});
  return call.word(Stream::create(call, static_cast<int>(result.number()), O_RDWR).address());
}

Value open_descriptor(Call& call) {
  const int descriptor = call.integer(0);
  const std::optional<int> flags = flags_of(call.fixed_string(call.pointer(1)));
  const Value held = call.system_call("fcntl", {descriptor, F_GETFL});
  if (call.is_failure(held)) return call.checked(held), call.word(0);
  if (!flags || !((held & O_ACCMODE).is(O_RDWR) || (held & O_ACCMODE).is(*flags & O_ACCMODE)))
    return call.fail(EINVAL, 0);
  if (*flags & O_APPEND)
    call.system_call("fcntl",
                     {descriptor, F_SETFL, held | call.runtime.abi.open_flags.flags_to_guest(O_APPEND)});
  return call.word(Stream::create(call, descriptor, *flags).address());
}

Value reopen(Call& call) {
  const Stream stream = Stream::of(call, 2);
  const std::optional<int> flags = flags_of(call.fixed_string(call.pointer(1)));
  if (!flags) return call.fail(EINVAL, 0);
  if (call.pointer(0) == 0) call.give_up("a change of mode");
  stream.flush(call);
  const int opened = open_path(call, *flags), descriptor = stream.descriptor();
  stream.locked_call(call, "close", {});
  if (opened < 0) return stream.destroy(), call.word(0);
  if (descriptor >= 0 && opened != descriptor)
    call.system_call("dup3", {opened, descriptor, 0}), call.system_call("close", {opened});
  stream.attach(descriptor >= 0 ? descriptor : opened, *flags);
  return call.word(stream.address());
}

Value close_file(Call& call) {
  const Stream stream = Stream::of(call, 0);
  const Value flushed = stream.flush(call), closed = call.checked(stream.locked_call(call, "close", {}));
  stream.destroy();
  return flushed | resize(closed, 32);
}

Value flush_all(Call& call) {
  for (const uint64_t address : Stream::all(call))
    if (const auto file = libc::File::at(call.machine, address);
        file && file->get(Stream::write_next) != file->get(Stream::write_base))
      call.detour(".drain", {address, -1});
  return int_of(call.frame().has_failed ? -1 : 0);
}

Value flush_file(Call& call) {
  if (call.pointer(0) == 0) return flush_all(call);
  const Stream stream = Stream::of(call, 0);
  const Value result = stream.flush(call);
  // What was read ahead stays if the descriptor cannot go back.
  if (!stream.unread().is(0) &&
      !call.is_failure(stream.locked_call(call, "lseek", {-stream.read_ahead(), SEEK_CUR})))
    stream.drop_unread();
  return result;
}

Value seek(Call& call, Value offset, int whence) {
  const Stream stream = Stream::of(call, 0);
  stream.flush(call);
  const Value result = call.checked(stream.locked_call(
      call, "lseek", {whence == SEEK_CUR ? offset - stream.read_ahead() : offset, whence}));
  if (call.is_failure(result)) return result;
  stream.drop_unread();
  stream.set(Stream::at_end, false);
  return int_of(0);
}

Value seek_to_offset(Call& call) {
  unsigned index = 1;
  const Value offset = call.narrow_offset(index);
  return seek(call, offset, call.integer(index));
}

Value tell(Call& call) {
  const Stream stream = Stream::of(call, 0);
  // In text mode, what is pending grows when it is written.
  if (call.is_windows()) stream.flush(call);
  const int whence = stream.has(Stream::appending) && stream.pending() != 0 ? SEEK_END : SEEK_CUR;
  const Value result = call.checked(stream.locked_call(call, "lseek", {0, whence}));
  return call.is_failure(result) ? result : result - stream.read_ahead() + stream.pending();
}

Value set_buffering(Call& call, int mode, uint64_t size) {
  const Stream stream = Stream::of(call, 0);
  if (mode != _IOFBF && mode != _IOLBF && mode != _IONBF) return call.fail(EINVAL);
  if (mode == _IOFBF && stream.place(Stream::buffer_base) == 0) call.detour(".prepare", {stream.address()});
  if (mode == _IONBF || size != 0) stream.flush(call);
  constexpr uint64_t largest = 1 << 24;
  if (mode != _IONBF && size != 0) stream.set_capacity(std::min(size, largest));
  stream.set(Stream::line_buffered, mode == _IOLBF);
  stream.set(Stream::unbuffered, mode == _IONBF);
  return int_of(0);
}

template <Stream::Flag Flag>
Value has_flag(Call& call) {
  return int_of(Stream::of(call, 0).has(Flag));
}

Value clear_flags(Call& call) {
  const Stream stream = Stream::of(call, 0);
  return stream.set(Stream::at_end, false), stream.set(Stream::has_error, false), Value();
}

} // namespace

std::optional<int> flags_of(std::string_view mode) {
  const auto has = [&](char letter) { return mode.find(letter) != std::string_view::npos; };
  if (mode.empty() || std::string_view("rwa").find(mode[0]) == std::string_view::npos) return std::nullopt;
  return (has('+')         ? O_RDWR
          : mode[0] == 'r' ? O_RDONLY
                           : O_WRONLY) |
         (mode[0] == 'r' ? 0 : O_CREAT | (mode[0] == 'w' ? O_TRUNC : O_APPEND)) | (has('x') ? O_EXCL : 0) |
         (has('e') ? O_CLOEXEC : 0);
}

StandInList file_functions() {
  return {
      {"fopen fopen64", open_file},
      {"mkstemp mkstemp64 mkdtemp tmpfile tmpfile64", make_temporary},
      {"fdopen", open_descriptor},
      {"freopen freopen64", reopen},
      {"fclose", close_file},
      {"fflush fflush_unlocked", flush_file},
      {".flush_all", flush_all},
      {"fseek",
       [](Call& call) {
         return seek(
             call, resize_signed(resize(call.argument(1), long_bits(call.machine.arch())), call.word_bits()),
             call.integer(2));
       }},
      {"fseeko fseeko64", seek_to_offset},
      {"rewind", [](Call& call) { return seek(call, call.word(0), SEEK_SET), clear_flags(call); }},
      {"fsetpos",
       [](Call& call) {
         return seek(call, call.machine.load(call.argument(1), call.word_bytes()), SEEK_SET);
       }},
      {"ftell", tell},
      {"ftello ftello64", [](Call& call) { return call.offset_result(tell(call)); }},
      {"fgetpos",
       [](Call& call) {
         const Value position = tell(call);
         return call.is_failure(position) ? position
                                          : (call.machine.store(call.argument(1), position), int_of(0));
       }},
      {"setvbuf",
       [](Call& call) {
         return set_buffering(call, call.integer(2), call.pointer(1) == 0 ? 0 : call.pointer(3));
       }},
      {"setbuf",
       [](Call& call) { return set_buffering(call, call.pointer(1) == 0 ? _IONBF : _IOFBF, BUFSIZ); }},
      {"setbuffer",
       [](Call& call) {
         return set_buffering(call, call.pointer(1) == 0 ? _IONBF : _IOFBF, call.pointer(2));
       }},
      {"setlinebuf", [](Call& call) { return set_buffering(call, _IOLBF, 0); }},
      {"feof feof_unlocked", has_flag<Stream::at_end>},
      {"ferror ferror_unlocked", has_flag<Stream::has_error>},
      {"clearerr clearerr_unlocked", clear_flags},
      {"fileno fileno_unlocked", [](Call& call) { return int_of(Stream::of(call, 0).descriptor()); }},
      {"__fpending", [](Call& call) { return call.word(Stream::of(call, 0).pending()); }},
      {"__freading", has_flag<Stream::no_writes>},
      {"__fpurge",
       [](Call& call) {
         const Stream stream = Stream::of(call, 0);
         return stream.drop_unread(), stream.set(Stream::write_next, stream.get(Stream::write_base)), Value();
       }},
      // Each call is atomic already.
      {"flockfile funlockfile ftrylockfile", gives<0>},
  };
}

} // namespace clew::stand_in
