#include "os/libc/iostream.h"

#include "os/linux/streams.h"

namespace clew::libc {
namespace {

/// The words of a `streambuf`, and the first of a class that derives from it.
enum BufferWord : uint8_t { get_next = 2, get_end, put_base, put_next, derived = 8 };

/// Offsets in a `basic_ios`.
struct BaseLayout {
  explicit BaseLayout(uint64_t word)
      : exceptions(3 * word + 4), state(3 * word + 8), locale(align_up(state + 4, word) + 21 * word),
        tie(locale + word), buffer(locale + 3 * word) {}
  uint64_t exceptions, state, locale, tie, buffer;
};

/// 0 for what cannot be read or is symbolic.
uint64_t peek(const Call& call, uint64_t address, unsigned size = 0) {
  if (size == 0) size = call.word_bytes();
  if (call.machine.memory().accessible(address, size, Read) < size) return 0;
  const Value held = call.machine.simplify(call.machine.load(call.word(address), size));
  return held.is_concrete() ? held.number() : 0;
}

std::string text_at(const Call& call, uint64_t address) { return call.concrete_string(address).value_or(""); }

/// A locale that has one name for all its parts leaves the second null.
bool is_classic(const Call& call, uint64_t locale) {
  const uint64_t names = peek(call, locale + 4 * call.word_bytes());
  return text_at(call, peek(call, names)) == "C" && peek(call, names + call.word_bytes()) == 0;
}

} // namespace

std::optional<IoStream> IoStream::at(const Call& call, uint64_t address) {
  const uint64_t word = call.word_bytes(), base = address + peek(call, peek(call, address) - 3 * word);
  const BaseLayout layout(word);
  const uint64_t buffer = peek(call, base + layout.buffer);
  if (buffer == 0 || !is_classic(call, peek(call, base + layout.locale)) ||
      !call.machine.load(call.word(base + layout.exceptions), 8).is(0))
    return std::nullopt;
  const std::string type = text_at(call, peek(call, peek(call, peek(call, buffer) - word) + word));
  if (type == "NSt7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEEE")
    return IoStream(call, base, buffer, std::nullopt, false);
  const bool uses_stdio = type == "N9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEEE";
  if (!uses_stdio && type != "N9__gnu_cxx13stdio_filebufIcSt11char_traitsIcEEE" &&
      type != "St13basic_filebufIcSt11char_traitsIcEE")
    return std::nullopt;
  // In a `filebuf`, a mutex of up to six words comes first.
  for (unsigned index = derived; index <= derived + 6; ++index)
    if (const std::optional<File> file = File::at(call.machine, peek(call, buffer + index * word)))
      return IoStream(call, base, buffer, file, uses_stdio);
  return std::nullopt;
}

bool IoStream::flush() const {
  if (!file_) return true;
  Machine& machine = call_.machine;
  const Value base = uses_stdio_ ? file_->get(File::write_base) : pointer(put_base),
              next = uses_stdio_ ? file_->get(File::write_next) : pointer(put_next);
  const std::optional<int> terminal = terminal_stream(machine.state(), file_->descriptor());
  if (base.is_symbolic() || next.is_symbolic() || !terminal) return base == next;
  if (uses_stdio_) set_early_writer(machine.state(), file_->descriptor(), 0);
  if (base == next) return true;
  const GuestBytes held = GuestBytes::load(machine, base.number(), (next - base).number());
  if (uses_stdio_)
    file_->set(File::write_next, base);
  else
    machine.store(place_of(put_next), base);
  machine.report_output(*terminal, held.values(), {held.size(), 32});
  return !machine.state().ending;
}

std::optional<FileReader> IoStream::begin_reading() const {
  if (!file_ || pointer(get_next) != pointer(get_end) || pointer(put_base) != pointer(put_next) ||
      !stream_cursor(call_.machine.state(), file_->descriptor()))
    return std::nullopt;
  if (const uint64_t tied = peek(call_, base_ + BaseLayout(call_.word_bytes()).tie); tied != 0)
    if (const std::optional<IoStream> output = at(call_, tied); !output || !output->flush())
      return std::nullopt;
  return FileReader::open(call_, file_);
}

void IoStream::set_state(uint32_t state) const {
  call_.machine.store(call_.word(base_ + BaseLayout(call_.word_bytes()).state), Value(state, 32));
}

void IoStream::finish_reading(FileReader& reader, uint32_t state) const {
  set_state(state);
  if (uses_stdio_) return reader.commit((state & at_end) != 0, true);
  reader.commit_directly();
}

/// What has been written since the last read counts too.
Value IoStream::string_end() const {
  return call_.machine.simplify(
      ite(ult(pointer(get_end), pointer(put_next)), pointer(put_next), pointer(get_end)));
}

std::optional<std::vector<Value>> IoStream::rest_of_string() const {
  constexpr uint64_t longest = 512;
  if (file_ || pointer(get_next).is(0)) return std::nullopt;
  const uint64_t start = call_.machine.concretize(pointer(get_next));
  const Value length = string_end() - start;
  if ((length.is_concrete() && !call_.has_terms(start, length.number(), std::nullopt)) ||
      !call_.machine.prefer(ule(length, longest)))
    return std::nullopt;
  const uint64_t most = call_.machine.memory().accessible(start, std::min(call_.most(length), longest), Read);
  std::vector<Value> text = GuestBytes::load(call_.machine, start, most).values();
  Value has_nul = Value::truth(false);
  for (size_t i = 0; i < text.size(); ++i) {
    const Value is_inside = call_.machine.simplify(ult(call_.word(i), length));
    has_nul = has_nul | (is_inside & call_.is_nul(text[i]));
    text[i] = call_.machine.simplify(ite(is_inside, text[i], Value(0, 8)));
  }
  text.emplace_back(0, 8);
  return call_.machine.prefer(~has_nul) ? std::optional(std::move(text)) : std::nullopt;
}

void IoStream::pass_over(Value count, uint32_t state) const {
  call_.machine.store(place_of(get_end), string_end());
  call_.machine.store(place_of(get_next),
                      call_.flatten(pointer(get_next) + resize(count, call_.word_bits())));
  set_state(state);
}

} // namespace clew::libc
