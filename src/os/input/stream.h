// What a path knows of its inputs.
//
// A stream is made as it is read. It is a list of pieces, each with variables and a length of its
// own, so that a piece's terms do not depend on where it starts. They are joined only in the answer.
#pragma once

#include "os/input/inputs.h"
#include "os/input/numeral.h"
#include "term/byte_set.h"

namespace clew {

/// What lies between a prefix and a suffix: without an alphabet, anything but the end of a line if it
/// `is_text`.
ByteSet middle_of(const InputShape& shape, bool is_text);

/// Ctrl-Z, at which a file ends for a reader in text mode.
inline constexpr char end_of_text = 0x1a;

enum class VariableRole : uint8_t { Byte, Other };

Value input_variable(Machine& machine, InputId input, VariableRole role, uint32_t serial, unsigned width);
inline Value input_byte(Machine& machine, InputId input, uint32_t serial) {
  return input_variable(machine, input, VariableRole::Byte, serial, 8);
}
std::vector<Value> input_bytes(Machine& machine, InputId id, size_t first, size_t count);
bool is_input_byte(Term term);
/// Makes the model give the input's first variables these values.
void set_traced(Machine& machine, InputId id, std::string_view bytes);
/// Each of an input's numbers has this many serials.
inline constexpr uint32_t serials_a_draw = 8;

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

/// What is left of an `InputShape`. A framed stream is the prefix, a middle, the suffix, and if it is typed
/// perhaps a newline.
struct StreamShape {
  enum class Part : uint8_t { Middle, Suffix, Over };
  std::string known; ///< the text that comes next
  bool is_framed = false;
  ByteSet alphabet;
  std::string suffix;
  Part part = Part::Middle;

  auto fields() { return std::tie(known, is_framed, alphabet, suffix, part); }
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
  /// Whether a line that overflows a buffer is no unusual input.
  bool has_long_lines = false;
  /// Whether this path is the remainder in which text may hold NULs.
  bool has_nuls = false;
  /// Whether the pieces are what a reader in Windows's text mode gets, and not what the file holds.
  bool is_translated = false;
  StreamShape shape;

  /// The members of `set` that can be read.
  ByteSet readable(const ByteSet& set) const {
    return is_translated ? set & ~ByteSet::only(end_of_text) : set;
  }
  bool is_shaped() const { return shape.is_framed || !shape.known.empty(); }
  /// Makes `text` come after the last piece.
  void expect(std::string text);
  bool ended() const { return next.presence == Lookahead::Presence::Absent; }
  auto fields() {
    return std::tie(id, bound, default_bound, pieces, total, least, most, next, size, bytes_made, others_made,
                    abbreviated, is_text, has_long_lines, has_nuls, is_translated, shape);
  }
};

struct SymbolicString {
  InputId id;
  uint32_t bound;
  std::optional<Value> length; ///< unless its first NUL ends it
  auto fields() { return std::tie(id, bound, length); }
};

/// The component that holds them.
struct DeclaredInputs {
  std::vector<SymbolicString> strings;
  std::vector<Stream> streams;
  auto fields() { return std::tie(strings, streams); }
};

const Stream& find_stream(Machine& machine, InputId id);
Stream& edit_stream(Machine& machine, InputId id);
/// The bytes that have been read, as far as they are there in the model.
std::vector<Value> used_bytes(Machine& machine, const Stream& stream);

/// Reports what is lost if the guest learns where in the stream it is.
void observe_position(Machine& machine, const Stream& stream);
void report_default_bound(Machine& machine, const Stream& stream);
/// Reports what is lost if the guest finds the end of the stream at `position`.
void observe_end(Machine& machine, const Stream& stream, Value position);

} // namespace clew
