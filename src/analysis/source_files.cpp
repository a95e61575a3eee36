#include "analysis/source_files.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <filesystem>

namespace clew {

std::shared_ptr<const Blob> open_source(const std::string& path, const std::string& program) {
  namespace fs = std::filesystem;
  const fs::path named = path;
  constexpr std::string_view endings[] = {".c",   ".h",  ".cc", ".cpp", ".cxx", ".hpp", ".hh",
                                          ".tcc", ".rs", ".go", ".s",   ".S",   ".zig"};
  if (std::ranges::count(endings, named.extension().native()) == 0) return nullptr;
  for (const fs::path& candidate : {named, fs::path(program).parent_path() / named.filename()}) {
    try {
      return Blob::of_file(candidate);
    } catch (const UserError&) {
      continue;
    }
  }
  return nullptr;
}

std::vector<std::string_view> source_lines(const Blob* file) {
  std::vector<std::string_view> lines;
  for (std::string_view rest = file ? file->text() : ""; !rest.empty();) {
    const size_t size = std::min(rest.find_first_of("\r\n"), rest.size());
    lines.push_back(rest.substr(0, size));
    rest.remove_prefix(std::min(rest.size(), size + (rest.substr(size, 2) == "\r\n" ? 2 : 1)));
  }
  return lines;
}

std::string readable(std::string_view code, const std::string& tab) {
  std::string text;
  for (const char byte : code)
    text += is_printable(byte) ? std::string(1, byte) : byte == '\t' ? tab : escaped({&byte, 1});
  return text;
}

} // namespace clew
