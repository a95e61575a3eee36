// Reading and writing host files. These throw `UserError`, which names the path and the cause.
#pragma once

#include <string>
#include <string_view>

namespace clew {

/// Passing the previous file as `room` saves the page faults of fresh memory.
std::string read_file(const std::string& path, std::string room = {});

/// Makes the folder and its parents, as far as they are missing.
void make_folder(const std::string& path);

/// Replaces the file at once: a reader sees the old contents or the new, never a part.
/// If it `survives_crash`, the disk has the new before the old are gone.
void write_file(const std::string& path, std::string_view contents, bool survives_crash = false);

/// Makes the file if it is missing.
void append_to_file(const std::string& path, std::string_view contents);

/// A new folder, which is removed with all that it holds unless it has been moved.
struct ScratchFolder {
  explicit ScratchFolder(const std::string& prefix);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();
  std::string path;
};

/// Keeps other runs out of a folder until it is destroyed or the process dies. It changes nothing there.
class FolderLock {
public:
  explicit FolderLock(const std::string& path);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

  /// Returns once the disk has the folder's names.
  void sync() const;

private:
  int descriptor_;
};

} // namespace clew
