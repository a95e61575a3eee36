// Symbolic strings, and what a model makes of all inputs.
#include "os/input/stream.h"

#include <algorithm>

namespace clew {
namespace {

/// The most that an answer is padded to because the guest wanted a certain size.
constexpr uint64_t largest_padding = 1 << 20;

const DeclaredInputs& declared(Machine& machine) {
  static const DeclaredInputs none;
  const DeclaredInputs* inputs = machine.state().components.find<DeclaredInputs>();
  return inputs ? *inputs : none;
}

uint64_t evaluate(Machine& machine, Value value) { return machine.state().path.model().evaluate(value); }

std::vector<Value> string_bytes(Machine& machine, const SymbolicString& string) {
  std::vector<Value> bytes;
  for (uint32_t i = 0; i < string.bound; ++i) bytes.push_back(input_byte(machine, string.id, i));
  return bytes;
}

/// The bytes before the first that is NUL in the model.
std::vector<Value> used_bytes(Machine& machine, const SymbolicString& string) {
  std::vector<Value> bytes = string_bytes(machine, string);
  bytes.erase(std::ranges::find_if(bytes, [&](Value byte) { return evaluate(machine, byte) == 0; }),
              bytes.end());
  return bytes;
}

std::vector<Value> used_bytes(Machine& machine, const Stream& stream) {
  std::vector<Value> bytes;
  for (const Piece& piece : stream.pieces) {
    if (piece.numeral) {
      for (const char byte : piece.numeral->text(evaluate(machine, piece.numeral->value)))
        bytes.emplace_back(byte, 8);
      continue;
    }
    for (uint64_t i = 0, length = evaluate(machine, piece.length); i < length; ++i)
      bytes.push_back(input_byte(machine, stream.id, piece.first_byte + i));
  }
  if (stream.next.byte) bytes.push_back(*stream.next.byte);
  return bytes;
}

std::string text_of(Machine& machine, const std::vector<Value>& bytes) {
  std::string text;
  for (const Value byte : bytes) text += static_cast<char>(evaluate(machine, byte));
  return text;
}

/// Adds what the guest has only looked at or counted, and the newline of a typed line.
void add_unread(Machine& machine, const Stream& stream, std::string& text) {
  const uint64_t size =
      stream.size ? std::min(evaluate(machine, *stream.size), largest_padding) : stream.bound;
  const Lookahead& next = stream.next;
  const bool needed = stream.size ? text.size() < size : next.presence == Lookahead::Presence::Present;
  if (needed && !next.byte)
    text += static_cast<char>(
        stream.ended() || (stream.is_text && next.allowed.has('\n')) ? '\n' : next.allowed.example());
  const bool may_end_line = !stream.ended() && (needed || next.allowed.has('\n'));
  if (stream.is_text && may_end_line && text.size() < size && !text.ends_with('\n')) text += '\n';
  if (stream.size && text.size() < size) text.resize(size, '\n');
}

Input& input_of(Launch& launch, InputId id) {
  switch (id.kind) {
  case InputId::Kind::Argument: return launch.arguments[id.index];
  case InputId::Kind::Environment: return launch.environment[id.index].input;
  case InputId::Kind::File: return launch.files[id.index].input;
  case InputId::Kind::Connection: return launch.connection.emplace();
  case InputId::Kind::Datagram: return launch.datagrams[id.index];
  default: break;
  }
  return launch.standard_input;
}

} // namespace

std::vector<Value> declare_string(Machine& machine, InputId id, const Input& input) {
  const SymbolicString string{id, static_cast<uint32_t>(input.bound.value_or(0))};
  machine.state().components.edit<DeclaredInputs>().strings.push_back(string);
  return string_bytes(machine, string);
}

InputTerms input_terms(Machine& machine) {
  InputTerms terms;
  const auto add_bytes = [&](const std::vector<Value>& bytes) {
    std::ranges::copy_if(bytes, std::back_inserter(terms.bytes), &Value::is_symbolic);
  };
  for (const SymbolicString& string : declared(machine).strings) {
    terms.strings.push_back(string_bytes(machine, string));
    add_bytes(used_bytes(machine, string));
  }
  for (const Stream& stream : declared(machine).streams) {
    if (stream.size) terms.lengths.push_back(*stream.size);
    for (const Piece& piece : stream.pieces)
      if (piece.length.is_symbolic()) terms.lengths.push_back(piece.length);
    add_bytes(used_bytes(machine, stream));
  }
  return terms;
}

Launch concrete_launch(Machine& machine, Launch launch) {
  const auto fill = [&](InputId id, std::string text) {
    input_of(launch, id) = {.bytes = std::move(text), .bound = std::nullopt, .generated = true};
  };
  for (const SymbolicString& string : declared(machine).strings)
    fill(string.id, text_of(machine, used_bytes(machine, string)));
  for (const Stream& stream : declared(machine).streams) {
    std::string text = text_of(machine, used_bytes(machine, stream));
    add_unread(machine, stream, text);
    fill(stream.id, std::move(text));
  }
  // The guest never asked for what is still symbolic.
  if (launch.connection && launch.connection->is_symbolic()) launch.connection.reset();
  std::erase_if(launch.datagrams, [](const Input& datagram) { return datagram.is_symbolic(); });
  return launch;
}

} // namespace clew
