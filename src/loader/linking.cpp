#include "loader/linking.h"

#include "base/bits.h"
#include "loader/dynamic.h"

#include <algorithm>
#include <map>
#include <utility>

namespace clew {
namespace {

using Kind = Relocation::Kind;

/// A machine's numbers for each kind; 0 where it has none.
struct RelocationTypes {
  uint16_t machine;
  uint32_t relative, absolute, global, call, copy, indirect, thread_offset, thread_module, module_offset,
      pc_relative, descriptor;
};

constexpr RelocationTypes relocation_types[] = {
    {EM_X86_64, R_X86_64_RELATIVE, R_X86_64_64, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT, R_X86_64_COPY,
     R_X86_64_IRELATIVE, R_X86_64_TPOFF64, R_X86_64_DTPMOD64, R_X86_64_DTPOFF64, R_X86_64_PC32,
     R_X86_64_TLSDESC},
    {EM_386, R_386_RELATIVE, R_386_32, R_386_GLOB_DAT, R_386_JMP_SLOT, R_386_COPY, R_386_IRELATIVE,
     R_386_TLS_TPOFF, R_386_TLS_DTPMOD32, R_386_TLS_DTPOFF32, R_386_PC32, R_386_TLS_DESC},
    {EM_AARCH64, R_AARCH64_RELATIVE, R_AARCH64_ABS64, R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT, R_AARCH64_COPY,
     R_AARCH64_IRELATIVE, R_AARCH64_TLS_TPREL, R_AARCH64_TLS_DTPMOD, R_AARCH64_TLS_DTPREL, 0,
     R_AARCH64_TLSDESC},
    {EM_ARM, R_ARM_RELATIVE, R_ARM_ABS32, R_ARM_GLOB_DAT, R_ARM_JUMP_SLOT, R_ARM_COPY, R_ARM_IRELATIVE,
     R_ARM_TLS_TPOFF32, R_ARM_TLS_DTPMOD32, R_ARM_TLS_DTPOFF32, R_ARM_REL32},
    {EM_MIPS, 0, R_MIPS_REL32, R_MIPS_GLOB_DAT, R_MIPS_JUMP_SLOT, R_MIPS_COPY, 0, R_MIPS_TLS_TPREL32,
     R_MIPS_TLS_DTPMOD32, R_MIPS_TLS_DTPREL32},
    {EM_MIPS, 0, 0, 0, 0, 0, 0, R_MIPS_TLS_TPREL64, R_MIPS_TLS_DTPMOD64, R_MIPS_TLS_DTPREL64},
    {EM_PPC, R_PPC_RELATIVE, R_PPC_ADDR32, R_PPC_GLOB_DAT, R_PPC_JMP_SLOT, R_PPC_COPY, R_PPC_IRELATIVE,
     R_PPC_TPREL32, R_PPC_DTPMOD32, R_PPC_DTPREL32, R_PPC_REL32},
    {EM_PPC64, R_PPC64_RELATIVE, R_PPC64_ADDR64, R_PPC64_GLOB_DAT, R_PPC64_JMP_SLOT, R_PPC64_COPY,
     R_PPC64_IRELATIVE, R_PPC64_TPREL64, R_PPC64_DTPMOD64, R_PPC64_DTPREL64},
    {EM_RISCV, R_RISCV_RELATIVE, R_RISCV_64, 0, R_RISCV_JUMP_SLOT, R_RISCV_COPY, R_RISCV_IRELATIVE,
     R_RISCV_TLS_TPREL64, R_RISCV_TLS_DTPMOD64, R_RISCV_TLS_DTPREL64},
    {EM_S390, R_390_RELATIVE, R_390_64, R_390_GLOB_DAT, R_390_JMP_SLOT, R_390_COPY, R_390_IRELATIVE,
     R_390_TLS_TPOFF, R_390_TLS_DTPMOD, R_390_TLS_DTPOFF}};

class Reader {
public:
  explicit Reader(const Image& image)
      : image_(image), elf_(image.file()->bytes()), dynamic_(elf_, image), machine_(image.layout().machine),
        word_(image.layout().word_bits / 8) {}

  DynamicLinking read() {
    read_symbols();
    for (const GElf_Rela& entry : dynamic_.relocations()) add_relocation(entry);
    read_packed_relocations();
    if (machine_ == EM_MIPS) read_mips_table();
    find_untyped_variables();
    read_headers();
    linking_.init = dynamic_.value(DT_INIT), linking_.fini = dynamic_.value(DT_FINI);
    linking_.preinit_array = {dynamic_.value(DT_PREINIT_ARRAY), dynamic_.value(DT_PREINIT_ARRAYSZ)};
    linking_.init_array = {dynamic_.value(DT_INIT_ARRAY), dynamic_.value(DT_INIT_ARRAYSZ)};
    linking_.fini_array = {dynamic_.value(DT_FINI_ARRAY), dynamic_.value(DT_FINI_ARRAYSZ)};
    return std::move(linking_);
  }

private:
  /// 0 where the file holds nothing.
  uint64_t number_at(uint64_t address, unsigned size) const {
    const std::span<const uint8_t> bytes = image_.bytes_at(address);
    uint64_t number = 0;
    for (unsigned i = 0; i < size && bytes.size() >= size; ++i)
      number = number << 8 | bytes[elf_.is_big_endian() ? i : size - 1 - i];
    return number;
  }
  int64_t addend_at(uint64_t place) const { return to_signed(number_at(place, word_), 8 * word_); }

  std::map<uint64_t, std::string_view> needed_versions() const {
    constexpr size_t most = 256;
    std::map<uint64_t, std::string_view> versions;
    uint64_t file = dynamic_.value(DT_VERNEED);
    for (uint64_t i = 0; i < std::min(dynamic_.value(DT_VERNEEDNUM), most); ++i) {
      uint64_t version = file + number_at(file + offsetof(Elf64_Verneed, vn_aux), 4);
      for (uint64_t j = std::min(number_at(file + offsetof(Elf64_Verneed, vn_cnt), 2), most); j > 0; --j) {
        versions[number_at(version + offsetof(Elf64_Vernaux, vna_other), 2)] =
            string_at(dynamic_.strings(), number_at(version + offsetof(Elf64_Vernaux, vna_name), 4));
        version += number_at(version + offsetof(Elf64_Vernaux, vna_next), 4);
      }
      file += number_at(file + offsetof(Elf64_Verneed, vn_next), 4);
    }
    return versions;
  }

  void read_symbols() {
    std::map<uint64_t, std::string_view> versions = needed_versions();
    for (const GElf_Sym& symbol : dynamic_.symbols()) {
      const unsigned type = GELF_ST_TYPE(symbol.st_info);
      const bool is_defined = symbol.st_shndx != SHN_UNDEF;
      linking_.symbols.push_back(
          {.name = string_at(dynamic_.strings(), symbol.st_name),
           .version = versions[number_at(dynamic_.value(DT_VERSYM) + 2 * linking_.symbols.size(), 2)],
           .value = symbol.st_value,
           .is_defined = is_defined,
           .is_weak = GELF_ST_BIND(symbol.st_info) == STB_WEAK,
           .is_data = type == STT_OBJECT || type == STT_TLS,
           .is_indirect = type == STT_GNU_IFUNC,
           .is_absolute = symbol.st_shndx == SHN_ABS,
           .has_type = type != STT_NOTYPE,
           .has_stub = !is_defined && symbol.st_value != 0 &&
                       (machine_ != EM_MIPS || (symbol.st_other & STO_MIPS_PLT) != 0)});
    }
  }

  void add_relocation(const GElf_Rela& entry) {
    uint32_t type = GELF_R_TYPE(entry.r_info), symbol = GELF_R_SYM(entry.r_info);
    // 64-bit MIPS has a symbol and then four single bytes, of which the last is the first of three types.
    if (machine_ == EM_MIPS && word_ == 8 && !elf_.is_big_endian())
      symbol = std::exchange(type, symbol >> 24);
    if (machine_ == EM_MIPS) type &= 0xff;
    if (type == 0) return;
    const bool has_addend = machine_ != EM_386 && machine_ != EM_ARM && machine_ != EM_MIPS;
    const int64_t addend = has_addend ? entry.r_addend : addend_at(entry.r_offset);
    const auto add = [&](Kind kind, int64_t number) {
      linking_.relocations.push_back({kind, entry.r_offset, symbol, number});
    };
    // The old PLT of 32-bit PowerPC is code that the loader writes.
    const bool is_code = machine_ == EM_PPC && dynamic_.value(DT_PPC_GOT) == 0;
    for (const RelocationTypes& known : relocation_types) {
      if (known.machine != machine_) continue;
      if (type == known.relative) return symbol = 0, add(Kind::Absolute, addend);
      if (type == known.absolute) return add(Kind::Absolute, addend);
      if (type == known.global) return add(Kind::Absolute, entry.r_addend);
      if (type == known.call) return add(is_code ? Kind::Branch : Kind::Call, entry.r_addend);
      if (type == known.copy) return add(Kind::Copy, 0);
      if (type == known.indirect) return add(Kind::Indirect, addend);
      if (type == known.thread_offset) return add(Kind::ThreadOffset, addend);
      if (type == known.thread_module) return add(Kind::ThreadModule, 0);
      if (type == known.module_offset) return add(Kind::ModuleOffset, addend);
      if (type == known.descriptor)
        return add(Kind::Descriptor, has_addend ? addend : addend_at(entry.r_offset + word_));
      if (type == known.pc_relative)
        return add(Kind::PcRelative, has_addend ? addend : to_signed(number_at(entry.r_offset, 4), 32));
    }
    if (machine_ == EM_386 && type == R_386_TLS_TPOFF32) return add(Kind::NegatedThreadOffset, addend);
    add(Kind::Unknown, type);
  }

  void add_relative(uint64_t place) {
    linking_.relocations.push_back({Kind::Absolute, place, 0, addend_at(place)});
  }

  /// An even entry is a place, and an odd one has a bit for each of the next words.
  void read_packed_relocations() {
    constexpr int64_t size_tag = 35, table_tag = 36;
    const uint64_t table = dynamic_.value(table_tag),
                   size = std::min(dynamic_.value(size_tag), image_.bytes_at(table).size());
    for (uint64_t offset = 0, next = 0; offset < size; offset += word_) {
      const uint64_t entry = number_at(table + offset, word_);
      if (entry % 2 == 0) add_relative(entry), next = entry + word_;
      for (unsigned bit = 1; entry % 2 == 1 && bit < 8 * word_; ++bit, next += word_)
        if ((entry >> bit & 1) != 0) add_relative(next);
    }
  }

  /// The GOT has local addresses after two reserved words, and then one entry for each of the last symbols.
  void read_mips_table() {
    const uint64_t table = dynamic_.value(DT_PLTGOT), first = dynamic_.value(DT_MIPS_GOTSYM),
                   locals =
                       std::min(dynamic_.value(DT_MIPS_LOCAL_GOTNO), image_.bytes_at(table).size() / word_);
    for (uint64_t i = 1; i < locals; ++i)
      if (i > 1 || addend_at(table + word_) >= 0) add_relative(table + i * word_);
    for (uint64_t i = first; i < std::min(dynamic_.value(DT_MIPS_SYMTABNO), linking_.symbols.size()); ++i)
      linking_.relocations.push_back(
          {Kind::Absolute, table + (locals + i - first) * word_, static_cast<uint32_t>(i)});
  }

  /// What the linker could not resolve has no type, as is usual in a plugin.
  void find_untyped_variables() {
    std::vector<bool> is_called(linking_.symbols.size());
    for (const Relocation& relocation : linking_.relocations)
      if (relocation.symbol < is_called.size() && relocation.kind != Kind::Absolute)
        is_called[relocation.symbol] = true;
    for (size_t i = 1; i < is_called.size(); ++i)
      if (DynamicSymbol& symbol = linking_.symbols[i];
          !symbol.has_type && !symbol.is_defined && !symbol.is_weak && symbol.value == 0 && !is_called[i])
        symbol.is_data = true;
  }

  /// Whether PowerPC's attribute for floats, which is the first if it is there, says so.
  bool is_marked_soft() const {
    constexpr size_t first_attribute = 14;
    constexpr char of_floats = 4, soft = 2;
    return std::ranges::any_of(elf_.sections(), [&](const GElf_Shdr& section) {
      const std::string_view text =
          section.sh_type == SHT_GNU_ATTRIBUTES ? elf_.text(section.sh_offset, section.sh_size) : "";
      return text.size() >= first_attribute + 2 && text[first_attribute] == of_floats &&
             (text[first_attribute + 1] & 3) == soft;
    });
  }

  void read_headers() {
    const uint32_t flags = elf_.header().e_flags;
    const bool calls_helpers = std::ranges::any_of(linking_.symbols, [](const DynamicSymbol& symbol) {
      return symbol.name == "__adddf3" || symbol.name == "__muldf3" || symbol.name == "__floatsidf";
    });
    linking_.has_soft_floats = machine_ == EM_ARM ? (flags & EF_ARM_ABI_FLOAT_HARD) == 0
                               : machine_ == EM_RISCV
                                   ? (flags & EF_RISCV_FLOAT_ABI) == EF_RISCV_FLOAT_ABI_SOFT
                                   : calls_helpers || (machine_ == EM_PPC && is_marked_soft());
    linking_.has_descriptors = machine_ == EM_PPC64 && elf_.is_big_endian() && (flags & EF_PPC64_ABI) != 2;
    for (const GElf_Phdr& header : elf_.program_headers()) {
      if (header.p_type == PT_GNU_RELRO) linking_.read_only = {header.p_vaddr, header.p_memsz};
      if (header.p_type == PT_MIPS_ABIFLAGS && machine_ == EM_MIPS)
        linking_.has_soft_floats =
            number_at(header.p_vaddr + offsetof(Elf_MIPS_ABIFlags_v0, fp_abi), 1) == Val_GNU_MIPS_ABI_FP_SOFT;
      if (header.p_type != PT_TLS) continue;
      linking_.thread_data = {header.p_vaddr, header.p_filesz};
      linking_.thread_size = header.p_memsz;
      linking_.thread_alignment = std::max<uint64_t>(header.p_align, 1);
    }
  }

  const Image& image_;
  const ElfFile elf_;
  const DynamicSection dynamic_;
  const uint16_t machine_;
  const unsigned word_;
  DynamicLinking linking_;
};

} // namespace

DynamicLinking read_linking(const Image& image) { return Reader(image).read(); }

std::optional<uint32_t> indirect_relocation(uint16_t machine) {
  const auto known = std::ranges::find(relocation_types, machine, &RelocationTypes::machine);
  return known == std::end(relocation_types) || known->indirect == 0 ? std::nullopt
                                                                     : std::optional(known->indirect);
}

} // namespace clew
