#pragma once

#include "os/input/stream.h"

namespace clew {

/// Reads a stream where nothing has been read before, by making up what comes next. Each function
/// covers every way in which the stream can go on, forking where their terms differ.
///
/// It works on a copy, so a hook that forks starts afresh. Finish with `commit` or `abandon`.
class Frontier {
public:
  /// Whether the cursor is after all that has been made of its stream.
  static bool is_at(Machine& machine, const StreamCursor& cursor);

  Frontier(Machine& machine, InputId id) : machine_(machine), stream_(find_stream(machine, id)) {}
  /// Makes the reads part of the state, and returns the offset after them.
  Value commit();
  /// Undoes the reads, but keeps their variables from being used again.
  void abandon();

  /// Which side of a fork is deferred.
  enum class Expect : uint8_t { Either, Yes, No };

  /// A fork that means nothing in itself. Both sides are possible.
  bool choose(Expect expect);
  bool at_end(Expect expect);

  bool has_ended() const { return stream_.ended(); }
  /// Whether the next byte, which is known to be there, is in `set`.
  bool next_in(const ByteSet& set, Expect expect);
  /// Whether all of `set` can come next, whatever else the path has learned.
  bool admits(const ByteSet& set) const;
  /// Whether it is still open which of `set`, if any, comes next.
  bool may_be(const ByteSet& set) const {
    return !has_ended() && !stream_.readable(stream_.next.allowed & set).empty();
  }

  /// The next byte, which is known to be there.
  Value take();
  /// Undoes the `take` that gave `byte`, if that was the last read.
  bool put_back(Value byte);
  /// `wanted` bytes, or all that are left.
  Chunk take_block(size_t wanted);
  Chunk take_rest(size_t capacity);
  /// Text up to the first byte outside `set`, or `limit` bytes of it; `filled` says which. More than
  /// `likely` bytes are deferred.
  struct Run : Chunk {
    bool filled = false;
  };
  Run take_run(ByteSet set, size_t limit, size_t likely);

  /// These stand for every text that a reader takes to mean the same; see `Stream::abbreviated`.
  /// They return nothing if the text does not fit.
  bool spell(char byte);
  std::optional<Value> spell_number(unsigned width, unsigned base, bool is_signed);
  /// Passes over bytes of `set`, as if there were none. Either that is possible, or the stream has ended.
  void rule_out(const ByteSet& set);

private:
  void frame_next();
  /// Bytes of `set`, for as long as the stream is shaped.
  Chunk take_shaped(const ByteSet& set, size_t limit);
  Chunk take_free_block(size_t wanted);
  Chunk take_free_rest(size_t capacity);
  Run take_free_run(ByteSet set, size_t limit, size_t likely);
  Value fresh(unsigned width);
  Value limit() const;
  Value fits(Value length, size_t most) const;
  bool fork(Value condition, Expect expect);
  std::vector<Value> make_bytes(size_t count, const ByteSet& set, Value any);
  void append(Piece piece, size_t least);
  void append_bytes(size_t capacity, Value length, size_t least);
  void end_here();

  Machine& machine_;
  Stream stream_;
};

} // namespace clew
