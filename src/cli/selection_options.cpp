#include "base/files.h"
#include "cli/option_parts.h"

namespace clew {
namespace {

ForkLimit parse_fork_limit(const std::string& text) {
  const size_t split = text.rfind('=');
  return {split == std::string::npos ? "" : text.substr(0, split),
          parse_number(text.substr(split + 1), "--fork-limit", 0U, 1'000'000'000U)};
}

} // namespace

void add_selection_options(CLI::App& app, Launch& launch, Selection& selection) {
  app.option_defaults()->group(
      "Selecting paths (CODE is a function, a source file, a module or 0xFIRST-0xLAST)");
  add_repeatable(app, "--unit", "CODE", "Only CODE forks", append_to(selection.units));
  suggest(*add_repeatable(app, "--consistency", "MODEL",
                          "How true paths stay to the real environment, strictest first: sc-ce, sc-ue, sc-se "
                          "(default), lc, rc-oc or rc-cc",
                          [&](const std::string& name) { selection.consistency = parse_consistency(name); }),
          consistency_names);
  add_repeatable(app, "--contract", "TEXT", "What a function may also do, as in 'poll_sensor: returns -1..9'",
                 [&](const std::string& text) {
                   std::ranges::move(parse_contracts(text, "--contract"),
                                     std::back_inserter(selection.contracts));
                 });
  add_repeatable(
      app, "--contracts", "FILE", "A file with a contract on each line", [&](const std::string& path) {
        std::ranges::move(parse_contracts(read_file(path), path), std::back_inserter(selection.contracts));
      });
  app.add_flag_callback(
      "--no-built-in-contracts", [&] { selection.has_built_in_contracts = false; },
      "Leave out the contracts of the C library");
  add_repeatable(app, "--max-injections", "N", "How many calls on a path contracts may change (default: 2)",
                 [&](const std::string& text) {
                   selection.most_injections = parse_number(text, "--max-injections", 0U, 1000U);
                 });
  add_repeatable(app, "--stdin-file", "FILE", "Standard input is this sample, and is not symbolic",
                 [&](const std::string& path) { launch.standard_input.bytes = read_file(path); });
  add_repeatable(app, "--symbolic", "VARIABLE",
                 "VARIABLE becomes symbolic at the start, as in config or '*request'",
                 append_to(selection.variables));
  add_repeatable(app, "--touch", "OBJECT", "Only paths that access this variable, or PLACE+SIZE, count",
                 append_to(selection.touched));
  add_repeatable(app, "--influence", "INPUT", "Only branches on this input fork: param1, arg2, stdin, ...",
                 append_to(selection.influences));
  add_repeatable(app, "--fork-limit", "CODE=N",
                 "Each place in CODE forks at most N times; just N for all code",
                 [&](const std::string& text) { selection.fork_limits.push_back(parse_fork_limit(text)); });
  add_repeatable(app, "--kill-polling", "N", "End a path after N rounds of a loop that change nothing",
                 [&](const std::string& text) {
                   selection.polling_rounds = parse_number(text, "--kill-polling", 1U, 1'000'000U);
                 });
  add_plugin_option(app, selection);
}

void add_plugin_option(CLI::App& app, Selection& selection) {
  add_repeatable(app, "--plugin", "FILE[,ARGUMENT]", "Load a plugin, which runs with your rights",
                 [&](const std::string& text) { selection.plugins.push_back(load_plugin(text)); });
}

} // namespace clew
