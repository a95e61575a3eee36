#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace clew {

/// A file that only grows, by records with checksums. Its functions throw `UserError`.
class RecordFile {
public:
  /// An existing file is left as it is until something is appended.
  static std::shared_ptr<RecordFile> open(const std::string& path, bool is_new);
  /// One with no name, in the folder for temporary files.
  static std::shared_ptr<RecordFile> temporary();
  RecordFile(int descriptor, std::string name, uint64_t size)
      : descriptor_(descriptor), name_(std::move(name)), size_(size), written_(size) {}
  RecordFile(const RecordFile&) = delete;
  RecordFile& operator=(const RecordFile&) = delete;
  ~RecordFile();

  /// Returns where it lies.
  uint64_t append(std::string_view record);
  /// Moves `offset` to the next. Nothing, and no move, if no whole and intact record lies there.
  std::optional<std::string> try_read(uint64_t& offset) const;
  std::string read(uint64_t& offset) const;
  [[noreturn]] void refuse(uint64_t offset) const;

  uint64_t size() const { return size_; }
  /// What lies beyond is to be overwritten.
  void end_at(uint64_t size) { size_ = size; }
  /// Returns once the disk has it. Any thread may call it.
  void sync() const;

private:
  [[noreturn]] void fail(std::string_view action) const;

  int descriptor_;
  std::string name_; ///< safe to print
  uint64_t size_, written_;
};

/// The same in every release.
uint64_t checksum(std::string_view bytes);

} // namespace clew
