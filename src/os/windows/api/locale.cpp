// Code pages, and the one locale: English, as in the United States.
#include "os/linux/call.h"
#include "os/windows/text.h"

#include <fmt/core.h>

namespace clew::windows {
namespace {

constexpr uint32_t western = 1252, utf8 = 65001, english = 0x409;

/// Whether it is UTF-8. The others agree with the ANSI code page in ASCII.
bool is_utf8(const Call& call, uint32_t page, std::span<const Value> characters) {
  Value is_ascii = Value::truth(true);
  for (const Value character : characters) is_ascii = is_ascii & ult(character, 0x80);
  if (page == 0 || page == 3 || page == western || call.machine.prefer(is_ascii)) return false;
  if (page != utf8) call.give_up(fmt::format("more than ASCII in the code page {}", page));
  return true;
}

/// A pointer and a count, which if negative goes up to and includes a NUL.
std::vector<Value> counted(const Call& call, unsigned index, unsigned unit, bool with_nul = true) {
  if (const int32_t count = call.integer(index + 1); count >= 0)
    return load_units(call, call.pointer(index), unit, count);
  std::vector<Value> text = call.characters(call.pointer(index), unit);
  if (with_nul) text.emplace_back(0, 8 * unit);
  return text;
}

Text widened(const Call& call, std::vector<Value> text) {
  for (Value& character : text) character = character.width() == 8 ? to_wide(call, character) : character;
  return text;
}

/// Into a pointer and a count, which if 0 only asks.
Value give_counted(const Call& call, unsigned index, std::vector<Value> text, unsigned unit) {
  const uint32_t room = dword(call, index + 1);
  if (text.empty()) return fail(call, Error::InvalidParameter);
  for (Value& character : text)
    character = character.width() > 8 * unit ? to_narrow(call, character) : character;
  store_units(call, call.pointer(index), std::span(text).first(std::min<size_t>(room, text.size())));
  return room != 0 && room < text.size() ? fail(call, Error::SmallBuffer) : int_of(text.size());
}

Value to_wide_text(Call& call) {
  constexpr uint32_t refuses_invalid = 8;
  const std::vector<Value> bytes = counted(call, 2, 1);
  if (!is_utf8(call, dword(call, 0), bytes)) return give_counted(call, 4, widened(call, bytes), 2);
  std::string encoded;
  for (const Value byte : bytes) encoded += static_cast<char>(call.machine.concretize(byte));
  const Text text = text_of(encoded);
  return dword(call, 1) & refuses_invalid && utf8_of(call, text) != encoded ? fail(call, Error::NoTranslation)
                                                                            : give_counted(call, 4, text, 2);
}

Value to_narrow_text(Call& call) {
  const Text text = counted(call, 2, 2);
  if (is_utf8(call, dword(call, 0), text)) return give_counted(call, 4, utf8_bytes(call, text), 1);
  Value has_lost = Value::truth(false);
  for (const Value unit : text) has_lost = has_lost | (ne(unit, '?') & eq(to_narrow(call, unit), '?'));
  return store_result(call, 7, resize(has_lost, 32)), give_counted(call, 4, text, 1);
}

unsigned unit_of(const Call& call) { return call.name.ends_with('A') ? 1 : 2; }

Value map_text(Call& call) {
  constexpr uint32_t lower = 0x100, upper = 0x200;
  const uint32_t flags = dword(call, 1);
  if (flags != lower && flags != upper) call.give_up("more than a change of case");
  Text text = widened(call, counted(call, 2, unit_of(call)));
  for (Value& unit : text) unit = flags == lower ? to_lower(call, unit) : to_upper(call, unit);
  return give_counted(call, 4, text, unit_of(call));
}

Value get_types(Call& call) {
  constexpr uint16_t is_defined = 0x200;
  const unsigned first = is_wide(call) ? 0 : 1;
  if (dword(call, first) != 1) call.give_up("these kinds of types");
  Text text = widened(call, counted(call, first + 1, unit_size(call)));
  for (Value& unit : text) unit = character_type(call, unit) | is_defined;
  return store_units(call, call.pointer(first + 3), text), int_of(1);
}

/// Letters are in the order of the alphabet, and only then does a small one come before its capital.
Value collate(const Call& call, Text a, Text b, bool ignores_case) {
  const Value by_case = compare_units(b, a);
  for (Text* text : {&a, &b})
    for (Value& unit : *text) unit = to_lower(call, unit);
  const Value order = compare_units(a, b);
  return ignores_case ? order : ite(eq(order, 0), by_case, order);
}

Value compare_counted(Call& call) {
  const auto text = [&](unsigned index) { return widened(call, counted(call, index, unit_of(call), false)); };
  return collate(call, text(2), text(4), (dword(call, 1) & 1) != 0) + 2;
}

Value describe_code_page(Call& call) {
  Record()
      .field(4, dword(call, 0) == utf8 ? 4 : 1)
      .field(1, '?')
      .pad_to(20)
      .store(call.machine, call.pointer(1));
  return int_of(1);
}

Value format_message(Call& call) {
  constexpr uint32_t allocates = 0x100, from_system = 0x1000;
  const uint32_t flags = dword(call, 0);
  if (!(flags & from_system)) call.give_up("messages other than the system's");
  const std::string_view known = message_of(static_cast<Error>(dword(call, 2)));
  if (known.empty()) call.give_up(fmt::format("the message {}", dword(call, 2)));
  const Text text = text_of(std::string(known) + "\r\n");
  if (flags & allocates)
    return store_result(call, 4, new_text(call, text, unit_size(call))), int_of(text.size());
  return text.size() < dword(call, 5) ? give_text(call, text, call.pointer(4), dword(call, 5))
                                      : fail(call, Error::SmallBuffer);
}

Value forward_string(Call& call) {
  const std::string name = (is_wide(call) ? "wcs" : "str") + std::string(call.name.substr(4, 3));
  return call.pointer(0) == 0 ? call.word(0) : call_export(call, name, {call.argument(0), call.argument(1)});
}

} // namespace

ApiList locale_api() {
  return {
      {"MultiByteToWideChar", 6, to_wide_text},
      {"WideCharToMultiByte", 8, to_narrow_text},
      {"LCMapString*", 6, map_text},
      {"LCMapStringEx", 9, map_text},
      {"GetStringTypeW", 4, get_types},
      {"GetStringTypeA", 5, get_types},
      {"CompareString*", 6, compare_counted},
      {"CompareStringEx", 9, compare_counted},
      {"GetACP", 0, gives<western>},
      {"GetOEMCP", 0, gives<437>},
      {"IsValidCodePage", 1, gives<1>},
      {"IsDBCSLeadByte", 1, gives<0>},
      {"IsDBCSLeadByteEx", 2, gives<0>},
      {"GetCPInfo", 2, describe_code_page},
      {"GetUserDefaultLCID GetSystemDefaultLCID GetThreadLocale GetUserDefaultLangID "
       "GetUserDefaultUILanguage",
       0, gives<english>},
      {"FormatMessage*", 7, format_message},
      {"lstrlen*", 1, forward_string},
      {"lstrcpy* lstrcat*", 2, forward_string},
      {"lstrcmp* lstrcmpi*", 2,
       [](Call& call) {
         return collate(call, text_argument(call, 0), text_argument(call, 1), is_named(call, "cmpi"));
       }},
      {"lstrcpyn*", 3,
       [](Call& call) {
         const uint32_t room = dword(call, 2);
         return room == 0
                    ? call.argument(0)
                    : store_text(call, call.pointer(0),
                                 text_at(call, call.pointer(1), unit_size(call), room - 1), unit_size(call));
       }},
  };
}

} // namespace clew::windows
