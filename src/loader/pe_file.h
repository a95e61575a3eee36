#pragma once

#include "base/blob.h"

#include <array>
#include <optional>
#include <vector>

namespace clew {

inline bool is_pe(const Blob& file) { return file.text().starts_with("MZ"); }

/// A Windows program or DLL. Its addresses count from `base`, and its strings live as long as it does.
class PeFile {
public:
  struct Range {
    uint32_t address = 0, size = 0;
    bool holds(uint64_t place) const { return place - address < size; }
  };
  struct Section : Range {
    std::string_view name, bytes;
    uint8_t protection = 0; ///< as in `mmap`
  };
  enum Directory : uint8_t {
    export_table = 0,
    import_table = 1,
    function_table = 3,
    relocation_table = 5,
    thread_storage = 9,
    load_configuration = 10,
    managed_code = 14
  };
  struct Import {
    std::string_view library, name; ///< without a name, the ordinal counts
    uint32_t ordinal, slot;
  };
  struct Export {
    std::string_view name;
    uint32_t ordinal, address;
    std::string_view forwarder; ///< "LIBRARY.name", if another DLL has it
  };

  /// Throws `UserError`, which calls the file `name`, unless it is whole and is for x86.
  PeFile(std::shared_ptr<const Blob> file, std::string name);

  const Blob& file() const { return *file_; }
  const Section* section_at(uint64_t address) const;

  unsigned word_bits = 0;
  uint64_t base = 0, stack_size = 0;
  uint32_t entry = 0, image_size = 0;
  bool is_library = false, is_movable = false;
  bool has_executable_data = false; ///< as 32-bit programs from before DEP do
  bool has_page_alignment = true;   ///< or else the sections share pages, and any access is allowed
  std::string_view headers;
  std::vector<Section> sections; ///< by address
  std::array<Range, 16> directories;
  std::vector<Import> imports;
  std::vector<Export> exports;
  std::vector<Range> relocations;    ///< the words that hold addresses
  uint32_t security_cookie = 0;      ///< the word that the loader fills, or 0
  std::string_view symbols, strings; ///< COFF's tables, as far as the file has them

private:
  [[noreturn]] void refuse(std::string_view fault) const;
  std::string_view in_file(uint64_t offset, uint64_t size, std::string_view part) const;
  std::string_view in_image(uint64_t address, std::string_view part) const;
  uint64_t number_at(uint64_t address, unsigned size, std::string_view part) const;
  std::string_view string_at(uint64_t address, std::string_view part) const;
  void read_headers();
  void read_optional_header(std::string_view header, uint16_t flags);
  void read_sections(std::string_view table, uint32_t alignment);
  void read_imports();
  void read_exports();
  void read_relocations();
  void check_tables();

  std::shared_ptr<const Blob> file_;
  std::string name_;
};

/// A little-endian number. What lies past the end counts as zeros.
uint64_t number_of(std::string_view bytes, size_t offset, unsigned size);

/// The same memory, symbols and DWARF as an ELF program, which is what the rest of the loader reads.
std::shared_ptr<const Blob> as_elf(const PeFile& pe);

} // namespace clew
