#include "base/files.h"

#include "base/error.h"
#include "base/text.h"

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <unistd.h>

namespace clew {
namespace {

bool put(const std::string& path, const char* mode, std::string_view contents) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  const bool written = file && std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  return file && std::fclose(file) == 0 && written;
}

} // namespace

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw UserError("cannot make the folder {}: {}", escaped(path), error.message());
}

void write_file(const std::string& path, std::string_view contents) {
  const std::string draft = fmt::format("{}.{}.part", path, gettid());
  std::remove(draft.c_str());
  if (put(draft, "wbx", contents) && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  std::remove(draft.c_str());
  throw UserError("cannot write {}: {}", escaped(path), std::strerror(cause));
}

void append_to_file(const std::string& path, std::string_view contents) {
  if (!put(path, "ab", contents)) throw UserError("cannot write {}: {}", escaped(path), std::strerror(errno));
}

} // namespace clew
