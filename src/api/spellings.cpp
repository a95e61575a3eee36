#include "api/spellings.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/text.h"
#include "loader/text_file.h"

#include <charconv>
#include <filesystem>

namespace clew {
namespace {

constexpr size_t nowhere = std::string_view::npos;
/// Of an input or a target, in bytes.
constexpr size_t largest = 1 << 20;

/// "i8" to "u64", or "int"
std::optional<NumberInput> number_type(std::string_view name) {
  if (name == "int") return number_type("i32");
  if (!name.starts_with('i') && !name.starts_with('u')) return std::nullopt;
  for (const uint8_t width : {8, 16, 32, 64})
    if (name.substr(1) == std::to_string(width))
      return NumberInput{.width = width, .is_signed = name[0] == 'i'};
  return std::nullopt;
}

/// "@TYPE", or "[TYPE:]NUMBER"
std::optional<NumberInput> number_input(std::string_view text) {
  if (text.starts_with('@')) {
    std::optional<NumberInput> input = number_type(text.substr(1));
    if (input) input->kind = NumberInput::Kind::Symbolic;
    return input;
  }
  const size_t split = text.find(':');
  std::optional<NumberInput> input = split == nowhere ? NumberInput() : number_type(text.substr(0, split));
  const bool is_negative = text.substr(split + 1).starts_with('-');
  const std::optional<uint64_t> size = number_in(text.substr(split + 1 + is_negative), 10);
  if (!input || !size) return std::nullopt;
  const unsigned width = input->width != 0 ? input->width : 64;
  if (*size > (is_negative ? sign_bit(width) : low_mask(width)))
    throw UserError("{} does not fit in {} bits", escaped(text), width);
  input->fixed = is_negative ? -*size : *size;
  if (*size > low_mask(32)) input->width = 64;
  return input;
}

/// Removes the first character of `text`, which may be an escape.
uint8_t take_character(std::string_view& text) {
  constexpr std::string_view letters = "nrt0", meanings("\n\r\t\0", 4);
  const std::string_view start = text;
  const auto take = [&](size_t count, uint64_t character) {
    return text.remove_prefix(count), static_cast<uint8_t>(character);
  };
  if (text[0] != '\\') return take(1, text[0]);
  if (text.size() >= 2 && letters.find(text[1]) != nowhere) return take(2, meanings[letters.find(text[1])]);
  if (text.size() >= 2 && std::ispunct(static_cast<uint8_t>(text[1]))) return take(2, text[1]);
  if (const auto code = text.size() >= 4 && text[1] == 'x' ? number_in(text.substr(2, 2), 16) : std::nullopt)
    return take(4, *code);
  throw UserError(R"(there is no escape at "{}"; there are \n, \r, \t, \0, \xHH and \\)", escaped(start));
}

/// Empty unless `name` is a class.
std::string_view members_of(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> classes[] = {
      {"digit", "0-9"},           {"digits", "0-9"},         {"lower", "a-z"},
      {"upper", "A-Z"},           {"alpha", "a-zA-Z"},       {"letters", "a-zA-Z"},
      {"alnum", "a-zA-Z0-9"},     {"hex", "0-9a-fA-F"},      {"xdigit", "0-9a-fA-F"},
      {"base64", "a-zA-Z0-9+/="}, {"punct", "!-/:-@[-`{-~"}, {"graph", "!-~"},
      {"print", " -~"},           {"printable", " -~"},      {"space", " "},
      {"newline", "\n"},          {"ascii", "\\0-\x7f"},     {"any", "\\0-\xff"}};
  for (const auto& [known, members] : classes)
    if (name == known) return members;
  return "";
}

std::bitset<256> listed_characters(std::string_view text) {
  std::bitset<256> set;
  while (!text.empty()) {
    const uint8_t first = take_character(text);
    const bool is_range = text.size() >= 2 && text[0] == '-';
    if (is_range) text.remove_prefix(1);
    const uint8_t last = is_range ? take_character(text) : first;
    if (last < first)
      throw UserError("the range {} runs backwards",
                      escaped(fmt::format("{:c}-{:c}", static_cast<char>(first), static_cast<char>(last))));
    for (unsigned member = first; member <= last; ++member) set.set(member);
  }
  return set;
}

std::pair<std::string, std::string_view> split_target(std::string_view text, std::string_view form) {
  const size_t split = text.find('=');
  if (split == 0 || split == nowhere)
    throw UserError("a target is given as {}, not as \"{}\"", form, escaped(text));
  return {std::string(text.substr(0, split)), text.substr(split + 1)};
}

} // namespace

size_t parse_bound(std::string_view text) {
  const size_t bound = number_in(text, 10).value_or(largest + 1);
  if (bound > largest)
    throw UserError("a symbolic input has from 0 to {} bytes, so its size cannot be \"{}\"", largest,
                    escaped(text));
  return bound;
}

Input parse_input(std::string_view text) {
  constexpr std::string_view mark = "@sym:";
  if (text == "@sym") throw UserError("@sym needs a size, as in @sym:64");
  return text.starts_with(mark) ? Input{.bound = parse_bound(text.substr(mark.size()))}
                                : Input{.bytes = std::string(text)};
}

NamedInput parse_variable(std::string_view text) {
  const size_t split = text.find('=');
  if (split == 0 || split == std::string_view::npos)
    throw UserError("a variable is given as NAME=VALUE or NAME=@sym:N, not as \"{}\"", escaped(text));
  return {std::string(text.substr(0, split)), parse_input(text.substr(split + 1))};
}

NamedInput parse_symbolic_file(std::string_view text) {
  const size_t split = text.rfind(':');
  if (split == 0 || split == std::string_view::npos)
    throw UserError("a symbolic file is given as PATH:N, not as \"{}\"", escaped(text));
  return {std::string(text.substr(0, split)), {.bound = parse_bound(text.substr(split + 1))}};
}

Mount parse_mount(std::string_view text) {
  const size_t split = text.rfind(':');
  std::error_code ignored;
  if (split == std::string_view::npos || std::filesystem::exists(text, ignored))
    return {std::string(text), ""};
  return {std::string(text.substr(0, split)), std::string(text.substr(split + 1))};
}

uint64_t parse_size(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  std::string unit(end, text.end());
  std::erase(unit, ' ');
  std::ranges::transform(unit, unit.begin(), [](unsigned char letter) { return std::toupper(letter); });
  for (const std::string_view prefix : {"", "K", "M", "G", "T"}) {
    const bool matches =
        unit == prefix || unit == std::string(prefix) + "B" || unit == std::string(prefix) + "IB";
    if (error == std::errc() && matches && number >= 1 && number < 0x1p63)
      return static_cast<uint64_t>(number);
    number *= 1024;
  }
  throw UserError("a size is a number with K, M, G or T, such as 512M, not \"{}\"", escaped(text));
}

uint64_t parse_address(std::string_view text) {
  if (const std::optional<uint64_t> address = number_in(text, 16)) return *address;
  throw UserError("an address is in hex, as in 0x8000000, not \"{}\"", escaped(text));
}

AddressRange parse_range(std::string_view text) {
  const size_t split = text.find_first_of("+:-");
  const uint64_t start = parse_address(text.substr(0, split));
  if (split == nowhere) return {start, 4};
  const std::string_view rest = text.substr(split + 1);
  if (text[split] != '-') return {start, number_in(rest, 10) ? *number_in(rest, 10) : parse_size(rest)};
  const uint64_t last = parse_address(rest);
  if (last < start) throw UserError("the range {} runs backwards", escaped(text));
  // People write both 0x1000-0x1fff and 0x1000-0x2000.
  return {start, last - start + (last == start || last % 16 != 0)};
}

MemoryInput parse_region(std::string_view text) {
  const size_t split = text.rfind('+');
  if (split == 0 || split == nowhere)
    throw UserError("symbolic memory is given as ADDRESS+N or SYMBOL+N, not as \"{}\"", escaped(text));
  return {std::string(text.substr(0, split)), {.bound = parse_bound(text.substr(split + 1))}};
}

Parameter parse_parameter(std::string_view text) {
  using Kind = Parameter::Kind;
  if (std::optional<NumberInput> number = number_input(text)) return {.number = std::move(*number)};
  if (text == "@len") return {Kind::Length};
  const std::string_view mark = text.substr(0, text.find(':') + 1), rest = text.substr(mark.size());
  if (mark == "@sym:" || mark == "@buf:")
    return {.kind = mark == "@sym:" ? Kind::String : Kind::Buffer,
            .input = {.bound = parse_bound(rest)},
            .room = parse_bound(rest)};
  if (mark == "@out:") return {.kind = Kind::Output, .room = parse_bound(rest)};
  if (mark == "@str:") return {.kind = Kind::String, .input = {parse_text(rest)}};
  if (mark == "@hex:") return {.kind = Kind::Buffer, .input = {from_hex(rest)}};
  if (mark == "@at:" && !rest.empty()) return {.kind = Kind::Address, .place = std::string(rest)};
  throw UserError("a parameter is a number, @int, @i8 to @u64, @sym:N, @buf:N, @len, @out:N, @str:TEXT, "
                  "@hex:BYTES or @at:PLACE, not \"{}\"",
                  escaped(text));
}

SkippedFunction parse_return(std::string_view text) {
  const size_t split = text.rfind('=');
  const std::optional<NumberInput> result =
      split == nowhere ? std::nullopt : number_input(text.substr(split + 1));
  if (!result)
    throw UserError("a result is given as PLACE=NUMBER, PLACE=@int or PLACE=@i8 to @u64, not as \"{}\"",
                    escaped(text));
  return {std::string(text.substr(0, split)), *result};
}

ReturnGoal parse_return_goal(std::string_view text) {
  const bool differs = text.starts_with('!');
  const std::optional<NumberInput> number = number_input(text.substr(differs));
  if (!number || number->is_symbolic())
    throw UserError("--find-return takes a number such as 1, -1, u8:1 or !0, not \"{}\"", escaped(text));
  return {number->fixed, number->width, differs};
}

ConditionGoal parse_condition_goal(std::string_view text) {
  size_t split = text.find(':');
  while (split != nowhere && text.substr(split).starts_with("::")) split = text.find(':', split + 2);
  if (split == 0 || split == nowhere)
    throw UserError("a condition is given as PLACE:EXPR, not as \"{}\"", escaped(text));
  // The number in file.c:12 has no type after it, as one in an expression must.
  if (const size_t next = text.find(':', split + 1);
      next != nowhere && text.substr(0, split).find('.') != nowhere &&
      number_in(text.substr(split + 1, next - split - 1), 10) &&
      !trimmed(text.substr(next + 1)).starts_with("reg"))
    split = next;
  return {std::string(text.substr(0, split)), std::string(text.substr(split + 1))};
}

TargetGoal parse_target(std::string_view text) {
  const auto [place, spelled] = split_target(text, "BASE=TEXT");
  return {place, parse_text(spelled)};
}

TargetGoal read_target(std::string_view text) {
  const auto [place, path] = split_target(text, "BASE=FILE");
  const auto file = Blob::of_file(std::string(path));
  if (file->text().size() > largest)
    throw UserError("a target has at most {} bytes, and {} has {}", largest, escaped(path),
                    file->text().size());
  return {place, std::string(file->text())};
}

std::string parse_text(std::string_view text) {
  std::string bytes;
  while (!text.empty()) bytes += static_cast<char>(take_character(text));
  return bytes;
}

std::bitset<256> parse_alphabet(std::string_view text) {
  if (text.size() > 2 && text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::bitset<256> alphabet;
  while (!text.empty()) {
    std::string_view rest = text;
    while (!rest.empty() && rest[0] != ',') take_character(rest);
    const std::string_view item = text.substr(0, text.size() - rest.size()), members = members_of(item);
    // Letters out of order are more likely a misspelt class than a list.
    if (members.empty() && item.size() > 4 &&
        std::ranges::all_of(item, [](uint8_t letter) { return std::islower(letter); }) &&
        !std::ranges::is_sorted(item))
      throw UserError("there is no class {}; there are digit, lower, upper, alpha, alnum, hex, base64, "
                      "punct, graph, print, space, "
                      "newline, ascii and any. For just those letters, put them in order",
                      escaped(item));
    alphabet |= listed_characters(members.empty() ? item : members);
    text = rest.substr(!rest.empty());
  }
  if (alphabet.none()) throw UserError("the alphabet is empty");
  return alphabet;
}

} // namespace clew
