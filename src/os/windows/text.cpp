#include "os/windows/text.h"

#include "os/libc/characters.h"
#include "os/linux/descriptors.h"

#include <boost/locale/utf.hpp>
#include <clocale>
#include <cwctype>
#include <filesystem>

namespace clew::windows {
namespace {

namespace utf = boost::locale::utf;

/// The bytes from 0x80 to 0x9f. The others are as in Latin-1.
constexpr uint64_t first_special = 0x80;
constexpr uint64_t specials[] = {0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021,
                                 0x2c6,  0x2030, 0x160,  0x2039, 0x152,  0x8d,   0x17d,  0x8f,
                                 0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
                                 0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178};
/// In the order of `character_classes`.
constexpr std::pair<uint16_t, const char*> type_bits[] = {
    {0x1, "upper"}, {0x2, "lower"}, {0x100, "alpha"}, {0x4, "digit"},  {0x80, "xdigit"}, {0x8, "space"},
    {0, "print"},   {0, "graph"},   {0x40, "blank"},  {0x20, "cntrl"}, {0x10, "punct"}};

template <class To, class From>
std::basic_string<To> converted(std::basic_string_view<From> text) {
  constexpr utf::code_point replacement = 0xfffd;
  std::basic_string<To> result;
  for (auto next = text.begin(); next != text.end();) {
    const auto first = next;
    utf::code_point point = utf::utf_traits<From>::decode(next, text.end());
    if (point == utf::illegal || point == utf::incomplete) point = replacement, next = first + 1;
    utf::utf_traits<To>::encode(point, std::back_inserter(result));
  }
  return result;
}

locale_t unicode() {
  static locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return locale;
}

/// Nothing for ASCII, which stays symbolic.
std::optional<wint_t> beyond_ascii(const Call& call, Value unit) {
  if (call.machine.prefer(ult(unit, 0x80))) return std::nullopt;
  if (!unicode()) call.give_up("characters beyond ASCII without the host's C.UTF-8 locale");
  return call.machine.concretize(unit);
}

} // namespace

bool is_wide(const Call& call) {
  const std::string_view name = call.name;
  return name.ends_with('W') || name.starts_with("wmem") || (name.starts_with("_w") && name != "_write") ||
         std::ranges::any_of(std::array{"wcs", "wprintf", "wscanf", "getw", "wget", "putw", "tow"},
                             [&](const char* mark) { return is_named(call, mark); });
}

Value to_wide(const Call& call, Value byte) {
  const Value is_special =
      call.machine.simplify(within(byte, first_special, first_special + std::size(specials) - 1));
  return is_special.is(0) ? resize(byte, 16)
                          : ite(is_special, lookup(specials, 16, byte - first_special), resize(byte, 16));
}

Value to_narrow(const Call& call, Value unit) {
  const Value is_same = call.machine.simplify(ult(unit, 0x80)).is(1)
                            ? Value::truth(true)
                            : ult(unit, 0x80) | within(unit, 0xa0, 0xff);
  Value byte = ite(is_same, resize(unit, 8), Value('?', 8));
  for (size_t i = 0; i < std::size(specials) && !is_same.is(1); ++i)
    byte = ite(eq(unit, specials[i]), Value(first_special + i, 8), byte);
  return byte;
}

Text text_of(std::string_view utf8) {
  Text text;
  for (const char16_t unit : converted<char16_t>(utf8)) text.emplace_back(unit, 16);
  return text;
}

std::string utf8_of(const Call& call, const Text& text) {
  std::u16string units;
  for (const Value unit : text) units += static_cast<char16_t>(call.machine.concretize(unit));
  return converted<char>(std::u16string_view(units));
}

std::vector<Value> utf8_bytes(const Call& call, const Text& text) {
  std::vector<Value> bytes;
  Value is_ascii = Value::truth(true);
  for (const Value unit : text) is_ascii = is_ascii & ult(unit, 0x80), bytes.push_back(resize(unit, 8));
  return call.machine.prefer(is_ascii) ? bytes : GuestBytes(utf8_of(call, text)).values();
}

std::string lowered(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
  return lower;
}

Text text_at(const Call& call, uint64_t address, unsigned unit, uint64_t limit) {
  Text text = call.characters(address, unit, limit);
  if (unit == 1)
    for (Value& character : text) character = to_wide(call, character);
  return text;
}

std::vector<Value> load_units(const Call& call, uint64_t address, unsigned unit, uint64_t count) {
  call.machine.check_access(address, unit * count, Read);
  std::vector<Value> units(count);
  for (uint64_t i = 0; i < count; ++i)
    units[i] = call.machine.simplify(call.machine.memory().read(address + unit * i, unit));
  return units;
}

void store_units(const Call& call, uint64_t address, std::span<const Value> units) {
  GuestBytes bytes;
  for (const Value unit : units) bytes.append(unit);
  bytes.store(call.machine, address);
}

Value store_text(const Call& call, uint64_t address, const Text& text, unsigned unit) {
  std::vector<Value> units = text;
  if (unit == 1)
    for (Value& character : units) character = to_narrow(call, character);
  units.emplace_back(0, 8 * unit);
  return store_units(call, address, units), call.word(address);
}

Value give_text(const Call& call, const Text& text, uint64_t buffer, uint64_t room) {
  if (text.size() >= room) return call.word(text.size() + 1);
  return store_text(call, buffer, text, unit_size(call)), call.word(text.size());
}

Value lasting_text(const Call& call, const std::string& utf8, unsigned unit) {
  return call.word(call.lasting(utf8 + std::to_string(unit), (utf8.size() + 1) * unit,
                                [&](uint64_t address) { store_text(call, address, text_of(utf8), unit); }));
}

Value ascii_type(Value character, uint16_t mask) {
  Value bits(0, 16);
  for (size_t i = 0; i < std::size(type_bits); ++i)
    if (const uint16_t bit = type_bits[i].first & mask)
      bits = bits | ite(libc::character_classes[i].contains(character), Value(bit, 16), Value(0, 16));
  return bits;
}

Value character_type(const Call& call, Value unit) {
  const std::optional<wint_t> other = beyond_ascii(call, unit);
  if (!other) return ascii_type(unit);
  uint16_t bits = 0;
  for (const auto& [bit, name] : type_bits)
    bits |= iswctype_l(*other, wctype_l(name, unicode()), unicode()) != 0 ? bit : 0;
  return {bits, 16};
}

Value to_upper(const Call& call, Value unit) {
  constexpr wint_t micro = 0xb5;
  const std::optional<wint_t> other = beyond_ascii(call, unit);
  return !other ? libc::upper(unit) : Value(other == micro ? micro : towupper_l(*other, unicode()), 16);
}

Value to_lower(const Call& call, Value unit) {
  const std::optional<wint_t> other = beyond_ascii(call, unit);
  return other ? Value(towlower_l(*other, unicode()), 16) : libc::lower(unit);
}

Value compare_units(std::span<const Value> a, std::span<const Value> b) {
  Value order = int_of((a.size() > b.size()) - (a.size() < b.size()));
  for (size_t i = std::min(a.size(), b.size()); i-- > 0;)
    order = ite(eq(a[i], b[i]), order, ite(ult(a[i], b[i]), int_of(-1), int_of(1)));
  return order;
}

std::string sandbox_path(std::string_view path) {
  std::string plain(path);
  std::ranges::replace(plain, '\\', '/');
  if (plain.starts_with("//?/") || plain.starts_with("//./")) plain.erase(0, 4);
  if (plain.size() >= 2 && plain[1] == ':') plain.replace(0, 2, plain.size() == 2 ? "." : "");
  const std::string name = lowered(plain);
  if (name == "nul") return "/dev/null";
  if (name == "conin$") return "/dev/stdin";
  if (name == "conout$") return "/dev/stdout";
  plain = std::filesystem::path(plain).lexically_normal();
  if (plain.size() > 1 && plain.back() == '/') plain.pop_back();
  return plain;
}

std::string windows_path(std::string_view path) {
  std::string shown = "Z:" + std::string(path);
  return std::ranges::replace(shown, '/', '\\'), shown;
}

std::string path_argument(const Call& call, unsigned index) {
  const FileSystem files(call.runtime.system, call.machine.state());
  const auto find = [&](const std::string& path) { return files.find("/", absolute_path(call, path), true); };
  std::string wanted = sandbox_path(string_argument(call, index));
  if (find(wanted).kind != FileNode::Kind::Missing) return wanted;
  std::filesystem::path path;
  for (std::filesystem::path part : std::filesystem::path(wanted)) {
    if (const FileNode folder = find(path);
        folder.kind == FileNode::Kind::Folder && find(path / part).kind == FileNode::Kind::Missing)
      for (const FileNode& node : files.list(folder))
        if (const std::filesystem::path name = std::filesystem::path(node.path).filename();
            lowered(name.native()) == lowered(part.native()))
          part = name;
    path /= part;
  }
  return path;
}

uint64_t kernel_path(const Call& call, const std::string& path, unsigned place) {
  if (path.size() >= page_size) call.give_up("so long a path");
  return call.store_text(thread_block(call) + ThreadBlock::paths + place * page_size, path).number();
}

std::string absolute_path(const Call& call, const std::string& path) {
  const std::filesystem::path folder =
      call.machine.state().process().components.find<DescriptorTable>()->working_folder;
  return call.runtime.system.sandbox.absolute(folder / path);
}

} // namespace clew::windows
