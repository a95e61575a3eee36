// The C runtime's descriptors, and the streams on them where Windows differs.
#include "os/linux/call.h"
#include "os/stand_ins/stream.h"
#include "os/windows/files.h"
#include "os/windows/text_mode.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace clew::windows {
namespace {

using stand_in::Stream;

constexpr uint32_t all_modes = 0x7c000;

/// Gives the descriptor, or -1.
int open_in_mode(Call& call, const std::string& path, int flags, uint32_t mode) {
  const auto descriptor = static_cast<int>(checked(call, open_path(call, path, flags)).number());
  if (mode == 0) mode = call.load(call.runtime.variable("_fmode"), 4);
  if (descriptor >= 0)
    call.once([&] {
      set_mode(call.machine.state(), descriptor, mode == 0 ? Mode::Text : static_cast<Mode>(mode));
    });
  return descriptor;
}

Value error_unless(const Call& call, bool has_succeeded) {
  return int_of(has_succeeded ? 0 : call.load(call.errno_address(), 4));
}

/// The forms that end in _s take a place for the result first.
Value open_descriptor(Call& call) {
  constexpr std::pair<uint32_t, int> bits[] = {
      {0x8, O_APPEND}, {0x100, O_CREAT}, {0x200, O_TRUNC}, {0x400, O_EXCL}};
  const unsigned first = call.name.ends_with("_s");
  const uint32_t given = is_named(call, "creat") ? 0x301 : dword(call, first + 1);
  int flags = static_cast<int>(given & O_ACCMODE);
  for (const auto& [bit, flag] : bits) flags |= given & bit ? flag : 0;
  const int descriptor = open_in_mode(call, path_argument(call, first), flags, given & all_modes);
  return first == 0 ? int_of(descriptor)
                    : (store_result(call, 0, int_of(descriptor)), error_unless(call, descriptor >= 0));
}

Value open_stream(Call& call) {
  const unsigned first = call.name.ends_with("_s");
  const std::string letters = string_argument(call, first + 1);
  const std::optional<int> flags = stand_in::flags_of(letters);
  if (!flags) return invalid_parameter(call), call.word(first * EINVAL);
  if (letters.find("ccs") != std::string::npos) call.give_up("a mode with an encoding");
  const auto mode = letters.find('b') != std::string::npos   ? Mode::Binary
                    : letters.find('t') != std::string::npos ? Mode::Text
                                                             : Mode{};
  const std::optional<Stream> old =
      is_named(call, "reopen") ? std::optional(Stream::of(call, static_cast<int>(first) + 2)) : std::nullopt;
  if (old) old->flush(call), old->locked_call(call, "close", {});
  const int descriptor = open_in_mode(call, path_argument(call, first), *flags, static_cast<uint32_t>(mode));
  if (old && descriptor >= 0) old->attach(descriptor, *flags);
  const Value stream =
      call.word(descriptor < 0 ? 0 : (old ? *old : Stream::create(call, descriptor, *flags)).handle());
  return first == 0 ? stream : (store_result(call, 0, stream), error_unless(call, descriptor >= 0));
}

Value stream_on_descriptor(Call& call) {
  const std::optional<int> flags = stand_in::flags_of(string_argument(call, 1));
  if (!flags || type_of(call, call.integer(0)) == FileType::Unknown) return call.fail(EBADF, 0);
  return call.word(Stream::create(call, call.integer(0), *flags).handle());
}

Value open_temporary(Call& call) {
  const int descriptor = open_in_mode(call, "/tmp", O_RDWR | O_TMPFILE, static_cast<uint32_t>(Mode::Binary));
  return call.word(descriptor < 0 ? 0 : Stream::create(call, descriptor, O_RDWR).handle());
}

/// msvcrt drops what it has read ahead, and the UCRT keeps it.
Value flush_stream(Call& call) {
  if (call.pointer(0) == 0) return call.perform(".flush_all", {});
  const Stream stream = Stream::of(call, 0);
  if (call.library.imitates_msvcrt && stream.has(Stream::no_writes))
    return call_export(call, "__fpurge", {call.argument(0)}), int_of(0);
  return stream.flush(call);
}

Value change_mode(Call& call) {
  const int descriptor = call.integer(0);
  const auto mode = static_cast<Mode>(dword(call, 1)), old = mode_of(call.machine.state(), descriptor);
  if (type_of(call, descriptor) == FileType::Unknown) return call.fail(EBADF);
  return set_mode(call.machine.state(), descriptor, mode), int_of(static_cast<int>(old));
}

Value duplicate(Call& call) {
  const int from = call.integer(0);
  const bool is_onto = call.name == "_dup2";
  const Value copy = checked(call, is_onto ? call.system_call("dup2", {from, call.integer(1)})
                                           : call.system_call("dup", {from}));
  if (call.is_failure(copy)) return copy;
  return set_mode(call.machine.state(), static_cast<int>(copy.number()), mode_of(call.machine.state(), from)),
         is_onto ? int_of(0) : copy;
}

Value offset_argument(const Call& call, unsigned& index) {
  return call.name.ends_with("64") ? call.wide_argument(index)
                                   : resize_signed(call.int_argument(index++), 64);
}

Value seek_descriptor(Call& call) {
  unsigned index = 1;
  const bool only_tells = is_named(call, "tell");
  const Value offset = only_tells ? Value(0, 64) : offset_argument(call, index);
  return resize_signed(
      checked(call, seek_to(call, call.integer(0), offset, only_tells ? SEEK_CUR : call.integer(index))), 64);
}

Value seek_stream(Call& call, Value offset, int whence) {
  if (!call.machine.prefer(eq(resize_signed(resize(offset, 32), 64), offset)))
    call.give_up("offsets of more than 2 GiB");
  return call_export(call, "fseek", {call.argument(0), offset, whence});
}

/// The name gives the sizes of times and of the length, in that order.
Value get_status(Call& call) {
  const FileStatus status = is_named(call, "fstat") ? status_of(call, call.integer(0))
                                                    : status_of(call, AT_FDCWD, path_argument(call, 0));
  if (!checked(call, status.result).is(0)) return int_of(-1);
  const std::string_view sizes = call.name.substr(call.name.find("stat") + 4);
  const unsigned time = sizes.empty() || sizes == "i64" ? call.word_bytes()
                        : sizes.starts_with("64")       ? 8
                                                        : 4,
                 length = sizes.ends_with("64") ? 8 : 4;
  const uint32_t rights = S_ISDIR(status.mode) ? 0777 : status.mode & S_IWUSR ? 0666 : 0444;
  Record record;
  record.field(4, 0)
      .fields(2, {0, (status.mode & S_IFMT) | rights, 1, 0, 0, 0})
      .field(length, 0)
      .field(length, S_ISDIR(status.mode) ? Value(0, 64) : status.size);
  return record.fields(time, {status.seconds, status.seconds, status.seconds})
             .store(call.machine, call.pointer(1)),
         int_of(0);
}

Value get_wide_character(Call& call, Value stream) {
  const Mode mode =
      mode_of(call.machine.state(), Stream::at(call, call.machine.concretize(stream)).descriptor());
  if (mode != Mode::Text && mode != Mode::Binary) call.give_up("input in a Unicode mode");
  const Value low = resize(call_export(call, "fgetc", {stream}), 16);
  if (mode == Mode::Text || !call.machine.prefer(ne(low, UINT16_MAX))) return low;
  const Value high = resize(call_export(call, "fgetc", {stream}), 16);
  return ite(eq(high, UINT16_MAX), high, high << 8 | low);
}

Value standard_input(const Call& call) { return call.word(call.runtime.variable("_iob")); }

Value get_wide_line(Call& call) {
  const bool is_standard = call.name != "fgetws";
  const uint32_t room = call.name == "_getws" ? INT32_MAX : dword(call, 1);
  Text line;
  for (bool goes_on = true; goes_on && line.size() + 1 < room;) {
    const Value unit = get_wide_character(call, is_standard ? standard_input(call) : call.argument(2));
    if (call.machine.branch(eq(unit, UINT16_MAX))) {
      if (line.empty()) return call.word(0);
      break;
    }
    goes_on = !call.machine.branch(eq(unit, '\n'));
    if (goes_on || !is_standard) line.push_back(unit);
  }
  return store_text(call, call.pointer(0), line, 2);
}

Value get_line_safely(Call& call) {
  if (call_export(call, "fgets", {call.argument(0), call.argument(1), standard_input(call)}).is(0))
    return call.word(0);
  const std::vector<Value> line = call.text(call.pointer(0));
  if (!line.empty() && call.machine.branch(eq(line.back(), '\n')))
    return call.store(call.pointer(0) + line.size() - 1, Value(0, 8)), call.argument(0);
  const Value next = resize(call_export(call, "getchar", {}), 32);
  return call.machine.prefer(eq(next, '\n') | slt(next, 0)) ? call.argument(0)
                                                            : (invalid_parameter(call, ERANGE), call.word(0));
}

} // namespace

StandInList descriptor_functions() {
  return {
      {"_open _wopen _sopen _wsopen _sopen_s _wsopen_s _creat", open_descriptor},
      {"fopen _wfopen _fsopen _wfsopen fopen_s _wfopen_s freopen _wfreopen freopen_s", open_stream},
      {"_fdopen _wfdopen", stream_on_descriptor},
      {"tmpfile", open_temporary},
      {"fflush", flush_stream},
      {"_flushall", [](Call& call) { return call.perform(".flush_all", {}); }},
      {"_read=read",
       [](Call& call) {
         return checked(call, call.perform(".read", {call.integer(0), call.argument(1), dword(call, 2)}));
       }},
      {"write=_write",
       [](Call& call) {
         return checked(call,
                        call.perform(".write", {call.integer(0), call.argument(1), call.int_argument(2)}));
       }},
      {"_close", [](Call& call) { return checked(call, call.perform(".close", {call.integer(0)})); }},
      {"_lseek _lseeki64 _tell _telli64", seek_descriptor},
      {"_fseeki64",
       [](Call& call) {
         unsigned index = 1;
         const Value offset = offset_argument(call, index);
         return seek_stream(call, offset, call.integer(index));
       }},
      {"fsetpos",
       [](Call& call) { return seek_stream(call, call.machine.load(call.argument(1), 8), SEEK_SET); }},
      {"_ftelli64",
       [](Call& call) { return resize_signed(call_export(call, "ftell", {call.argument(0)}), 64); }},
      {"fgetpos",
       [](Call& call) {
         const Value position = resize_signed(call_export(call, "ftell", {call.argument(0)}), 64);
         return store_result(call, 1, position), resize(ashr(position, 63), 32);
       }},
      {"_setmode", change_mode},
      {"_dup _dup2", duplicate},
      {"_isatty",
       [](Call& call) { return int_of(type_of(call, call.integer(0)) == FileType::Character ? 0x40 : 0); }},
      {"_get_osfhandle",
       [](Call& call) {
         return type_of(call, call.integer(0)) == FileType::Unknown ? call.fail(EBADF)
                                                                    : call.word(handle_of(call.integer(0)));
       }},
      {"_open_osfhandle",
       [](Call& call) {
         const Mode mode = dword(call, 1) & static_cast<uint32_t>(Mode::Text) ? Mode::Text : Mode::Binary;
         return set_mode(call.machine.state(), descriptor_argument(call), mode),
                int_of(descriptor_argument(call));
       }},
      {"_filelength _filelengthi64",
       [](Call& call) {
         const FileStatus status = status_of(call, call.integer(0));
         return checked(call, status.result).is(0) ? status.size : Value(-1, 64);
       }},
      {"_chsize",
       [](Call& call) {
         return checked(call, call.system_call("ftruncate", {call.integer(0), call.integer(1)}));
       }},
      {"_commit", gives<0>},
      {"_stat _stat32 _stat64 _stati64 _stat64i32 _wstat _wstat32 _wstat64 _wstati64 _wstat64i32 _fstat "
       "_fstat32 _fstat64 _fstati64 _fstat64i32",
       get_status},
      {"fread_s",
       [](Call& call) {
         if (call.pointer(2) * call.pointer(3) > call.pointer(1))
           call.give_up("a buffer that may be too small");
         return call_export(call, "fread",
                            {call.argument(0), call.argument(2), call.argument(3), call.argument(4)});
       }},
      {"fgetwc getwc", [](Call& call) { return get_wide_character(call, call.argument(0)); }},
      {"getwchar", [](Call& call) { return get_wide_character(call, standard_input(call)); }},
      {"ungetwc",
       [](Call& call) {
         return call_export(call, "ungetc",
                            {resize_signed(resize(call.argument(0), 16), 32), call.argument(1)});
       }},
      {"fgetws _getws _getws_s", get_wide_line},
      {"gets_s", get_line_safely},
  };
}

} // namespace clew::windows
