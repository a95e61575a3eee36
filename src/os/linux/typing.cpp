#include "os/linux/typing.h"

#include "os/input/frontier.h"
#include "os/libc/file.h"

#include <cstring>

namespace clew {
namespace {

using Expect = Frontier::Expect;

/// The state's component, from the first read of standard input on.
struct Typing {
  bool is_on = false;
  bool has_line = false;     ///< whether one is complete
  std::optional<Value> last; ///< the byte before the next, unless that starts a line
  auto fields() { return std::tie(is_on, has_line, last); }
};

bool has_own_text_code(const Image& program) {
  const std::string_view file = program.file()->text();
  // What Go's linker stamps, and the paths in the messages of Rust's library.
  return std::ranges::any_of(std::array<std::string_view, 2>{"\xff Go buildinf:", "/rustc/"},
                             [&](std::string_view mark) {
                               return memmem(file.data(), file.size(), mark.data(), mark.size()) != nullptr;
                             });
}

} // namespace

std::optional<Chunk> read_typed_line(Machine& machine, const System& system, StreamCursor& cursor,
                                     size_t wanted) {
  const Typing* before = machine.state().components.find<Typing>();
  if (cursor.input != InputId{} || wanted == 0 || (before && !before->is_on) ||
      !Frontier::is_at(machine, cursor))
    return std::nullopt;
  Frontier frontier(machine, cursor.input);
  if (frontier.has_ended()) return std::nullopt;
  Typing typing =
      before ? *before : Typing{has_own_text_code(*system.program) && frontier.choose(Expect::Yes)};
  if (!typing.is_on) {
    frontier.abandon();
    machine.state().components.edit<Typing>() = typing;
    return std::nullopt;
  }
  std::vector<Value> bytes;
  bool was_free = false;
  while (bytes.size() < wanted &&
         !frontier.at_end(typing.has_line && !typing.last ? Expect::Either : Expect::No)) {
    const Expect expect = !typing.last                         ? Expect::No
                          : bytes.size() > libc::likely_length ? Expect::Yes
                                                               : Expect::Either;
    const bool is_free = frontier.admits(ByteSet::all()),
               ends_line = frontier.next_in(ByteSet::only('\n'), expect);
    const Value byte = bytes.emplace_back(frontier.take());
    if (ends_line) {
      if (was_free) machine.assume(ne(*typing.last, ' '));
      typing = {true, true};
      break;
    }
    if ((was_free = is_free)) machine.assume(within(byte, typing.last ? ' ' : '!', '~'));
    typing.last = byte;
  }
  cursor.offset = frontier.commit();
  machine.state().components.edit<Typing>() = typing;
  const Value count(bytes.size(), 32);
  return Chunk{std::move(bytes), count};
}

} // namespace clew
