#pragma once

#include "os/libc/formatter.h"
#include "os/libc/scan_source.h"
#include "os/stand_ins/call.h"

namespace clew::stand_in {

/// A FILE of the stand-ins. It is laid out as glibc's, for the macros that programs have compiled in and for
/// the summaries, but reading and writing each have a block of the heap that grows as a call needs.
class Stream : public libc::File {
public:
  /// `flags` are those of `open`, as the host has them.
  static Stream create(const Call& call, int descriptor, int flags);
  /// Waits while another thread is at work on it.
  static Stream at(Call& call, uint64_t address);
  static Stream standard(Call& call, std::string_view variable) {
    return at(call, call.load_word(call.runtime.variable(variable)));
  }
  /// An argument by its number, or one of these.
  static constexpr int standard_input = -1, standard_output = -2;
  static Stream of(Call& call, int argument) {
    return argument >= 0 ? at(call, call.pointer(argument))
                         : standard(call, argument == standard_input ? "stdin" : "stdout");
  }
  static std::vector<uint64_t> all(const Call& call);

  uint64_t place(Pointer pointer) const { return call_->machine.concretize(get(pointer)); }
  uint64_t pending() const { return place(write_next) - place(write_base); }
  Value unread() const { return get(read_end) - get(read_next); }
  /// How far the descriptor is past what the program has read.
  Value read_ahead() const;
  /// The pointer to it that the program gets.
  uint64_t handle() const { return call_->is_windows() ? call_->load_word(chain_place()) : address(); }
  /// Makes the Windows FILE at `front` stand for it.
  void show_at(uint64_t front) const;

  /// Starts afresh with another descriptor.
  void attach(int descriptor, int flags) const;
  void destroy() const;
  /// How much it holds before it writes.
  void set_capacity(uint64_t size) const;
  void put_back(Value byte) const;
  void drop_unread() const { set(read_end, get(read_next)); }

  /// Writes what `make` gives, as its buffering demands. Returns the length, or -1.
  Value put(Call& call, const std::function<libc::Rope()>& make) const;
  /// Returns 0 or -1.
  Value flush(Call& call) const;
  /// Whether `count` bytes can be taken. It reads from the descriptor until it knows.
  bool has_unread(Call& call, uint64_t count) const;
  /// A system call on its descriptor, with the lock held.
  Value locked_call(Call& call, std::string_view system_call, Call::Words arguments) const;
  /// Makes room for `count` bytes after the unread ones.
  void reserve_unread(uint64_t count) const;

private:
  Stream(const Call& call, const File& file) : File(file), call_(&call) {}
  uint64_t owner_address() const;
  uint64_t chain_place() const { return address() + chain_word * call_->word_bytes(); }
  void append(const Chunk& text) const;
  uint64_t due(uint64_t added) const;

  const Call* call_;
};

/// Looks through a stream's unread bytes. Nothing is used up until `commit`.
class StreamReader final : public libc::ScanSource {
public:
  StreamReader(Call& call, const Stream& stream)
      : call_(call), stream_(stream), start_(stream.place(Stream::read_next)) {}

  bool at_end() override { return !stream_.has_unread(call_, taken_ + 1); }
  bool next_in(const ByteSet& set, Frontier::Expect usually) override;
  Value take() override { return byte_at(taken_++); }
  void skip_space() override;
  Chunk take_run(const ByteSet& set, size_t limit, bool is_last) override;
  Shortcut take_number(unsigned width, unsigned base, bool is_signed) override;
  size_t position() const override { return taken_; }
  void commit() const { stream_.set(Stream::read_next, call_.word(start_ + taken_)); }

private:
  Value byte_at(size_t index) const {
    return call_.machine.simplify(call_.machine.load(call_.word(start_ + index), 1));
  }

  Call& call_;
  Stream stream_;
  uint64_t start_;
  size_t taken_ = 0;
};

/// The flags of `open` for a mode of `fopen`.
std::optional<int> flags_of(std::string_view mode);

/// Writes what `make` gives to `stderr`.
void complain(Call& call, const std::function<libc::Rope()>& make);

} // namespace clew::stand_in
