// What `solve` looks for, and what its answers are to be like.
#include "cli/option_parts.h"

namespace clew {
namespace {

void add_condition_options(CLI::App& app, Goals& goals) {
  add_repeatable(app, "--check-condition-at", "PLACE:EXPR",
                 "EXPR is true at PLACE, as in 'f+9:R_EAX == 42:reg32_t'",
                 [&](const std::string& text) { goals.conditions.push_back(parse_condition_goal(text)); });
  app.add_flag_callback(
      "--finish-on-nonfalse-cond",
      [&] {
        if (goals.conditions.empty()) throw UserError("--finish-on-nonfalse-cond needs --check-condition-at");
        if (goals.answers > 1 || goals.asks_if_unique)
          throw UserError(
              "--finish-on-nonfalse-cond stops at the first answer, so it excludes --answers and --unique");
      },
      "Stop at the first input that makes a condition true");
  const auto target_by = [&goals](TargetGoal (*parse)(std::string_view)) {
    return [&goals, parse](const std::string& text) {
      if (goals.target) throw UserError("there can be only one target string");
      goals.target = parse(text);
    };
  };
  add_repeatable(app, "--target-string", "BASE=TEXT",
                 "Memory at an address, a symbol or a %register comes to hold TEXT", target_by(parse_target));
  add_repeatable(app, "--target-string-file", "BASE=FILE", "The same with the bytes of a file",
                 target_by(read_target));
  app.add_flag_callback(
      "--target-no-prune", [&] { goals.may_prune = false; },
      "Do not begin with the paths that store only the wanted bytes there");
}

} // namespace

void add_goal_options(CLI::App& app, Goals& goals) {
  app.option_defaults()->group(
      "Goals (a PLACE is a symbol, symbol+offset, file.c:line, module+offset or an address)");
  add_repeatable(app, "--find-output", "TEXT", "Standard output or error comes to contain TEXT",
                 append_to(goals.find_output));
  add_repeatable(app, "--find", "PLACE", "Execution reaches PLACE", append_to(goals.find_places));
  add_repeatable(app, "--find-exit", "CODE", "The program exits with status CODE",
                 [&](const std::string& text) {
                   goals.find_exit = parse_number(text, "--find-exit", -128, 255) & 0xff;
                 });
  app.add_flag("--find-crash", goals.find_crash, "A signal kills the program");
  add_repeatable(app, "--find-return", "VALUE", "The function of --call returns VALUE, such as 1, u8:1 or !0",
                 [&](const std::string& text) { goals.find_return = parse_return_goal(text); });
  add_condition_options(app, goals);
  add_repeatable(app, "--avoid-output", "TEXT", "Give up a path that prints TEXT",
                 append_to(goals.avoid_output));
  add_repeatable(app, "--avoid", "PLACE", "Give up a path that reaches PLACE", append_to(goals.avoid_places));
  add_repeatable(app, "--end", "PLACE", "Paths end there", append_to(goals.end_places));
}

void add_shape_options(CLI::App& app, Goals& goals) {
  const auto shape = [&goals]() -> InputShape& {
    return (goals.shapes.empty() ? goals.shapes.emplace_back() : goals.shapes.back()).shape;
  };
  add_repeatable(app, "--prefix", "TEXT", "The input starts with TEXT",
                 [shape](const std::string& text) { shape().prefix = parse_text(text); });
  add_repeatable(app, "--suffix", "TEXT", "The input ends with TEXT",
                 [shape](const std::string& text) { shape().suffix = parse_text(text); });
  add_repeatable(app, "--alphabet", "SET",
                 "The bytes that the rest may have, such as print, hex or 'a-z0-9_'",
                 [shape](const std::string& text) {
                   shape().alphabet = shape().alphabet.value_or(0) | parse_alphabet(text);
                 });
  add_repeatable(app, "--shape", "INPUT",
                 "The next --prefix, --suffix and --alphabet are for this input only: stdin, arg1, env:NAME, "
                 "file:PATH, param1, ...",
                 [&](const std::string& input) { goals.shapes.push_back({input}); });
}

void add_answer_options(CLI::App& app, Goals& goals) {
  app.option_defaults()->group("Answers");
  add_shape_options(app, goals);
  add_repeatable(app, "--answers", "N", "Find up to N different answers", [&](const std::string& text) {
    goals.answers = parse_number(text, "--answers", 1U, 10'000U);
  });
  app.add_flag("--unique", goals.asks_if_unique, "Say whether the answer is the only one");
}

void add_inversion_options(CLI::App& app, InversionOptions& options) {
  app.option_defaults()->group("Chains of decoders (optional hints)");
  add_repeatable(app, "--stage", "PLACE", "A decoder or the final comparison starts here",
                 append_to(options.stages));
  add_repeatable(app, "--sample", "FILE", "An input that passes through the decoders",
                 [&](const std::string& path) { options.sample = Blob::of_file(path)->text(); });
  add_repeatable(app, "--stage-graph", "FILE",
                 "Draw the buffers and decoders: SVG if FILE ends in .svg, else DOT",
                 [&](const std::string& path) { options.graph_file = path; });
}

} // namespace clew
