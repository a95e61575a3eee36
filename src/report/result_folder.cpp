#include "report/result_folder.h"

#include "base/error.h"
#include "base/text.h"
#include "search/store/journal.h"

#include <fstream>
#include <random>
#include <sstream>

namespace clew {
namespace {

namespace fs = std::filesystem;

/// A folder and its checkpoint both hold one, and the checkpoint's is never behind.
struct Mark {
  static constexpr const char* file = ".checkpoint";
  uint64_t search = 0, count = 0;

  static Mark read(std::istream&& text) {
    Mark mark;
    return text >> mark.search >> mark.count ? mark : Mark();
  }
  static Mark of(const Journal& journal) {
    return read(std::istringstream(journal.recall("mark").value_or("")));
  }
  std::string text() const { return fmt::format("{} {}\n", search, count); }
};

/// Removes the entries whose first number is greater.
void keep_up_to(const fs::path& folder, size_t last) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    const char* const digits = name.c_str() + (name.starts_with("test") ? 4 : 0);
    if (std::isdigit(*digits) != 0 && std::strtoull(digits, nullptr, 10) > last)
      fs::remove_all(entry.path(), error);
  }
}

} // namespace

ResultFolder::ResultFolder(const std::string& given, const std::string& program, std::string_view command,
                           Journal* journal)
    : path_(given),
      name_(fmt::format("{}-{}", fs::path(program).filename().native().substr(0, 100), command)),
      journal_(journal) {
  std::error_code error;
  if (const std::optional<std::string> earlier = journal ? journal->recall("output") : std::nullopt;
      earlier && is_own(*earlier))
    go_on_in(*earlier);
  else if (!given.empty() && fs::exists(path_, error) && !(fs::is_directory(path_, error) && is_free()))
    refuse();
}

const fs::path& ResultFolder::path() {
  if (lock_) return path_;
  const bool is_chosen = !path_.empty();
  for (unsigned number = 1; !lock_; ++number) {
    if (!is_chosen) path_ = fs::path("clew-out") / fmt::format("{}-{}", name_, number);
    make_folder(path_);
    const bool is_open = is_free();
    if (is_open && journal_) {
      std::random_device chance;
      journal_->remember("mark", Mark{std::uniform_int_distribution<uint64_t>(1)(chance)}.text());
      journal_->remember("output", fs::absolute(path_));
    }
    // Of two runs at once, only one makes this.
    std::error_code error;
    if (is_open && fs::create_directory(path_ / "bugs", error)) lock_.emplace(path_ / "bugs");
    if (error) throw UserError("cannot write in {}: {}", escaped(path_.native()), error.message());
    if (!lock_ && is_chosen) refuse();
  }
  advance_mark();
  return path_;
}

void ResultFolder::advance_mark() {
  if (!journal_ || !journal_->checkpoint()) return;
  const fs::path& folder = path();
  Mark mark = Mark::of(*journal_);
  ++mark.count;
  journal_->remember("mark", mark.text());
  // After a power cut too, the folder must not be ahead.
  journal_->flush();
  write_file(folder / Mark::file, mark.text());
}

/// Another search may have taken the name, or this one may have gone on with a later copy of the checkpoint.
bool ResultFolder::is_own(const fs::path& earlier) const {
  std::error_code error;
  const Mark own = Mark::of(*journal_), there = Mark::read(std::ifstream(earlier / Mark::file));
  if (there.search != 0) return there.search == own.search && there.count <= own.count;
  // A kill may have come before the mark.
  return fs::is_directory(earlier / "bugs", error) && fs::is_empty(earlier / "bugs", error) &&
         !fs::exists(earlier / "tests", error) && !fs::exists(earlier / "summary.json", error);
}

void ResultFolder::write(const fs::path& name, std::string_view contents) {
  if (name.has_parent_path()) make_folder(path() / name.parent_path());
  write_file(path() / name, contents);
}

bool ResultFolder::is_free() const {
  const Checkpoint* const checkpoint = journal_ ? journal_->checkpoint() : nullptr;
  std::error_code error;
  return std::ranges::all_of(fs::directory_iterator(path_, error), [&](const fs::directory_entry& entry) {
    return checkpoint && checkpoint->owns(entry.path());
  });
}

/// What was written after the checkpoint will be found again.
void ResultFolder::go_on_in(const fs::path& earlier) {
  std::error_code error;
  if (!path_.empty() && !fs::equivalent(path_, earlier, error))
    throw UserError("the search goes on in its own folder, {}, so it takes no other --output",
                    escaped(earlier.native()));
  if (path_.empty()) path_ = fs::proximate(earlier);
  lock_.emplace(path_ / "bugs");
  uint64_t size = 0;
  std::ifstream list(path_ / "tests.jsonl");
  for (std::string line;
       earlier_tests_ < journal_->earlier_notes("test") && std::getline(list, line) && !list.eof();
       ++earlier_tests_)
    size += line.size() + 1;
  fs::resize_file(path_ / "tests.jsonl", size, error);
  keep_up_to(path_ / "tests", earlier_tests_);
  keep_up_to(path_ / "ktests", earlier_tests_);
  earlier_bugs_ = journal_->earlier_notes("bug");
  keep_up_to(path_ / "bugs", earlier_bugs_);
}

void ResultFolder::refuse() const {
  throw UserError(
      "{} is there already, and earlier results are never overwritten; give a new or empty folder",
      escaped(path_.native()));
}

} // namespace clew
