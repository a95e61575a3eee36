#pragma once

#include "base/files.h"
#include "search/store/record_file.h"

#include <condition_variable>
#include <thread>

namespace clew {

/// A checkpoint's folder. Records count as soon as they are written, so a kill loses none. The file `head`
/// says how much of them the disk is known to have: that much must be intact, and what follows may have been
/// torn by a crash. See docs/formats.md.
class Checkpoint {
public:
  static constexpr uint64_t format = 1;

  struct Head {
    uint64_t generation = 0; ///< of the file of routes
    uint64_t routes_size = 0, notes_size = 0;
  };

  /// Throws `UserError` unless the folder is free, and has a checkpoint exactly if it `resumes`.
  Checkpoint(std::string folder, bool resumes);

  const std::string& folder() const { return folder_; }
  /// As it was opened.
  const Head& head() const { return head_; }
  /// Whether that is the folder, or one of its files.
  bool owns(const std::string& path) const;

  /// These throw `UserError`, also for a failure in the background.
  std::shared_ptr<RecordFile> open_notes(bool is_new) const;
  std::shared_ptr<RecordFile> open_routes(uint64_t generation, bool is_new) const;
  /// Has `head` name all that the files hold now: `at_once`, or soon.
  void publish(uint64_t generation, const std::shared_ptr<RecordFile>& routes,
               const std::shared_ptr<RecordFile>& notes, bool at_once);
  void remove();

private:
  struct Pending {
    Head head;
    std::shared_ptr<RecordFile> routes, notes;
  };

  void read_head();
  void write_pending();
  void work(const std::stop_token& done);

  std::string folder_;
  FolderLock lock_;
  Head head_;

  std::mutex mutex_, writing_;
  std::optional<Pending> pending_;
  std::exception_ptr error_;
  std::jthread thread_;
};

} // namespace clew
