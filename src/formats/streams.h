// Files that are too large to hold. These throw `UserError`, which names the path and the cause.
#pragma once

#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace clew {

using OwnedFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Throws if `output` is one of the files that are `read`.
void refuse_to_replace(const std::string& output, const std::vector<std::string>& read);

class OutputStream {
public:
  /// "-" is standard output.
  explicit OutputStream(std::string path);

  void put(std::string_view bytes) {
    if (bytes.size() > buffer_.size() - used_) return spill(bytes);
    std::memcpy(buffer_.data() + used_, bytes.data(), bytes.size());
    used_ += bytes.size();
  }
  /// Seven bits a byte, lowest first; the top bit says that more follow.
  void put_number(uint64_t number) {
    if (buffer_.size() - used_ < 10) spill({});
    for (; number >= 0x80; number >>= 7) buffer_[used_++] = static_cast<char>(number | 0x80);
    buffer_[used_++] = static_cast<char>(number);
  }
  void close();

private:
  void spill(std::string_view more);
  [[noreturn]] void fail() const;

  std::string path_;
  OwnedFile file_;
  std::vector<char> buffer_;
  size_t used_ = 0;
};

class InputStream {
public:
  explicit InputStream(std::string path);

  /// What has been read and not skipped.
  std::string_view ahead() const { return {buffer_.data() + start_, end_ - start_}; }
  void skip(size_t count) { start_ += count; }
  /// Adds to `ahead`. False at the end of the file, or if that is a megabyte long.
  bool read_more();
  const std::string& path() const { return path_; }

private:
  std::string path_;
  OwnedFile file_;
  std::vector<char> buffer_;
  size_t start_ = 0, end_ = 0;
};

} // namespace clew
