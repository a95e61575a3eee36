#include "os/libc/scan_source.h"

namespace clew::libc {
namespace {

using Expect = Frontier::Expect;

class StreamSource final : public ScanSource {
public:
  explicit StreamSource(Frontier& frontier) : frontier_(frontier) {}

  bool at_end() override { return frontier_.at_end(Expect::No); }
  bool next_in(const ByteSet& set, Expect usually) override {
    return frontier_.may_be(set) && !at_end() && frontier_.next_in(set, usually);
  }
  Value take() override { return frontier_.take(); }

  /// One blank stands for any run of them, and none does where nothing needs it.
  void skip_space() override {
    while (!frontier_.admits(~whitespace()) && next_in(whitespace(), Expect::Yes)) {
      const char blank = frontier_.admits(ByteSet("\n")) ? '\n' : ' ';
      if (!frontier_.admits(ByteSet::only(blank)) || !frontier_.spell(blank)) take();
    }
    if (frontier_.may_be(whitespace())) frontier_.rule_out(whitespace());
  }

  Chunk take_run(const ByteSet& set, size_t limit, bool /*is_last*/) override {
    return frontier_.take_run(set, limit, likely_length);
  }

  Shortcut take_number(unsigned width, unsigned base, bool is_signed) override {
    const ByteSet digits = digits_of(base), signs("+-");
    if (!frontier_.admits(digits | signs)) return {};
    if (!frontier_.choose(Expect::Yes)) {
      frontier_.rule_out(digits);
      if (next_in(signs, Expect::No)) take(), frontier_.rule_out(digits);
      return {Shortcut::Kind::NoNumber};
    }
    const std::optional<Value> number = frontier_.spell_number(width, base, is_signed);
    if (!number) return {};
    frontier_.rule_out(digits);
    return {Shortcut::Kind::Number, *number};
  }

private:
  Frontier& frontier_;
};

/// The bytes that any number of the field's type needs, but no more than cannot overflow 64 bits.
size_t longest_spelling(const ScanSource::Field& field) {
  size_t size = field.is_signed;
  for (uint64_t rest = low_mask(field.width - field.is_signed); rest != 0; rest /= field.base) ++size;
  return std::min<size_t>(size, safe_digits(field.base));
}

class StringSource final : public ScanSource {
public:
  StringSource(const Call& call, std::vector<Value> text) : call_(call), text_(std::move(text)) {}

  bool at_end() override { return call_.machine.branch(call_.is_nul(text_[position()])); }
  bool next_in(const ByteSet& set, Expect usually) override {
    const Value holds = call_.is_in(text_[position()], set & ~ByteSet::only(0));
    if (usually == Expect::Either) return call_.machine.branch(holds);
    return usually == Expect::Yes ? call_.machine.prefer(holds) : !call_.machine.prefer(~holds);
  }
  Value take() override { return text_[place_++]; }
  size_t position() const override {
    if (number_) place_ += std::exchange(number_, {})->settle_length(call_.machine);
    return place_;
  }

  Shortcut take_number(unsigned width, unsigned base, bool is_signed) override {
    number_ = WholeNumber::at(call_, std::span(text_).subspan(position()), base, is_signed);
    return number_ ? Shortcut{Shortcut::Kind::Number, resize(number_->value, width)} : Shortcut();
  }

  std::optional<Value> take_full_field(const Field& field) override {
    const std::span rest = std::span(text_).subspan(position());
    // Each number leaves a byte for what follows it.
    const size_t share = std::max<size_t>(rest.size() / field.sharers, 1) - 1,
                 longest = longest_spelling(field),
                 size = field.limit <= longest ? field.limit : std::min(share, longest);
    if (size == 0 || size >= rest.size()) return std::nullopt;
    const ByteSet digits = digits_of(field.base), signs(field.is_signed && size > 1 ? "+-" : "");
    Value magnitude(0, 64);
    for (size_t i = 0; i < size; ++i) {
      if (!call_.machine.prefer(call_.is_in(rest[i], i == 0 ? digits | signs : digits))) return std::nullopt;
      const Value digit = resize(digit_value(rest[i], field.base), 64);
      magnitude =
          i == 0 ? ite(call_.is_in(rest[0], signs), magnitude, digit) : magnitude * field.base + digit;
    }
    const Value is_negative = call_.is_in(rest[0], ByteSet("-"));
    if ((size < field.limit &&
         !call_.machine.prefer(~call_.is_in(rest[size], digits | ByteSet(field.base == 16 ? "xX" : "")))) ||
        !call_.machine.prefer(
            ule(magnitude, resize(is_negative, 64) + low_mask(field.width - field.is_signed))))
      return std::nullopt;
    place_ += size;
    return ite(is_negative, -magnitude, magnitude);
  }

  void skip_space() override {
    while (next_in(whitespace(), Expect::No)) take();
  }
  void skip_separator() override {
    if (next_in(whitespace(), Expect::Yes)) take(), skip_space();
  }

  Chunk take_run(const ByteSet& set, size_t limit, bool is_last) override {
    const std::span rest = std::span(text_).subspan(place_, std::min(limit, text_.size() - place_));
    Value count = call_.first_index(rest.size(),
                                    [&](size_t i) { return call_.is_in(rest[i], ~set | ByteSet::only(0)); });
    if (!is_last) count = call_.word(call_.machine.concretize(count)), place_ += count.number();
    return {{rest.begin(), rest.end()}, resize(count, 32)};
  }

private:
  const Call& call_;
  std::vector<Value> text_;
  mutable size_t place_ = 0;
  mutable std::optional<WholeNumber> number_; ///< at that place, until what follows it matters
};

} // namespace

std::optional<WholeNumber> WholeNumber::at(const Call& call, std::span<const Value> text, unsigned base,
                                           bool is_signed) {
  if (!call.machine.setup().steward || base != 10 || text.empty() || text[0].is_concrete())
    return std::nullopt;
  text = text.first(std::min(text.size(), window));
  Call parsing = call;
  const std::optional<ParsedNumber> parsed = parse_integer(parsing, {text.begin(), text.end()}, base);
  if (!parsed || call.machine.branch(eq(parsed->end, 0))) return std::nullopt;
  const Value largest = resize(parsed->is_negative & is_signed, 64) + low_mask(call.word_bits() - is_signed);
  if (!call.machine.prefer(ule(parsed->magnitude, largest) & ~parsed->overflows & ult(parsed->end, window)))
    return std::nullopt;
  return WholeNumber{ite(parsed->is_negative, -parsed->magnitude, parsed->magnitude), parsed->end};
}

size_t WholeNumber::settle_length(Machine& machine) const {
  constexpr size_t longest_int = 11;
  for (size_t size = longest_int; size > 0; --size)
    if (machine.prefer(eq(length, size))) return size;
  return machine.concretize(length);
}

std::unique_ptr<ScanSource> stream_source(Frontier& frontier) {
  return std::make_unique<StreamSource>(frontier);
}
std::unique_ptr<ScanSource> string_source(const Call& call, std::vector<Value> text) {
  return std::make_unique<StringSource>(call, std::move(text));
}

} // namespace clew::libc
