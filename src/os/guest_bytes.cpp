#include "os/guest_bytes.h"

namespace clew {

void store_prefix(Machine& machine, uint64_t address, std::span<const Value> text, Value count,
                  std::string_view suffix) {
  count = resize(count, 32);
  const Stride reach = machine.solver().bounds(machine.state().path, count);
  const size_t size = std::min(reach.last, text.size()) + suffix.size(),
               room = machine.memory().accessible(address, size, Write);
  if (room < size && !machine.branch(ule(count + suffix.size(), room)))
    throw MemoryFault{address + room, Write};
  const Value written = ite(ult(count, text.size()), count, Value(text.size(), 32)) + suffix.size();
  machine.announce_write(machine.word(address), resize(written, machine.arch().word_bits));
  for (size_t i = 0; i < room; ++i) {
    machine.check_stop();
    Value byte = i < reach.first ? text[i] : machine.memory().read(address + i, 1);
    for (size_t back = suffix.size(); i >= reach.first && back-- > 0;)
      if (i >= back + reach.first && i - back <= reach.last)
        byte = ite(eq(count, i - back), Value(suffix[back], 8), byte);
    if (i >= reach.first && i + suffix.size() < size) byte = ite(ult(Value(i, 32), count), text[i], byte);
    machine.memory().write(address + i, byte);
  }
}

GuestBytes GuestBytes::copied(const AddressSpace& memory, uint64_t address, size_t size) {
  GuestBytes bytes(std::string(size, '\0'));
  auto* const numbers = reinterpret_cast<uint8_t*>(bytes.numbers_.data());
  for (size_t done = 0; (done += memory.read_bytes(address + done, {numbers + done, size - done})) < size;
       ++done)
    bytes.terms_.emplace_hint(bytes.terms_.end(), done, memory.read(address + done, 1));
  return bytes;
}

GuestBytes GuestBytes::load(Machine& machine, uint64_t address, size_t size) {
  machine.check_access(address, size, Read);
  GuestBytes loaded = copied(machine.memory(), address, size);
  for (auto next = loaded.terms_.begin(); next != loaded.terms_.end();) {
    const Value byte = next->second = machine.simplify(next->second);
    if (byte.is_concrete()) loaded.numbers_[next->first] = static_cast<char>(byte.number());
    next = byte.is_concrete() ? loaded.terms_.erase(next) : std::next(next);
  }
  return loaded;
}

void GuestBytes::store(Machine& machine, uint64_t address) const {
  machine.check_access(address, size(), Write);
  machine.announce_write(machine.word(address), machine.word(size()));
  restore(machine.memory(), address);
}

void GuestBytes::restore(AddressSpace& memory, uint64_t address) const {
  memory.write_bytes(address, {reinterpret_cast<const uint8_t*>(numbers_.data()), size()});
  for (const auto& [offset, byte] : terms_) memory.write(address + offset, byte);
}

std::vector<Value> GuestBytes::values() const {
  std::vector<Value> bytes;
  bytes.reserve(size());
  for (const char number : numbers_) bytes.emplace_back(number, 8);
  for (const auto& [offset, byte] : terms_) bytes[offset] = byte;
  return bytes;
}

GuestBytes GuestBytes::slice(size_t offset, size_t count) const {
  GuestBytes part(numbers_.substr(std::min(offset, size()), count));
  for (auto next = terms_.lower_bound(offset); next != terms_.end() && next->first - offset < count; ++next)
    part.terms_.emplace(next->first - offset, next->second);
  return part;
}

void GuestBytes::resize(size_t size) {
  numbers_.resize(size);
  terms_.erase(terms_.lower_bound(size), terms_.end());
}

void GuestBytes::overwrite(size_t offset, const GuestBytes& bytes) {
  if (offset > size()) resize(offset);
  numbers_.replace(offset, bytes.size(), bytes.numbers_);
  terms_.erase(terms_.lower_bound(offset), terms_.lower_bound(offset + bytes.size()));
  for (const auto& [place, byte] : bytes.terms_) terms_.emplace(offset + place, byte);
}

bool GuestBytes::merge(const GuestBytes& other, Value guard) {
  if (size() != other.size()) return false;
  const std::vector<Value> own = values(), theirs = other.values();
  *this = {};
  for (size_t i = 0; i < own.size(); ++i) append(ite(guard, own[i], theirs[i]));
  return true;
}

void GuestBytes::append(Value value) {
  for (unsigned at = 0; at < value.width(); at += 8) {
    const Value byte = extract(value, at, 8);
    if (byte.is_symbolic()) terms_.emplace(size(), byte);
    numbers_ += static_cast<char>(byte.is_concrete() ? byte.number() : 0);
  }
}

} // namespace clew
