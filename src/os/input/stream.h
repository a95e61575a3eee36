// What a path knows of its inputs.
//
// A stream is made as it is read. It is a list of pieces, each with variables and a length of its
// own, so that a piece's terms do not depend on where it starts. They are joined only in the answer.
#pragma once

#include "os/input/byte_set.h"
#include "os/input/inputs.h"
#include "os/input/numeral.h"

namespace clew {

enum class VariableRole : uint8_t { Byte, Other };

Value input_variable(Machine& machine, InputId input, VariableRole role, uint32_t serial, unsigned width);
inline Value input_byte(Machine& machine, InputId input, uint32_t serial) {
  return input_variable(machine, input, VariableRole::Byte, serial, 8);
}
bool is_input_byte(Term term);

/// Whether `condition` can hold on the machine's path; also if the solver cannot tell.
bool is_possible(Machine& machine, Value condition);

/// The first `length` of `capacity` consecutive byte variables, or else the text of a numeral.
struct Piece {
  uint32_t first_byte = 0;
  uint32_t capacity = 0;
  Value length;
  std::optional<Numeral> numeral;
  auto fields() { return std::tie(first_byte, capacity, length, numeral); }
};

/// What is known of the byte after the last piece.
struct Lookahead {
  enum class Presence : uint8_t { Unknown, Present, Absent };
  Presence presence = Presence::Unknown;
  ByteSet allowed = ByteSet::all();
  std::optional<Value> byte; ///< if it was read and put back
  auto fields() { return std::tie(presence, allowed, byte); }
};

struct Stream {
  InputId id;
  uint32_t bound = 0;
  bool default_bound = false;

  std::vector<Piece> pieces;
  Value total{0, 32}; ///< the pieces' length, from `least` to `most`
  uint32_t least = 0;
  uint32_t most = 0;
  Lookahead next;
  /// What the guest was told when it asked for the size before reading to the end.
  std::optional<Value> size;

  uint32_t bytes_made = 0;
  uint32_t others_made = 0;
  /// Whether one spelling has stood for all that a reader cannot tell apart, such as 7, +7 and 007.
  bool abbreviated = false;
  bool is_text = false;
  /// Whether this path is the remainder in which text may hold NULs.
  bool has_nuls = false;

  bool ended() const { return next.presence == Lookahead::Presence::Absent; }
  auto fields() {
    return std::tie(id, bound, default_bound, pieces, total, least, most, next, size, bytes_made, others_made,
                    abbreviated, is_text, has_nuls);
  }
};

struct SymbolicString {
  InputId id;
  uint32_t bound;
  auto fields() { return std::tie(id, bound); }
};

/// The component that holds them.
struct DeclaredInputs {
  std::vector<SymbolicString> strings;
  std::vector<Stream> streams;
  auto fields() { return std::tie(strings, streams); }
};

const Stream& find_stream(Machine& machine, InputId id);
Stream& edit_stream(Machine& machine, InputId id);

/// Reports what is lost if the guest learns where in the stream it is.
void observe_position(Machine& machine, const Stream& stream);
/// Reports what is lost if the guest finds the end of the stream at `position`.
void observe_end(Machine& machine, const Stream& stream, Value position);

} // namespace clew
