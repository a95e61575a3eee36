// Rust reads a whole file at once, and then forks on each byte to validate it and to trim it. So plain text
// is tried first. Nothing is lost, since the last choice is the real call.
#include "os/libc/file.h"
#include "os/linux/streams.h"

namespace clew::libc {
namespace {

using Expect = Frontier::Expect;

Result read_text_first(Call& call) {
  constexpr size_t shortest_text = 12, longest_text = 2 * likely_length;
  Machine& machine = call.machine;
  const auto descriptor = static_cast<int>(machine.concretize(call.int_argument(0)));
  std::optional<StreamCursor> cursor = stream_cursor(machine.state(), descriptor);
  if (!cursor || cursor->borrower != 0 || !cursor->offset.is(0) || !Frontier::is_at(machine, *cursor) ||
      !ult(call.word(longest_text), call.argument(2)).is(1))
    return declined;
  Frontier frontier(machine, cursor->input);
  for (const auto& [first, longest] :
       {std::pair('!', longest_text), {' ', shortest_text}, {' ', longest_text}}) {
    if (frontier.has_ended() || !frontier.choose(Expect::Yes)) continue;
    const Frontier::Run text =
        frontier.take_run(ByteSet::range(first, '~') | ByteSet("\n"), longest, likely_length);
    if (text.filled || !frontier.at_end(Expect::Either))
      return machine.require(Value::truth(false)), call.word(0);
    store_prefix(machine, call.pointer(1), text.bytes, text.count);
    cursor->offset = frontier.commit();
    set_stream_cursor(machine.state(), descriptor, *cursor);
    return resize(text.count, call.word_bits());
  }
  return frontier.abandon(), declined;
}

constexpr Summary summaries[] = {{"read", read_text_first}};

} // namespace

std::span<const Summary> rust_summaries() { return summaries; }

} // namespace clew::libc
