// Reading characters, lines and blocks from a symbolic file.
#include "os/libc/file.h"

namespace clew::libc {
namespace {

using Expect = Frontier::Expect;

constexpr int standard_input = -1;
const Value end_of_file(~uint64_t{0}, 32);

std::optional<FileReader> reader_for(const Call& call, int argument) {
  return FileReader::open(call, argument == standard_input
                                    ? File::named_by(call.machine, call.library.stdin_place)
                                    : File::at(call.machine, call.pointer(argument)));
}

template <int FileArgument>
Result get_character(Call& call) {
  auto reader = reader_for(call, FileArgument);
  if (!reader) return declined;
  const bool ends = reader->frontier.at_end(Expect::Either);
  const Value result = ends ? end_of_file : resize(reader->frontier.take(), 32);
  reader->commit(ends);
  return result;
}

/// musl's callers count on finding the byte in the buffer too.
Result underflow(Call& call) { return call.is_musl() ? declined : get_character<0>(call); }

Result put_back(Call& call) {
  const Value byte = resize(call.argument(0), 8);
  auto reader = reader_for(call, 1);
  if (!reader || call.int_argument(0) != resize(byte, 32) || !reader->frontier.put_back(byte))
    return declined;
  reader->commit(false, true);
  return resize(byte, 32);
}

struct Line : Frontier::Run {
  bool has_delimiter = false;
  bool meets_end() const { return !filled && !has_delimiter; }
};

/// Forks off the line that the file's end cuts short, and then the one that it leaves empty.
std::optional<Line> read_line(const Call& call, Frontier& frontier, char delimiter, size_t limit) {
  Line line{frontier.take_run(~ByteSet::only(delimiter), limit, likely_length)};
  line.has_delimiter = !line.filled && !frontier.at_end(Expect::No);
  if (line.has_delimiter) frontier.take();
  return line.meets_end() && call.machine.branch(eq(line.count, 0)) ? std::nullopt
                                                                    : std::optional(std::move(line));
}

template <int SizeArgument, int FileArgument>
Result get_line(Call& call) {
  auto reader = reader_for(call, FileArgument);
  if (!reader) return declined;
  const uint64_t buffer = call.pointer(0);
  const int64_t size =
      SizeArgument == 0 ? INT32_MAX : to_signed(call.machine.concretize(call.int_argument(SizeArgument)), 32);
  // The fortified form aborts if the line is longer than its second argument allows.
  if (size < 2 || (SizeArgument == 2 && call.pointer(1) < static_cast<uint64_t>(size))) return declined;
  const std::optional<Line> line = read_line(call, reader->frontier, '\n', size - 1);
  const bool keeps_newline = line && line->has_delimiter && SizeArgument != 0;
  if (line)
    store_prefix(call.machine, buffer, line->bytes, line->count,
                 keeps_newline ? std::string_view("\n\0", 2) : nul);
  if (!line && SizeArgument == 0 && call.is_musl()) call.machine.store(call.word(buffer), Value(0, 8));
  reader->commit(!line || line->meets_end());
  return call.word(line ? buffer : 0);
}

/// Has the real function run on a file that seems to be at its end. glibc's allocates before it reads.
void start_allocating(Call& call, unsigned file_argument) {
  std::vector<Value> arguments;
  for (unsigned i = 0; i <= file_argument; ++i) arguments.push_back(call.argument(i));
  File::at(call.machine, call.pointer(file_argument))->set(File::at_end, true);
  begin_detour(call, call.machine.pc(), arguments);
}

template <int FileArgument>
Result get_delimited(Call& call) {
  const Detour detour = come_back(call);
  if (detour == Detour::Running) return declined;
  if (detour == Detour::Over) File::at(call.machine, call.pointer(FileArgument))->set(File::at_end, false);
  auto reader = reader_for(call, FileArgument);
  if (!reader || call.pointer(0) == 0 || call.pointer(1) == 0) return declined;
  const char delimiter = FileArgument == 2 ? '\n' : static_cast<char>(call.pointer(2));
  const uint64_t buffer = call.load_word(call.pointer(0)), size = call.load_word(call.pointer(1));
  if (buffer == 0 && !reader->frontier.has_ended() && !call.is_musl()) start_allocating(call, FileArgument);
  if (buffer == 0 || size < 3) return declined;
  const std::optional<Line> line = read_line(call, reader->frontier, delimiter, size - 1);
  // The real function knows how to grow the buffer.
  if (line && line->filled) return reader->frontier.abandon(), declined;
  if (line)
    store_prefix(call.machine, buffer, line->bytes, line->count,
                 line->has_delimiter ? std::string{delimiter, '\0'} : std::string(nul));
  reader->commit(!line || line->meets_end());
  return line ? resize(line->count, call.word_bits()) + line->has_delimiter : call.word(~uint64_t{0});
}

template <int SizeArgument>
Result read_items(Call& call) {
  auto reader = reader_for(call, SizeArgument + 2);
  if (!reader) return declined;
  const uint64_t buffer = call.pointer(0), size = call.pointer(SizeArgument),
                 wanted = size * call.pointer(SizeArgument + 1);
  if (size > INT32_MAX || wanted == 0 || wanted > INT32_MAX ||
      (SizeArgument == 2 && call.pointer(1) < wanted))
    return declined;
  const Chunk chunk = reader->frontier.take_block(wanted);
  const bool is_short = call.machine.branch(ult(chunk.count, wanted));
  store_prefix(call.machine, buffer, chunk.bytes, chunk.count);
  reader->commit(is_short);
  return resize(udiv(chunk.count, size), call.word_bits());
}

constexpr Summary summaries[] = {
    {"getchar", get_character<standard_input>},
    {"getchar_unlocked", get_character<standard_input>},
    {"getc", get_character<0>},
    {"fgetc", get_character<0>},
    {"getc_unlocked", get_character<0>},
    {"fgetc_unlocked", get_character<0>},
    {"_IO_getc", get_character<0>},
    {"__uflow", underflow},
    {"ungetc", put_back},
    {"fgets", get_line<1, 2>},
    {"fgets_unlocked", get_line<1, 2>},
    {"__fgets_chk", get_line<2, 3>},
    {"gets", get_line<0, standard_input>},
    {"getline", get_delimited<2>},
    {"getdelim", get_delimited<3>},
    {"__getdelim", get_delimited<3>},
    {"fread", read_items<1>},
    {"fread_unlocked", read_items<1>},
    {"__fread_chk", read_items<2>},
};

} // namespace

std::span<const Summary> reading_summaries() { return summaries; }

} // namespace clew::libc
