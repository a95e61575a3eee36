#pragma once

#include "os/input/frontier.h"
#include "os/libc/call.h"

namespace clew::libc {

/// A FILE of glibc or musl, in the guest's memory. The numbers here are glibc's.
class File {
public:
  enum Flag : uint32_t {
    unbuffered = 0x2,
    no_reads = 0x4,
    no_writes = 0x8,
    at_end = 0x10,
    has_error = 0x20,
    in_backup = 0x100,
    line_buffered = 0x200,
    putting = 0x800,
    appending = 0x1000,
    is_file = 0x2000
  };
  /// Its first words, after the flags.
  enum Pointer : uint8_t {
    read_next = 1,
    read_end,
    read_base,
    write_base,
    write_next,
    write_end,
    buffer_base,
    buffer_end
  };
  static constexpr uint32_t magic = 0xfbad0000;
  static constexpr unsigned chain_word = 13, descriptor_word = 14, word_count = 21;
  static constexpr unsigned lock_word(unsigned word_bits) { return word_bits == 64 ? 17 : 18; }
  /// A Windows program gets a FILE as its runtime lays that out, which is only a front for one of these. Each
  /// points to the other: this one with its chain, and the front with its last word.
  static constexpr unsigned front_size(unsigned word_bits) { return word_bits == 64 ? 48 : 32; }
  static constexpr unsigned front_flags(unsigned word_bits) { return 3 * word_bits / 8; }
  /// Where a lock names the thread that holds it.
  static constexpr unsigned owner_offset = 8;

  /// Nothing unless a byte stream on a descriptor lies there.
  static std::optional<File> at(Machine& machine, uint64_t address);
  /// The one that lies at `place`, or that the variable there points to.
  static std::optional<File> named_by(Machine& machine, uint64_t place);

  uint64_t address() const { return address_; }
  bool is_musl() const { return is_musl_; }
  bool has(Flag flag) const;
  void set(Flag flag, bool value) const;
  /// Whether one of the library's functions is at work on it.
  bool is_locked() const;
  /// Whether that may be in another thread.
  bool is_contended() const { return machine_->state().process().threads.size() > 1 && is_locked(); }
  int descriptor() const { return static_cast<int>(descriptor_field().number()); }
  Value get(Pointer pointer) const { return machine_->simplify(word(index_of(pointer))); }
  void set(Pointer pointer, Value value) const;
  /// Makes the library ask the kernel for the position, where it would rely on its own count.
  void forget_offset() const;

private:
  File(Machine& machine, uint64_t address) : machine_(&machine), address_(address) {}
  Value field(unsigned words, unsigned size, unsigned more_bytes = 0) const {
    return machine_->in_byte_order(
        machine_->memory().read(address_ + words * machine_->arch().word_bytes() + more_bytes, size));
  }
  Value word(unsigned index) const { return field(index, machine_->arch().word_bytes()); }
  Value descriptor_field() const;
  unsigned index_of(Pointer pointer) const;
  bool looks_like_musl() const;

  Machine* machine_;
  uint64_t address_;
  bool is_musl_ = false;
};

/// Reads for a FILE straight from its symbolic stream, so that its buffer stays empty.
class FileReader {
public:
  /// Nothing unless the buffer is empty and the stream is at its frontier.
  static std::optional<FileReader> open(const Call& call, std::optional<File> file);

  /// `has_peeked` says that the real function would have read one byte more, and put it back.
  void commit(bool has_met_end, bool has_peeked = false);
  /// For one who reads from the FILE's descriptor, and is alone in that.
  void commit_directly();

  Frontier frontier;

private:
  FileReader(Machine& machine, const File& file, const StreamCursor& cursor)
      : frontier(machine, cursor.input), machine_(machine), file_(file), cursor_(cursor) {}

  Machine& machine_;
  File file_;
  StreamCursor cursor_;
};

/// Writes what the buffer of a FILE on the terminal holds, and then `text`, if that may count as written now.
bool write_through(const Call& call, const File& file, std::vector<Chunk> text);

/// The kernel is about to read at a cursor with a borrower. Unless that is for the FILE itself, it comes
/// after what the FILE would really have read ahead. Returns whether anything is left for it.
bool settle_read_ahead(Machine& machine, StreamCursor& cursor);

/// The same before the kernel seeks or closes, which matters unless the FILE itself asked for it.
void check_read_ahead(Machine& machine, const StreamCursor& cursor);

/// Runs of text that are longer than this are tried later.
inline constexpr size_t likely_length = 64;

} // namespace clew::libc
