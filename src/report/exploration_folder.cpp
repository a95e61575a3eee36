#include "base/files.h"
#include "os/input/input_list.h"
#include "report/exploration.h"
#include "report/result_folder.h"
#include "report/saved_result.h"
#include "search/store/journal.h"

#include <fmt/core.h>

namespace clew {
namespace {

namespace fs = std::filesystem;

void write_test(ResultFolder& folder, const Test& test, bool with_ktests) {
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

void write_bug(ResultFolder& folder, Bug& bug, const ExploreOptions& wanted, size_t number,
               bool with_ktests) {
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
  ResultFolder folder(path, launch.program, "explore", options.depot ? options.depot->journal() : nullptr);
  size_t bugs = 0;
  wanted.on_test = [&, told = std::move(wanted.on_test)](const Test& test) {
    if (test.number > folder.earlier_tests()) write_test(folder, test, with_ktests);
    if (told) told(test);
  };
  wanted.on_bug = [&, told = std::move(wanted.on_bug)](Bug& bug) {
    if (++bugs > folder.earlier_bugs()) folder.advance_mark();
    write_bug(folder, bug, wanted, bugs, with_ktests);
    if (told) told(bug);
  };
  Exploration result = explore(launch, wanted, options, stop);
  result.folder = folder.path();
  folder.advance_mark();
  folder.write("summary.json", to_json(result) + '\n');
  folder.write("bugs.sarif", to_sarif(result) + '\n');
  if (!result.coverage.sources.empty()) folder.write("coverage.info", write_lcov(result.coverage));
  folder.write("coverage.drcov", write_drcov(result.coverage));
  folder.write("report.html", to_html(result));
  return result;
}

} // namespace clew
