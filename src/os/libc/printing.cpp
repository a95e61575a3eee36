// Printing symbolic text, to the terminal or to memory, without a fork for each newline that it might hold.
#include "os/libc/file.h"
#include "os/libc/formatter.h"
#include "os/linux/streams.h"

namespace clew::libc {
namespace {

constexpr int standard_output = -1;

std::optional<File> terminal_file(const Call& call, int argument) {
  const auto file = argument == standard_output ? File::named_by(call.machine, call.library.stdout_place)
                                                : File::at(call.machine, call.pointer(argument));
  return file && !file->has(File::no_writes) && !file->is_contended() &&
                 terminal_stream(call.machine.state(), file->descriptor())
             ? file
             : std::nullopt;
}

template <int FileArgument, unsigned FormatArgument, Passed How = Passed::Directly>
Result print_formatted(Call& call) {
  const std::optional<File> file = terminal_file(call, FileArgument);
  const std::optional<Rope> rope = file ? format_arguments(call, FormatArgument, How) : std::nullopt;
  return rope && write_through(call, *file, *rope) ? Result(length_of(*rope)) : declined;
}

template <int FileArgument>
Result put_string(Call& call) {
  const uint64_t address = call.pointer(0);
  const std::optional<File> file = call.has_terms(address) ? terminal_file(call, FileArgument) : std::nullopt;
  const auto text = file ? call.string(address) : std::nullopt;
  if (!text) return declined;
  Rope rope = {{*text, resize(call.length_of(*text), 32)}};
  if (FileArgument == standard_output) rope.push_back(concrete_chunk("\n"));
  if (!write_through(call, *file, rope)) return declined;
  return file->is_musl() || call.imitates_musl() || call.is_windows() ? Value(0, 32)
         : FileArgument == standard_output                            ? length_of(rope)
                                                                      : Value(1, 32);
}

template <int FileArgument>
Result put_character(Call& call) {
  const Value byte = resize(call.argument(0), 8);
  const std::optional<File> file = byte.is_symbolic() ? terminal_file(call, FileArgument) : std::nullopt;
  return file && write_through(call, *file, {{{byte}, {1, 32}}}) ? Result(resize(byte, 32)) : declined;
}

Result write_items(Call& call) {
  const std::optional<File> file = terminal_file(call, 3);
  if (!file) return declined;
  const uint64_t address = call.pointer(0);
  const Value size = call.argument(1), items = call.argument(2), count = size * items;
  if (call.most(count) == 0 ||
      (count.is_concrete() && !call.has_terms(address, count.number(), std::nullopt)))
    return declined;
  const auto bytes = call.bytes(address, call.most(count), std::nullopt);
  if (!bytes || !write_through(call, *file, {{*bytes, resize(count, 32)}})) return declined;
  return ite(eq(count, 0), call.word(0), items);
}

Result overflow(const Call& call) {
  if (call.has_library()) return declined;
  abort_for_overflow();
}

/// Either argument is 0 where the function does not have it. The fortified forms abort past their `Room`.
template <unsigned FormatArgument, unsigned LimitArgument, unsigned RoomArgument,
          Passed How = Passed::Directly>
Result print_to_memory(Call& call) {
  const std::optional<Rope> rope = format_arguments(call, FormatArgument, How);
  if (!rope) return declined;
  const uint64_t address = call.pointer(0),
                 limit = LimitArgument != 0 ? std::min<uint64_t>(call.pointer(LimitArgument), INT32_MAX)
                                            : INT32_MAX;
  const uint64_t room =
      RoomArgument != 0 ? std::min<uint64_t>(call.pointer(RoomArgument), INT32_MAX) : INT32_MAX;
  if (LimitArgument != 0 && room < limit) return overflow(call);
  if (limit == 0) return length_of(*rope);
  const Chunk text = joined(call.machine, *rope);
  if (LimitArgument == 0 && !call.machine.prefer(ult(text.count, room))) return overflow(call);
  store_prefix(call.machine, address, text.bytes,
               ite(ult(text.count, limit), text.count, Value(limit - 1, 32)), nul);
  return text.count;
}

/// Its first argument has 64 bits of options.
Result print_for_ucrt(Call& call) {
  return call.word_bits() == 64 ? print_formatted<1, 2, Passed::AfterLocale>(call)
                                : print_formatted<2, 3, Passed::AfterLocale>(call);
}

constexpr Summary summaries[] = {
    {"__stdio_common_vfprintf", print_for_ucrt},
    {"__mingw_vfprintf", print_formatted<0, 1, Passed::InList>},
    {"__mingw_vsprintf", print_to_memory<1, 0, 0, Passed::InList>},
    {"__mingw_vsnprintf", print_to_memory<2, 1, 0, Passed::InList>},
    {"printf", print_formatted<standard_output, 0>},
    {"__printf_chk", print_formatted<standard_output, 1>},
    {"fprintf", print_formatted<0, 1>},
    {"__fprintf_chk", print_formatted<0, 2>},
    {"vprintf", print_formatted<standard_output, 0, Passed::InList>},
    {"__vprintf_chk", print_formatted<standard_output, 1, Passed::InList>},
    {"vfprintf", print_formatted<0, 1, Passed::InList>},
    {"__vfprintf_chk", print_formatted<0, 2, Passed::InList>},
    {"puts", put_string<standard_output>},
    {"fputs", put_string<1>},
    {"fputs_unlocked", put_string<1>},
    {"putchar", put_character<standard_output>},
    {"putc", put_character<1>},
    {"fputc", put_character<1>},
    {"_IO_putc", put_character<1>},
    {"fwrite", write_items},
    {"fwrite_unlocked", write_items},
    {"sprintf", print_to_memory<1, 0, 0>},
    {"__sprintf_chk", print_to_memory<3, 0, 2>},
    {"snprintf", print_to_memory<2, 1, 0>},
    {"__snprintf_chk", print_to_memory<4, 1, 3>},
    {"vsprintf", print_to_memory<1, 0, 0, Passed::InList>},
    {"__vsprintf_chk", print_to_memory<3, 0, 2, Passed::InList>},
    {"vsnprintf", print_to_memory<2, 1, 0, Passed::InList>},
    {"__vsnprintf_chk", print_to_memory<4, 1, 3, Passed::InList>},
};

} // namespace

bool write_through(const Call& call, const File& file, Rope rope) {
  const Value base = file.get(File::write_base), next = file.get(File::write_next);
  const bool is_fully_buffered = !file.has(File::line_buffered) && !file.get(File::buffer_base).is(0);
  const bool ends_line =
      !rope.empty() && rope.back().count.is(rope.back().bytes.size()) && rope.back().bytes.back().is('\n');
  const bool would_flush = file.has(File::unbuffered) || (ends_line && !is_fully_buffered);
  if (base.is_symbolic() || next.is_symbolic() ||
      (!would_flush && (!call.library.may_write_early || call.machine.state().processes.size() > 1)))
    return false;
  const size_t held = next.number() - base.number();
  rope.insert(rope.begin(), {GuestBytes::load(call.machine, base.number(), held).values(), {held, 32}});
  if (held != 0) file.set(File::write_next, base);
  set_early_writer(call.machine.state(), file.descriptor(), would_flush ? 0 : file.address());
  const int stream = *terminal_stream(call.machine.state(), file.descriptor());
  for (const Chunk& chunk : rope)
    if (!call.machine.state().ending) call.machine.report_output(stream, chunk.bytes, chunk.count);
  return true;
}

std::span<const Summary> printing_summaries() { return summaries; }

} // namespace clew::libc
