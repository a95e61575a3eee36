#include "os/libc/file.h"

#include "os/linux/streams.h"
#include "os/windows/text_mode.h"

namespace clew::libc {
namespace {

/// musl's FILE. The flags for no reads, no writes, the end and an error are those of glibc.
namespace musl {
constexpr unsigned all_flags = 0xff;
constexpr unsigned close_word = 3, zero_word = 6, seek_word = 10, buffer_word = 11, descriptor_word = 15;
/// By `File::Pointer`, as far as it has them.
constexpr unsigned pointer_words[] = {0, 1, 2, buffer_word, 7, 5, 4, buffer_word};
constexpr unsigned tail_word = 16, lock_offset = 12, line_offset = 16;
} // namespace musl

} // namespace

bool settle_read_ahead(Machine& machine, StreamCursor& cursor) {
  const std::optional<File> file = File::at(machine, cursor.borrower);
  Value destination = machine.registers().get(machine.arch().system_calls.arguments[1]);
  // musl may read into a list of two places, of which its buffer is the second.
  if (const unsigned word = machine.arch().word_bytes();
      file && file->is_musl() && file->get(File::buffer_base) != destination)
    destination = machine.load(destination + 2 * word, word);
  if (file && (file->get(File::buffer_base) == destination || file->is_locked()))
    return cursor.borrower = 0, true;
  report_shortcut(machine, "the program reads a file both through stdio and directly");
  if (!file || !file->has(File::unbuffered)) return false;
  cursor.borrower = 0;
  read_stream(machine, cursor, 1);
  return true;
}

void check_read_ahead(Machine& machine, const StreamCursor& cursor) {
  const std::optional<File> file = File::at(machine, cursor.borrower);
  if (file && !file->is_locked())
    report_shortcut(machine, "the program moves or closes a descriptor under stdio");
}

bool File::is_locked() const {
  // musl's lock is negative until there are threads.
  if (is_musl_) return slt(Value(0, 32), field(musl::tail_word, 4, musl::lock_offset)).is(1);
  const unsigned size = machine_->arch().word_bytes();
  const Value owner = word(lock_word(8 * size)) + owner_offset;
  return owner.is_concrete() && machine_->memory().accessible(owner.number(), size, Read) == size &&
         !machine_->memory().read(owner.number(), size).is(0);
}

bool File::looks_like_musl() const {
  const auto points_to = [&](unsigned index, Access access) {
    return word(index).is_concrete() && machine_->memory().accessible(word(index).number(), 1, access) != 0;
  };
  return field(0, 4).number() <= musl::all_flags && word(musl::zero_word).is(0) &&
         points_to(musl::close_word, Execute) && points_to(musl::seek_word, Execute) &&
         points_to(musl::buffer_word, Write) && word(musl::buffer_word + 1).is_concrete() &&
         get(write_end).is_concrete() && field(musl::tail_word, 4, musl::line_offset).is_concrete();
}

std::optional<File> File::at(Machine& machine, uint64_t address) {
  const unsigned size = word_count * machine.arch().word_bytes();
  if (machine.memory().accessible(address, size, Write) < size) return std::nullopt;
  File file(machine, address);
  if (const unsigned word = machine.arch().word_bytes();
      is_windows(machine.arch()) && !(file.field(0, 4) & 0xffff0000).is(magic)) {
    const Value behind = file.word(front_size(8 * word) / word - 1);
    if (behind.is_symbolic() || machine.memory().accessible(behind.number(), size, Write) < size)
      return std::nullopt;
    file.address_ = behind.number();
  }
  const Value flags = file.field(0, 4);
  if (flags.is_symbolic()) return std::nullopt;
  file.is_musl_ = (flags.number() & 0xffff0000) != magic;
  if (!(file.is_musl_ ? file.looks_like_musl() : file.has(is_file)) || file.descriptor_field().is_symbolic())
    return std::nullopt;
  return file;
}

std::optional<File> File::named_by(Machine& machine, uint64_t place) {
  const unsigned size = machine.arch().word_bytes();
  if (machine.memory().accessible(place, size, Read) < size) return std::nullopt;
  const Value address = machine.in_byte_order(machine.memory().read(place, size));
  const std::optional<File> named = address.is_concrete() ? at(machine, address.number()) : std::nullopt;
  return named ? named : at(machine, place);
}

Value File::descriptor_field() const { return field(is_musl_ ? musl::descriptor_word : descriptor_word, 4); }

unsigned File::index_of(Pointer pointer) const {
  return is_musl_ ? musl::pointer_words[pointer] : unsigned{pointer};
}

bool File::has(Flag flag) const {
  if (is_musl_ && flag == unbuffered) return word(musl::buffer_word + 1).is(0);
  if (is_musl_ && flag == line_buffered) return field(musl::tail_word, 4, musl::line_offset).is('\n');
  if (is_musl_ && flag == putting) return !get(write_end).is(0);
  return (field(0, 4).number() & flag) != 0;
}

void File::set(Flag flag, bool value) const {
  if (has(flag) == value) return;
  machine_->store(machine_->word(address_), field(0, 4) ^ flag);
  // Old headers test these two bits themselves, which are the same there.
  if (!is_windows(machine_->arch()) || (flag != at_end && flag != has_error)) return;
  const Value place = word(chain_word) + front_flags(machine_->arch().word_bits);
  machine_->store(place, (machine_->load(place, 4) & ~flag) | (value ? flag : Flag{}));
}

void File::set(Pointer pointer, Value value) const {
  machine_->store(machine_->word(address_ + index_of(pointer) * machine_->arch().word_bytes()), value);
}

void File::forget_offset() const {
  const Arch& arch = machine_->arch();
  const unsigned vtable_shift = arch.word_bits == 64 ? 130 : 70, offset = arch.word_bits == 64      ? 144
                                                                          : arch.calls.aligns_pairs ? 80
                                                                                                    : 76;
  AddressSpace& memory = machine_->memory();
  // The FILE of the oldest 32-bit programs ends before that field, and has its table shifted to say so.
  if (!is_musl_ && memory.read(address_ + vtable_shift, 1).is(0) &&
      !memory.read(address_ + offset, 8).is(~uint64_t{0}))
    memory.write(address_ + offset, Value(~uint64_t{0}, 64));
}

std::optional<FileReader> FileReader::open(const Call& call, std::optional<File> file) {
  Machine& machine = call.machine;
  const std::optional<StreamCursor> cursor =
      file ? stream_cursor(machine.state(), file->descriptor()) : std::nullopt;
  if (!cursor || file->has(File::no_reads) || file->has(File::in_backup) || file->has(File::putting))
    return std::nullopt;
  if (file->is_contended()) return std::nullopt;
  if (call.is_windows() && !windows::prepare_read(machine, file->descriptor())) return std::nullopt;
  if (cursor->borrower != 0 && machine.state().processes.size() > 1)
    report_shortcut(machine, "several processes may share what stdio would have read ahead");
  if (file->get(File::read_next) != file->get(File::read_end) || !Frontier::is_at(machine, *cursor))
    return std::nullopt;
  if (file->has(File::at_end) && !find_stream(machine, cursor->input).ended()) return std::nullopt;
  if (cursor->borrower != 0 && cursor->borrower != file->address()) return std::nullopt;
  if (!file->is_musl() && (file->has(File::unbuffered) || file->has(File::line_buffered))) {
    // Such a read would first flush standard output.
    const std::optional<File> output = File::named_by(machine, call.library.stdout_place);
    if (!output || output->get(File::write_next) != output->get(File::write_base)) return std::nullopt;
  }
  return FileReader(machine, *file, *cursor);
}

void FileReader::commit_directly() {
  cursor_.offset = frontier.commit();
  set_stream_cursor(machine_.state(), file_.descriptor(), cursor_);
}

void FileReader::commit(bool has_met_end, bool has_peeked) {
  const bool is_ahead = !frontier.has_ended() && (has_peeked || !file_.has(File::unbuffered));
  cursor_.offset = frontier.commit();
  cursor_.borrower = is_ahead ? file_.address() : 0;
  set_stream_cursor(machine_.state(), file_.descriptor(), cursor_);
  file_.forget_offset();
  if (has_met_end) file_.set(File::at_end, true);
}

} // namespace clew::libc
