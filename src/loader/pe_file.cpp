#include "loader/pe_file.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/text.h"
#include "loader/elf_file.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace clew {
namespace {

constexpr uint64_t page = 4096, section_header_size = 40, symbol_size = 18, most_sections = 1024;
constexpr uint16_t i386_machine = 0x14c, amd64_machine = 0x8664;
constexpr uint16_t relocations_stripped = 0x1, executable_image = 0x2, dll = 0x2000;
constexpr uint16_t dynamic_base = 0x40, no_execute_compatible = 0x100;
constexpr uint16_t windowed_subsystem = 2, console_subsystem = 3;

std::string describe_machine(uint64_t machine) {
  return machine == 0xaa64                      ? "AArch64"
         : machine >= 0x1c0 && machine <= 0x1c4 ? "ARM"
         : machine == 0x200                     ? "Itanium"
                                                : fmt::format("the machine {:#x}", machine);
}

} // namespace

uint64_t number_of(std::string_view bytes, size_t offset, unsigned size) {
  uint64_t number = 0;
  if (offset < bytes.size()) bytes.copy(reinterpret_cast<char*>(&number), size, offset);
  return number;
}

PeFile::PeFile(std::shared_ptr<const Blob> file, std::string name)
    : file_(std::move(file)), name_(std::move(name)) {
  read_headers();
  if (directories[managed_code].address != 0)
    throw UserError("{} is a .NET assembly, not machine code", escaped(name_));
  read_imports();
  read_exports();
  if (is_movable) read_relocations();
  check_tables();
}

void PeFile::refuse(std::string_view fault) const {
  throw UserError("{} is damaged: {}", escaped(name_), fault);
}

std::string_view PeFile::in_file(uint64_t offset, uint64_t size, std::string_view part) const {
  const std::string_view text = file_->text();
  if (offset > text.size() || size > text.size() - offset)
    throw UserError("{} is truncated: it ends before the end of {}", escaped(name_), part);
  return text.substr(offset, size);
}

const PeFile::Section* PeFile::section_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(sections, address, {}, &Section::address);
  return after != sections.begin() && after[-1].holds(address) ? &after[-1] : nullptr;
}

std::string_view PeFile::in_image(uint64_t address, std::string_view part) const {
  if (address < headers.size()) return headers.substr(address);
  const Section* section = section_at(address);
  if (!section) refuse(fmt::format("{} lies outside its sections", part));
  return section->bytes.substr(std::min(address - section->address, section->bytes.size()));
}

uint64_t PeFile::number_at(uint64_t address, unsigned size, std::string_view part) const {
  in_image(address + size - 1, part);
  return number_of(in_image(address, part), 0, size);
}

std::string_view PeFile::string_at(uint64_t address, std::string_view part) const {
  constexpr size_t longest = 4096;
  const std::string_view text = clew::string_at(in_image(address, part).substr(0, longest), 0);
  if (text.empty()) refuse(fmt::format("{} is empty", part));
  return text;
}

void PeFile::read_headers() {
  const uint64_t start = number_of(in_file(0, 64, "its DOS header"), 60, 4);
  if (start >= file_->bytes().size())
    refuse(fmt::format("its PE header is said to lie at {:#x}, past the end of the file", start));
  const std::string_view header = in_file(start, 24, "its PE header");
  if (!header.starts_with(std::string_view("PE\0\0", 4)))
    throw UserError("{} has no PE signature: it is damaged, or a program for DOS or 16-bit Windows",
                    escaped(name_));
  const uint64_t machine = number_of(header, 4, 2), count = number_of(header, 6, 2),
                 optional_size = number_of(header, 20, 2), flags = number_of(header, 22, 2);
  if (machine != i386_machine && machine != amd64_machine)
    throw UserError("{} is for Windows on {}, an unsupported architecture", escaped(name_),
                    describe_machine(machine));
  if (!(flags & executable_image)) refuse("its PE header does not mark it as executable");
  if (count == 0) refuse("it has no sections");
  if (count > most_sections) throw UserError("{} has more than {} sections", escaped(name_), most_sections);
  word_bits = machine == amd64_machine ? 64 : 32;
  const std::string_view optional = in_file(start + 24, optional_size, "its optional header");
  read_optional_header(optional, flags);

  const std::string_view text = file_->text();
  const uint64_t table = number_of(header, 12, 4), table_size = number_of(header, 16, 4) * symbol_size;
  if (table != 0 && table + table_size <= text.size())
    symbols = text.substr(table, table_size), strings = text.substr(table + table_size);
  read_sections(in_file(start + 24 + optional_size, count * section_header_size, "its section table"),
                number_of(optional, 32, 4));
  if (entry == 0 && !is_library) refuse("it has no entry point");
  if (entry >= headers.size() && !section_at(entry)) refuse("its entry point lies outside its sections");
}

void PeFile::read_optional_header(std::string_view header, uint16_t flags) {
  const unsigned word = word_bits / 8, directories_offset = 80 + 4 * word;
  if (header.size() < directories_offset) refuse("its optional header is too small");
  if (number_of(header, 0, 2) != (word == 8 ? 0x20b : 0x10b))
    refuse("the magic number of its optional header does not suit its machine");
  entry = number_of(header, 16, 4);
  base = number_of(header, 32 - word, word);
  image_size = number_of(header, 56, 4);
  stack_size = number_of(header, 72, word);
  const uint64_t alignment = number_of(header, 32, 4), file_alignment = number_of(header, 36, 4),
                 subsystem = number_of(header, 68, 2), features = number_of(header, 70, 2);
  if (!std::has_single_bit(alignment) || !std::has_single_bit(file_alignment) || file_alignment > alignment)
    refuse("the alignment of its sections is impossible");
  if (base % 0x10000 != 0) refuse("its image base is not a multiple of 64 KiB");
  if (image_size > INT32_MAX) refuse("its image size is more than 2 GiB");
  is_library = (flags & dll) != 0;
  if (subsystem == 1) throw UserError("{} is a Windows driver, not a program", escaped(name_));
  if (!is_library && subsystem != console_subsystem && subsystem != windowed_subsystem)
    throw UserError("{} is for the subsystem {}, not for Windows or its console", escaped(name_), subsystem);
  is_movable = !(flags & relocations_stripped) && (is_library || (features & dynamic_base) != 0);
  has_executable_data = word == 4 && !(features & no_execute_compatible);
  has_page_alignment = alignment >= page;
  headers = in_file(0, number_of(header, 60, 4), "its headers");
  const uint64_t count = std::min(number_of(header, directories_offset - 4, 4), directories.size());
  for (size_t i = 0; i < count; ++i)
    directories[i] = {static_cast<uint32_t>(number_of(header, directories_offset + 8 * i, 4)),
                      static_cast<uint32_t>(number_of(header, directories_offset + 8 * i + 4, 4))};
}

void PeFile::read_sections(std::string_view table, uint32_t alignment) {
  // Sections may share bytes of the file, but each gets a copy of them.
  constexpr uint64_t sector = 512, most_repeated = 64 << 20;
  for (uint64_t end = 1, copied = 0; !table.empty(); table.remove_prefix(section_header_size)) {
    std::string_view name = clew::string_at(table.substr(0, 8), 0);
    if (uint32_t offset = 0; name.starts_with('/'))
      std::from_chars(name.begin() + 1, name.end(), offset),
          name = clew::string_at(strings, offset).substr(0, 256);
    const std::string part = "its section " + escaped(name.substr(0, 40));
    const uint64_t address = number_of(table, 12, 4), raw_size = number_of(table, 16, 4),
                   offset = number_of(table, 20, 4), flags = number_of(table, 36, 4),
                   stated = number_of(table, 8, 4),
                   size = align_up(stated != 0 ? stated : raw_size, alignment);
    if (address % alignment != 0) refuse(part + " is not aligned");
    if (address < end) refuse(part + " overlaps what comes before it");
    end = address + size;
    if (end > align_up(image_size, alignment)) refuse(part + " goes past the image size");
    // Windows reads from the start of the sector.
    const uint64_t slack = has_page_alignment ? offset % sector : 0;
    const std::string_view bytes =
        offset == 0 || raw_size == 0 ? "" : in_file(offset - slack, raw_size + slack, part).substr(0, size);
    if (!bytes.empty()) copied = (has_page_alignment ? copied : address) + bytes.size();
    if (copied > file_->bytes().size() + most_repeated)
      refuse("its sections hold over 64 MiB more than the file does");
    const uint8_t protection =
        (flags >> 29 != 0 ? 1 : 0) | (flags >> 31 != 0 ? 2 : 0) | (flags >> 29 & 1 ? 4 : 0);
    sections.push_back({{static_cast<uint32_t>(address), static_cast<uint32_t>(size)},
                        name,
                        name.starts_with(".debug") ? bytes.substr(0, stated) : bytes,
                        protection});
  }
  headers = headers.substr(0, sections[0].address);
}

void PeFile::read_imports() {
  constexpr std::string_view part = "its import table";
  constexpr size_t most = 1 << 16;
  const unsigned word = word_bits / 8;
  for (uint64_t entry = directories[import_table].address; entry != 0; entry += 20) {
    const uint64_t name = number_at(entry + 12, 4, part), slots = number_at(entry + 16, 4, part),
                   hints = number_at(entry, 4, part);
    if (name == 0 || slots == 0) return;
    const std::string_view library = string_at(name, "the name of an imported DLL");
    for (uint64_t at = 0; const uint64_t wanted = number_at((hints != 0 ? hints : slots) + at, word, part);
         at += word) {
      number_at(slots + at, word, part);
      if (imports.size() == most) refuse("its import table has no end");
      imports.push_back({library,
                         wanted & sign_bit(word_bits) ? "" : string_at(wanted + 2, "an import's name"),
                         static_cast<uint16_t>(wanted), static_cast<uint32_t>(slots + at)});
    }
  }
}

void PeFile::read_exports() {
  constexpr std::string_view part = "its export table";
  constexpr uint64_t most = 1 << 16;
  const Range table = directories[export_table];
  if (table.address == 0) return;
  const auto field = [&](unsigned offset) { return number_at(uint64_t{table.address} + offset, 4, part); };
  const uint64_t count = field(20), name_count = field(24);
  if (count > most || name_count > most) refuse("its export table is larger than ordinals can count");
  for (uint64_t i = 0; i < count; ++i) {
    const auto address = static_cast<uint32_t>(number_at(field(28) + 4 * i, 4, part));
    exports.push_back({"", static_cast<uint32_t>(field(16) + i), address,
                       table.holds(address) ? string_at(address, "a forwarded export") : ""});
  }
  for (uint64_t i = 0; i < name_count; ++i) {
    uint64_t index = number_at(field(36) + 2 * i, 2, part);
    if (index >= count) refuse("the name of an export has no address");
    if (!exports[index].name.empty()) exports.push_back(Export(exports[index])), index = exports.size() - 1;
    exports[index].name = string_at(number_at(field(32) + 4 * i, 4, part), "an export's name");
  }
  std::erase_if(exports, [](const Export& one) { return one.address == 0; });
}

void PeFile::read_relocations() {
  constexpr std::string_view part = "its relocation table";
  constexpr uint64_t of_32_bits = 3, of_64_bits = 10;
  const auto [start, size] = directories[relocation_table];
  for (uint64_t block = start, end = start == 0 ? 0 : block + size; block + 8 <= end;) {
    const uint64_t first = number_at(block, 4, part), block_size = number_at(block + 4, 4, part);
    if (block_size == 0) return;
    if (block_size < 8 || block_size > std::min(end - block, in_image(block, part).size()))
      refuse("a block of its relocation table has the wrong size");
    for (uint64_t at = block + 8; at + 2 <= block + block_size; at += 2) {
      const uint64_t entry = number_at(at, 2, part), place = first + entry % page;
      if (entry / page == 0) continue;
      const uint32_t width = entry / page == of_32_bits                      ? 4
                             : entry / page == of_64_bits && word_bits == 64 ? 8
                                                                             : 0;
      if (width == 0) refuse(fmt::format("a relocation has the type {}", entry / page));
      number_at(place, width, "a relocation");
      relocations.push_back({static_cast<uint32_t>(place), width});
    }
    block += block_size;
  }
}

/// Of those that are read from the guest's memory.
void PeFile::check_tables() {
  const unsigned word = word_bits / 8;
  if (const auto [start, size] = directories[function_table]; start != 0 && size != 0 && word == 8)
    for (const uint64_t address : {uint64_t{start}, uint64_t{start} + size - 1})
      in_image(address, "its exception table");
  if (const uint64_t start = directories[thread_storage].address) {
    const auto field = [&](unsigned index) {
      return number_at(start + index * word, word, "its TLS directory");
    };
    constexpr uint64_t largest = 1 << 26;
    if (field(1) - field(0) > largest || number_at(start + 4 * word, 4, "its TLS directory") > largest)
      refuse("its TLS data has an impossible size");
    if (field(1) != field(0))
      in_image(field(0) - base, "its TLS data"), in_image(field(1) - base - 1, "its TLS data");
    number_at(field(2) - base, 4, "its TLS index");
    if (field(3) != 0) number_at(field(3) - base, word, "its list of TLS callbacks");
  }
  if (const uint64_t start = directories[load_configuration].address) {
    constexpr std::string_view part = "its load configuration";
    const unsigned offset = word == 8 ? 88 : 60;
    const uint64_t cookie = number_at(start, 4, part) > offset ? number_at(start + offset, word, part) : 0;
    if (cookie != 0) number_at(cookie - base, word, "its security cookie"), security_cookie = cookie - base;
  }
}

} // namespace clew
