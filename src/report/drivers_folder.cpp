#include "report/drivers.h"
#include "report/result_folder.h"

#include <fmt/core.h>

namespace clew::drivers {
namespace {

constexpr std::string_view host_header =
#include "embedded/host.h.inc"
    ;
constexpr std::string_view replaying_host =
#include "embedded/replay.c.inc"
    ;

} // namespace

Study study_into(const std::string& path, const Options& options, const std::function<Study()>& make) {
  ResultFolder folder(path, options.modules.empty() ? "" : options.modules[0], "driver");
  Study study = make();
  study.folder = folder.path();
  for (size_t number = 0; Bug & bug : study.bugs) {
    const std::filesystem::path name = fmt::format("bugs/{}-{}", ++number, bug.kind);
    bug.saved = folder.path() / name;
    folder.write(name / bug_file, saved_text(study, options, bug));
    folder.write(name / "report.txt", to_text(bug));
  }
  folder.write("summary.json", to_json(study) + '\n');
  folder.write("flow.txt", flow_text(study));
  folder.write("flow.dot", flow_dot(study));
  folder.write("registers.txt", registers_text(study));
  if (!study.recovery) return study;
  folder.write("io.txt", sequences_text(*study.recovery));
  folder.write("driver.c", study.recovery->source);
  folder.write("host.h", host_header);
  folder.write("replay.c", replaying_host);
  for (size_t number = 0; const std::string& recording : study.recovery->paths)
    folder.write(fmt::format("paths/{:04}", ++number), recording);
  return study;
}

bool is_saved_bug(const std::string& folder) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::path(folder) / bug_file, ignored);
}

} // namespace clew::drivers
