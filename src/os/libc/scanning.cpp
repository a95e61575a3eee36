// scanf and its relatives, for integers and text. Any other format is left to the real function.
#include "os/libc/format.h"
#include "os/libc/scan_source.h"

namespace clew::libc {
namespace {

using Expect = Frontier::Expect;

constexpr size_t no_limit = INT32_MAX;

struct Directive {
  char conversion; ///< ' ' for whitespace, and '=' for a byte that must match
  ByteSet set;
  bool assigns = false;
  size_t limit = no_limit;
  unsigned width = 32;
};

std::optional<ByteSet> parse_set(FormatReader& format) {
  const bool is_negated = format.skip("^");
  const size_t end = format.rest.find(']', 1);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view members = format.rest.substr(0, end);
  format.rest.remove_prefix(end + 1);
  ByteSet set;
  for (size_t i = 0; i < members.size(); ++i) {
    const auto at = [&](size_t place) { return static_cast<uint8_t>(members[place]); };
    const bool is_range = members[i] == '-' && i > 0 && i + 1 < members.size() && at(i - 1) <= at(i + 1);
    set = set | (is_range ? ByteSet::range(at(i - 1), at(i + 1)) : ByteSet::only(at(i)));
  }
  return is_negated ? ~set : set;
}

std::optional<std::vector<Directive>> parse_format(FormatReader format, unsigned word_bits) {
  std::vector<Directive> directives;
  while (const char first = format.next()) {
    if (first != '%' || format.skip("%")) {
      if (first == '%' || whitespace().has(first)) directives.push_back({' '});
      if (!whitespace().has(first)) directives.push_back({'=', ByteSet::only(first)});
      continue;
    }
    Directive directive{.assigns = !format.skip("*")};
    const unsigned limit = format.number().value_or(0);
    const std::optional<unsigned> width = format.integer_width(word_bits);
    directive.conversion = format.next();
    directive.limit = limit != 0 ? limit : directive.conversion == 'c' ? 1 : no_limit;
    directive.width = width.value_or(32);
    const std::optional<ByteSet> set = directive.conversion == '['   ? parse_set(format)
                                       : directive.conversion == 's' ? std::optional(~whitespace())
                                       : directive.conversion == 'c' && directive.limit == 1
                                           ? std::optional(ByteSet::all())
                                           : std::nullopt;
    if (set ? width.has_value() : base_of(directive.conversion) == 0) return std::nullopt;
    directive.set = set.value_or(ByteSet());
    if (directive.conversion != '[' && directive.conversion != 'c') directives.push_back({' '});
    directives.push_back(directive);
  }
  return directives;
}

class Scanner {
public:
  Scanner(const Call& call, ScanSource& source, unsigned first_argument)
      : call_(call), source_(source), next_argument_(first_argument) {}

  /// Nothing for input that is left to the real function. Nothing is stored until `store`.
  Result scan(std::span<const Directive> directives) {
    for (const Directive& directive : directives) {
      has_peeked = true;
      if (directive.conversion == ' ') {
        source_.skip_space();
        continue;
      }
      if (source_.at_end()) return Value(stores_.empty() ? ~uint64_t{0} : stores_.size(), 32);
      const bool matches = base_of(directive.conversion) != 0
                               ? scan_number(directive)
                               : scan_text(directive, &directive == &directives.back());
      if (overflows_) return declined;
      if (!matches) break;
    }
    return Value(stores_.size(), 32);
  }

  void store() const {
    for (const auto& [address, text, suffix] : stores_)
      store_prefix(call_.machine, address, text.bytes, text.count, suffix);
  }

  /// Whether the last directive looked at a byte that it did not take.
  bool has_peeked = false;

private:
  struct Store {
    uint64_t address;
    Chunk text;
    std::string_view suffix;
  };

  void assign(const Directive& directive, Chunk text, std::string_view suffix) {
    if (directive.assigns) stores_.push_back({call_.pointer(next_argument_++), std::move(text), suffix});
  }

  bool scan_text(const Directive& directive, bool is_last) {
    if (!source_.next_in(directive.set, Expect::Yes)) return false;
    const bool is_run = directive.conversion != 'c' && directive.conversion != '=';
    Chunk text =
        is_run ? source_.take_run(directive.set, directive.limit, is_last) : Chunk{{source_.take()}, {1, 32}};
    has_peeked = is_run && !text.count.is(directive.limit);
    assign(directive, std::move(text), is_run ? nul : "");
    return true;
  }

  bool scan_number(const Directive& directive) {
    using Kind = ScanSource::Shortcut::Kind;
    const bool is_signed = directive.conversion == 'd' || directive.conversion == 'i';
    const ScanSource::Shortcut shortcut =
        directive.limit == no_limit
            ? source_.take_number(directive.width, base_of(directive.conversion), is_signed)
            : ScanSource::Shortcut{};
    const std::optional<Value> number =
        shortcut.kind == Kind::None ? scan_digits(directive, is_signed) : std::optional(shortcut.number);
    if (!number || shortcut.kind == Kind::NoNumber) return false;
    if (shortcut.kind == Kind::Number) {
      call_.library.has_spelt_number = true;
      report_unspelt_overflow(call_);
    }
    Chunk bytes{{}, {directive.width / 8, 32}};
    for (unsigned at = 0; at < directive.width; at += 8) bytes.bytes.push_back(extract(*number, at, 8));
    assign(directive, std::move(bytes), "");
    return true;
  }

  std::optional<Value> scan_digits(const Directive& directive, bool is_signed) {
    size_t room = directive.limit;
    const auto take_if = [&](const ByteSet& set, Expect usually) -> std::optional<Value> {
      return room > 0 && source_.next_in(set, usually) ? (--room, std::optional(source_.take()))
                                                       : std::nullopt;
    };
    const Value is_negative = eq(take_if(ByteSet("+-"), Expect::No).value_or(Value(0, 8)), '-');
    unsigned base = base_of(directive.conversion);
    bool has_digits = false;
    if ((base == 16 || directive.conversion == 'i') && take_if(ByteSet("0"), Expect::Either)) {
      has_digits = true;
      base = take_if(ByteSet("xX"), Expect::No) || base == 16 ? 16 : 8;
    }
    Value magnitude(0, 64);
    for (__uint128_t reach = base; const auto digit = take_if(digits_of(base), Expect::Either);
         reach *= base) {
      if ((overflows_ = reach > __uint128_t{1} << 64)) return std::nullopt;
      magnitude = magnitude * base + resize(digit_value(*digit, base), 64);
      has_digits = true;
    }
    const unsigned parsed_width = std::max(directive.width, call_.word_bits());
    overflows_ = !call_.machine.prefer(ule(magnitude, low_mask(parsed_width - is_signed)));
    return has_digits ? std::optional(ite(is_negative, -magnitude, magnitude)) : std::nullopt;
  }

  const Call& call_;
  ScanSource& source_;
  unsigned next_argument_;
  std::vector<Store> stores_;
  bool overflows_ = false;
};

std::optional<std::vector<Directive>> directives_of(const Call& call, unsigned argument) {
  const std::optional<std::string> format = call.concrete_string(call.pointer(argument));
  return format ? parse_format({*format}, call.word_bits()) : std::nullopt;
}

template <unsigned FormatArgument>
Result scan_file(Call& call) {
  auto reader =
      FileReader::open(call, FormatArgument == 0 ? File::named_by(call.machine, call.library.stdin_variable)
                                                 : File::at(call.machine, call.pointer(0)));
  const auto directives = reader ? directives_of(call, FormatArgument) : std::nullopt;
  if (!directives) return declined;
  const auto source = stream_source(reader->frontier);
  Scanner scanner(call, *source, FormatArgument + 1);
  const Result result = scanner.scan(*directives);
  if (!result) return reader->frontier.abandon(), declined;
  // Looking at the byte after a number may meet the end, which `feof` can tell.
  const bool meets_end = scanner.has_peeked && reader->frontier.at_end(Expect::No);
  scanner.store();
  reader->commit(meets_end, scanner.has_peeked);
  return result;
}

Result scan_string(Call& call) {
  const auto directives = call.has_terms(call.pointer(0)) ? directives_of(call, 1) : std::nullopt;
  auto text = directives ? call.string(call.pointer(0)) : std::nullopt;
  if (!text) return declined;
  const auto source = string_source(call, std::move(*text));
  Scanner scanner(call, *source, 2);
  const Result result = scanner.scan(*directives);
  if (result) scanner.store();
  return result;
}

constexpr Summary summaries[] = {
    {"scanf", scan_file<0>},  {"__isoc99_scanf", scan_file<0>},  {"__isoc23_scanf", scan_file<0>},
    {"fscanf", scan_file<1>}, {"__isoc99_fscanf", scan_file<1>}, {"__isoc23_fscanf", scan_file<1>},
    {"sscanf", scan_string},  {"__isoc99_sscanf", scan_string},  {"__isoc23_sscanf", scan_string},
};

} // namespace

std::span<const Summary> scanning_summaries() { return summaries; }

} // namespace clew::libc
