#include "os/libc/file.h"

#include "os/linux/streams.h"

namespace clew::libc {

bool settle_read_ahead(Machine& machine, StreamCursor& cursor) {
  const std::optional<File> file = File::at(machine, cursor.borrower);
  const Value destination = machine.registers().get(machine.arch().system_calls.arguments[1]);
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
  const unsigned word = machine_->arch().word_bytes(), lock_word = word == 8 ? 17 : 18, owner_offset = 8;
  const Value lock = field(lock_word, word);
  return lock.is_concrete() && !machine_->memory().read(lock.number() + owner_offset, word).is(0);
}

std::optional<File> File::at(Machine& machine, uint64_t address) {
  const unsigned size = word_count * machine.arch().word_bytes();
  if (machine.memory().accessible(address, size, Write) < size) return std::nullopt;
  const File file(machine, address);
  const Value flags = file.field(0, 4);
  if (flags.is_symbolic() || (flags.number() & 0xffff0000) != magic || !file.has(is_file) ||
      file.field(descriptor_word, 4).is_symbolic())
    return std::nullopt;
  return file;
}

std::optional<File> File::named_by(Machine& machine, uint64_t variable) {
  const Value address =
      variable == 0 ? Value() : machine.memory().read(variable, machine.arch().word_bytes());
  return address.is_concrete() ? at(machine, address.number()) : std::nullopt;
}

void File::set(Flag flag, bool value) const {
  if (has(flag) != value) machine_->memory().write(address_, field(0, 4) ^ flag);
}

void File::set(Pointer pointer, Value value) const {
  machine_->memory().write(address_ + pointer * machine_->arch().word_bytes(), value);
}

void File::forget_offset() const {
  const bool is_wide = machine_->arch().word_bits == 64;
  const unsigned vtable_shift = is_wide ? 130 : 70, offset = is_wide ? 144 : 76;
  AddressSpace& memory = machine_->memory();
  // The FILE of the oldest 32-bit programs ends before that field, and has its table shifted to say so.
  if (memory.read(address_ + vtable_shift, 1).is(0) && !memory.read(address_ + offset, 8).is(~uint64_t{0}))
    memory.write(address_ + offset, Value(~uint64_t{0}, 64));
}

std::optional<FileReader> FileReader::open(const Call& call, std::optional<File> file) {
  Machine& machine = call.machine;
  const std::optional<StreamCursor> cursor =
      file ? stream_cursor(machine.state(), file->descriptor()) : std::nullopt;
  if (!cursor || file->has(File::no_reads) || file->has(File::in_backup) || file->has(File::putting))
    return std::nullopt;
  if (file->get(File::read_next) != file->get(File::read_end) || !Frontier::is_at(machine, *cursor))
    return std::nullopt;
  if (file->has(File::at_end) && !find_stream(machine, cursor->input).ended()) return std::nullopt;
  if (cursor->borrower != 0 && cursor->borrower != file->address()) return std::nullopt;
  if (file->has(File::unbuffered) || file->has(File::line_buffered)) {
    // Such a read would first flush standard output.
    const std::optional<File> output = File::named_by(machine, call.library.stdout_variable);
    if (!output || output->get(File::write_next) != output->get(File::write_base)) return std::nullopt;
  }
  return FileReader(machine, *file, *cursor);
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
