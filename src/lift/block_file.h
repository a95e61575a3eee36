#pragma once

#include "base/blob.h"
#include "lift/lifter.h"

#include <filesystem>
#include <optional>

namespace clew::lift {

/// The blocks of one mapped file, kept on disk between runs. Each is checked against the guest's code
/// before it is used, so the file's name is only a hint.
class BlockFile {
public:
  /// A missing or damaged file counts as empty.
  explicit BlockFile(std::filesystem::path path);

  std::optional<Lifted> find(const LiftRequest& request) const;
  /// `lifted` must live until `save`.
  void add(const Lifted& lifted) { added_.push_back(&lifted); }
  /// Returns whether that made a new file.
  bool save();

  /// Deletes the files that were written longest ago, until the folder is small enough.
  static void trim(const std::filesystem::path& folder);

private:
  struct Entry {
    uint64_t address;
    uint64_t offset; ///< in `records_`
  };

  std::filesystem::path path_;
  std::shared_ptr<const Blob> file_;
  std::span<const Entry> index_; ///< sorted
  std::string_view records_;
  std::vector<const Lifted*> added_;
};

} // namespace clew::lift
