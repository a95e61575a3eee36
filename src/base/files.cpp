#include "base/files.h"

#include "base/error.h"
#include "base/text.h"

#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <unistd.h>

namespace clew {
namespace {

bool put(const std::string& path, const char* mode, std::string_view contents, bool syncs = false) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  const bool written = file &&
                       (contents.empty() || std::fwrite(contents.data(), contents.size(), 1, file) == 1) &&
                       (!syncs || (std::fflush(file) == 0 && fsync(fileno(file)) == 0));
  return file && std::fclose(file) == 0 && written;
}

} // namespace

std::string read_file(const std::string& path, std::string room) {
  constexpr uintmax_t largest = 1 << 30;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw UserError("cannot read {}: {}", escaped(path), std::strerror(errno));
  std::error_code is_stream;
  const uintmax_t size = std::filesystem::file_size(path, is_stream);
  std::string contents = std::move(room);
  contents.clear();
  for (const size_t step = is_stream ? 1 << 16 : size + 1; !std::feof(file.get());) {
    const size_t filled = contents.size();
    if (std::max(filled, step - 1) > largest) throw UserError("{} is larger than 1 GiB", escaped(path));
    contents.resize(filled + step);
    contents.resize(filled + std::fread(&contents[filled], 1, step, file.get()));
    if (std::ferror(file.get())) throw UserError("cannot read {}: {}", escaped(path), std::strerror(errno));
  }
  return contents;
}

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw UserError("cannot make the folder {}: {}", escaped(path), error.message());
}

void write_file(const std::string& path, std::string_view contents, bool survives_crash) {
  const std::string draft = fmt::format("{}.{}.part", path, gettid());
  std::remove(draft.c_str());
  if (put(draft, "wbx", contents, survives_crash) && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  std::remove(draft.c_str());
  throw UserError("cannot write {}: {}", escaped(path), std::strerror(cause));
}

void append_to_file(const std::string& path, std::string_view contents) {
  if (!put(path, "ab", contents)) throw UserError("cannot write {}: {}", escaped(path), std::strerror(errno));
}

ScratchFolder::ScratchFolder(const std::string& prefix) : path(prefix + "-XXXXXX") {
  if (!mkdtemp(path.data()))
    throw UserError("cannot make the folder {}: {}", escaped(path), std::strerror(errno));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

FolderLock::FolderLock(const std::string& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
  const int cause = errno;
  if (descriptor_ >= 0) close(descriptor_);
  if (cause == EWOULDBLOCK) throw UserError("{} is in use by another run", escaped(path));
  throw UserError("cannot use the folder {}: {}", escaped(path), std::strerror(cause));
}

FolderLock::~FolderLock() { close(descriptor_); }

void FolderLock::sync() const { fsync(descriptor_); }

} // namespace clew
