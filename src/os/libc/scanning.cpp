// scanf and its relatives, for numbers and text. Any other format is left to the real function, if there is
// one.
#include "os/libc/floats.h"
#include "os/libc/format.h"
#include "os/libc/rounding.h"

#include <bit>
#include <cerrno>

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
  bool is_wide = false; ///< the text that it stores

  /// A field with a small width is usually full.
  bool is_usually_full() const { return limit <= safe_digits(16); }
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

std::optional<std::vector<Directive>> parse_format(const Call& call, FormatReader format) {
  std::vector<Directive> directives;
  while (const char first = format.next()) {
    if (first != '%' || format.skip("%")) {
      if (first == '%' || whitespace().has(first)) directives.push_back({' '});
      if (!whitespace().has(first)) directives.push_back({'=', ByteSet::only(first)});
      continue;
    }
    Directive directive{.assigns = !format.skip("*")};
    const unsigned limit = format.number().value_or(0);
    const bool is_double = call.is_windows() && !call.has_library() && format.skip("L");
    const bool is_long = is_double || (format.rest.starts_with('l') && !format.rest.starts_with("ll"));
    std::optional<unsigned> width = is_double ? 64 : format.integer_width(call.machine.arch());
    directive.conversion = format.next();
    if (call.is_windows())
      directive.is_wide = takes_wide_text(directive.conversion, width, call.dialect.is_wide);
    directive.limit = limit != 0 ? limit : directive.conversion == 'c' ? 1 : no_limit;
    directive.width = width.value_or(32);
    if (is_float(directive.conversion) && width && !is_long) return std::nullopt;
    if (is_float(directive.conversion)) directive.conversion = 'f', directive.width = width ? 64 : 32;
    if (!call.has_library() && directive.conversion == 'p')
      directive.conversion = 'x', directive.width = call.word_bits();
    const bool is_extra = directive.conversion == 'f' || (!call.has_library() && directive.conversion == 'n');
    const std::optional<ByteSet> set =
        directive.conversion == '['   ? parse_set(format)
        : directive.conversion == 's' ? std::optional(~whitespace())
        : directive.conversion == 'c' && (directive.limit == 1 || !call.has_library())
            ? std::optional(ByteSet::all())
            : std::nullopt;
    if (set ? width && !call.is_windows() : base_of(directive.conversion) == 0 && !is_extra)
      return std::nullopt;
    directive.set = set.value_or(ByteSet());
    if (directive.conversion != '[' && directive.conversion != 'c' && directive.conversion != 'n')
      directives.push_back({' '});
    directives.push_back(directive);
  }
  return directives;
}

class Scanner {
public:
  Scanner(const Call& call, ScanSource& source, Varargs arguments)
      : call_(call), source_(source), arguments_(std::move(arguments)) {}

  /// Nothing for input that is left to the real function. Nothing is stored until `store`.
  Result scan(std::span<const Directive> directives) {
    // Two numbers have few lengths between them, and short ones make plainer answers.
    const auto is_number = [](const Directive& directive) { return base_of(directive.conversion) != 0; };
    numbers_left_ = std::ranges::count_if(directives, is_number);
    has_many_numbers_ = numbers_left_ > 2;
    bool follows_field = false;
    for (const Directive& directive : directives) {
      has_peeked = true;
      const bool is_field =
          is_number(directive) || directive.conversion == 'f' || directive.conversion == 's';
      const bool separates = std::exchange(follows_field, is_field);
      if (directive.conversion == ' ') {
        separates ? source_.skip_separator() : source_.skip_space();
        continue;
      }
      if (directive.conversion == 'n') {
        assign_number(directive, Value(source_.position(), 64));
        continue;
      }
      if (directive.conversion == 'f' && !rounds_to_nearest(call_.machine)) return declined;
      if (source_.at_end()) return Value(assigned_ == 0 ? ~uint64_t{0} : assigned_, 32);
      const bool matches = is_number(directive) ? scan_number(directive)
                           : directive.conversion == 'f'
                               ? scan_float(directive)
                               : scan_text(directive, &directive == &directives.back());
      if (is_unusual_ && (call_.has_library() || call_.imitates_musl())) return declined;
      if (!matches) break;
      assigned_ += directive.assigns;
      numbers_left_ -= is_number(directive);
    }
    return Value(assigned_, 32);
  }

  void store() const {
    if (is_unusual_) call_.set_errno(ERANGE);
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
    if (directive.assigns) stores_.push_back({arguments_.next_pointer(), std::move(text), suffix});
  }

  void assign_number(const Directive& directive, Value number) {
    GuestBytes bytes;
    bytes.append(call_.machine.in_byte_order(resize(number, directive.width)));
    assign(directive, {bytes.values(), {bytes.size(), 32}}, "");
  }

  bool scan_float(const Directive& directive) {
    const FloatText taken(call_.machine, source_, directive.limit);
    has_peeked = taken.size() < directive.limit;
    if (const auto number = taken.plain_value(directive.width))
      return assign_number(directive, *number), true;
    if (call_.has_library()) return is_unusual_ = true, false;
    const std::string text = taken.fixed();
    char* end = nullptr;
    errno = 0;
    const uint64_t bits = directive.width == 64 ? std::bit_cast<uint64_t>(std::strtod(text.c_str(), &end))
                                                : std::bit_cast<uint32_t>(std::strtof(text.c_str(), &end));
    is_unusual_ |= errno == ERANGE;
    if (call_.imitates_musl() && *end != 0) return false;
    // An exponent may be cut short, but not "infinity" or a hexadecimal number without digits.
    if (end == text.data() || *end == 'i' || *end == 'I' || ((*end == 'x' || *end == 'X') && end[1] == 0))
      return false;
    return assign_number(directive, Value(bits, 64)), true;
  }

  static Chunk widened(const Chunk& text) {
    Chunk wide{{}, text.count * 2};
    for (const Value byte : text.bytes) wide.bytes.insert(wide.bytes.end(), {byte, Value(0, 8)});
    return wide;
  }

  bool scan_text(const Directive& directive, bool is_last) {
    if (!source_.next_in(directive.set, Expect::Yes)) return false;
    const bool is_run = directive.conversion == 'c' ? directive.limit > 1 : directive.conversion != '=';
    Chunk text =
        is_run ? source_.take_run(directive.set, directive.limit, is_last) : Chunk{{source_.take()}, {1, 32}};
    has_peeked = is_run && !text.count.is(directive.limit);
    // musl takes no fewer characters than `%c` asks for.
    is_unusual_ |= call_.imitates_musl() && directive.conversion == 'c' && has_peeked;
    const size_t unit = directive.is_wide ? 2 : 1, ending = is_run && directive.conversion != 'c';
    const Value needed = text.count + ending;
    if (directive.is_wide) text = widened(text);
    assign(directive, std::move(text), std::string_view("\0", ending * unit));
    if (!call_.dialect.takes_sizes || !directive.assigns) return true;
    const Value room = arguments_.next(32);
    if (call_.machine.prefer(ule(needed, room))) return true;
    stores_.back() = {stores_.back().address, {{}, {0, 32}}, std::string_view("\0", room.is(0) ? 0 : unit)};
    return false;
  }

  bool scan_number(const Directive& directive) {
    using Kind = ScanSource::Shortcut::Kind;
    const bool is_signed = directive.conversion == 'd' || directive.conversion == 'i';
    const ScanSource::Shortcut shortcut =
        directive.limit == no_limit
            ? source_.take_number(directive.width, base_of(directive.conversion), is_signed)
            : ScanSource::Shortcut{};
    std::optional<Value> number;
    if (shortcut.kind != Kind::None)
      number = shortcut.number;
    else if (directive.conversion != 'i' && (has_many_numbers_ || directive.is_usually_full()))
      number = source_.take_full_field(
          {directive.width, base_of(directive.conversion), is_signed, directive.limit, numbers_left_});
    if (!number) number = scan_digits(directive, is_signed);
    if (!number || shortcut.kind == Kind::NoNumber) return false;
    if (shortcut.kind == Kind::Number) {
      call_.library.has_spelt_number = true;
      report_unspelt_overflow(call_);
    }
    assign_number(directive, *number);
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
    const Expect more = directive.is_usually_full() ? Expect::Yes : Expect::Either;
    const std::optional<Value> first = directive.conversion == 'i' ? take_if(ByteSet("0"), Expect::Either)
                                       : base == 16                ? take_if(digits_of(16), Expect::Yes)
                                                                   : std::nullopt;
    const bool has_prefix = first && room > 0 && source_.next_in(ByteSet("xX"), Expect::No) &&
                            call_.machine.branch(eq(*first, '0')) && take_if(ByteSet("xX"), Expect::No);
    if (first) base = has_prefix || base == 16 ? 16 : 8;
    // Libraries differ on a prefix that no digit follows.
    is_unusual_ |= has_prefix && call_.is_musl();
    bool has_digits = first && (!has_prefix || !call_.imitates_musl());
    const bool has_begun = first && !has_prefix && base == 16;
    Value magnitude = has_begun ? resize(digit_value(*first, base), 64) : Value(0, 64), overflows;
    for (__uint128_t reach = has_begun ? base * base : base;
         const auto digit = take_if(digits_of(base), more); reach *= base) {
      if (reach > __uint128_t{1} << 64) {
        if (call_.has_library()) return is_unusual_ = true, std::nullopt;
        overflows = overflows | next_overflows(magnitude, digit_value(*digit, base), base);
        reach = __uint128_t{1} << 64;
      }
      magnitude = magnitude * base + resize(digit_value(*digit, base), 64);
      has_digits = true;
    }
    // glibc looks at the next byte even when the field is full.
    if (room == 0 && call_.is_musl()) has_peeked = false;
    if (room == 0 && !call_.has_library() && !call_.imitates_musl()) source_.at_end();
    const unsigned parsed_width = call_.is_windows() ? 64 : std::max(directive.width, call_.word_bits());
    const Value largest = resize(is_negative & is_signed, 64) + low_mask(parsed_width - is_signed);
    if (!call_.machine.prefer(ule(magnitude, largest) & ~overflows)) return is_unusual_ = true, largest;
    return has_digits ? std::optional(ite(is_negative, -magnitude, magnitude)) : std::nullopt;
  }

  const Call& call_;
  ScanSource& source_;
  Varargs arguments_;
  size_t assigned_ = 0, numbers_left_ = 0;
  bool has_many_numbers_ = false;
  std::vector<Store> stores_;
  bool is_unusual_ = false; ///< in imitation of glibc, only by being out of range
};

std::optional<std::vector<Directive>> directives_of(const Call& call, unsigned argument) {
  if (call.dialect.is_wide) {
    const std::u16string wide = call.fixed_wide_string(call.pointer(argument));
    if (std::ranges::any_of(wide, [](char16_t unit) { return unit > UINT8_MAX; })) return std::nullopt;
    return parse_format(call, {std::string(wide.begin(), wide.end())});
  }
  const std::optional<std::string> format = call.concrete_string(call.pointer(argument));
  return format ? parse_format(call, {*format}) : std::nullopt;
}

template <unsigned FormatArgument, Passed How = Passed::Directly>
Result scan_file(Call& call) {
  auto reader =
      FileReader::open(call, FormatArgument == 0 ? File::named_by(call.machine, call.library.stdin_place)
                                                 : File::at(call.machine, call.pointer(FormatArgument - 1)));
  const auto directives = reader ? directives_of(call, FormatArgument) : std::nullopt;
  if (!directives) return declined;
  const auto source = stream_source(reader->frontier);
  Scanner scanner(call, *source, Varargs(call, FormatArgument + 1, How));
  const Result result = scanner.scan(*directives);
  if (!result) return reader->frontier.abandon(), declined;
  // Looking at the byte after a number may meet the end, which `feof` can tell.
  const bool meets_end = scanner.has_peeked && reader->frontier.at_end(Expect::No);
  scanner.store();
  reader->commit(meets_end, scanner.has_peeked);
  return result;
}

template <Passed How>
Result scan_string(Call& call) {
  auto text = call.can_leave(call.pointer(0)) ? std::nullopt : call.string(call.pointer(0));
  return text ? scan(call, *string_source(call, std::move(*text)), 1, How) : declined;
}

/// Its first argument has 64 bits of options.
Result scan_for_ucrt(Call& call) {
  call.dialect.takes_sizes = (call.pointer(0) & 1) != 0;
  return call.word_bits() == 64 ? scan_file<2, Passed::AfterLocale>(call)
                                : scan_file<3, Passed::AfterLocale>(call);
}

constexpr Summary summaries[] = {{"scanf", scan_file<0>},
                                 {"__mingw_vfscanf", scan_file<1, Passed::InList>},
                                 {"__mingw_vsscanf", scan_string<Passed::InList>},
                                 {"__stdio_common_vfscanf", scan_for_ucrt},
                                 {"fscanf", scan_file<1>},
                                 {"sscanf", scan_string<Passed::Directly>},
                                 {"vsscanf", scan_string<Passed::InList>}};

} // namespace

Result scan(const Call& call, ScanSource& source, unsigned argument, Passed how) {
  const auto directives = directives_of(call, argument);
  if (!directives) return declined;
  Scanner scanner(call, source, Varargs(call, argument + 1, how));
  const Result result = scanner.scan(*directives);
  if (result) scanner.store();
  return result;
}

std::span<const Summary> scanning_summaries() { return summaries; }

} // namespace clew::libc
