#include "analysis/guest_reads.h"

#include "os/linux/sandbox.h"
#include "search/store/journal.h"

namespace clew {
namespace {

constexpr const char* prefix = "read ";

std::string checksum_of(const Blob* file) { return file ? std::to_string(checksum(file->text())) : ""; }

std::shared_ptr<const Blob> contents_now(const std::string& path) {
  try {
    return Blob::of_file(path);
  } catch (const UserError&) {
    return nullptr;
  }
}

} // namespace

void remember_reads(Journal& journal, const Sandbox& sandbox) {
  if (!journal.checkpoint()) return;
  // The program may be moved, and the loader's index changes with every package that is installed.
  for (const std::string& path : sandbox.opened())
    if (path != sandbox.program_path() && !path.ends_with("/ld.so.cache") && !journal.recall(prefix + path))
      journal.remember(prefix + path, checksum_of(sandbox.contents(path).get()));
}

std::string first_changed_read(const Journal& journal) {
  for (const auto& [path, known] : journal.recall_all(prefix))
    if (checksum_of(contents_now(path).get()) != known) return path;
  return {};
}

} // namespace clew
