#include "os/stand_ins/module_file.h"

#include "base/bits.h"
#include "memory/page.h"

#include <elf.h>
#include <utility>

namespace clew::stand_in {
namespace {

constexpr uint64_t code_start = 0x200, function_size = 4 * ModuleFile::step;

/// As 32-bit words in the guest's byte order. A short one comes after one that does nothing.
struct Encodings {
  uint32_t nothing, system_call;
};

Encodings encodings_of(const Arch& arch) {
  switch (arch.id) {
  case ArchId::Amd64: return {0x00401f0f, 0x050f9090};
  case ArchId::X86: return {0x00401f0f, 0x80cd9090};
  case ArchId::AArch64: return {0xd503201f, 0xd4000001};
  case ArchId::Arm: return {0xe1a00000, 0xef000000};
  case ArchId::Mips32:
  case ArchId::Mips64: return {0, 0xc};
  case ArchId::PowerPc32:
  case ArchId::PowerPc64: return {0x60000000, 0x44000002};
  case ArchId::RiscV64: return {0x13, 0x73};
  case ArchId::S390x: break;
  }
  return {0x07070707, 0x07070a00};
}

struct Writer {
  const Arch& arch;
  std::string bytes;

  Writer& put(unsigned size, std::initializer_list<uint64_t> numbers) {
    for (const uint64_t number : numbers)
      for (unsigned i = 0; i < size; ++i)
        bytes += static_cast<char>(number >> 8 * (arch.big_endian ? size - 1 - i : i));
    return *this;
  }
  Writer& words(std::initializer_list<uint64_t> numbers) { return put(arch.word_bytes(), numbers); }
  bool is_wide() const { return arch.word_bits == 64; }

  void segment(uint64_t address, uint64_t file_size, uint64_t size, uint64_t flags) {
    put(4, {PT_LOAD});
    if (is_wide()) put(4, {flags});
    words({0, address, address, file_size, size});
    if (!is_wide()) put(4, {flags});
    words({page_size});
  }
  void section(uint64_t type, uint64_t offset, uint64_t size, uint64_t link) {
    put(4, {0, type}).words({0, 0, offset, size}).put(4, {link, 0}).words({1, 0});
  }
  void symbol(uint64_t name, uint64_t address, uint64_t size, uint64_t type) {
    put(4, {name});
    if (!is_wide()) words({address, size});
    put(1, {ELF32_ST_INFO(STB_GLOBAL, type), 0}).put(2, {1});
    if (is_wide()) words({address, size});
  }
};

} // namespace

ModuleFile::ModuleFile(const Arch& arch) : arch_(arch) {}

uint64_t ModuleFile::add_function(std::string_view name, Instruction first) {
  constexpr uint32_t push_flags = 0x9c909090;
  const auto [nothing, system_call] = encodings_of(arch_);
  symbols_.push_back({name, code_start + code_.size(), function_size, false});
  code_ += Writer{arch_}
               .put(step, {first == Instruction::Nothing      ? nothing
                           : first == Instruction::SystemCall ? system_call
                                                              : push_flags,
                           nothing, nothing, nothing})
               .bytes;
  return symbols_.back().address;
}

uint64_t ModuleFile::add_variable(std::string_view name, uint64_t size) {
  symbols_.push_back({name, std::exchange(data_size_, data_size_ + align_up(size, 16)), size, true});
  return symbols_.back().address;
}

uint64_t ModuleFile::data_start() const { return align_up(code_start + code_.size(), page_size); }
uint64_t ModuleFile::end() const { return align_up(data_start() + data_size_, page_size); }

std::shared_ptr<const Blob> ModuleFile::finish() const {
  Writer table{arch_}, file{arch_, ELFMAG};
  std::string names(1, '\0');
  for (const auto& [name, address, size, is_variable] : symbols_) {
    table.symbol(names.size(), address + (is_variable ? data_start() : 0), size,
                 is_variable ? STT_OBJECT : STT_FUNC);
    names.append(name) += '\0';
  }
  const bool is_wide = file.is_wide();
  const uint64_t header_size = is_wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr),
                 segment_size = is_wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr),
                 section_size = is_wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr),
                 code_end = code_start + code_.size();
  file.put(1, {is_wide ? uint64_t{ELFCLASS64} : ELFCLASS32,
               arch_.big_endian ? uint64_t{ELFDATA2MSB} : ELFDATA2LSB, EV_CURRENT})
      .bytes.resize(EI_NIDENT);
  file.put(2, {ET_DYN, arch_.elf_machine})
      .put(4, {EV_CURRENT})
      .words({0, header_size, header_size + 2 * segment_size});
  file.put(4, {0}).put(2, {header_size, segment_size, 2, section_size, 3, 0});
  file.segment(0, code_end, code_end, PF_R | PF_X);
  file.segment(data_start(), 0, data_size_, PF_R | PF_W);
  file.section(SHT_NULL, 0, 0, 0);
  file.section(SHT_SYMTAB, code_end, table.bytes.size(), 2);
  file.section(SHT_STRTAB, code_end + table.bytes.size(), names.size(), 0);
  file.bytes.resize(code_start);
  return Blob::of_bytes(file.bytes + code_ + table.bytes + names);
}

} // namespace clew::stand_in
