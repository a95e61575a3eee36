// Reading a stream that has a shape. That is done byte by byte, so that every position is a number and the
// shape only narrows single bytes.
#include "os/input/frontier.h"

namespace clew {

/// Decides what comes next in a framed stream: more of the middle, the suffix, the final newline or the end.
void Frontier::frame_next() {
  using Part = StreamShape::Part;
  StreamShape& shape = stream_.shape;
  const size_t room = stream_.bound - stream_.least;
  if (shape.part == Part::Middle) {
    const bool has_room = room > shape.suffix.size();
    if (has_room && !choose(Expect::Either)) {
      stream_.next = {Lookahead::Presence::Present, shape.alphabet, {}};
      return;
    }
    if (!has_room && stream_.default_bound) report_default_bound(machine_, stream_);
    shape.part = Part::Suffix;
    stream_.expect(shape.suffix);
  }
  if (!shape.known.empty()) return;
  if (std::exchange(shape.part, Part::Over) == Part::Suffix && stream_.id.is_typed() && room > 0 &&
      choose(Expect::Either))
    return stream_.expect("\n");
  end_here();
}

Chunk Frontier::take_shaped(const ByteSet& set, size_t limit) {
  std::vector<Value> bytes;
  while (bytes.size() < limit && stream_.is_shaped() && !at_end(Expect::Either) && next_in(set, Expect::Yes))
    bytes.push_back(take());
  const Value count(bytes.size(), 32);
  return {std::move(bytes), count};
}

namespace {

void prepend(Chunk& chunk, const Chunk& head) {
  if (head.bytes.empty()) return;
  chunk.bytes.insert(chunk.bytes.begin(), head.bytes.begin(), head.bytes.end());
  chunk.count = chunk.count + head.count;
}

} // namespace

Chunk Frontier::take_block(size_t wanted) {
  Chunk head = take_shaped(ByteSet::all(), wanted);
  if (stream_.is_shaped()) return head;
  Chunk rest = take_free_block(wanted - head.bytes.size());
  prepend(rest, head);
  return rest;
}

Chunk Frontier::take_rest(size_t capacity) {
  Chunk head = take_shaped(ByteSet::all(), capacity);
  if (stream_.is_shaped()) return at_end(Expect::Either), head;
  Chunk rest = take_free_rest(capacity - head.bytes.size());
  prepend(rest, head);
  return rest;
}

Frontier::Run Frontier::take_run(ByteSet set, size_t limit, size_t likely) {
  const Chunk head = take_shaped(set, limit);
  const size_t taken = head.bytes.size();
  stream_.is_text = stream_.is_text || taken > 0;
  if (stream_.is_shaped()) return {head, taken == limit};
  Run rest = take_free_run(set, limit - taken, likely);
  prepend(rest, head);
  return rest;
}

} // namespace clew
