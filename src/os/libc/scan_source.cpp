#include "os/libc/scan_source.h"

#include <algorithm>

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

class StringSource final : public ScanSource {
public:
  StringSource(const Call& call, std::vector<Value> text) : call_(call), text_(std::move(text)) {}

  bool at_end() override { return call_.machine.branch(call_.is_nul(text_[place_])); }
  bool next_in(const ByteSet& set, Expect usually) override {
    const Value holds = call_.is_in(text_[place_], set & ~ByteSet::only(0));
    return usually == Expect::No ? !call_.machine.prefer(~holds) : call_.machine.branch(holds);
  }
  Value take() override { return text_[place_++]; }
  size_t position() const override { return place_; }

  void skip_space() override {
    // A word or a number may need one blank before it; more are unusual.
    for (Expect usually = place_ == 0 ? Expect::No : Expect::Either; next_in(whitespace(), usually);
         usually = Expect::No)
      take();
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
  size_t place_ = 0;
};

} // namespace

std::string take_float(Machine& machine, ScanSource& source, size_t limit) {
  std::string text;
  const auto take = [&](const ByteSet& set, Expect usually = Expect::No) {
    return text.size() < limit && source.next_in(set, usually) &&
           (text += static_cast<char>(machine.concretize(source.take())), true);
  };
  const auto take_word = [&](std::string_view word) {
    return std::ranges::all_of(
        word, [&](char letter) { return take(ByteSet::only(letter) | ByteSet::only(letter ^ 0x20)); });
  };
  const auto take_digits = [&](unsigned base) {
    const size_t before = text.size();
    while (take(digits_of(base), Expect::Either)) {
    }
    return text.size() > before;
  };
  take(ByteSet("+-"));
  if (take_word("n")) return take_word("an"), text;
  if (take_word("i")) return take_word("nfinity"), text;
  const bool has_zero = take(ByteSet("0"), Expect::Either), is_hex = has_zero && take_word("x");
  bool has_digits = take_digits(is_hex ? 16 : 10) || (has_zero && !is_hex);
  if (take(ByteSet("."), Expect::Either)) has_digits |= take_digits(is_hex ? 16 : 10);
  if (has_digits && take_word(is_hex ? "p" : "e")) take(ByteSet("+-")), take_digits(10);
  return text;
}

std::unique_ptr<ScanSource> stream_source(Frontier& frontier) {
  return std::make_unique<StreamSource>(frontier);
}
std::unique_ptr<ScanSource> string_source(const Call& call, std::vector<Value> text) {
  return std::make_unique<StringSource>(call, std::move(text));
}

} // namespace clew::libc
