#include "cli/option_parts.h"

namespace clew {
namespace {

void add_name(CLI::App& app, const std::string& name, std::string& value, const std::string& value_name,
              const std::string& help) {
  app.add_option(name, value, help)->type_name(value_name)->check([](const std::string& text) {
    return text.empty() ? "it is empty" : "";
  });
}

} // namespace

void add_long_run_options(CLI::App& app, LongRun& wanted) {
  app.option_defaults()->group("Long runs");
  add_name(app, "--checkpoint", wanted.checkpoint, "DIR", "Save the search in this new folder as it goes");
  add_name(app, "--resume", wanted.resume, "DIR",
           "Continue the search that was saved there, with its goals and inputs");
  add_name(app, "--cluster", wanted.cluster, "ADDRESS",
           "Search on a Ray cluster: HOST:PORT, auto, or local for a private one");
}

void add_batch_options(CLI::App& app, Invocation& into) {
  BatchOptions& wanted = into.batch;
  app.add_option("LIST", into.launch.program, "A file with a solve, explore or profile command on each line")
      ->required()
      ->type_name("");
  add_limit_options(app, wanted.limits);
  app.get_option("--timeout")->description("For each target that has none of its own (default: 60)");
  app.get_option("--max-memory")
      ->description("For all targets that run at once (default: half the machine's)");
  add_repeatable(app, "--jobs,-j", "N", "Targets that run at once (default: one for each core)",
                 [&](const std::string& text) { wanted.jobs = parse_number(text, "--jobs", 1U, 1024U); });
  add_name(app, "--cluster", wanted.cluster, "ADDRESS", "Run each on a CPU of that Ray cluster");
  add_name(app, "--output,-o", wanted.folder, "DIR",
           "Where the results go (default: a new folder in clew-out)");
  app.add_flag("--allow-incomplete", into.allows_incomplete,
               "Exit with 0 if targets are cut short, and none has a finding");
  add_json_flag(app);
}

} // namespace clew
