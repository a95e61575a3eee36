#pragma once

#include "loader/image.h"

namespace clew {

/// The DWARF line tables of a file, read in full. Empty if it has none, or if libdw is not installed.
class LineTable {
public:
  explicit LineTable(const Blob& file);

  bool empty() const { return rows_.empty(); }
  std::vector<uint64_t> addresses_of(std::string_view file, unsigned line) const;
  std::optional<SourceLine> at(uint64_t address) const;
  std::vector<LineRun> runs() const;

private:
  class Reader;
  struct Row {
    uint64_t address;
    uint32_t file;
    uint32_t line;
    bool is_statement;
    bool is_end; ///< the address is just past a run of code
  };

  std::vector<std::string> files_;
  std::vector<Row> rows_; ///< by address
};

} // namespace clew
