#include "loader/function_starts.h"

#include "base/bits.h"

#include <elf.h>

namespace clew {
namespace {

/// 0 past the end.
uint64_t number_at(const Image& image, std::span<const uint8_t> bytes, uint64_t offset, unsigned size) {
  uint64_t number = 0;
  for (unsigned i = 0; i < size && offset + size <= bytes.size(); ++i)
    number = number << 8 | bytes[offset + (image.layout().big_endian ? i : size - 1 - i)];
  return number;
}

std::vector<uint64_t> starts_in(const Image& image, uint64_t header) {
  // The version, then the encodings of a pointer, of the count and of the entries, as every linker has them.
  constexpr std::array<uint8_t, 4> usual = {1, 0x1b, 0x03, 0x3b};
  constexpr uint64_t first_entry = 12, entry_size = 8;
  const std::span<const uint8_t> bytes = image.bytes_at(header);
  if (bytes.size() < first_entry || !std::equal(usual.begin(), usual.end(), bytes.begin())) return {};
  std::vector<uint64_t> starts(
      std::min(number_at(image, bytes, 8, 4), (bytes.size() - first_entry) / entry_size));
  for (size_t i = 0; i < starts.size(); ++i)
    starts[i] = header + to_signed(number_at(image, bytes, first_entry + i * entry_size, 4), 32);
  return starts;
}

} // namespace

std::vector<uint64_t> function_starts(const Image& image) {
  const ImageLayout& layout = image.layout();
  const std::span<const uint8_t> headers = image.bytes_at(layout.program_headers);
  const uint64_t address_offset =
      layout.word_bits == 64 ? offsetof(Elf64_Phdr, p_vaddr) : offsetof(Elf32_Phdr, p_vaddr);
  for (uint64_t i = 0; i < layout.program_header_count; ++i)
    if (const uint64_t start = i * layout.program_header_size;
        number_at(image, headers, start, 4) == PT_GNU_EH_FRAME)
      return starts_in(image, number_at(image, headers, start + address_offset, layout.word_bits / 8));
  return {};
}

} // namespace clew
