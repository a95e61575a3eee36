#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "os/input/input_list.h"
#include "report/exploration.h"
#include "report/saved_result.h"
#include "search/store/journal.h"

#include <filesystem>
#include <fstream>

namespace clew {
namespace {

namespace fs = std::filesystem;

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

/// The folder is only made once there is something to put in it, so that a bad option leaves none behind.
class Folder {
public:
  /// A checkpoint remembers its folder.
  Folder(const std::string& given, const std::string& program, Journal* journal)
      : path_(given), name_(fs::path(program).filename().native().substr(0, 100)), journal_(journal) {
    std::error_code error;
    if (const std::optional<std::string> earlier = journal ? journal->recall("output") : std::nullopt;
        earlier && fs::is_directory(fs::path(*earlier) / "bugs", error))
      go_on_in(*earlier);
    else if (!given.empty() && fs::exists(path_, error) && !(fs::is_directory(path_, error) && is_free()))
      refuse();
  }

  const fs::path& path() {
    if (lock_) return path_;
    const bool is_chosen = !path_.empty();
    for (unsigned number = 1; !lock_; ++number) {
      if (!is_chosen) path_ = fs::path("clew-out") / fmt::format("{}-explore-{}", name_, number);
      make_folder(path_);
      const bool is_open = is_free();
      if (is_open && journal_) journal_->remember("output", fs::absolute(path_));
      // Of two runs at once, only one makes this.
      std::error_code error;
      if (is_open && fs::create_directory(path_ / "bugs", error)) lock_.emplace(path_ / "bugs");
      if (error) throw UserError("cannot write in {}: {}", escaped(path_.native()), error.message());
      if (!lock_ && is_chosen) refuse();
    }
    return path_;
  }

  /// That an earlier run has written.
  size_t earlier_tests() const { return earlier_tests_; }

  void write(const fs::path& name, std::string_view contents) {
    if (name.has_parent_path()) make_folder(path() / name.parent_path());
    write_file(path() / name, contents);
  }

private:
  bool is_free() const {
    const Checkpoint* const checkpoint = journal_ ? journal_->checkpoint() : nullptr;
    std::error_code error;
    return std::ranges::all_of(fs::directory_iterator(path_, error), [&](const fs::directory_entry& entry) {
      return checkpoint && checkpoint->owns(entry.path());
    });
  }

  /// What was written after the checkpoint will be found again.
  void go_on_in(const fs::path& earlier) {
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
    keep_up_to(path_ / "bugs", journal_->earlier_notes("bug"));
  }

  [[noreturn]] void refuse() const {
    throw UserError(
        "{} is there already, and earlier results are never overwritten; give a new or empty folder",
        escaped(path_.native()));
  }

  fs::path path_;
  std::string name_;
  Journal* journal_;
  std::optional<FolderLock> lock_;
  size_t earlier_tests_ = 0;
};

void write_test(Folder& folder, const Test& test, bool with_ktests) {
  for_each_input(test.launch, [&](InputId id, const Input& input) {
    using Kind = InputId::Kind;
    if (!input.generated) return;
    const std::string key = input_key(test.launch, id);
    const bool is_named = id.kind == Kind::File || id.kind == Kind::Environment || id.kind == Kind::Memory;
    folder.write(fmt::format("tests/{:06}.{}", test.number,
                             is_named ? key.substr(0, key.find(':')) + std::to_string(id.index + 1) : key),
                 input.bytes);
  });
  if (with_ktests || !harness_objects(test.launch).empty())
    folder.write(fmt::format("ktests/test{:06}.ktest", test.number), write_ktest(ktest_of(test.launch)));
  append_to_file(folder.path() / "tests.jsonl", to_json(test) + '\n');
}

void write_bug(Folder& folder, Bug& bug, const ExploreOptions& wanted, size_t number, bool with_ktests) {
  const fs::path name = fmt::format("bugs/{}-{}", number, bug_name(bug.kind));
  const SavedAnswer saved = save_result(bug.launch, SavedBug{wanted.checks, bug.claim}, folder.path() / name,
                                        for_replay(wanted.selection, bug.provenance.injected));
  bug.folder = saved.folder;
  bug.command = saved.command;
  bug.replay = saved.replay;
  if (with_ktests || !harness_objects(bug.launch).empty())
    folder.write(name / "test.ktest", write_ktest(ktest_of(bug.launch)));
  folder.write(name / "report.txt", to_text(bug));
  folder.write(name / "bug.json", to_json(bug) + '\n');
}

} // namespace

Exploration explore_into(const std::string& path, bool with_ktests, const Launch& launch,
                         ExploreOptions wanted, const EngineOptions& options, StopFlag& stop) {
  Folder folder(path, launch.program, options.depot ? options.depot->journal() : nullptr);
  size_t bugs = 0;
  wanted.on_test = [&, told = std::move(wanted.on_test)](const Test& test) {
    if (test.number > folder.earlier_tests()) write_test(folder, test, with_ktests);
    if (told) told(test);
  };
  wanted.on_bug = [&, told = std::move(wanted.on_bug)](Bug& bug) {
    write_bug(folder, bug, wanted, ++bugs, with_ktests);
    if (told) told(bug);
  };
  Exploration result = explore(launch, wanted, options, stop);
  result.folder = folder.path();
  folder.write("summary.json", to_json(result) + '\n');
  folder.write("bugs.sarif", to_sarif(result) + '\n');
  if (!result.coverage.sources.empty()) folder.write("coverage.info", write_lcov(result.coverage));
  folder.write("coverage.drcov", write_drcov(result.coverage));
  folder.write("report.html", to_html(result));
  return result;
}

} // namespace clew
