// Symbolic inputs: their variables, how they are read, and the bytes that a model makes of them.
#pragma once

#include "cpu/machine.h"
#include "os/input/input_list.h"

namespace clew {

/// Declares a symbolic argument or variable in the machine's state, and returns its `bound` bytes. It
/// ends at its first NUL; the caller puts one more after it.
std::vector<Value> declare_string(Machine& machine, InputId id, const Input& input);

/// Declares symbolic standard input or a symbolic file.
void declare_stream(Machine& machine, InputId id, const Input& input);

/// A place in a stream; part of an open file. A new one is at the start.
struct StreamCursor {
  InputId input;
  Value offset{0, 32};
  /// The FILE that a summary has read for, if it would really have read further ahead; or 0.
  uint64_t borrower = 0;
  auto fields() { return std::tie(input, offset, borrower); }
};

/// The first `count` of `bytes`; `count` has 32 bits.
struct Chunk {
  std::vector<Value> bytes;
  Value count;
  auto fields() { return std::tie(bytes, count); }
};

/// Declares an input that lies in memory, and returns its `bound` bytes. `count` is the bound unless it is
/// Counted.
Chunk declare_bytes(Machine& machine, InputId id, const Input& input, Extent extent);
/// Limits such an input to its shape, before or after it is declared. May fork.
void impose_shape(Machine& machine, InputId id, const Input& input, Extent extent);
/// The names of the inputs that a whole machine's guest has marked on this path, in order.
struct Marks {
  std::vector<std::string> names;
  auto fields() { return std::tie(names); }
};
/// Whether the path has declared the stream.
bool is_declared(Machine& machine, InputId id);

/// Reads up to `wanted` bytes. May fork, and changes `cursor` only after that: pass a copy, and store it.
Chunk read_stream(Machine& machine, StreamCursor& cursor, size_t wanted);

/// These have 32 bits, and like `seek_stream` they may fork.
Value stream_size(Machine& machine, InputId id);
Value stream_position(Machine& machine, const StreamCursor& cursor);
void seek_stream(Machine& machine, StreamCursor& cursor, Value position);

/// Reports a gap that a summary's shortcut has left.
void report_shortcut(Machine& machine, std::string what);

/// The terms that make up a state's inputs, for making an answer short and readable.
struct InputTerms {
  std::vector<std::vector<Value>> strings; ///< the bytes of each argument or variable
  std::vector<Value> lengths;              ///< an answer is shorter for each of these being smaller
  std::vector<Value> bytes;                ///< those that are part of the answer under the state's model
};
InputTerms input_terms(Machine& machine);

/// `launch` with each symbolic input replaced by what the model of the machine's state makes of it.
Launch concrete_launch(Machine& machine, Launch launch);

/// The condition that the inputs are what the model makes them. Of a stream only the first `counted` bytes
/// count.
Value inputs_as_in_model(Machine& machine, const std::function<size_t(InputId)>& counted);

/// Where a variable is in its input: at which byte if that is traced, or else in which of its numbers.
struct InputOffset {
  InputId id;
  uint32_t offset;
};
/// Nothing for a variable that is no input's.
std::optional<InputOffset> offset_of(Term variable);

/// The condition that `byte` is a copy of a byte of input, as opposed to something computed from it.
Value is_echo(Value byte);

} // namespace clew
