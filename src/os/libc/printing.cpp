// Printing symbolic text, to the terminal or to memory, without a fork for each newline that it might hold.
#include "os/libc/file.h"
#include "os/libc/formatter.h"
#include "os/linux/streams.h"

namespace clew::libc {
namespace {

constexpr int standard_output = -1;

std::optional<File> terminal_file(const Call& call, int argument) {
  const auto file = argument == standard_output ? File::named_by(call.machine, call.library.stdout_variable)
                                                : File::at(call.machine, call.pointer(argument));
  return file && !file->has(File::no_writes) && terminal_stream(call.machine.state(), file->descriptor())
             ? file
             : std::nullopt;
}

/// Writes what the buffer holds, and then the rope.
bool write_through(const Call& call, const File& file, Rope rope) {
  const Value base = file.get(File::write_base), next = file.get(File::write_next);
  const bool is_fully_buffered = !file.has(File::line_buffered) && !file.get(File::buffer_base).is(0);
  const bool ends_line =
      !rope.empty() && rope.back().count.is(rope.back().bytes.size()) && rope.back().bytes.back().is('\n');
  const bool would_flush = file.has(File::unbuffered) || (ends_line && !is_fully_buffered);
  if (base.is_symbolic() || next.is_symbolic() || (!would_flush && !call.library.may_write_early))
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

template <int FileArgument, unsigned FormatArgument>
Result print_formatted(Call& call) {
  const std::optional<File> file = terminal_file(call, FileArgument);
  const std::optional<Rope> rope = file ? format_arguments(call, FormatArgument) : std::nullopt;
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
  return FileArgument == standard_output ? length_of(rope) : Value(1, 32);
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

/// Either argument is 0 where the function does not have it. The fortified forms abort past their `Room`.
template <unsigned FormatArgument, unsigned LimitArgument, unsigned RoomArgument>
Result print_to_memory(Call& call) {
  const std::optional<Rope> rope = format_arguments(call, FormatArgument);
  if (!rope) return declined;
  const uint64_t address = call.pointer(0),
                 limit = LimitArgument != 0 ? call.pointer(LimitArgument) : INT32_MAX;
  const uint64_t room =
      RoomArgument != 0 ? std::min<uint64_t>(call.pointer(RoomArgument), INT32_MAX) : INT32_MAX;
  if (limit == 0 || (LimitArgument != 0 && room < limit)) return declined;
  // Only the last piece can keep a symbolic length.
  Chunk text{{}, {0, 32}};
  for (const Chunk& chunk : *rope) {
    text.count = Value(call.machine.concretize(text.count), 32);
    text.bytes.resize(text.count.number());
    text.bytes.insert(text.bytes.end(), chunk.bytes.begin(), chunk.bytes.end());
    text.count = text.count + chunk.count;
  }
  if (LimitArgument == 0 && !call.machine.prefer(ult(text.count, room))) return declined;
  store_prefix(call.machine, address, text.bytes,
               ite(ult(text.count, limit), text.count, Value(limit - 1, 32)), nul);
  return text.count;
}

constexpr Summary summaries[] = {
    {"printf", print_formatted<standard_output, 0>},
    {"__printf_chk", print_formatted<standard_output, 1>},
    {"fprintf", print_formatted<0, 1>},
    {"__fprintf_chk", print_formatted<0, 2>},
    {"puts", put_string<standard_output>},
    {"fputs", put_string<1>},
    {"fputs_unlocked", put_string<1>},
    {"putchar", put_character<standard_output>},
    {"putc", put_character<1>},
    {"fputc", put_character<1>},
    {"fwrite", write_items},
    {"fwrite_unlocked", write_items},
    {"sprintf", print_to_memory<1, 0, 0>},
    {"__sprintf_chk", print_to_memory<3, 0, 2>},
    {"snprintf", print_to_memory<2, 1, 0>},
    {"__snprintf_chk", print_to_memory<4, 1, 3>},
};

} // namespace

std::span<const Summary> printing_summaries() { return summaries; }

} // namespace clew::libc
