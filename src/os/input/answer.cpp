// What a model makes of all inputs.
#include "os/input/numbers.h"
#include "os/input/stream.h"

#include <algorithm>

namespace clew {
namespace {

/// The most that an answer is padded to because the guest wanted a certain size.
constexpr uint64_t largest_padding = 1 << 20;

template <class Declared = DeclaredInputs>
const Declared& declared(Machine& machine) {
  static const Declared none;
  const Declared* inputs = machine.state().components.find<Declared>();
  return inputs ? *inputs : none;
}

uint64_t evaluate(Machine& machine, Value value) { return machine.state().path.model().evaluate(value); }

/// The bytes that are there in the model.
std::vector<Value> used_bytes(Machine& machine, const SymbolicString& string) {
  if (string.length) return input_bytes(machine, string.id, 0, evaluate(machine, *string.length));
  std::vector<Value> bytes = input_bytes(machine, string.id, 0, string.bound);
  bytes.erase(std::ranges::find_if(bytes, [&](Value byte) { return evaluate(machine, byte) == 0; }),
              bytes.end());
  return bytes;
}

std::vector<Value> used_bytes(Machine& machine, InputId id, const Piece& piece) {
  if (!piece.numeral) return input_bytes(machine, id, piece.first_byte, evaluate(machine, piece.length));
  std::vector<Value> bytes;
  for (const char byte : piece.numeral->text(evaluate(machine, piece.numeral->value)))
    bytes.emplace_back(byte, 8);
  return bytes;
}

std::string text_of(Machine& machine, const std::vector<Value>& bytes) {
  std::string text;
  for (const Value byte : bytes) text += static_cast<char>(evaluate(machine, byte));
  return text;
}

/// Adds the rest of the stream's shape, and says whether a newline may follow.
bool add_shaped(const Stream& stream, std::string& text) {
  const StreamShape& shape = stream.shape;
  if (shape.known.empty() && stream.next.presence == Lookahead::Presence::Present && !stream.next.byte)
    text += static_cast<char>(stream.next.allowed.example());
  text += shape.known + (shape.part == StreamShape::Part::Middle ? shape.suffix : "");
  return !shape.is_framed || (stream.id.is_typed() && shape.part != StreamShape::Part::Over);
}

/// The same for a byte that the guest has only looked at.
bool add_peeked(const Stream& stream, uint64_t size, std::string& text) {
  const Lookahead& next = stream.next;
  const bool needed = stream.size ? text.size() < size : next.presence == Lookahead::Presence::Present;
  if (needed && !next.byte)
    text += static_cast<char>(
        stream.ended() || (stream.is_text && next.allowed.has('\n')) ? '\n' : next.allowed.example());
  return !stream.ended() && (needed || next.allowed.has('\n'));
}

/// Adds what the guest has only looked at or counted, and the newline of a typed line.
void add_unread(Machine& machine, const Stream& stream, std::string& text) {
  const uint64_t size =
      stream.size ? std::min(evaluate(machine, *stream.size), largest_padding) : stream.bound;
  const bool may_end_line = stream.is_shaped() ? add_shaped(stream, text) : add_peeked(stream, size, text);
  if (stream.is_text && may_end_line && text.size() < size && !text.ends_with('\n')) text += '\n';
  if (stream.size && text.size() < size) text.resize(size, '\n');
}

/// The condition that values are what the model makes them.
class Agreement {
public:
  explicit Agreement(Machine& machine) : machine_(machine) {}

  void add(Value value) { condition = condition & eq(value, evaluate(machine_, value)); }
  void add(std::span<const Value> values) {
    for (const Value value : values) add(value);
  }

  void add(const SymbolicString& string) {
    const std::vector<Value> bytes = used_bytes(machine_, string);
    add(bytes);
    if (string.length)
      add(*string.length);
    else if (bytes.size() < string.bound)
      add(input_byte(machine_, string.id, bytes.size()));
  }

  void add(const Stream& stream, size_t count) {
    for (const Piece& piece : stream.pieces) {
      const std::vector<Value> bytes = used_bytes(machine_, stream.id, piece);
      if (piece.numeral)
        add(piece.numeral->value);
      else if (bytes.size() < count)
        add(piece.length);
      else
        condition = condition & ule(Value(count, 32), piece.length);
      add(std::span(bytes).first(std::min(count, bytes.size())));
      if (bytes.size() >= count) return;
      count -= bytes.size();
    }
    if (stream.next.byte) add(*stream.next.byte);
    if (stream.size) add(*stream.size);
  }

  Value condition = Value::truth(true);

private:
  Machine& machine_;
};

} // namespace

std::vector<Value> used_bytes(Machine& machine, const Stream& stream) {
  std::vector<Value> bytes;
  for (const Piece& piece : stream.pieces)
    std::ranges::copy(used_bytes(machine, stream.id, piece), std::back_inserter(bytes));
  if (stream.next.byte) bytes.push_back(*stream.next.byte);
  return bytes;
}

InputTerms input_terms(Machine& machine) {
  InputTerms terms;
  const auto add_bytes = [&](const std::vector<Value>& bytes) {
    std::ranges::copy_if(bytes, std::back_inserter(terms.bytes), &Value::is_symbolic);
  };
  for (const SymbolicString& string : declared(machine).strings) {
    if (!string.length) terms.strings.push_back(input_bytes(machine, string.id, 0, string.bound));
    if (string.length && string.length->is_symbolic()) terms.lengths.push_back(*string.length);
    add_bytes(used_bytes(machine, string));
  }
  for (const Stream& stream : declared(machine).streams) {
    if (stream.size) terms.lengths.push_back(*stream.size);
    for (const Piece& piece : stream.pieces)
      if (piece.length.is_symbolic()) terms.lengths.push_back(piece.length);
    add_bytes(used_bytes(machine, stream));
  }
  for (const DrawnNumbers& input : declared<DeclaredNumbers>(machine).inputs)
    for (size_t i = 0; input.id.kind == InputId::Kind::Device && i < input.count(); ++i)
      if (is_character(machine.state().path, input.at(i).value))
        terms.bytes.push_back(resize(input.at(i).value, 8));
  return terms;
}

bool is_declared(Machine& machine, InputId id) {
  return std::ranges::count(declared(machine).streams, id, &Stream::id) != 0;
}

Launch concrete_launch(Machine& machine, Launch launch) {
  const DeclaredInputs& inputs = declared(machine);
  if (launch.guest && std::exchange(launch.guest->has_symbolic_marks, false))
    for (const std::string& name : declared<Marks>(machine).names) launch.guest->marked.push_back({name});
  for_each_input(launch, [&](InputId id, Input& input) {
    std::string text;
    if (const auto string = std::ranges::find(inputs.strings, id, &SymbolicString::id);
        string != inputs.strings.end()) {
      text = text_of(machine, used_bytes(machine, *string));
    } else if (is_declared(machine, id)) {
      text = text_of(machine, used_bytes(machine, find_stream(machine, id)));
      add_unread(machine, find_stream(machine, id), text);
      // Text mode drops one CR before each LF.
      for (size_t at = 0;
           find_stream(machine, id).is_translated && (at = text.find("\r\n", at)) != std::string::npos;
           at += 3)
        text.insert(at, 1, '\r');
    } else {
      return;
    }
    input = {.bytes = std::move(text), .bound = std::nullopt, .generated = true};
  });
  for_each_numbers(launch, [&](InputId id, NumberInput& input) {
    if (!input.is_symbolic()) return;
    input.kind = NumberInput::Kind::Generated;
    for (const auto& run : drawn_numbers(machine, id).runs)
      for (const DrawnNumbers::Draw& draw : *run)
        input.values.push_back(
            {evaluate(machine, draw.value), static_cast<uint8_t>(draw.value.width()), draw.address});
  });
  // The guest never asked for what is still symbolic.
  if (launch.connection && launch.connection->is_symbolic()) launch.connection.reset();
  std::erase_if(launch.datagrams, [](const Input& datagram) { return datagram.is_symbolic(); });
  return launch;
}

Value inputs_as_in_model(Machine& machine, const std::function<size_t(InputId)>& counted) {
  Agreement agreement(machine);
  for (const SymbolicString& string : declared(machine).strings) agreement.add(string);
  for (const Stream& stream : declared(machine).streams) agreement.add(stream, counted(stream.id));
  for (const DrawnNumbers& input : declared<DeclaredNumbers>(machine).inputs)
    for (size_t i = 0; i < input.count(); ++i) agreement.add(input.at(i).value);
  return agreement.condition;
}

} // namespace clew
