#include "formats/coverage.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew {
namespace {

size_t covered_lines(const CoverageReport::Source& source) {
  return std::ranges::count_if(source.lines, [](const CoverageReport::Line& line) { return line.runs != 0; });
}

/// Neither format can quote the characters that it gives a meaning.
std::string without(std::string_view separators, std::string path) {
  std::ranges::replace_if(
      path, [&](char byte) { return separators.find(byte) != std::string_view::npos; }, '_');
  return path;
}

void put_little_endian(std::string& bytes, uint32_t number, unsigned size) {
  for (unsigned i = 0; i < size; ++i) bytes += static_cast<char>(number >> 8 * i);
}

} // namespace

size_t CoverageReport::block_count() const {
  size_t count = 0;
  for (const Module& module : modules) count += module.blocks.size();
  return count;
}

std::pair<size_t, size_t> CoverageReport::line_counts() const {
  size_t covered = 0, all = 0;
  for (const Source& source : sources) covered += covered_lines(source), all += source.lines.size();
  return {covered, all};
}

std::string write_lcov(const CoverageReport& coverage) {
  std::string text;
  for (const CoverageReport::Source& source : coverage.sources) {
    text += fmt::format("TN:\nSF:{}\n", without("\r\n", source.path));
    for (const auto [number, runs] : source.lines) text += fmt::format("DA:{},{}\n", number, runs);
    text += fmt::format("LF:{}\nLH:{}\nend_of_record\n", source.lines.size(), covered_lines(source));
  }
  return text;
}

std::string write_drcov(const CoverageReport& coverage) {
  std::string bytes = fmt::format("DRCOV VERSION: 2\nDRCOV FLAVOR: clew\nModule Table: version 2, count "
                                  "{}\nColumns: id, base, end, entry, path\n",
                                  coverage.modules.size());
  for (size_t id = 0; const CoverageReport::Module& module : coverage.modules)
    bytes += fmt::format("{}, {:#x}, {:#x}, {:#x}, {}\n", id++, module.start, module.end, module.entry,
                         without(",\r\n", module.path));
  bytes += fmt::format("BB Table: {} bbs\n", coverage.block_count());
  for (size_t id = 0; id < coverage.modules.size(); ++id)
    for (const auto [offset, size] : coverage.modules[id].blocks) {
      put_little_endian(bytes, offset, 4);
      put_little_endian(bytes, size, 2);
      put_little_endian(bytes, id, 2);
    }
  return bytes;
}

} // namespace clew
