#include "os/libc/formatter.h"

#include "os/input/numeral.h"
#include "os/libc/format.h"
#include "os/libc/musl_errors.h"
#include "os/libc/rounding.h"
#include "os/linux/abi/abi.h"
#include "os/windows/errors.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace clew::libc {
namespace {

struct Field {
  std::string_view before; ///< the text that precedes it
  char conversion = 0;     ///< 0 after the last
  std::string flags;
  unsigned size = 0, width = 32;
  std::optional<unsigned> precision;
  Value value;
  bool is_wide = false; ///< its text

  bool has(char flag) const { return flags.find(flag) != std::string::npos; }
};

Chunk repeated(char byte, size_t most, Value count) { return {std::vector(most, Value(byte, 8)), count}; }

/// How much `length` falls short of `wanted`.
Value shortfall(Value length, size_t wanted) {
  return ite(ult(length, wanted), Value(wanted, 32) - length, Value(0, 32));
}

/// The host's printf, for one number.
template <class Number>
std::string printed(const Field& field, std::string_view modifier, Number number) {
  const std::string format = '%' + field.flags + "*.*" + std::string(modifier) + field.conversion;
  const int precision = field.precision ? static_cast<int>(*field.precision) : -1;
  constexpr size_t longest_number = 400;
  std::string text(longest_number + field.size + std::max(precision, 0), '\0');
  text.resize(std::snprintf(text.data(), text.size(), format.c_str(), field.size, precision, number));
  return text;
}

/// msvcrt has three digits in an exponent, rounds halves away from zero, and has its own words for what is
/// not finite.
std::optional<Rope> windows_float(const Call& call, Field field, double number) {
  const bool is_old = call.library.imitates_msvcrt, is_general = (field.conversion | 0x20) == 'g';
  const std::string sign = std::signbit(number) ? "-" : field.has('+') ? "+" : "";
  const bool is_indefinite = std::bit_cast<uint64_t>(number) == 0xfff8'0000'0000'0000;
  if (!std::isfinite(number) && is_old) {
    if (!is_general && (field.precision.value_or(6) != 6 || field.conversion != 'f')) return std::nullopt;
    const std::string word = std::isinf(number) ? "1.#INF00" : is_indefinite ? "1.#IND00" : "1.#QNAN0";
    return Rope{concrete_chunk(sign + (is_general ? word.substr(0, word.find('0')) : word))};
  }
  if (is_indefinite) return Rope{concrete_chunk(field.conversion < 'a' ? "-NAN(IND)" : "-nan(ind)")};
  if ((field.conversion | 0x20) == 'a') {
    field.precision = field.precision.value_or(is_old ? 6 : 13);
  } else if (is_old) {
    const long double nudged =
        number == 0 ? number : std::nextafter(static_cast<long double>(number), 2.0L * number);
    std::string text = printed(field, "L", field.precision > 15U ? number : nudged);
    if (const size_t mark = text.find_first_of("eE");
        mark != std::string::npos && text.find_last_not_of(' ') == mark + 3) {
      field.size -= field.size > 0;
      text = printed(field, "L", nudged);
      text.insert(text.find_first_of("eE") + 2, 1, '0');
    }
    return Rope{concrete_chunk(text)};
  }
  return Rope{concrete_chunk(printed(field, "", number))};
}

Rope number_text(const Call& call, const Field& field) {
  const Numeral numeral{field.value, static_cast<uint8_t>(base_of(field.conversion)),
                        field.conversion == 'd' || field.conversion == 'i'};
  if (field.value.is_concrete() || (field.has('#') && numeral.base == 8)) {
    const uint64_t number = call.machine.concretize(field.value);
    return {concrete_chunk(
        printed<long long>(field, "ll", numeral.is_signed ? to_signed(number, field.width) : number))};
  }
  const size_t digits = numeral.max_digits();
  const Value magnitude = numeral.magnitude();
  Rope text = {repeated('-', 1, resize(numeral.is_negative(), 32))};
  if (numeral.is_signed && (field.has('+') || field.has(' ')))
    text = {{{ite(numeral.is_negative(), Value('-', 8), Value(field.has('+') ? '+' : ' ', 8))}, {1, 32}}};
  if (field.has('#') && numeral.base == 16)
    text = {{{Value('0', 8), Value(field.conversion, 8)}, resize(ne(magnitude, 0), 32) * 2}};
  const Value prefix_length = text[0].count;
  const bool pads_with_zeros = field.has('0') && !field.has('-');
  if (field.precision)
    text.push_back(repeated('0', *field.precision, shortfall(numeral.digit_count(), *field.precision)));
  else if (pads_with_zeros)
    text.push_back(repeated('0', field.size, shortfall(numeral.digit_count() + prefix_length, field.size)));
  // Where padding stands for every leading zero, all digits have fixed places.
  const size_t fixed = field.precision.value_or(pads_with_zeros && prefix_length.is(0) ? field.size : 0);
  if (fixed > 0) text.back() = repeated('0', fixed, Value(fixed - std::min(fixed, digits), 32));
  uint64_t power = 1;
  const size_t first = text.size();
  for (size_t place = 0; place < digits; ++place, power *= numeral.base) {
    const Value digit = resize(urem(udiv(magnitude, power), numeral.base), 8);
    const Value letter = digit + (field.conversion == 'X' ? 'A' - 10 : 'a' - 10);
    const Value is_shown = place < std::max<size_t>(fixed, !field.precision)
                               ? Value::truth(true)
                               : ule(Value(power, magnitude.width()), magnitude);
    text.insert(text.begin() + first,
                Chunk{{ite(ult(digit, 10), digit + '0', letter)}, resize(is_shown, 32)});
  }
  return text;
}

/// False if the field is not covered.
bool parse_field(const Call& call, FormatReader& format, Varargs& arguments, Field& field) {
  const auto given = [&] { return to_signed(call.machine.concretize(arguments.next(32)), 32); };
  while (!format.rest.empty() && std::strchr("-0+ #", format.rest[0])) field.flags += format.next();
  const int64_t size = format.skip("*") ? given() : format.number().value_or(0);
  if (size < 0) field.flags += '-';
  field.size = std::abs(size);
  if (format.skip("."))
    if (const int64_t precision = format.skip("*") ? given() : format.number().value_or(0); precision >= 0)
      field.precision = precision;
  if (call.is_windows() && !call.has_library()) format.skip("L");
  const std::optional<unsigned> width = format.integer_width(call.machine.arch());
  field.conversion = format.next();
  if (call.is_windows()) field.is_wide = takes_wide_text(field.conversion, width, call.dialect.is_wide);
  field.width = width.value_or(32);
  const size_t widest = call.has_library() ? 1024 : 1 << 20;
  if (field.size > widest || (field.conversion != 's' && field.precision > widest)) return false;
  if (base_of(field.conversion) != 0) return field.value = arguments.next(field.width), true;
  if (field.conversion == 'c' || field.conversion == 's')
    return field.value = arguments.next(field.conversion == 's' ? call.word_bits()
                                        : field.is_wide         ? 16
                                                                : 8),
           !width || (call.is_windows() && !call.has_library());
  if (field.conversion == '%') return std::exchange(field.size, 0) == 0 || !call.has_library();
  if (call.has_library()) return false;
  if (is_float(field.conversion))
    return field.value = arguments.next_double(), rounds_to_nearest(call.machine);
  if (field.conversion == 'p' || field.conversion == 'n')
    return field.value = arguments.next(call.word_bits()), true;
  return field.conversion == 'm';
}

std::optional<std::vector<Field>> parse(const Call& call, FormatReader format, Varargs arguments) {
  for (std::vector<Field> fields;;) {
    Field& field = fields.emplace_back(Field{format.rest.substr(0, format.rest.find('%'))});
    format.rest.remove_prefix(field.before.size());
    if (!format.skip("%")) return fields;
    if (!parse_field(call, format, arguments, field)) return std::nullopt;
  }
}

std::optional<Rope> string_text(const Call& call, const Field& field) {
  const uint64_t address = call.machine.concretize(field.value),
                 limit = field.precision ? *field.precision : ~uint64_t{0};
  if (address == 0 && !call.has_library())
    return Rope{concrete_chunk(std::string_view("(null)").substr(
        0, limit < 6 && !call.imitates_musl() && !call.is_windows() ? 0 : limit))};
  if (field.is_wide) {
    const std::vector<Value> units = call.characters(address, 2, limit);
    return Rope{{units, {units.size(), 32}}};
  }
  const auto text = call.string(address, limit);
  return text ? std::optional(Rope{{*text, resize(call.length_of(*text), 32)}}) : std::nullopt;
}

/// Windows pads text with zeros too.
bool is_zero_padded(const Call& call, const Field& field) {
  return call.is_windows() && !call.has_library() && field.has('0') && !field.has('-') &&
         (field.conversion == 's' || field.conversion == 'c');
}

std::optional<Rope> text_of(const Call& call, Field field, const Rope& before) {
  Machine& machine = call.machine;
  switch (field.conversion) {
  case 0: return Rope();
  case '%': return Rope{concrete_chunk("%")};
  case 'c': return Rope{{{field.value}, {1, 32}}};
  case 's': return string_text(call, field);
  case 'm': return Rope{concrete_chunk(error_text(call, call.load(call.errno_address(), 4)))};
  case 'n': return machine.store(field.value, resize(length_of(before), field.width)), Rope();
  case 'p':
    if (call.is_windows()) {
      field.conversion = 'X', field.precision = 2 * call.word_bytes();
      break;
    }
    if (!call.imitates_musl() && machine.branch(eq(field.value, 0))) return Rope{concrete_chunk("(nil)")};
    field.flags += '#', field.conversion = 'x';
    break;
  default: break;
  }
  if (!is_float(field.conversion)) return number_text(call, field);
  const auto number = std::bit_cast<double>(machine.concretize(field.value));
  return call.is_windows() ? windows_float(call, field, number)
                           : Rope{concrete_chunk(printed(field, "", number))};
}

/// The characters of a narrow function have 8 bits, and those of a wide one 16. False if one does not fit.
bool unify_characters(const Call& call, Rope& rope) {
  for (Chunk& chunk : rope)
    for (Value& character : chunk.bytes) {
      if (!call.dialect.is_wide && character.width() > 8 && !call.machine.prefer(ule(character, UINT8_MAX)))
        return false;
      character = resize(character, call.dialect.is_wide ? 16 : 8);
    }
  return true;
}

} // namespace

Chunk concrete_chunk(std::string_view text) {
  return {GuestBytes(std::string(text)).values(), {text.size(), 32}};
}

Value length_of(const Rope& rope) {
  Value length(0, 32);
  for (const Chunk& chunk : rope) length = length + chunk.count;
  return length;
}

Chunk joined(Machine& machine, const Rope& rope) {
  Chunk text{{}, {0, 32}};
  for (const Chunk& chunk : rope) {
    text.count = Value(machine.concretize(text.count), 32);
    text.bytes.resize(text.count.number());
    text.bytes.insert(text.bytes.end(), chunk.bytes.begin(), chunk.bytes.end());
    text.count = text.count + chunk.count;
  }
  return text;
}

std::string error_text(const Call& call, int number) {
  const int error = call.library.errors->to_host(number);
  if (call.imitates_musl()) return musl_error_text(error);
  if (call.is_windows()) return windows::error_text(number);
  const char* text = strerrordesc_np(error);
  return text ? text : "Unknown error " + std::to_string(number);
}

std::optional<Rope> format_arguments(const Call& call, unsigned argument, Passed how) {
  const uint64_t address = call.pointer(argument);
  const std::u16string wide = call.dialect.is_wide ? call.fixed_wide_string(address) : u"";
  std::string narrowed;
  for (const char16_t unit : wide) narrowed += static_cast<char>(std::min<char16_t>(unit, UINT8_MAX));
  const std::optional<std::string> format = call.dialect.is_wide ? narrowed
                                            : call.has_library() ? call.concrete_string(address)
                                                                 : call.fixed_string(address);
  const auto fields = format ? parse(call, {*format}, Varargs(call, argument + 1, how)) : std::nullopt;
  const auto is_symbolic = [&](const Field& field) {
    return field.value.is_symbolic() || (field.conversion == 's' && call.has_terms(field.value.number()));
  };
  if (!fields || (call.has_library() && std::ranges::none_of(*fields, is_symbolic))) return std::nullopt;
  Rope rope;
  for (const Field& field : *fields) {
    rope.push_back(concrete_chunk(field.before));
    for (size_t i = 0; call.dialect.is_wide && i < field.before.size(); ++i)
      rope.back().bytes[i] = Value(wide[field.before.data() - format->data() + i], 16);
    std::optional<Rope> text = text_of(call, field, rope);
    if (!text) return std::nullopt;
    if (field.size > 0)
      text->insert(field.has('-') ? text->end() : text->begin(),
                   repeated(is_zero_padded(call, field) ? '0' : ' ', field.size,
                            shortfall(length_of(*text), field.size)));
    rope.insert(rope.end(), text->begin(), text->end());
  }
  if (call.is_windows() && !unify_characters(call, rope)) return std::nullopt;
  for (Chunk& chunk : rope) chunk.count = call.machine.simplify(chunk.count);
  std::erase_if(rope, [](const Chunk& chunk) { return chunk.count.is(0); });
  return rope;
}

} // namespace clew::libc
