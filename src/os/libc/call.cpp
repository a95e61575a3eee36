#include "os/libc/call.h"

#include <cstring>

namespace clew::libc {

Value Call::size_argument(unsigned index) const {
  const Value given = argument(index), size = machine.resolve(given);
  if (size != given) set_argument(index, size);
  return size;
}

std::optional<std::vector<Value>> Call::bytes(uint64_t address, uint64_t limit,
                                              std::optional<uint8_t> end) const {
  const uint64_t readable = machine.memory().accessible(address, std::min(limit, longest), Read);
  std::vector<Value> found;
  while (found.size() < readable) {
    found.push_back(machine.simplify(machine.memory().read(address + found.size(), 1)));
    if (end && found.back().is(*end)) return found;
  }
  return readable == limit ? std::optional(std::move(found)) : std::nullopt;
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
