#include "loader/library_caller.h"

#include "loader/dynamic.h"
#include "loader/elf_writer.h"

#include <algorithm>

namespace clew {
namespace {

constexpr std::string_view glibc_name = "libc.so.6";

struct Loaders {
  std::string_view glibc;
  std::string_view musl; ///< its name for the architecture
};

Loaders loaders_for(const Arch& arch, uint32_t flags) {
  switch (arch.id) {
  case ArchId::Amd64: return {"/lib64/ld-linux-x86-64.so.2", "x86_64"};
  case ArchId::X86: return {"/lib/ld-linux.so.2", "i386"};
  case ArchId::AArch64: return {"/lib/ld-linux-aarch64.so.1", "aarch64"};
  case ArchId::Arm:
    return flags & EF_ARM_ABI_FLOAT_HARD ? Loaders{"/lib/ld-linux-armhf.so.3", "armhf"}
                                         : Loaders{"/lib/ld-linux.so.3", "arm"};
  case ArchId::Mips64: return {"/lib64/ld.so.1", arch.name};
  case ArchId::PowerPc64:
    return arch.big_endian ? Loaders{"/lib64/ld64.so.1", "powerpc64"}
                           : Loaders{"/lib64/ld64.so.2", "powerpc64le"};
  case ArchId::RiscV64: return {"/lib/ld-linux-riscv64-lp64d.so.1", "riscv64"};
  case ArchId::S390x: return {"/lib/ld64.so.1", "s390x"};
  default: return {"/lib/ld.so.1", arch.name};
  }
}

/// That of a static program that may be moved has a mark, or an entry for debuggers.
bool has_dynamic_section_of_library(const Image& image) {
  const ElfFile elf(image.file()->bytes());
  const DynamicSection dynamic(elf, image);
  return dynamic.has(DT_SYMTAB) && !dynamic.has(DT_DEBUG) && !(dynamic.value(DT_FLAGS_1) & DF_1_PIE);
}

} // namespace

std::string loader_for(const Image& library) {
  const Loaders loaders = loaders_for(library.arch(), ElfFile(library.file()->bytes()).header().e_flags);
  for (const std::string& needed : library.linkage().needed) {
    if (needed == "libc.so" || needed.starts_with("libc.musl"))
      return "/lib/ld-musl-" + std::string(loaders.musl) + ".so.1";
    if (needed == "libc.so.0") return "/lib/ld-uClibc.so.0";
  }
  return std::string(loaders.glibc);
}

bool is_shared_library(const Image& image) {
  const ImageLayout& layout = image.layout();
  if (!layout.position_independent) return false;
  if (layout.entry == 0 || !image.linkage().soname.empty()) return true;
  if (!layout.interpreter.empty()) return false;
  return !image.linkage().needed.empty() || (!image.pe() && has_dynamic_section_of_library(image));
}

std::shared_ptr<const Blob> caller_of(const Image& library, const std::string& path) {
  // Each part has pages of its own.
  constexpr uint64_t entry = 0x400000, interpreter = 0x410000, strings = 0x420000, zeros = 0x430000,
                     hashes = 0x440000, dynamic = 0x450000, headers = 0x460000;
  const Arch& arch = library.arch();
  const uint32_t flags = ElfFile(library.file()->bytes()).header().e_flags;
  ElfWriter writer(arch);
  const std::string loader = loader_for(library);
  std::string names = '\0' + path + '\0' + std::string(caller_name) + '\0';
  const uint64_t c_library = names.size();
  names.append(glibc_name) += '\0';
  std::vector<std::pair<uint64_t, uint64_t>> entries = {
      {DT_NEEDED, 1},       {DT_SONAME, path.size() + 2},
      {DT_STRTAB, strings}, {DT_STRSZ, names.size()},
      {DT_SYMTAB, zeros},   {DT_SYMENT, arch.word_bits == 64 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)},
      {DT_HASH, hashes}};
  // A library may count on what every program loads, and so does the loader, for `calloc`.
  if (loader == loaders_for(arch, flags).glibc &&
      std::ranges::count(library.linkage().needed, glibc_name) == 0)
    entries.emplace_back(DT_NEEDED, c_library);
  if (arch.elf_machine == EM_MIPS)
    entries.insert(
        entries.end(),
        {{DT_PLTGOT, zeros + 64}, {DT_MIPS_LOCAL_GOTNO, 2}, {DT_MIPS_SYMTABNO, 1}, {DT_MIPS_GOTSYM, 1}});
  entries.emplace_back(DT_NULL, 0);
  std::string section, table;
  for (const auto& [tag, value] : entries)
    section += writer.encode(tag, arch.word_bytes()) + writer.encode(value, arch.word_bytes());
  // One bucket and one chain, both empty.
  for (const uint64_t word : {1, 1, 0, 0}) table += writer.encode(word, arch.id == ArchId::S390x ? 8 : 4);

  writer.load(entry, std::string(16, 0), 16, PF_R | PF_X);
  writer.load_as(PT_INTERP, interpreter, loader + '\0', PF_R);
  writer.load(strings, names, names.size(), PF_R);
  writer.load(zeros, std::string(128, 0), 128, PF_R | PF_W);
  writer.load(hashes, table, table.size(), PF_R);
  writer.load_as(PT_DYNAMIC, dynamic, section, PF_R | PF_W);
  return writer.finish({.e_entry = entry, .e_flags = flags}, headers);
}

std::shared_ptr<const Blob> as_program(const Image& library) {
  const Arch& arch = library.arch();
  // Nothing is run from the ELF header, and an entry point of 0 would mean none.
  const uint64_t entry = library.layout().start + 8;
  return Blob::of_bytes(std::string(library.file()->text())
                            .replace(offsetof(GElf_Ehdr, e_entry), arch.word_bytes(),
                                     ElfWriter(arch).encode(entry, arch.word_bytes())));
}

} // namespace clew
