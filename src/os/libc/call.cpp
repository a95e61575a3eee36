#include "os/libc/call.h"

#include "cpu/steward.h"

#include <algorithm>
#include <cstring>

namespace clew::libc {
namespace {

/// The thread's component during a detour.
struct Interrupted {
  std::optional<Registers> registers;
  uint64_t summary = 0; ///< its address
  auto fields() { return std::tie(registers, summary); }
};

/// A string of a script's state ends once it has run through this many bytes that nobody has written.
constexpr size_t most_undefined = 64;

/// Ends such a string, since it would otherwise go on for ever.
void end_undefined_string(Machine& machine, uint64_t address, uint64_t limit) {
  for (size_t offset = 0, undefined = 0; offset < limit && machine.reachable(address + offset, 1, Read) != 0;
       ++offset) {
    const Value held = machine.memory().read(address + offset, 1);
    if (machine.simplify(held).is(0)) return;
    if (machine.setup().steward->is_undefined(held) && ++undefined > most_undefined &&
        machine.solver().assume(machine.state().path, eq(held, 0)) == Verdict::Sat)
      return;
  }
}

} // namespace

void begin_detour(const Call& call, uint64_t function, const std::vector<Value>& arguments) {
  Machine& machine = call.machine;
  machine.state().thread().components.edit<Interrupted>() = {machine.registers(), call.function.address};
  begin_call(machine, function, arguments, machine.pc());
}

Detour come_back(const Call& call) {
  Components& components = call.machine.state().thread().components;
  const Interrupted* interrupted = components.find<Interrupted>();
  if (!interrupted || !interrupted->registers) return Detour::None;
  if (interrupted->summary != call.function.address) return Detour::Running;
  call.machine.registers() = *std::exchange(components.edit<Interrupted>(), {}).registers;
  return Detour::Over;
}

Value Call::size_argument(unsigned index) const {
  const Value given = argument(index), size = machine.resolve(given);
  if (size != given) set_argument(index, size);
  return size;
}

std::optional<std::vector<Value>> Call::bytes(uint64_t address, uint64_t limit,
                                              std::optional<uint8_t> end) const {
  if (machine.setup().steward && limit <= longest) machine.reachable(address, end ? 1 : limit, Read);
  if (machine.setup().steward && end == 0) end_undefined_string(machine, address, std::min(limit, longest));
  const uint64_t readable = machine.memory().accessible(address, std::min(limit, longest), Read);
  std::vector<Value> found;
  while (found.size() < readable) {
    found.push_back(machine.simplify(machine.memory().read(address + found.size(), 1)));
    if (end && found.back().is(*end)) return found;
  }
  if (readable == limit) return found;
  if (readable < longest && std::ranges::all_of(found, &Value::is_concrete)) unreadable = address + readable;
  return std::nullopt;
}

std::optional<std::vector<Value>> Call::string_until(uint64_t address, const ByteSet& stops,
                                                     const ByteSet& leading) const {
  const uint64_t readable = machine.memory().accessible(address, longest, Read);
  bool has_begun = false;
  for (uint64_t size = 1; size <= readable; ++size) {
    const Value byte = machine.memory().read(address + size - 1, 1);
    if (byte.is_symbolic()) continue;
    has_begun = has_begun || !leading.has(byte.number());
    if (byte.is(0) || (has_begun && stops.has(byte.number()))) return string(address, size);
  }
  return string(address);
}

bool Call::has_terms(uint64_t address, uint64_t limit, std::optional<uint8_t> end) const {
  const AddressSpace& memory = machine.memory();
  limit = memory.accessible(address, std::min(limit, longest), Read);
  if (!end) return memory.concrete_prefix(address, limit) < limit;
  std::array<uint8_t, 64> part;
  for (uint64_t done = 0; done < limit; done += part.size()) {
    const size_t wanted = std::min(part.size(), limit - done),
                 got = memory.read_bytes(address + done, {part.data(), wanted});
    if (std::memchr(part.data(), *end, got)) return false;
    if (got < wanted) return true;
  }
  return false;
}

std::optional<std::string> Call::concrete_string(uint64_t address) const {
  const auto found = string(address);
  if (!found) return std::nullopt;
  std::string text;
  for (const Value byte : std::span(*found).first(found->size() - 1)) {
    if (byte.is_symbolic()) return std::nullopt;
    text += static_cast<char>(byte.number());
  }
  return text;
}

Value Call::finds(std::span<const Value> string, const ByteSet& set) const {
  Value is_found = Value::truth(false);
  for (size_t i = string.size(); i-- > 0;) is_found = is_in(string[i], set) | (~is_nul(string[i]) & is_found);
  return flatten(is_found);
}

std::string Call::fixed_string(uint64_t address) const {
  std::string text;
  while (const auto byte = static_cast<char>(load(address + text.size(), 1))) text += byte;
  return text;
}

std::u16string Call::fixed_wide_string(uint64_t address) const {
  std::u16string text;
  while (const auto unit = static_cast<char16_t>(load(address + 2 * text.size(), 2))) text += unit;
  return text;
}

std::vector<Value> Call::characters(uint64_t address, unsigned unit, uint64_t limit) const {
  std::vector<Value> found;
  while (found.size() < limit) {
    const Value character = machine.simplify(machine.load(word(address + unit * found.size()), unit));
    if (machine.branch(eq(character, 0))) break;
    found.push_back(character);
  }
  return found;
}

unsigned heap_alignment(const Arch& arch) {
  return arch.id == ArchId::Arm || arch.id == ArchId::Mips32 ? 8 : 16;
}

std::string_view plain_name(std::string_view symbol) {
  const auto drop = [&](std::string_view prefix) {
    return symbol.starts_with(prefix) && (symbol.remove_prefix(prefix.size()), true);
  };
  constexpr std::string_view quadruple = "ieee128";
  const bool is_quadruple = symbol.ends_with(quadruple);
  if (is_quadruple) symbol.remove_suffix(quadruple.size());
  drop("__nldbl_");
  if (symbol.ends_with("scanf") && (drop("__isoc99_") || drop("__isoc23_"))) return symbol;
  if (is_quadruple && !symbol.ends_with("_chk")) drop("__");
  return symbol;
}

std::vector<std::string> forms_of(std::string_view name) {
  std::vector<std::string> forms = {std::string(name)};
  if (name.ends_with("scanf")) forms.insert(forms.end(), {"__isoc99_" + forms[0], "__isoc23_" + forms[0]});
  if (!name.ends_with("scanf") && name.find("printf") == std::string_view::npos) return forms;
  for (const std::string& form : std::vector(forms))
    forms.insert(forms.end(), {"__nldbl_" + form, (form.starts_with("__") ? form : "__" + form) + "ieee128"});
  return forms;
}

std::vector<const Summary*> summaries_of(std::initializer_list<std::span<const Summary> (*)()> groups) {
  std::vector<const Summary*> all;
  for (const auto group : groups)
    for (const Summary& summary : group()) all.push_back(&summary);
  return all;
}

ByteSet digits_of(unsigned base) {
  const ByteSet decimal = ByteSet::range('0', '0' + std::min(base, 10U) - 1);
  return base <= 10 ? decimal
                    : decimal | ByteSet::range('a', 'a' + base - 11) | ByteSet::range('A', 'A' + base - 11);
}

Value digit_value(Value byte, unsigned base) {
  const Value low = resize(byte, 4);
  if (base <= 10) return low;
  const Value is_letter = extract(byte, 6, 1);
  return base <= 16 ? ite(is_letter, low + 9, low)
                    : ite(is_letter, resize(resize(byte, 5), 6) + 9, resize(low, 6));
}

} // namespace clew::libc
