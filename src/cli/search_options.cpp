// The symbolic input of a search, and how it is searched.
#include "cli/option_parts.h"

namespace clew {
namespace {

void add_solver_options(CLI::App& app, SolverOptions& solver) {
  add_choice(app, "--no-link",
             {"slicing", "caches", "value-sets", "algebra", "numeric-search", "bit-blaster"},
             "Skip a link of the solver: {}", [&](size_t index) {
               *std::array{&solver.slicing, &solver.caches,         &solver.value_sets,
                           &solver.algebra, &solver.numeric_search, &solver.bit_blaster}[index] = false;
             });
  app.add_option("--solver", solver.command,
                 "An SMT-LIB solver to ask whatever needs a search, such as 'cvc5 --lang smt2'")
      ->type_name("COMMAND")
      ->check([](const std::string& command) { return command.empty() ? "the command is empty" : ""; });
  app.add_flag("--cross-check", solver.cross_check,
               "Ask Z3 or --solver every query too, and fail if it disagrees");
}

} // namespace

void add_input_options(CLI::App& app, Invocation& into, std::string_view by_default) {
  app.option_defaults()->group(fmt::format(
      "Symbolic input (also @sym:N as an argument or a variable's value; default: {})", by_default));
  add_repeatable(app, "--stdin", "N", "Standard input, of up to N bytes",
                 [&](const std::string& text) { into.launch.standard_input.bound = parse_bound(text); });
  add_repeatable(app, "--file", "PATH:N", "A file of up to N bytes",
                 [&](const std::string& text) { into.launch.files.push_back(parse_symbolic_file(text)); });
  add_repeatable(app, "--connection", "N", "What a TCP or Unix socket's first peer sends, up to N bytes",
                 [&](const std::string& text) { into.launch.connection = {.bound = parse_bound(text)}; });
  add_repeatable(
      app, "--datagram", "N", "A datagram of up to N bytes; repeat it for more",
      [&](const std::string& text) { into.launch.datagrams.push_back({.bound = parse_bound(text)}); });
  add_repeatable(app, "--symbolic-region", "ADDR+N",
                 "N bytes of memory at an address, a symbol or a %register",
                 [&](const std::string& text) { into.launch.memory.push_back(parse_region(text)); });
}

void add_search_options(CLI::App& app, Invocation& into) {
  add_input_options(app, into,
                    into.launch.guest ? "what the guest marks, or else --stdin 64" : "--stdin 4096");
  app.option_defaults()->group("Output");
  app.add_option("--output,-o", into.output_folder,
                 "Where the results go (default: a new folder in clew-out)")
      ->type_name("DIR");
  add_long_run_options(app, into.long_run);
  app.option_defaults()->group("Engine");
  SearchOptions& search = into.options.search;
  add_choice(app, "--strategy", {"fair", "dfs", "bfs", "random-path"},
             "Which path runs next: {} (default: fair)",
             [&](size_t index) { search.strategy = static_cast<StrategyKind>(index); });
  add_choice(app, "--no-lane",
             {"merging", "pruning", "new-values", "directed", "repeating", "each-input", "guessing"},
             "Leave out one of the ways to tame many paths: {}",
             [&](size_t index) { search.closed_lanes |= 1U << index; });
  add_solver_options(app, into.options.solver);
  app.add_option("--dump-queries", into.options.solver.slow_query_folder,
                 "Write slow queries there, as SMT-LIB")
      ->type_name("DIR");
  app.add_option("--dump-conflicts", into.options.solver.slow_query_conflicts,
                 "A query is slow from so many conflicts (default: 10000)")
      ->type_name("N");
}

} // namespace clew
