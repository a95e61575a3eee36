#include "loader/lines.h"

#include <algorithm>
#include <dlfcn.h>
#include <elfutils/libdw.h>
#include <unordered_map>

namespace clew {
namespace {

struct Libdw {
  void* library = dlopen("libdw.so.1", RTLD_LAZY);
#define CLEW_LIBDW_FUNCTION(name)                                                                            \
  decltype(&dwarf_##name) name /* NOLINT(bugprone-macro-parentheses): it is a declarator */ =                \
      library ? reinterpret_cast<decltype(&dwarf_##name)>(dlsym(library, "dwarf_" #name)) : nullptr;
  CLEW_LIBDW_FUNCTION(begin_elf)
  CLEW_LIBDW_FUNCTION(end)
  CLEW_LIBDW_FUNCTION(get_units)
  CLEW_LIBDW_FUNCTION(getsrclines)
  CLEW_LIBDW_FUNCTION(onesrcline)
  CLEW_LIBDW_FUNCTION(lineaddr)
  CLEW_LIBDW_FUNCTION(lineno)
  CLEW_LIBDW_FUNCTION(linesrc)
  CLEW_LIBDW_FUNCTION(linebeginstatement)
  CLEW_LIBDW_FUNCTION(lineendsequence)
#undef CLEW_LIBDW_FUNCTION
};

const Libdw& libdw() {
  static const Libdw functions;
  return functions;
}

bool ends_with_components(std::string_view path, std::string_view tail) {
  while (tail.starts_with("./")) tail.remove_prefix(2);
  return path.ends_with(tail) && (path.size() == tail.size() || path[path.size() - tail.size() - 1] == '/');
}

} // namespace

class LineTable::Reader {
public:
  explicit Reader(LineTable& table) : table_(table) {}

  void read(Dwarf* dwarf) {
    Dwarf_Die unit_entry;
    for (Dwarf_CU* unit = nullptr;
         dw_.get_units(dwarf, unit, &unit, nullptr, nullptr, &unit_entry, nullptr) == 0;) {
      Dwarf_Lines* lines = nullptr;
      size_t count = 0;
      if (!unit_entry.cu || dw_.getsrclines(&unit_entry, &lines, &count) != 0) continue;
      for (size_t index = 0; index < count; ++index) add(dw_.onesrcline(lines, index));
    }
  }

private:
  void add(Dwarf_Line* line) {
    const char* path = dw_.linesrc(line, nullptr, nullptr);
    if (!path) return;
    const auto [file, is_new] = file_numbers_.try_emplace(path, table_.files_.size());
    if (is_new) table_.files_.emplace_back(path);
    Row row{.file = file->second};
    int number = 0;
    dw_.lineaddr(line, &row.address);
    dw_.lineno(line, &number);
    dw_.linebeginstatement(line, &row.is_statement);
    dw_.lineendsequence(line, &row.is_end);
    row.line = number;
    table_.rows_.push_back(row);
  }

  const Libdw& dw_ = libdw();
  LineTable& table_;
  std::unordered_map<std::string_view, uint32_t> file_numbers_;
};

LineTable::LineTable(const Blob& file) {
  if (!libdw().library) return;
  // libelf writes to the section headers when it unpacks a compressed section.
  std::string copy(file.text());
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(copy.data(), copy.size()), elf_end);
  if (!elf) return;
  const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
      libdw().begin_elf(elf.get(), DWARF_C_READ, nullptr), libdw().end);
  if (dwarf) Reader(*this).read(dwarf.get());
  std::ranges::stable_sort(rows_, {}, [](const Row& row) { return std::pair(row.address, !row.is_end); });
}

std::vector<uint64_t> LineTable::addresses_of(std::string_view file, unsigned line) const {
  std::vector<uint64_t> addresses;
  bool in_run = false;
  for (const Row& row : rows_) {
    const bool matches = !row.is_end && row.line == line && ends_with_components(files_[row.file], file);
    if (matches && row.is_statement && !in_run && (addresses.empty() || addresses.back() != row.address))
      addresses.push_back(row.address);
    in_run = matches && (in_run || row.is_statement);
  }
  return addresses;
}

std::optional<SourceLine> LineTable::at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(rows_, address, {}, &Row::address);
  if (after == rows_.begin() || after[-1].is_end || after[-1].line == 0) return std::nullopt;
  return SourceLine{files_[after[-1].file], after[-1].line};
}

} // namespace clew
