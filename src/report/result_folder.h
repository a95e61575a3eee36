#pragma once

#include "base/files.h"

#include <filesystem>
#include <optional>

namespace clew {

class Journal;

/// Where a search's results go. It is only made once there is something to put in it, so that a bad option
/// leaves none behind. Throws `UserError`.
class ResultFolder {
public:
  /// If `given` is empty, it is a new one under clew-out that is named after the program and the command.
  /// A checkpoint remembers its folder.
  ResultFolder(const std::string& given, const std::string& program, std::string_view command,
               Journal* journal = nullptr);

  const std::filesystem::path& path();
  /// That an earlier run has written.
  size_t earlier_tests() const { return earlier_tests_; }
  size_t earlier_bugs() const { return earlier_bugs_; }
  void write(const std::filesystem::path& name, std::string_view contents);
  /// Before results that a copy of the checkpoint as it is now must never remove.
  void advance_mark();

private:
  bool is_free() const;
  bool is_own(const std::filesystem::path& earlier) const;
  void go_on_in(const std::filesystem::path& earlier);
  [[noreturn]] void refuse() const;

  std::filesystem::path path_;
  std::string name_;
  Journal* journal_;
  std::optional<FolderLock> lock_;
  size_t earlier_tests_ = 0, earlier_bugs_ = 0;
};

} // namespace clew
