#include "loader/elf_writer.h"

#include <algorithm>

namespace clew {
namespace {

constexpr uint64_t alignment = 4096;

} // namespace

ElfWriter::ElfWriter(const Arch& arch, std::string_view original) : arch_(arch), file_(original) {
  file_.resize(std::max(file_.size(), sizeof(Elf64_Ehdr)));
}

std::string ElfWriter::encode(uint64_t number, unsigned size) const {
  std::string bytes;
  for (unsigned i = 0; i < size; ++i) bytes += static_cast<char>(number >> 8 * i);
  if (arch_.big_endian) std::ranges::reverse(bytes);
  return bytes;
}

std::string ElfWriter::encode(const GElf_Phdr& header) const {
  const std::string flags = encode(header.p_flags, 4);
  std::string bytes = encode(header.p_type, 4) + (arch_.word_bits == 64 ? flags : "");
  for (const uint64_t word :
       {header.p_offset, header.p_vaddr, header.p_vaddr, header.p_filesz, header.p_memsz})
    bytes += encode(word, arch_.word_bytes());
  return bytes + (arch_.word_bits == 64 ? "" : flags) + encode(alignment, arch_.word_bytes());
}

void ElfWriter::load(uint64_t address, std::string_view bytes, uint64_t size, uint32_t flags) {
  file_.resize(file_.size() + (address - file_.size()) % alignment);
  headers_.push_back({.p_type = PT_LOAD,
                      .p_flags = flags,
                      .p_offset = file_.size(),
                      .p_vaddr = address,
                      .p_filesz = bytes.size(),
                      .p_memsz = size});
  file_ += bytes;
}

void ElfWriter::load_as(uint32_t type, uint64_t address, std::string_view bytes, uint32_t flags) {
  load(address, bytes, bytes.size(), flags);
  headers_.insert(headers_.begin(), GElf_Phdr(headers_.back()))->p_type = type;
}

std::shared_ptr<const Blob> ElfWriter::finish(const GElf_Ehdr& header,
                                              std::optional<uint64_t> headers_address) {
  const bool is_wide = arch_.word_bits == 64;
  const uint64_t entry_size = is_wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
  headers_.push_back({.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W});
  if (headers_address) {
    load_as(PT_PHDR, *headers_address, std::string((headers_.size() + 2) * entry_size, 0), PF_R);
    file_.resize(headers_.back().p_offset);
  }
  const uint64_t table = file_.size();
  for (const GElf_Phdr& entry : headers_) file_ += encode(entry);

  std::string start = ELFMAG + encode(is_wide ? ELFCLASS64 : ELFCLASS32, 1) +
                      encode(arch_.big_endian ? ELFDATA2MSB : ELFDATA2LSB, 1) + encode(EV_CURRENT, 1);
  start.resize(EI_NIDENT);
  start += encode(ET_EXEC, 2) + encode(arch_.elf_machine, 2) + encode(EV_CURRENT, 4);
  for (const uint64_t word : {header.e_entry, table, header.e_shoff})
    start += encode(word, arch_.word_bytes());
  start += encode(header.e_flags, 4);
  for (const uint64_t half : std::initializer_list<uint64_t>{
           is_wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr), entry_size, headers_.size(), header.e_shentsize,
           header.e_shnum, header.e_shstrndx})
    start += encode(half, 2);
  return Blob::of_bytes(std::move(file_.replace(0, start.size(), start)));
}

} // namespace clew
