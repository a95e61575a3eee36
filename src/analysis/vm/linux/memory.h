// Reading a kernel's structures without running it. What is not paged in, or is symbolic, reads as zeros.
#pragma once

#include "memory/address_space.h"

#include <string>

namespace clew::vm {

inline std::string bytes_at(const AddressSpace& memory, uint64_t address, size_t size) {
  std::string bytes(size, 0);
  memory.read_bytes(address, {reinterpret_cast<uint8_t*>(bytes.data()), size});
  return bytes;
}

inline uint64_t number_at(const AddressSpace& memory, uint64_t address, unsigned size = 8) {
  const Value value = memory.read(address, size);
  return value.is_concrete() ? value.number() : 0;
}

inline std::string text_at(const AddressSpace& memory, uint64_t address, size_t longest = 256) {
  const std::string bytes = bytes_at(memory, address, longest);
  return bytes.substr(0, bytes.find('\0'));
}

} // namespace clew::vm
