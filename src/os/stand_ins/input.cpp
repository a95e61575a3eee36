// Reading from streams, where the summaries have not stepped in.
#include "os/stand_ins/heap.h"
#include "os/stand_ins/stream.h"

namespace clew::stand_in {
namespace {

using libc::Passed;

constexpr int standard_input = Stream::standard_input;

template <int FileArgument>
Value get_character(Call& call) {
  StreamReader reader(call, Stream::of(call, FileArgument));
  const Value result = reader.at_end() ? int_of(EOF) : resize(reader.take(), 32);
  return reader.commit(), result;
}

Value put_back(Call& call) {
  const Stream stream = Stream::of(call, 1);
  const Value given = call.int_argument(0);
  if (call.machine.branch(eq(given, int_of(EOF)))) return given;
  return stream.put_back(resize(given, 8)), given & 0xff;
}

/// With its delimiter, if that came in time.
Chunk take_line(StreamReader& reader, char delimiter, size_t limit) {
  Chunk line = reader.take_run(~ByteSet::only(delimiter), limit, false);
  if (line.bytes.size() < limit && !reader.at_end())
    reader.take(), line.bytes.emplace_back(delimiter, 8), line.count = line.count + 1;
  return line;
}

/// The fortified form has the room as its second argument.
template <int SizeArgument>
Value get_line(Call& call) {
  StreamReader reader(call, Stream::of(call, SizeArgument + 1));
  const uint64_t buffer = call.pointer(0);
  const int size = call.integer(SizeArgument);
  if (size <= 0) return call.word(0);
  const Chunk line = take_line(reader, '\n', size - 1);
  if (line.bytes.empty() && (size > 1 || SizeArgument == 2)) return call.word(0);
  if (SizeArgument == 2 && line.bytes.size() >= call.pointer(1)) libc::abort_for_overflow();
  store_prefix(call.machine, buffer, line.bytes, line.count, libc::nul);
  return reader.commit(), call.word(buffer);
}

Value get_unbounded_line(Call& call) {
  StreamReader reader(call, Stream::of(call, standard_input));
  const uint64_t buffer = call.pointer(0);
  const Chunk line = take_line(reader, '\n', INT32_MAX);
  if (line.bytes.empty()) return call.word(0);
  store_prefix(call.machine, buffer, line.bytes, line.count - line.bytes.back().is('\n'), libc::nul);
  return reader.commit(), call.word(buffer);
}

template <int FileArgument>
Value get_delimited(Call& call) {
  constexpr uint64_t first_size = 120;
  const Stream stream = Stream::of(call, FileArgument);
  const uint64_t buffer_place = call.pointer(0), size_place = call.pointer(1);
  if (buffer_place == 0 || size_place == 0) return call.fail(EINVAL);
  const auto reserve = [&](uint64_t size) {
    call.store_word(buffer_place, Heap(call).reallocate(call.load_word(buffer_place), size));
    call.store_word(size_place, size);
  };
  if (call.load_word(buffer_place) == 0 || call.load_word(size_place) == 0)
    call.store_word(buffer_place, 0), reserve(first_size);
  StreamReader reader(call, stream);
  const Chunk line =
      take_line(reader, FileArgument == 2 ? '\n' : static_cast<char>(call.integer(2)), INT32_MAX);
  if (line.bytes.empty()) return call.word(-1);
  if (const uint64_t size = call.load_word(size_place); line.bytes.size() >= size)
    reserve(std::max(line.bytes.size() + 1, 2 * size));
  store_prefix(call.machine, call.load_word(buffer_place), line.bytes, line.count, libc::nul);
  return reader.commit(), call.word(line.bytes.size());
}

template <int SizeArgument>
Value read_items(Call& call) {
  const Stream stream = Stream::of(call, SizeArgument + 2);
  const uint64_t buffer = call.pointer(0), size = call.pointer(SizeArgument),
                 wanted = std::min<uint64_t>(size * call.pointer(SizeArgument + 1), INT32_MAX);
  if (SizeArgument == 2 && wanted > call.pointer(1)) libc::abort_for_overflow();
  if (wanted == 0) return call.word(0);
  const uint64_t count = stream.has_unread(call, wanted) ? wanted : call.machine.concretize(stream.unread());
  call.copy(buffer, stream.place(Stream::read_next), count);
  stream.set(Stream::read_next, stream.get(Stream::read_next) + count);
  return call.word(count / size);
}

template <int FileArgument, Passed How>
Value scan_stream(Call& call) {
  StreamReader reader(call, Stream::of(call, FileArgument));
  const libc::Result result = libc::scan(call, reader, FileArgument + 1, How);
  if (!result) call.refuse();
  return reader.commit(), *result;
}

} // namespace

StandInList input_functions() {
  return {
      {"getchar getchar_unlocked", get_character<standard_input>},
      {"getc fgetc getc_unlocked fgetc_unlocked _IO_getc __uflow __fgetc_unlocked", get_character<0>},
      {"ungetc", put_back},
      {"fgets fgets_unlocked", get_line<1>},
      {"__fgets_chk __fgets_unlocked_chk", get_line<2>},
      {"gets", get_unbounded_line},
      {"getline", get_delimited<2>},
      {"getdelim __getdelim", get_delimited<3>},
      {"fread fread_unlocked", read_items<1>},
      {"__fread_chk __fread_unlocked_chk", read_items<2>},
      {"scanf", scan_stream<standard_input, Passed::Directly>},
      {"vscanf", scan_stream<standard_input, Passed::InList>},
      {"fscanf", scan_stream<0, Passed::Directly>},
      {"vfscanf", scan_stream<0, Passed::InList>},
      {"sscanf vsscanf", [](Call& call) { return call.summarise(call.name); }},
  };
}

} // namespace clew::stand_in
