#include "os/linux/typing.h"

#include "os/input/frontier.h"
#include "os/libc/file.h"
#include "os/linux/tasks/tasks.h"

#include <cstring>

namespace clew {
namespace {

using Expect = Frontier::Expect;

/// The state's component.
struct Typing {
  enum class Manner : uint8_t {
    Open, ///< nothing has been read yet
    None,
    Bytes, ///< for a program that reads one at a time; every byte that is not typed is a deferred fork
    Lines, ///< a read that stops at the end of a line is a guess, so all input is left to one deferred fork
  };
  Manner manner = Manner::Open;
  bool has_line = false; ///< whether one is complete
  size_t column = 0;
  bool is_after_space = false;
  bool has_open_strings = false;
  uint64_t last_read = 0; ///< in instructions
  auto fields() { return std::tie(manner, has_line, column, is_after_space, has_open_strings, last_read); }
};
using Manner = Typing::Manner;

bool has_own_text_code(const Image& program) {
  // So has a Windows program into which the C runtime is linked.
  if (const std::vector<std::string_view> imports = program.imports();
      program.pe() && std::ranges::count(imports, "malloc") == 0)
    return std::ranges::count(imports, "GetCommandLineA") + std::ranges::count(imports, "GetCommandLineW") !=
           0;
  const std::string_view file = program.file()->text();
  // What Go's linker stamps, and the paths in the messages of Rust's library.
  return std::ranges::any_of(std::array<std::string_view, 2>{"\xff Go buildinf:", "/rustc/"},
                             [&](std::string_view mark) {
                               return memmem(file.data(), file.size(), mark.data(), mark.size()) != nullptr;
                             });
}

/// Whether the line, which is not empty, ends here.
Expect line_end(size_t column) { return column > libc::likely_length ? Expect::Yes : Expect::Either; }

void take_byte(Frontier& frontier, Typing& typing, std::vector<Value>& bytes) {
  if (frontier.at_end(typing.has_line && typing.column == 0 ? Expect::Either : Expect::No)) return;
  const bool is_in_word = typing.column != 0 && !typing.is_after_space;
  const bool ends_line = is_in_word && frontier.next_in(ByteSet::only('\n'), line_end(typing.column));
  typing.is_after_space = is_in_word && !ends_line && frontier.next_in(ByteSet::only(' '), Expect::Either);
  const bool is_plain =
      ends_line || typing.is_after_space || frontier.next_in(ByteSet::range('!', '~'), Expect::Yes);
  bytes.push_back(frontier.take());
  typing.column = ends_line || !is_plain ? 0 : typing.column + 1;
  typing.has_line = typing.has_line || ends_line;
}

void take_line(Machine& machine, Frontier& frontier, Typing& typing, std::vector<Value>& bytes,
               size_t wanted) {
  // A program that asks for more at once is reading to the end.
  constexpr uint64_t at_once = 1000;
  const uint64_t now = machine.state().instructions;
  const Expect after_line =
      now - std::exchange(typing.last_read, now) < at_once ? Expect::Yes : Expect::Either;
  bool was_free = false;
  while (bytes.size() < wanted &&
         !frontier.at_end(typing.has_line && typing.column == 0 ? after_line : Expect::No)) {
    const bool is_free = frontier.admits(ByteSet::all());
    if (frontier.next_in(ByteSet::only('\n'), typing.column == 0 ? Expect::No : line_end(typing.column))) {
      if (was_free) machine.assume(ne(bytes.back(), ' '));
      bytes.push_back(frontier.take());
      typing.has_line = true;
      typing.column = 0;
      return;
    }
    bytes.push_back(frontier.take());
    if (is_free) machine.assume(within(bytes.back(), typing.column == 0 ? '!' : ' ', '~'));
    was_free = is_free;
    ++typing.column;
  }
}

} // namespace

std::optional<Chunk> read_typed(Machine& machine, const System& system, StreamCursor& cursor, size_t wanted) {
  Typing typing = *machine.state().components.find<Typing>();
  const bool applies = typing.manner != Manner::None && (typing.manner != Manner::Bytes || wanted == 1);
  if (!applies || cursor.input != InputId{} || wanted == 0 || !Frontier::is_at(machine, cursor))
    return std::nullopt;
  Frontier frontier(machine, cursor.input);
  if (frontier.has_ended()) return std::nullopt;
  if (typing.manner == Manner::Open)
    typing.manner = !has_own_text_code(*system.program) ? Manner::None
                    : wanted == 1                       ? Manner::Bytes
                    : frontier.choose(Expect::Yes)      ? Manner::Lines
                                                        : Manner::None;
  std::vector<Value> bytes;
  if (typing.manner == Manner::Bytes) take_byte(frontier, typing, bytes);
  if (typing.manner == Manner::Lines) take_line(machine, frontier, typing, bytes, wanted);
  machine.state().components.edit<Typing>() = typing;
  if (typing.manner == Manner::None) return frontier.abandon(), std::nullopt;
  cursor.offset = frontier.commit();
  const Value count(bytes.size(), 32);
  return Chunk{std::move(bytes), count};
}

void note_typed_strings(State& state, const System& system, const Launch& launch) {
  const bool is_wanted =
      launch.has_symbolic_string() && (system.program->pe() || has_own_text_code(*system.program));
  state.components.edit<Typing>().has_open_strings = is_wanted;
  if (is_wanted) reschedule(state);
}

void prefer_typed_strings(Machine& machine) {
  if (!machine.state().components.find<Typing>()->has_open_strings || machine.setup().follower) return;
  Value is_ascii = Value::truth(true);
  for (const std::vector<Value>& bytes : input_terms(machine).strings)
    for (const Value byte : bytes) is_ascii = is_ascii & ult(byte, 0x80);
  machine.state().components.edit<Typing>().has_open_strings = false;
  machine.prefer(is_ascii);
}

} // namespace clew
