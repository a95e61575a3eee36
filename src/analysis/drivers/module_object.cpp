#include "analysis/drivers/module_object.h"

#include "analysis/vm/debian.h"
#include "base/bits.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "loader/elf_file.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace clew::drivers {
namespace {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size())))
    if ((end = std::min(text.find(separator), text.size())) != 0) parts.emplace_back(text.substr(0, end));
  return parts;
}

class Reader {
public:
  explicit Reader(ModuleObject& module)
      : module_(module), elf_({reinterpret_cast<const uint8_t*>(module.bytes.data()), module.bytes.size()}),
        sections_(elf_.sections()) {}

  void read() {
    const GElf_Ehdr& header = elf_.header();
    if (header.e_type != ET_REL || header.e_machine != EM_X86_64 || !elf_.is_64_bit())
      throw UserError("{} is not a kernel module for x86-64", escaped(module_.path));
    if (sections_.empty()) throw UserError("{} is truncated", escaped(module_.path));
    read_symbols();
    for (size_t i = 0; i < sections_.size(); ++i) {
      const std::string_view name = string_at(contents(header.e_shstrndx), sections_[i].sh_name);
      if (name == ".modinfo") read_information(contents(i));
      if (name == "__param") read_parameters(i);
      if (name == ".BTF") module_.bytes[name.data() - module_.bytes.data()] = '_';
    }
    if (module_.name.empty())
      throw UserError("{} is not a kernel module: it has no name in a .modinfo section",
                      escaped(module_.path));
  }

private:
  std::string_view contents(size_t section) const {
    return section < sections_.size() ? elf_.text(sections_[section].sh_offset, sections_[section].sh_size)
                                      : "";
  }

  void read_information(std::string_view text) {
    for (const std::string& line : split(text, '\0')) {
      const std::string value = line.substr(line.find('=') + 1);
      if (line.starts_with("name=")) module_.name = escaped(value);
      if (line.starts_with("vermagic=")) module_.kernel_version = escaped(value.substr(0, value.find(' ')));
    }
  }

  void read_symbols() {
    const auto table = std::ranges::find(sections_, uint32_t{SHT_SYMTAB}, &GElf_Shdr::sh_type);
    if (table == sections_.end()) throw UserError("{} has no symbol table", escaped(module_.path));
    symbols_ = elf_.symbols(table->sh_offset, table->sh_size);
    names_ = contents(table->sh_link);
    for (const GElf_Sym& symbol : symbols_) {
      const std::string name = escaped(string_at(names_, symbol.st_name));
      const unsigned type = GELF_ST_TYPE(symbol.st_info);
      if (symbol.st_shndx == SHN_UNDEF) module_.imports.insert(name);
      if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= sections_.size() || symbol.st_size == 0 ||
          symbol.st_size > sections_[symbol.st_shndx].sh_size || (type != STT_FUNC && type != STT_OBJECT))
        continue;
      module_.definitions.push_back(
          {name, symbol.st_shndx, symbol.st_value, symbol.st_size, type == STT_FUNC});
      if (const std::string_view data = contents(symbol.st_shndx);
          name.starts_with("__mod_pci_") && symbol.st_value < data.size())
        read_devices(data.substr(symbol.st_value, symbol.st_size));
    }
  }

  void read_devices(std::string_view table) {
    struct Row {
      uint32_t vendor, device, subsystem_vendor, subsystem, class_code, class_mask;
      uint64_t driver_data, flags;
    };
    constexpr uint32_t any = ~uint32_t{0}, ethernet = 0x020000;
    const auto chosen = [](uint32_t wanted) {
      return static_cast<uint16_t>(wanted == any ? 0x1234 : wanted);
    };
    std::set<uint64_t> kinds;
    for (Row row{}; table.size() >= sizeof row; table.remove_prefix(sizeof row)) {
      std::memcpy(&row, table.data(), sizeof row);
      if (row.vendor != 0 && kinds.insert(row.driver_data).second)
        module_.devices.push_back({chosen(row.vendor), chosen(row.device), chosen(row.subsystem_vendor),
                                   chosen(row.subsystem), row.class_mask != 0 ? row.class_code : ethernet});
    }
  }

  /// What the pointer at that offset of a section leads to.
  struct Target {
    std::string_view name;
    uint16_t section = 0;
    uint64_t offset = 0;
  };
  Target pointer_at(size_t section, uint64_t offset) const {
    for (const GElf_Shdr& table : sections_)
      if (table.sh_type == SHT_RELA && table.sh_info == section)
        for (const GElf_Rela& one : elf_.relocations(ELF_T_RELA, table.sh_offset, table.sh_size))
          if (const size_t index = GELF_R_SYM(one.r_info); one.r_offset == offset && index < symbols_.size())
            return {string_at(names_, symbols_[index].st_name), symbols_[index].st_shndx,
                    symbols_[index].st_value + one.r_addend};
    return {};
  }

  /// Of struct kernel_param and struct kparam_array.
  void read_parameters(size_t section) {
    constexpr uint64_t row_size = 40, operations_at = 16, variable_at = 32, elements_at = 24;
    constexpr uint32_t most_elements = 2; // drivers count their devices from 0 or from 1
    static const std::map<std::string_view, unsigned> widths = {
        {"param_ops_bool", 1}, {"param_ops_byte", 8},  {"param_ops_short", 16}, {"param_ops_ushort", 16},
        {"param_ops_int", 32}, {"param_ops_uint", 32}, {"param_ops_long", 64},  {"param_ops_ulong", 64}};
    for (uint64_t row = 0; row + row_size <= contents(section).size(); row += row_size) {
      const Target name = pointer_at(section, row);
      Target operations = pointer_at(section, row + operations_at),
             variable = pointer_at(section, row + variable_at);
      const bool is_array = operations.name == "param_array_ops";
      uint32_t count = 1;
      if (const std::string_view array = contents(variable.section);
          is_array && variable.offset < array.size() && array.size() - variable.offset >= sizeof count) {
        std::memcpy(&count, &array[variable.offset], sizeof count);
        operations = pointer_at(variable.section, variable.offset + operations_at);
        variable = pointer_at(variable.section, variable.offset + elements_at);
      }
      if (!widths.contains(operations.name)) continue;
      const unsigned bits = widths.at(operations.name);
      for (uint64_t i = 0; i < std::min(count, most_elements); ++i)
        module_.parameters.push_back({escaped(string_at(contents(name.section), name.offset)) +
                                          (is_array ? fmt::format("[{}]", i) : ""),
                                      variable.section, variable.offset + i * ((bits + 7) / 8), bits});
    }
  }

  ModuleObject& module_;
  ElfFile elf_;
  std::vector<GElf_Shdr> sections_;
  std::vector<GElf_Sym> symbols_;
  std::string_view names_;
};

} // namespace

ModuleObject::ModuleObject(std::string file) : path(std::move(file)), bytes(read_file(path)) {
  if (!bytes.starts_with(ELFMAG) || bytes.size() < sizeof(Elf64_Ehdr))
    throw UserError("{} is not a kernel module; if it is a compressed one, unpack it", escaped(path));
  for (const uint8_t byte : bytes) hash = mix(hash, byte);
  if (bytes.ends_with("~Module signature appended~\n")) bytes.pop_back();
  Reader(*this).read();
}

std::vector<ModuleObject> modules_to_load(const std::vector<std::string>& names,
                                          const std::function<std::string()>& folder) {
  std::vector<ModuleObject> modules;
  for (const std::string& file : vm::find_modules(names, folder)) {
    ModuleObject& module = modules.emplace_back(file);
    module.is_studied = std::ranges::any_of(names, [&](std::string name) {
      return name == file || (std::ranges::replace(name, '-', '_'), name == module.name);
    });
  }
  return modules;
}

} // namespace clew::drivers
