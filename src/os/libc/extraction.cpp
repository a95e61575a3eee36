// Reading numbers, words and lines from a symbolic file or string with libstdc++'s streams.
#include "os/libc/iostream.h"
#include "os/libc/scan_source.h"

namespace clew::libc {
namespace {

using Expect = Frontier::Expect;

/// Gives the stream's new state, or nothing to leave the call to the real function.
using Extract = std::function<std::optional<uint32_t>(Frontier&, ScanSource&)>;

Result extract(const Call& call, const IoStream& stream, bool skips_space, const Extract& read) {
  std::optional<FileReader> reader = stream.begin_reading();
  if (!reader) return declined;
  const auto source = stream_source(reader->frontier);
  if (skips_space) source->skip_space();
  const std::optional<uint32_t> state =
      source->at_end() && skips_space ? IoStream::at_end | IoStream::failed : read(reader->frontier, *source);
  if (!state) return reader->frontier.abandon(), declined;
  stream.finish_reading(*reader, *state);
  return call.argument(0);
}

/// Spells one number that is too large, which stands for all. Gives what is stored for it.
std::optional<Value> spell_overflow(Frontier& frontier, unsigned width, unsigned base, bool is_signed) {
  const bool is_negative = is_signed && frontier.choose(Expect::Either);
  const Value limit(low_mask(width - is_signed) + is_negative, width);
  const size_t digits = base == 16 ? width / 4 + 1 : std::to_string(limit.number()).size();
  if (frontier.at_end(Expect::No) || !std::ranges::all_of((is_negative ? "-" : "") + std::string(digits, '9'),
                                                          [&](char byte) { return frontier.spell(byte); }))
    return std::nullopt;
  return frontier.rule_out(digits_of(base)), limit;
}

/// Whether the text has ended at `place`.
Value ends_at(const Call& call, std::span<const Value> text, Value place) {
  return eq(call.length_of(text), resize(place, call.word_bits()));
}

/// Only a decimal number that fits is covered.
Result number_from_string(Call& call, const IoStream& stream, const std::vector<Value>& text, unsigned width,
                          bool is_signed) {
  const std::optional<ParsedNumber> number = parse_integer(call, text, 10);
  if (!number || !call.machine.prefer(ne(number->end, 0) &
                                      ule(number->magnitude, resize(number->is_negative & is_signed, 64) +
                                                                 low_mask(width - is_signed))))
    return declined;
  const bool meets_end = call.machine.branch(ends_at(call, text, number->end));
  const Value magnitude = resize(number->magnitude, width);
  call.machine.store(call.word(call.pointer(1)), ite(number->is_negative, -magnitude, magnitude));
  stream.pass_over(number->end, meets_end ? IoStream::at_end : IoStream::good);
  return call.argument(0);
}

/// A width of 0 is that of `long`.
template <unsigned Width, bool IsSigned>
Result extract_number(Call& call) {
  const std::optional<IoStream> stream = IoStream::at(call, call.pointer(0));
  if (!stream || !stream->has(IoStream::skips_space) || stream->has(IoStream::octal) ||
      stream->has(IoStream::decimal) == stream->has(IoStream::hexadecimal))
    return declined;
  const unsigned width = Width != 0 ? Width : call.word_bits(),
                 base = stream->has(IoStream::decimal) ? 10 : 16;
  const uint64_t place = call.pointer(1);
  if (const auto text = base == 10 ? stream->rest_of_string() : std::nullopt)
    return number_from_string(call, *stream, *text, width, IsSigned);
  return extract(call, *stream, true, [&](Frontier& frontier, ScanSource& source) -> std::optional<uint32_t> {
    using Kind = ScanSource::Shortcut::Kind;
    if (!frontier.admits(digits_of(base) | ByteSet("+-"))) return std::nullopt;
    std::optional<Value> number;
    bool fails = !frontier.choose(Expect::Yes);
    if (fails) {
      number = spell_overflow(frontier, width, base, IsSigned);
    } else if (const ScanSource::Shortcut found = source.take_number(width, base, IsSigned);
               found.kind != Kind::None) {
      fails = found.kind == Kind::NoNumber;
      number = fails ? Value(0, width) : found.number;
    }
    if (!number) return std::nullopt;
    const bool meets_end = source.at_end();
    call.machine.store(call.word(place), *number);
    return (fails ? IoStream::failed : IoStream::good) | (meets_end ? IoStream::at_end : IoStream::good);
  });
}

Result extract_character(Call& call) {
  const std::optional<IoStream> stream = IoStream::at(call, call.pointer(0));
  if (!stream || !stream->has(IoStream::skips_space)) return declined;
  const uint64_t place = call.pointer(1);
  return extract(call, *stream, true, [&](Frontier&, ScanSource& source) {
    return call.machine.store(call.word(place), source.take()), IoStream::good;
  });
}

/// Text that fills all the `room` is left to the real function. `store` is told whether a delimiter came.
Result extract_text(const Call& call, const IoStream& stream, const ByteSet& ends, bool is_line, size_t room,
                    const std::function<void(const Chunk&, bool)>& store) {
  return extract(
      call, stream, !is_line, [&](Frontier& frontier, ScanSource& source) -> std::optional<uint32_t> {
        const Frontier::Run run = frontier.take_run(~ends, room, likely_length);
        if (run.filled) return std::nullopt;
        const bool meets_end = source.at_end(), fails = meets_end && call.machine.branch(eq(run.count, 0));
        if (is_line && !meets_end) frontier.take();
        store(run, !meets_end);
        return (fails ? IoStream::failed : IoStream::good) | (meets_end ? IoStream::at_end : IoStream::good);
      });
}

/// A `std::string`: its text, its length, and then either its capacity or a short text itself.
class String {
public:
  String(const Call& call, uint64_t address)
      : call_(call), address_(address), text_(call.load_word(address)) {}

  uint64_t capacity() const {
    const uint64_t rest = address_ + 2 * call_.word_bytes();
    return text_ == rest ? 15 : call_.load_word(rest);
  }
  /// Begins a detour that moves the text to a larger block, but not its NUL.
  void grow(uint64_t more) const {
    begin_detour(call_, call_.library.grow_string,
                 {call_.word(address_), length(), call_.word(0), call_.word(0), call_.word(more)});
  }
  void terminate() const { call_.machine.store(call_.word(text_ + length().number()), Value(0, 8)); }
  void assign(const Chunk& text) const {
    store_prefix(call_.machine, text_, text.bytes, text.count, nul);
    call_.machine.store(call_.word(address_ + call_.word_bytes()), resize(text.count, call_.word_bits()));
  }

private:
  Value length() const { return call_.word(call_.load_word(address_ + call_.word_bytes())); }

  const Call& call_;
  uint64_t address_, text_;
};

Result string_from_string(const Call& call, const IoStream& stream, const std::vector<Value>& text,
                          const String& string, const ByteSet& ends, bool is_line) {
  const auto source = string_source(call, text);
  if (!is_line) source->skip_space();
  if (source->at_end()) {
    if (is_line) string.assign({{}, {0, 32}});
    return stream.pass_over(call.word(source->position()), IoStream::at_end | IoStream::failed),
           call.argument(0);
  }
  const size_t start = source->position();
  const Chunk run = source->take_run(~ends, text.size(), true);
  if (!call.machine.prefer(ule(run.count, string.capacity()))) return declined;
  const bool meets_end = call.machine.branch(ends_at(call, text, run.count + start));
  string.assign(
      {{run.bytes.begin(), run.bytes.begin() + std::min(run.bytes.size(), string.capacity())}, run.count});
  stream.pass_over(run.count + start + (is_line && !meets_end),
                   meets_end ? IoStream::at_end : IoStream::good);
  return call.argument(0);
}

/// A `Line` ends at the third argument, and a word at a blank.
template <bool Line>
Result extract_string(Call& call) {
  constexpr uint64_t usual_capacity = 127;
  const Detour detour = come_back(call);
  if (detour == Detour::Running) return declined;
  if (detour == Detour::Over) String(call, call.pointer(1)).terminate();
  const std::optional<IoStream> stream = IoStream::at(call, call.pointer(0));
  if (!stream || (!Line && (stream->has_width() || !stream->has(IoStream::skips_space)))) return declined;
  const String string(call, call.pointer(1));
  const std::optional<std::vector<Value>> text = stream->rest_of_string();
  if (string.capacity() < usual_capacity && call.library.grow_string != 0) {
    if (text || stream->begin_reading()) string.grow(usual_capacity);
    return declined;
  }
  const ByteSet ends =
      Line ? ByteSet::only(call.machine.concretize(resize(call.argument(2), 8))) : whitespace();
  if (text) return string_from_string(call, *stream, *text, string, ends, Line);
  return extract_text(call, *stream, ends, Line, string.capacity(),
                      [&](const Chunk& run, bool) { string.assign(run); });
}

/// Into an array, whose size is the third argument unless it is an old `>>`. A `Line` ends at the fourth.
template <bool Line, bool HasSize>
Result extract_array(Call& call) {
  const std::optional<IoStream> stream = IoStream::at(call, call.pointer(0));
  if (!stream || (!Line && (stream->has_width() || !stream->has(IoStream::skips_space)))) return declined;
  const uint64_t array = call.pointer(1);
  const int64_t size = HasSize ? to_signed(call.pointer(2), call.word_bits()) : INT32_MAX;
  if (size < 2) return declined;
  const ByteSet ends =
      Line ? ByteSet::only(call.machine.concretize(resize(call.argument(3), 8))) : whitespace();
  return extract_text(call, *stream, ends, Line, std::min<int64_t>(size - 1, INT32_MAX),
                      [&](const Chunk& run, bool has_delimiter) {
                        store_prefix(call.machine, array, run.bytes, run.count, nul);
                        // This is what `gcount` gives.
                        if (Line)
                          call.machine.store(call.argument(0) + call.word_bytes(),
                                             resize(run.count + has_delimiter, call.word_bits()));
                      });
}

Result go_back(Call& call) {
  report_shortcut(call.machine, "the program puts back a character that a summary may have read");
  return declined;
}

constexpr Summary summaries[] = {
    {"_ZNSirsERs", extract_number<16, true>},
    {"_ZNSirsERi", extract_number<32, true>},
    {"_ZNSi10_M_extractItEERSiRT_", extract_number<16, false>},
    {"_ZNSi10_M_extractIjEERSiRT_", extract_number<32, false>},
    {"_ZNSi10_M_extractIlEERSiRT_", extract_number<0, true>},
    {"_ZNSi10_M_extractImEERSiRT_", extract_number<0, false>},
    {"_ZNSi10_M_extractIxEERSiRT_", extract_number<64, true>},
    {"_ZNSi10_M_extractIyEERSiRT_", extract_number<64, false>},
    {"_ZStrsIcSt11char_traitsIcEERSt13basic_istreamIT_T0_ES6_RS3_", extract_character},
    {"_ZStrsIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx1112basic_stringIS4_S5_T1_EE",
     extract_string<false>},
    {"_ZSt7getlineIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx1112basic_stringIS4_S5_T1_"
     "EES4_",
     extract_string<true>},
    {"_ZStrsIcSt11char_traitsIcEERSt13basic_istreamIT_T0_ES6_PS3_", extract_array<false, false>},
    {"_ZSt17__istream_extractRSiPcl", extract_array<false, true>},
    {"_ZSt17__istream_extractRSiPci", extract_array<false, true>},
    {"_ZNSi7getlineEPclc", extract_array<true, true>},
    {"_ZNSi7getlineEPcic", extract_array<true, true>},
    {"_ZNSi5ungetEv", go_back},
};

} // namespace

std::span<const Summary> extraction_summaries() { return summaries; }

} // namespace clew::libc
