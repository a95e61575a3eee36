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
void write_file(const std::string& path, std::string_view contents);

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

} // namespace clew
