#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace clew {

/// Bytes that never change, so every thread may share them: a host file, or text made in memory.
class Blob {
public:
  /// Throws `UserError` if `path` is missing, unreadable or not a regular file.
  static std::shared_ptr<const Blob> of_file(const std::string& path);
  static std::shared_ptr<const Blob> of_bytes(std::string bytes);

  Blob(const Blob&) = delete;
  Blob& operator=(const Blob&) = delete;
  ~Blob();

  std::span<const uint8_t> bytes() const { return bytes_; }
  std::string_view text() const { return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()}; }
  /// The host file, or empty.
  const std::string& path() const { return path_; }

private:
  Blob() = default;

  std::span<const uint8_t> bytes_;
  std::string path_;
  std::string owned_;
  bool mapped_ = false;
};

} // namespace clew
