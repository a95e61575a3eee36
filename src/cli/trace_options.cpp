#include "cli/option_parts.h"

namespace clew {
namespace {

void add_inputs_option(CLI::App& app, std::vector<std::string>& inputs) {
  add_repeatable(app, "--inputs", "PATH",
                 "Run this file, or each in this folder: in place of the argument @@, or as standard input",
                 append_to(inputs));
}

void add_page_option(CLI::App& app, Invocation& into) {
  app.option_defaults()->group("Output");
  app.add_option("--html", into.page, "Write a page with the runs side by side")->type_name("FILE");
  app.add_flag("--allow-incomplete", into.allows_incomplete,
               "Exit with 0 if it is cut short and has found nothing");
}

} // namespace

void add_trace_options(CLI::App& app, Invocation& into) {
  TraceOptions& wanted = into.tracing;
  app.option_defaults()->group("What to record (default: everything)");
  add_repeatable(app, "--module", "NAME", "Only the code of this program or library",
                 append_to(wanted.modules));
  add_repeatable(app, "--range", "RANGE", "Only the code at ADDR+SIZE or FIRST-LAST",
                 [&](const std::string& text) { wanted.ranges.push_back(parse_range(text)); });
  app.add_option("--function", wanted.function, "Only the calls of this function")->type_name("PLACE");
  app.add_flag("--split", wanted.splits, "Write a file for each of those calls");
  add_inputs_option(app, wanted.inputs);
  app.option_defaults()->group("Output");
  add_choice(app, "--format", {std::begin(trace_format_names), std::end(trace_format_names)},
             "{} (default: instrace)",
             [&](size_t index) { wanted.format = static_cast<TraceFormat>(index); });
  app.add_option("--output,-o", wanted.output,
                 "The trace, or - to print it; a folder for several inputs (default: PROGRAM.FORMAT)")
      ->type_name("PATH");
  app.add_option("--reduce", wanted.reduced, "Write no trace, and copy the inputs that add coverage there")
      ->type_name("DIR");
  app.add_flag("--allow-incomplete", into.allows_incomplete, "Exit with 0 if the trace is cut short");
}

void add_stability_options(CLI::App& app, Invocation& into) {
  StabilityOptions& wanted = into.stabilising;
  app.option_defaults()->group("What to compare");
  app.add_option("--function", wanted.function,
                 "The calls of this function (default: a libFuzzer target, or whole runs)")
      ->type_name("PLACE");
  add_inputs_option(app, wanted.inputs);
  add_repeatable(app, "--module", "NAME",
                 "Count only this module's branches (default: all but the C and C++ libraries)",
                 append_to(wanted.modules));
  add_repeatable(app, "--runs", "N", "Calls in one process, and also processes (default: 12)",
                 [&](const std::string& text) { wanted.runs = parse_number(text, "--runs", 2U, 10'000U); });
  app.option_defaults()->group("Fixes to try");
  add_repeatable(
      app, "--pin", "SOURCE",
      "Make SOURCE give the same in every run: a call such as rand, or random, time, uninitialized, "
      "thread or environment",
      append_to(wanted.fixes.pins));
  add_repeatable(app, "--reset", "PLACE[:SIZE]", "This variable gets its first value again before each call",
                 append_to(wanted.fixes.resets));
  add_repeatable(app, "--warm-up", "N", "The first N calls do not count", [&](const std::string& text) {
    wanted.fixes.warm_up = parse_number(text, "--warm-up", 0U, 10'000U);
  });
  add_page_option(app, into);
}

void add_compare_options(CLI::App& app, Invocation& into) {
  CompareOptions& wanted = into.comparing;
  app.add_option("TRACE", wanted.traces, "DynamoRIO's instrace text, or a compact trace")
      ->required()
      ->type_name("");
  app.option_defaults()->group("Calls (default: whole traces)");
  add_repeatable(app, "--start", "ADDR", "Where each call begins, in the first trace",
                 [&](const std::string& text) { wanted.start = parse_address(text); });
  add_repeatable(app, "--end", "ADDR", "Its last instruction (default: where it returns)",
                 [&](const std::string& text) { wanted.end = parse_address(text); });
  add_page_option(app, into);
  app.add_option("--output,-o", wanted.output, "Write each call to a file in this folder")->type_name("DIR");
}

} // namespace clew
