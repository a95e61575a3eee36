// Streams as the kernel reads them.
#include "os/input/frontier.h"

#include <algorithm>
#include <bit>

namespace clew {
namespace {

/// Makes all that is left of a stream.
void complete(Machine& machine, InputId id) {
  const Stream& stream = find_stream(machine, id);
  if (stream.ended()) return;
  const size_t rest = stream.bound - stream.least;
  Frontier frontier(machine, id);
  frontier.take_rest(rest);
  frontier.commit();
}

/// Up to `wanted` bytes of a complete stream, from `start` on. Forks until the pieces before them have
/// concrete lengths.
std::vector<Value> lay_out(Machine& machine, const Stream& stream, size_t start, size_t wanted) {
  std::vector<Value> bytes;
  for (const Piece& piece : stream.pieces) {
    if (bytes.size() == wanted) break;
    const std::string text =
        piece.numeral ? piece.numeral->text(machine.concretize(piece.numeral->value)) : "";
    const size_t length = piece.numeral                     ? text.size()
                          : &piece == &stream.pieces.back() ? piece.capacity
                                                            : machine.concretize(piece.length);
    for (size_t i = start; i < length && bytes.size() < wanted; ++i)
      bytes.push_back(piece.numeral ? Value(text[i], 8)
                                    : input_byte(machine, stream.id, piece.first_byte + i));
    start -= std::min(start, length);
  }
  return bytes;
}

Chunk read_again(Machine& machine, StreamCursor& cursor, size_t wanted) {
  complete(machine, cursor.input);
  const Stream stream = find_stream(machine, cursor.input);
  observe_position(machine, stream);
  if (machine.branch(ule(stream.total, cursor.offset))) {
    observe_end(machine, stream, stream.total);
    return {{}, {0, 32}};
  }
  const uint64_t start = machine.concretize(cursor.offset);
  std::vector<Value> bytes = lay_out(machine, stream, start, wanted);
  const bool full = bytes.size() == wanted && machine.branch(ule(Value(start + wanted, 32), stream.total));
  if (!full) observe_end(machine, stream, stream.total);
  cursor.offset = full ? Value(start + wanted, 32) : stream.total;
  return {std::move(bytes), machine.simplify(cursor.offset - start)};
}

} // namespace

void declare_stream(Machine& machine, InputId id, const Input& input) {
  Stream& stream = machine.state().components.edit<DeclaredInputs>().streams.emplace_back();
  stream.id = id;
  stream.bound = input.bound.value_or(0);
  stream.default_bound = input.default_bound;
  stream.shape = {.is_framed = input.shape.is_framed(),
                  .alphabet = middle_of(input.shape, id.is_typed()),
                  .suffix = input.shape.suffix};
  stream.expect(input.shape.prefix);
  if (!input.traced) return;
  set_traced(machine, id, *input.traced);
  stream.least = stream.most = stream.bytes_made = stream.bound;
  stream.total = {stream.bound, 32};
  stream.pieces = {{0, stream.bound, stream.total, {}}};
  stream.next = {Lookahead::Presence::Absent, {}, {}};
}

Chunk read_stream(Machine& machine, StreamCursor& cursor, size_t wanted) {
  if (wanted == 0) return {{}, {0, 32}};
  if (!Frontier::is_at(machine, cursor)) return read_again(machine, cursor, wanted);
  Frontier frontier(machine, cursor.input);
  Chunk chunk = frontier.take_block(wanted);
  cursor.offset = frontier.commit();
  return chunk;
}

Value stream_size(Machine& machine, InputId id) {
  if (find_stream(machine, id).shape.is_framed) complete(machine, id);
  Stream& stream = edit_stream(machine, id);
  const Value least = stream.total + std::max<size_t>(stream.next.presence == Lookahead::Presence::Present,
                                                      stream.shape.known.size());
  if (!stream.size && !stream.ended()) {
    // A default bound must not decide a test of the size.
    const uint64_t most = stream.default_bound ? low_mask(31) : stream.bound;
    const Value size = resize(input_variable(machine, id, VariableRole::Other, stream.others_made++,
                                             std::max<unsigned>(8, std::bit_width(most))),
                              32);
    stream.size = size;
    machine.assume(ule(least, size) & ule(size, most));
  }
  observe_position(machine, stream);
  if (!stream.size) observe_end(machine, stream, stream.total);
  return stream.size.value_or(stream.total);
}

Value stream_position(Machine& machine, const StreamCursor& cursor) {
  observe_position(machine, find_stream(machine, cursor.input));
  return cursor.offset;
}

void seek_stream(Machine& machine, StreamCursor& cursor, Value position) {
  cursor.offset = machine.simplify(position);
  cursor.borrower = {};
}

} // namespace clew
