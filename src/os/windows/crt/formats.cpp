// The forms of printf and scanf that only Windows has, and wide output.
#include "os/stand_ins/stream.h"
#include "os/windows/files.h"
#include "os/windows/text_mode.h"

namespace clew::windows {
namespace {

using libc::Passed;
using libc::Rope;
using stand_in::Stream;

bool is_of_ucrt(const Call& call) { return call.name.starts_with("__stdio_common"); }
/// The UCRT's start with 64 bits of options.
unsigned first_argument(const Call& call) { return is_of_ucrt(call) ? 8 / call.word_bytes() : 0; }
Passed passing(const Call& call) {
  return is_of_ucrt(call) ? Passed::AfterLocale
         : call.name.starts_with('v') || call.name.starts_with("_v") || call.name.starts_with("wv")
             ? Passed::InList
             : Passed::Directly;
}

Rope formatted(Call& call, unsigned argument) {
  call.look_far();
  call.dialect.is_wide = is_wide(call);
  std::optional<Rope> rope = libc::format_arguments(call, argument, passing(call));
  if (!rope) call.refuse();
  return std::move(*rope);
}

/// What the stream's mode makes of wide text. The C locale has only Latin-1.
Rope encoded(const Call& call, const Stream& stream, const Rope& rope) {
  Chunk text = libc::joined(call.machine, rope);
  text.bytes.resize(call.machine.concretize(text.count));
  const Mode mode = mode_of(call.machine.state(), stream.descriptor());
  std::vector<Value> bytes;
  if (mode == Mode::Utf8 ||
      (mode != Mode::Text && mode != Mode::Binary && is_console(call, stream.descriptor())))
    bytes = utf8_bytes(call, text.bytes);
  else
    for (const Value unit : text.bytes) {
      if (mode == Mode::Text && !call.machine.prefer(ule(unit, UINT8_MAX)))
        call.give_up("characters that the C locale lacks");
      if (mode != Mode::Text && mode != Mode::Binary && !call.machine.prefer(ne(unit, '\n')))
        bytes.insert(bytes.end(), {Value('\r', 8), Value(0, 8)});
      bytes.push_back(resize(unit, 8));
      if (mode != Mode::Text) bytes.push_back(extract(unit, 8, 8));
    }
  const Value count(bytes.size(), 32);
  return {{std::move(bytes), count}};
}

Value put_text(Call& call, int argument, const std::function<Rope()>& make) {
  const Stream stream = Stream::of(call, argument);
  if (!is_wide(call)) return stream.put(call, make);
  const Value length = resize(call.once([&] { return libc::length_of(make()); }), 32);
  return stream.put(call, [&] { return encoded(call, stream, make()); }).is(UINT32_MAX) ? int_of(-1) : length;
}

Rope rope_of(Text text) {
  const Value count(text.size(), 32);
  return {{std::move(text), count}};
}

template <int FileArgument>
Value put_wide_character(Call& call) {
  const Value unit = resize(call.argument(0), 16);
  return put_text(call, FileArgument, [&] { return rope_of({unit}); }), unit;
}

template <bool ToFile>
Value print(Call& call) {
  const unsigned first = first_argument(call);
  return put_text(call, ToFile ? static_cast<int>(first) : Stream::standard_output,
                  [&] { return formatted(call, first + ToFile); });
}

/// What happens to text that does not fit with its NUL.
enum class Overflow : uint8_t {
  Counts,       ///< as in C99
  Unterminated, ///< all the room is used, and the result is -1 unless only the NUL is missing
  Truncates,    ///< the result is -1
  Refuses,
};

Value print_into(Call& call, uint64_t buffer, uint64_t room, Overflow overflow, unsigned format) {
  const Chunk text = libc::joined(call.machine, formatted(call, format));
  const unsigned unit = unit_size(call);
  const auto store = [&](Value count, bool ends) {
    GuestBytes bytes;
    for (const Value character : text.bytes) bytes.append(character);
    store_prefix(call.machine, buffer, bytes.values(), count * unit, std::string_view("\0", ends ? unit : 0));
  };
  room = std::min<uint64_t>(room, INT32_MAX);
  if (buffer == 0 && room == 0) return text.count;
  if (call.machine.prefer(ult(text.count, room))) return store(text.count, true), text.count;
  if (overflow == Overflow::Unterminated)
    return store(int_of(room), false), ite(eq(text.count, room), text.count, int_of(-1));
  if (overflow == Overflow::Refuses) invalid_parameter(call, ERANGE);
  if (room != 0) store(int_of(overflow == Overflow::Refuses ? 0 : room - 1), true);
  return overflow == Overflow::Counts ? text.count : int_of(-1);
}

Value print_with_room(Call& call) {
  constexpr uint64_t as_msvcrt = 1, as_c99 = 2;
  const unsigned first = first_argument(call);
  const uint64_t options = first == 0 ? as_msvcrt : call.pointer(0);
  const Overflow overflow = call.name.ends_with("_s") ? Overflow::Refuses
                            : options & as_msvcrt     ? Overflow::Unterminated
                            : options & as_c99        ? Overflow::Counts
                                                      : Overflow::Truncates;
  return print_into(call, call.pointer(first), call.pointer(first + 1), overflow, first + 2);
}

Value print_with_limit(Call& call) {
  const unsigned first = first_argument(call);
  const uint64_t room = call.pointer(first + 1), limit = call.pointer(first + 2);
  const bool truncates = limit < room || limit == call.word(-1).number();
  return print_into(call, call.pointer(first), limit < room ? limit + 1 : room,
                    truncates ? Overflow::Truncates : Overflow::Refuses, first + 3);
}

Value scan_from(Call& call, libc::ScanSource& source, unsigned format) {
  call.dialect = {is_wide(call), is_of_ucrt(call) ? (call.pointer(0) & 1) != 0 : call.name.ends_with("_s")};
  const libc::Result result = libc::scan(call, source, format, passing(call));
  if (!result) call.refuse();
  return *result;
}

template <bool FromFile>
Value scan_stream(Call& call) {
  const unsigned first = first_argument(call);
  stand_in::StreamReader reader(
      call, Stream::of(call, FromFile ? static_cast<int>(first) : Stream::standard_input));
  const Value result = scan_from(call, reader, first + FromFile);
  return reader.commit(), result;
}

Value scan_string(Call& call) {
  const unsigned first = first_argument(call);
  const uint64_t address = call.pointer(first), limit = first == 0 ? ~uint64_t{0} : call.pointer(first + 1);
  std::vector<Value> text =
      is_wide(call) ? call.characters(address, 2, limit) : call.loose_text(address, limit).bytes;
  for (Value& character : text) {
    if (!call.machine.prefer(ule(character, UINT8_MAX))) call.give_up("characters beyond Latin-1");
    character = resize(character, 8);
  }
  text.emplace_back(0, 8);
  return scan_from(call, *libc::string_source(call, std::move(text)), first == 0 ? 1 : first + 2);
}

} // namespace

StandInList format_functions() {
  return {
      {"wprintf vwprintf printf_s vprintf_s wprintf_s _cprintf", print<false>},
      {"fwprintf vfwprintf fprintf_s vfprintf_s fwprintf_s __stdio_common_vfprintf=__stdio_common_vfprintf_s "
       "__stdio_common_vfwprintf __stdio_common_vfwprintf_s",
       print<true>},
      {"swprintf vswprintf _swprintf _vswprintf wsprintfA wsprintfW",
       [](Call& call) { return print_into(call, call.pointer(0), INT32_MAX, Overflow::Counts, 1); }},
      {"_scprintf _vscprintf _scwprintf _vscwprintf",
       [](Call& call) { return libc::length_of(formatted(call, 0)); }},
      {"_snprintf _vsnprintf vsnprintf _snwprintf _vsnwprintf sprintf_s vsprintf_s swprintf_s vswprintf_s "
       "__stdio_common_vsprintf __stdio_common_vsprintf_s "
       "__stdio_common_vswprintf __stdio_common_vswprintf_s",
       print_with_room},
      {"_snprintf_s _vsnprintf_s _snwprintf_s _vsnwprintf_s __stdio_common_vsnprintf_s "
       "__stdio_common_vsnwprintf_s",
       print_with_limit},
      {"wscanf scanf_s wscanf_s", scan_stream<false>},
      {"fwscanf fscanf_s __stdio_common_vfscanf __stdio_common_vfwscanf", scan_stream<true>},
      {"swscanf sscanf_s swscanf_s __stdio_common_vsscanf __stdio_common_vswscanf", scan_string},
      {"fputwc putwc", put_wide_character<1>},
      {"putwchar", put_wide_character<Stream::standard_output>},
      {"fputws",
       [](Call& call) {
         return ashr(put_text(call, 1, [&] { return rope_of(text_argument(call, 0)); }), 31);
       }},
      {"_putws",
       [](Call& call) {
         return ashr(put_text(call, Stream::standard_output,
                              [&] {
                                return Rope{rope_of(text_argument(call, 0))[0], rope_of(text_of("\n"))[0]};
                              }),
                     31);
       }},
  };
}

} // namespace clew::windows
