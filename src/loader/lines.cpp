#include "loader/lines.h"

#include "loader/libdw.h"

#include <algorithm>
#include <dwarf.h>
#include <filesystem>
#include <unordered_map>

namespace clew {
namespace {

bool ends_with_components(std::string_view path, std::string_view tail) {
  while (tail.starts_with("./") || tail.starts_with("../")) tail.remove_prefix(tail.find('/') + 1);
  return path.ends_with(tail) && (path.size() == tail.size() || path[path.size() - tail.size() - 1] == '/');
}

} // namespace

class LineTable::Reader {
public:
  explicit Reader(LineTable& table) : table_(table) {}

  void read(const DwarfFile& file) {
    for (Dwarf_Die& unit : file.units()) {
      Dwarf_Lines* lines = nullptr;
      size_t count = 0;
      if (dw_.getsrclines(&unit, &lines, &count) != 0) continue;
      Dwarf_Attribute attribute;
      const char* folder = dw_.formstring(dw_.attr(&unit, DW_AT_comp_dir, &attribute));
      folder_ = folder ? folder : "";
      file_numbers_.clear();
      for (size_t index = 0; index < count; ++index) add(dw_.onesrcline(lines, index));
    }
  }

private:
  void add(Dwarf_Line* line) {
    const char* path = dw_.linesrc(line, nullptr, nullptr);
    if (!path) return;
    const auto [file, is_new] = file_numbers_.try_emplace(path, table_.files_.size());
    if (is_new) table_.files_.push_back((folder_ / path).lexically_normal());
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
  std::filesystem::path folder_; ///< in which the unit was compiled
  std::unordered_map<std::string_view, uint32_t> file_numbers_;
};

LineTable::LineTable(const Blob& file) {
  Reader(*this).read(DwarfFile(file));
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

std::vector<LineRun> LineTable::runs() const {
  std::vector<LineRun> all;
  for (size_t i = 0; i + 1 < rows_.size(); ++i)
    if (const Row& row = rows_[i]; !row.is_end && row.line != 0)
      all.push_back(
          {row.address, std::max(rows_[i + 1].address, row.address + 1), files_[row.file], row.line});
  return all;
}

std::optional<SourceLine> LineTable::at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(rows_, address, {}, &Row::address);
  if (after == rows_.begin() || after[-1].is_end || after[-1].line == 0) return std::nullopt;
  return SourceLine{files_[after[-1].file], after[-1].line};
}

} // namespace clew
