#include "os/libc/formatter.h"

#include "os/input/numeral.h"
#include "os/libc/format.h"

namespace clew::libc {
namespace {

struct Field {
  std::string_view before; ///< the text that precedes it
  char conversion = 0;     ///< 0 after the last
  bool is_left = false, pads_with_zeros = false;
  unsigned size = 0;
  std::optional<unsigned> precision;
  Value value;
};

Chunk repeated(char byte, size_t most, Value count) { return {std::vector(most, Value(byte, 8)), count}; }

/// How much `length` falls short of `wanted`.
Value shortfall(Value length, size_t wanted) {
  return ite(ult(length, wanted), Value(wanted, 32) - length, Value(0, 32));
}

Rope number_text(const Field& field) {
  const Numeral numeral{field.value, static_cast<uint8_t>(base_of(field.conversion)),
                        field.conversion == 'd' || field.conversion == 'i'};
  const size_t digits = numeral.max_digits();
  const Value sign_length = resize(numeral.is_negative(), 32), magnitude = numeral.magnitude();
  Rope text = {repeated('-', 1, sign_length)};
  if (field.precision)
    text.push_back(repeated('0', *field.precision, shortfall(numeral.digit_count(), *field.precision)));
  else if (field.pads_with_zeros && !field.is_left)
    text.push_back(repeated('0', field.size, shortfall(numeral.length(), field.size)));
  // Where padding stands for every leading zero, all digits have fixed places.
  const size_t fixed =
      field.precision.value_or(field.pads_with_zeros && !field.is_left && sign_length.is(0) ? field.size : 0);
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

std::optional<std::vector<Field>> parse(const Call& call, FormatReader format, unsigned argument) {
  constexpr unsigned widest = 1024;
  std::vector<Field> fields;
  do {
    Field& field = fields.emplace_back(Field{format.rest.substr(0, format.rest.find('%'))});
    format.rest.remove_prefix(field.before.size());
    if (!format.skip("%")) break;
    while (format.rest.starts_with('-') || format.rest.starts_with('0'))
      (format.next() == '-' ? field.is_left : field.pads_with_zeros) = true;
    field.size = format.number().value_or(0);
    if (format.skip("."))
      field.precision = format.skip("*") ? call.machine.concretize(call.int_argument(argument++))
                                         : format.number().value_or(0);
    const std::optional<unsigned> width = format.integer_width(call.word_bits());
    field.conversion = format.next();
    if (field.size > widest || field.precision.value_or(0) > widest) return std::nullopt;
    if (field.conversion == '%' && field.size == 0) continue;
    if (base_of(field.conversion) == 0 && (width || (field.conversion != 's' && field.conversion != 'c')))
      return std::nullopt;
    field.value = call.argument(argument++);
    if (width > call.word_bits()) field.value = concat(call.argument(argument++), field.value);
    if (field.conversion != 's')
      field.value = resize(field.value, field.conversion == 'c' ? 8 : width.value_or(32));
  } while (true);
  return fields;
}

std::optional<Rope> text_of(const Call& call, const Field& field) {
  if (field.conversion == 0) return Rope();
  if (field.conversion == '%') return Rope{concrete_chunk("%")};
  if (field.conversion == 'c') return Rope{{{field.value}, {1, 32}}};
  if (field.conversion != 's') return number_text(field);
  const auto text =
      call.string(call.machine.concretize(field.value), field.precision ? *field.precision : ~uint64_t{0});
  return text ? std::optional(Rope{{*text, resize(call.length_of(*text), 32)}}) : std::nullopt;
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

std::optional<Rope> format_arguments(const Call& call, unsigned argument) {
  const std::optional<std::string> format = call.concrete_string(call.pointer(argument));
  const auto fields = format ? parse(call, {*format}, argument + 1) : std::nullopt;
  const auto is_symbolic = [&](const Field& field) {
    return field.value.is_symbolic() || (field.conversion == 's' && call.has_terms(field.value.number()));
  };
  if (!fields || std::ranges::none_of(*fields, is_symbolic)) return std::nullopt;
  Rope rope;
  for (const Field& field : *fields) {
    std::optional<Rope> text = text_of(call, field);
    if (!text) return std::nullopt;
    if (field.size > 0)
      text->insert(field.is_left ? text->end() : text->begin(),
                   repeated(' ', field.size, shortfall(length_of(*text), field.size)));
    rope.push_back(concrete_chunk(field.before));
    rope.insert(rope.end(), text->begin(), text->end());
  }
  for (Chunk& chunk : rope) chunk.count = call.machine.simplify(chunk.count);
  std::erase_if(rope, [](const Chunk& chunk) { return chunk.count.is(0); });
  return rope;
}

} // namespace clew::libc
