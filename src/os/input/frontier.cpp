#include "os/input/frontier.h"

#include <algorithm>
#include <bit>

namespace clew {
namespace {

using Presence = Lookahead::Presence;

/// A run is made in parts whose lengths fit a byte, which the solver handles without a search.
constexpr size_t longest_part = 255;

} // namespace

bool Frontier::is_at(Machine& machine, const StreamCursor& cursor) {
  const Value total = find_stream(machine, cursor.input).total;
  return cursor.offset == total || machine.simplify(cursor.offset) == machine.simplify(total);
}

Value Frontier::commit() {
  Stream& stream = edit_stream(machine_, stream_.id);
  stream = std::move(stream_);
  return stream.total;
}

void Frontier::abandon() {
  Stream& stream = edit_stream(machine_, stream_.id);
  stream.bytes_made = stream_.bytes_made;
  stream.others_made = stream_.others_made;
}

Value Frontier::fresh(unsigned width) {
  return input_variable(machine_, stream_.id, VariableRole::Other, stream_.others_made++, width);
}

Value Frontier::limit() const {
  const Value bound(stream_.bound, 32);
  if (!stream_.size) return bound;
  return stream_.default_bound ? ite(ult(*stream_.size, bound), *stream_.size, bound) : *stream_.size;
}

Value Frontier::fits(Value length, size_t most) const {
  if (!stream_.size && stream_.most + most <= stream_.bound) return Value::truth(true);
  // The path has often settled the lengths so far, and their sum would be hard on the solver.
  if (!stream_.size &&
      machine_.solver().bounds(machine_.state().path, stream_.total).last + most <= stream_.bound)
    return Value::truth(true);
  return ule(stream_.total + length, limit());
}

bool Frontier::fork(Value condition, Expect expect) {
  if (condition.is_concrete()) return condition.is(1);
  if (expect == Expect::Either) return machine_.branch(condition);
  return expect == Expect::Yes ? machine_.prefer(condition) : !machine_.prefer(~condition);
}

// A new variable is 0 in the model, so the path goes on with the expected side at no cost.
bool Frontier::choose(Expect expect) { return fork(eq(fresh(8), 0) ^ (expect == Expect::No), expect); }

void Frontier::end_here() {
  if (stream_.size) machine_.assume(eq(stream_.total, limit()));
  stream_.next = {Presence::Absent, {}, {}};
}

bool Frontier::at_end(Expect expect) {
  if (stream_.next.presence == Presence::Unknown && stream_.shape.is_framed) frame_next();
  if (stream_.next.presence == Presence::Unknown) {
    Value goes_on = fits({1, 32}, 1) & Value::truth(!stream_.is_translated || may_be(ByteSet::all()));
    if (!stream_.size) goes_on = goes_on & eq(fresh(8), 0);
    if (fork(goes_on, expect == Expect::No ? Expect::Yes : expect == Expect::Yes ? Expect::No : expect))
      stream_.next.presence = Presence::Present;
    else
      end_here();
  }
  if (has_ended()) observe_end(machine_, stream_, stream_.total);
  return has_ended();
}

bool Frontier::next_in(const ByteSet& set, Expect expect) {
  Lookahead& next = stream_.next;
  if (set.includes(stream_.readable(next.allowed))) return true;
  if (!may_be(set)) return false;
  const bool inside = next.byte ? fork(set.contains(*next.byte), expect) : choose(expect);
  next.allowed = next.allowed & (inside ? set : ~set);
  return inside;
}

bool Frontier::admits(const ByteSet& set) const {
  return !stream_.is_shaped() && !stream_.next.byte && stream_.next.allowed.includes(set);
}

/// The variables of the next piece. `any` is the condition that it is not empty.
std::vector<Value> Frontier::make_bytes(size_t count, const ByteSet& set, Value any) {
  std::vector<Value> bytes;
  bytes.reserve(count);
  const ByteSet members = stream_.readable(set);
  const bool restricted = members != ByteSet::all();
  for (size_t i = 0; i < count; ++i) {
    machine_.check_stop();
    bytes.push_back(input_byte(machine_, stream_.id, stream_.bytes_made + i));
    if (restricted) machine_.assume(members.contains(bytes.back()));
  }
  const Lookahead& next = stream_.next;
  if (count > 0 && (next.byte || !next.allowed.includes(set)))
    machine_.assume(~any | (next.byte ? eq(bytes[0], *next.byte) : next.allowed.contains(bytes[0])));
  return bytes;
}

void Frontier::append(Piece piece, size_t least) {
  stream_.total = stream_.total + piece.length;
  stream_.least += least;
  stream_.most = std::min(stream_.most + piece.capacity, stream_.bound);
  stream_.next = {};
  if (!stream_.shape.known.empty()) stream_.expect(stream_.shape.known.substr(1));
  Piece* last = stream_.pieces.empty() ? nullptr : &stream_.pieces.back();
  const bool continues = last && !last->numeral && !piece.numeral && last->length.is(last->capacity) &&
                         last->first_byte + last->capacity == piece.first_byte;
  if (!continues) return stream_.pieces.push_back(piece);
  last->length = last->length + piece.length;
  last->capacity += piece.capacity;
}

void Frontier::append_bytes(size_t capacity, Value length, size_t least) {
  append({stream_.bytes_made, static_cast<uint32_t>(capacity), length, {}}, least);
  stream_.bytes_made += capacity;
}

Value Frontier::take() {
  const Lookahead next = stream_.next;
  const Value variable = make_bytes(1, ByteSet::all(), Value::truth(true))[0];
  append_bytes(1, {1, 32}, 1);
  if (next.allowed.size() == 1) return {next.allowed.example(), 8};
  return next.byte.value_or(variable);
}

bool Frontier::put_back(Value byte) {
  if (stream_.pieces.empty() || stream_.next.presence != Presence::Unknown ||
      stream_.next.allowed != ByteSet::all())
    return false;
  Piece& last = stream_.pieces.back();
  if (last.numeral || last.capacity == 0 || !last.length.is(last.capacity)) return false;
  const Value variable = input_byte(machine_, stream_.id, last.first_byte + last.capacity - 1);
  if (variable != byte && is_possible(machine_, ne(variable, byte))) return false;
  last.length = Value(--last.capacity, 32);
  stream_.total = stream_.total - 1;
  --stream_.least;
  if (stream_.most < stream_.bound) --stream_.most;
  stream_.next = {Presence::Present, ByteSet::all(), byte};
  return true;
}

Chunk Frontier::take_free_block(size_t wanted) {
  if (wanted == 0 || (has_ended() && at_end(Expect::Either))) return {{}, {0, 32}};
  const size_t room = stream_.bound - stream_.least;
  const bool present = stream_.next.presence == Presence::Present;
  // A large read that takes all there is, as when stdio fills its buffer, gains nothing from a fork.
  const bool takes_all = wanted > room || (wanted == room && wanted > longest_part);
  if (!takes_all) {
    Value full = fits({wanted, 32}, wanted);
    if (!stream_.size && !(present && wanted == 1)) full = full & eq(fresh(8), 0);
    if (fork(full, Expect::Either)) {
      Chunk chunk{make_bytes(wanted, ByteSet::all(), Value::truth(true)), {wanted, 32}};
      append_bytes(wanted, chunk.count, wanted);
      return chunk;
    }
  }
  Chunk chunk = take_free_rest(takes_all ? room : wanted - 1);
  if (wanted != room) observe_end(machine_, stream_, stream_.total);
  return chunk;
}

Chunk Frontier::take_free_rest(size_t capacity) {
  const bool present = stream_.next.presence == Presence::Present;
  const Value count = capacity == 0  ? Value(0, 32)
                      : stream_.size ? limit() - stream_.total
                                     : resize(fresh(capacity <= 255 ? 8 : std::bit_width(capacity)), 32);
  machine_.assume(within(count, present, capacity));
  machine_.assume(fits(count, capacity));
  Chunk chunk{make_bytes(capacity, ByteSet::all(), ne(count, 0)), count};
  append_bytes(capacity, count, present);
  end_here();
  return chunk;
}

Frontier::Run Frontier::take_free_run(ByteSet set, size_t limit, size_t likely) {
  Run run{{{}, {0, 32}}, limit == 0};
  if (limit == 0 || has_ended()) return run;
  stream_.is_text = true;
  const bool is_long = stream_.has_long_lines && set.has(' ');
  if (is_long) likely = longest_part - 1;
  // Without NULs, the length of the text as a string is plain to see.
  if (set.has(0) && !stream_.has_nuls && !stream_.next.byte && may_be(set & ~ByteSet::only(0))) {
    stream_.has_nuls = !choose(Expect::Yes);
  }
  const bool narrowed = stream_.next.presence == Presence::Present || !admits(ByteSet::all());
  if (narrowed && (at_end(Expect::No) || !next_in(set, Expect::Either))) return run;
  const bool may_start_with_nul =
      stream_.next.byte || stream_.next.allowed == (stream_.next.allowed & (~set | ByteSet::only(0)));
  stream_.has_nuls = stream_.has_nuls || (set.has(0) && may_start_with_nul);
  const ByteSet members = stream_.has_nuls ? set : set & ~ByteSet::only(0);

  for (size_t least = narrowed; run.bytes.size() < limit; least = 0) {
    const size_t done = run.bytes.size();
    const size_t target = done <= likely ? std::min(likely + 1, limit) : limit;
    const size_t part =
        std::min({target - done, longest_part, std::max<size_t>(done, is_long ? longest_part : 65)});
    const bool goes_far = done + part > likely && done + part < limit;
    Value full = fits({part, 32}, part);
    if (part > least) full = full & ne(fresh(8), 0);
    const bool is_full = fork(full, goes_far || done > likely ? Expect::No : Expect::Either);
    const size_t capacity = is_full ? part : std::min<size_t>(part - 1, stream_.bound - stream_.least);
    const Value length = is_full || capacity == least ? Value(capacity, 32) : resize(fresh(8), 32);
    machine_.assume(within(length, least, capacity));
    machine_.assume(fits(length, capacity));
    const std::vector<Value> bytes = make_bytes(capacity, members, Value::truth(true));
    run.bytes.insert(run.bytes.end(), bytes.begin(), bytes.end());
    run.count = run.count + length;
    append_bytes(capacity, length, is_full ? part : least);
    if (is_full) continue;
    stream_.next.allowed = ~set;
    return run;
  }
  run.filled = true;
  return run;
}

bool Frontier::spell(char byte) {
  stream_.abbreviated = true;
  if (!fork(fits({1, 32}, 1), Expect::Yes)) return false;
  stream_.next.allowed = ByteSet::only(byte);
  take();
  return true;
}

std::optional<Value> Frontier::spell_number(unsigned width, unsigned base, bool is_signed) {
  stream_.abbreviated = stream_.is_text = true;
  const Numeral numeral{fresh(width), static_cast<uint8_t>(base), is_signed};
  const Piece piece{0, static_cast<uint32_t>(numeral.max_length()), numeral.length(), numeral};
  if (!fork(fits(piece.length, piece.capacity), Expect::Yes)) return std::nullopt;
  append(piece, 1);
  return numeral.value;
}

void Frontier::rule_out(const ByteSet& set) {
  stream_.abbreviated = true;
  stream_.next.allowed = stream_.next.allowed & ~set;
}

} // namespace clew
