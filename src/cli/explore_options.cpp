#include "cli/option_parts.h"

namespace clew {
namespace {

using Words = std::span<const std::string>;

void add_arguments(Words values, Invocation& into) {
  constexpr size_t most_arguments = 64;
  const size_t least = parse_number<size_t>(values[0], "--sym-args", 0, most_arguments),
               most = parse_number(values[1], "--sym-args", least, most_arguments);
  std::vector<Input>& arguments = into.launch.arguments;
  into.exploring.argument_ranges.push_back({arguments.size(), least, most});
  arguments.insert(arguments.end(), most, {.bound = parse_bound(values[2])});
}

void add_files(Words values, Invocation& into) {
  for (char name = 'A', end = 'A' + parse_number(values[0], "--sym-files", 1, 26); name < end; ++name)
    into.launch.files.push_back({{name}, {.bound = parse_bound(values[1])}});
}

constexpr struct {
  std::string_view name, values, help;
  int count;
  void (*apply)(Words, Invocation&);
} klee_options[] = {
    {"--sym-arg", "N", "A further argument of up to N bytes", 1,
     [](Words values, Invocation& into) {
       into.launch.arguments.push_back({.bound = parse_bound(values[0])});
     }},
    {"--sym-args", "MIN MAX N", "From MIN to MAX such arguments", 3, add_arguments},
    {"--sym-stdin", "N", "The same as --stdin", 1,
     [](Words values, Invocation& into) { into.launch.standard_input.bound = parse_bound(values[0]); }},
    {"--sym-files", "COUNT N", "Files A, B and so on, of up to N bytes each", 2, add_files}};

constexpr std::array<std::string_view, 3> check_names = {"leaks", "uninitialized", "float-division"};

void add_check(const std::string& name, Checks& checks) {
  if (std::ranges::count(check_names, name) == 0)
    throw UserError("--check is leaks, uninitialized or float-division, not \"{}\"{}", escaped(name),
                    name == "signed-overflow" ? "; for that, build with -fsanitize=signed-integer-overflow"
                                              : "");
  (name == "leaks"           ? checks.leaks
   : name == "uninitialized" ? checks.uninitialized
                             : checks.float_division) = true;
}

} // namespace

size_t take_klee_option(Words words, Invocation& into) {
  for (const auto& option : klee_options) {
    if (words[0] != option.name && words[0] != option.name.substr(1)) continue;
    if (words.size() <= static_cast<size_t>(option.count))
      throw UserError("{} takes {}", option.name, option.values);
    option.apply(words.subspan(1, option.count), into);
    into.writes_ktests = true;
    return 1 + option.count;
  }
  return 0;
}

void add_explore_options(CLI::App& app, Invocation& into) {
  ExploreOptions& wanted = into.exploring;
  app.option_defaults()->group("KLEE's spelling (also among the program's arguments)");
  for (const auto& option : klee_options)
    app.add_option(
           std::string(option.name),
           [&](CLI::results_t words) {
             words.emplace(words.begin(), option.name);
             return take_klee_option(words, into) == words.size();
           },
           std::string(option.help))
        ->type_name(std::string(option.values))
        ->type_size(option.count)
        ->allow_extra_args(false)
        ->trigger_on_parse();

  app.option_defaults()->group("Tests and bugs");
  suggest(*add_repeatable(app, "--check", "NAME", "Also look for leaks, uninitialized or float-division",
                          [&](const std::string& name) { add_check(name, wanted.checks); }),
          check_names);
  app.add_flag("--all-paths", wanted.all_paths,
               "Make a test for every path, not only for those that cover something new");
  app.add_flag("--stop-at-bug", wanted.stops_at_bug, "Stop at the first new bug");
  add_repeatable(app, "--end", "PLACE", "Paths end there", append_to(wanted.end_places));
  add_repeatable(app, "--seeds", "PATH", "Start from this input or .ktest file, or from a folder of them",
                 append_to(wanted.seeds));
  app.add_flag("--only-seeds", wanted.only_seeds, "Run and check the seeds, and do not search");
  app.add_option("--sync", wanted.sync_folder,
                 "Trade inputs with the AFL++ fuzzers whose output folder this is")
      ->type_name("DIR");

  app.option_defaults()->group("Output");
  app.add_flag_callback(
      "--no-tests", [&] { wanted.keeps_tests = false; }, "Write no tests");
  app.add_flag("--ktest", into.writes_ktests, "Write each test as a .ktest file too");
  app.add_flag("--allow-incomplete", into.allows_incomplete,
               "Exit with 0 if the search is cut short and has found no bug");
}

} // namespace clew
