#include "cli/options.h"

#include "base/text.h"
#include "cli/fuzzball.h"
#include "cli/option_parts.h"
#include "cli/vm_options.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace clew {
namespace {

using Command = Invocation::Command;
void add_common_options(CLI::App& app, Invocation& into) {
  EngineOptions& options = into.options;
  app.option_defaults()->group("Sandbox");
  app.add_option("--sysroot", into.launch.sysroot, "Where the program's libraries are")->type_name("DIR");
  add_repeatable(app, "--mount", "HOST[:GUEST]", "A file or folder that the program may read",
                 [&](const std::string& text) { into.launch.mounts.push_back(parse_mount(text)); });
  app.option_defaults()->group("Limits");
  add_limit_options(app, options.limits);
  add_repeatable(app, "--jobs,-j", "N", "Workers (default: one for each core)", [&](const std::string& text) {
    options.search.jobs = parse_number(text, "--jobs", 1U, 1024U);
  });
  app.option_defaults()->group("Engine");
  app.add_flag_callback(
      "--no-jit", [&] { options.jit = false; }, "Only interpret");
  app.add_flag_callback(
      "--no-summaries", [&] { options.summaries = false; },
      "Run the C library's own code on symbolic data too");
  app.add_flag_callback(
      "--no-merge", [&] { options.search.merges = false; }, "Follow each path alone");
  app.add_flag_callback(
      "--no-cache", [&] { options.cache_folder.clear(); }, "Neither read nor write translated code on disk");
  app.option_defaults()->group("Output");
  app.add_flag("--json")->description("Print one JSON object and nothing else");
}

void add_start_options(CLI::App& app, Invocation& into) {
  Launch& launch = into.launch;
  app.option_defaults()->group("Starting elsewhere");
  app.add_option("--call", launch.call, "Call this function, of a program or a shared library")
      ->type_name("PLACE");
  add_repeatable(app, "--param", "SPEC",
                 "Its next parameter: a number, @int, @i8 to @u64, @sym:N (a string), @buf:N, @len, @out:N, "
                 "@str:TEXT, @hex:BYTES or @at:PLACE",
                 [&](const std::string& text) { launch.parameters.push_back(parse_parameter(text)); });
  app.add_option("--start", launch.start,
                 "Run up to there first; the call, symbolic memory and goals begin there")
      ->type_name("PLACE");
  add_repeatable(app, "--skip", "PLACE", "That function does nothing, and returns 0",
                 [&](const std::string& place) { launch.skipped.push_back({place}); });
  add_repeatable(app, "--return", "PLACE=VALUE",
                 "That function only returns a number, or an input such as @int",
                 [&](const std::string& text) { launch.skipped.push_back(parse_return(text)); });
  add_repeatable(app, "--image-base", "ADDR",
                 "Read and print addresses as a disassembler with this base does",
                 [&](const std::string& text) { launch.image_base = parse_address(text); });
  add_repeatable(app, "--symbols", "FILE", "Names from nm, from Ghidra's CSV export or from IDA's map",
                 append_to(into.symbol_files));
}

void add_board_options(CLI::App& app, std::optional<Board>& given) {
  app.option_defaults()->group("Firmware (a RANGE is ADDR+SIZE or FIRST-LAST)");
  const auto add = [&](const std::string& name, const std::string& value_name, const std::string& help,
                       void (*apply)(Board&, const std::string&)) {
    add_repeatable(app, name, value_name, help, [&given, apply](const std::string& text) {
      apply(given ? *given : given.emplace(), text);
    });
  };
  add("--arch", "NAME",
      "The program is firmware for cortex-m, cortex-m0, arm, aarch64, mips, riscv64, x86_64 or another "
      "architecture",
      [](Board& board, const std::string& text) { board.arch = text; });
  add("--base", "ADDR", "Where a raw image lies",
      [](Board& board, const std::string& text) { board.base = parse_address(text); });
  add("--entry", "ADDR", "Where it is entered; odd for Thumb code",
      [](Board& board, const std::string& text) { board.entry = parse_address(text); });
  add("--ram", "RANGE", "Further RAM",
      [](Board& board, const std::string& text) { board.ram.push_back(parse_range(text)); });
  add("--device", "RANGE", "Each read there is an input, and writes are accepted",
      [](Board& board, const std::string& text) { board.devices.push_back(parse_range(text)); });
  add("--console", "ADDR", "A byte that is written there is output",
      [](Board& board, const std::string& text) { board.console = parse_address(text); });
}

void add_launch_options(CLI::App& app, Invocation& into) {
  if (into.launch.guest) {
    add_guest_options(app, into);
  } else {
    app.add_option("PROGRAM", into.launch.program,
                   "An ELF program or library, or firmware; its arguments follow --")
        ->required()
        ->type_name("")
        ->group("Positionals");
    app.add_flag("--no-libs", into.launch.no_libs, "Load no libraries: stand-ins serve the imports")
        ->group("Sandbox");
  }
  app.option_defaults()->group("Sandbox");
  app.add_option("--argv0", into.launch.name, "The program's argv[0] (default: PROGRAM)")->type_name("NAME");
  add_repeatable(app, "--env", "NAME=VALUE", "A variable for the program, which inherits none",
                 [&](const std::string& text) { into.launch.environment.push_back(parse_variable(text)); });
  add_repeatable(app, "--seed", "N", "Fixes the clock, random bytes and the search's choices (default: 0)",
                 [&](const std::string& text) {
                   into.launch.seed = into.options.search.seed =
                       parse_number(text, "--seed", uint64_t{0}, ~uint64_t{0});
                 });
  add_start_options(app, into);
  if (!into.launch.guest) add_board_options(app, into.launch.board);
}

void add_shape_options(CLI::App& app, Goals& goals) {
  const auto shape = [&goals]() -> InputShape& {
    return (goals.shapes.empty() ? goals.shapes.emplace_back() : goals.shapes.back()).shape;
  };
  add_repeatable(app, "--prefix", "TEXT", "The input starts so",
                 [shape](const std::string& text) { shape().prefix = parse_text(text); });
  add_repeatable(app, "--suffix", "TEXT", "It ends so",
                 [shape](const std::string& text) { shape().suffix = parse_text(text); });
  add_repeatable(app, "--alphabet", "SET", "What lies between them, such as print, hex or 'a-z0-9_'",
                 [shape](const std::string& text) {
                   shape().alphabet = shape().alphabet.value_or(0) | parse_alphabet(text);
                 });
  add_repeatable(app, "--shape", "INPUT",
                 "Those three now mean only this input: stdin, arg1, env:NAME, file:PATH, param1, ...",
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

void add_inversion_options(CLI::App& app, InversionOptions& options, std::vector<std::string>& files) {
  app.option_defaults()->group("Chains of decoders (found without these)");
  add_repeatable(app, "--stage", "PLACE", "A decoder or the final comparison starts here",
                 append_to(options.stages));
  add_repeatable(
      app, "--sample", "FILE", "An input that passes through the decoders",
      [&](const std::string& path) { options.sample = Blob::of_file(files.emplace_back(path))->text(); });
  add_repeatable(app, "--stage-graph", "FILE",
                 "Draw the buffers and decoders: SVG if FILE ends in .svg, else DOT",
                 [&](const std::string& path) { options.graph_file = path; });
}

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
  add_long_run_options(app, into.long_run);
  app.option_defaults()->group("Engine");
  add_repeatable(
      app, "--strategy", "NAME", "fair (default), dfs, bfs or random-path", [&](const std::string& name) {
        const std::array names = {"fair", "dfs", "bfs", "random-path"};
        const auto found = std::ranges::find(names, name);
        if (found == names.end())
          throw UserError("--strategy is fair, dfs, bfs or random-path, not \"{}\"", escaped(name));
        into.options.search.strategy = static_cast<StrategyKind>(found - names.begin());
      });
  add_repeatable(
      app, "--no-lane", "NAME", "Leave a lane closed: merging, pruning, new-values, directed or each-input",
      [&](const std::string& name) {
        const std::array names = {"merging", "pruning", "new-values", "directed", "each-input"};
        const auto found = std::ranges::find(names, name);
        if (found == names.end())
          throw UserError("--no-lane is merging, pruning, new-values, directed or each-input, not \"{}\"",
                          escaped(name));
        into.options.search.closed_lanes |= 1U << (found - names.begin());
      });
  SolverOptions& solver = into.options.solver;
  add_repeatable(
      app, "--no-link", "NAME",
      "Skip a link of the solver: slicing, caches, value-sets, algebra, numeric-search or bit-blaster",
      [&](const std::string& name) {
        const std::map<std::string, bool*> links = {{"slicing", &solver.slicing},
                                                    {"caches", &solver.caches},
                                                    {"value-sets", &solver.value_sets},
                                                    {"algebra", &solver.algebra},
                                                    {"numeric-search", &solver.numeric_search},
                                                    {"bit-blaster", &solver.bit_blaster}};
        if (!links.contains(name))
          throw UserError("the solver has no link \"{}\"; see --help", escaped(name));
        *links.at(name) = false;
      });
  app.add_option("--solver", solver.command,
                 "An SMT-LIB solver to ask whatever needs a search, such as 'cvc5 --lang smt2'")
      ->type_name("COMMAND")
      ->check([](const std::string& command) { return command.empty() ? "the command is empty" : ""; });
  app.add_flag("--cross-check", solver.cross_check,
               "Ask Z3 or --solver every query too, and fail if it disagrees");
  app.option_defaults()->group("Output");
  app.add_option("--dump-queries", solver.slow_query_folder, "Write slow queries there, as SMT-LIB")
      ->type_name("DIR");
  app.add_option("--dump-conflicts", solver.slow_query_conflicts,
                 "A query is slow from so many conflicts (default 10000)")
      ->type_name("N");
  app.add_option("--output,-o", into.output_folder,
                 "Where the results go (default: a new folder in clew-out)")
      ->type_name("DIR");
}

void add_condition_options(CLI::App& app, Goals& goals, std::vector<std::string>& files) {
  add_repeatable(app, "--check-condition-at", "PLACE:EXPR",
                 "That is true there, as in 'f+9:R_EAX == 42:reg32_t'",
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
                 [&files, set = target_by(read_target)](const std::string& text) {
                   set(text);
                   files.push_back(text.substr(text.find('=') + 1));
                 });
  app.add_flag_callback(
      "--target-no-prune", [&] { goals.may_prune = false; },
      "Do not begin with the paths that store only the wanted bytes there");
}

void add_goal_options(CLI::App& app, Goals& goals, std::vector<std::string>& files) {
  app.option_defaults()->group(
      "Goals (a PLACE is a symbol, symbol+offset, file.c:line, module+offset or an address)");
  add_repeatable(app, "--find-output", "TEXT", "Standard output or error comes to contain TEXT",
                 append_to(goals.find_output));
  add_repeatable(app, "--find", "PLACE", "Execution comes there", append_to(goals.find_places));
  add_repeatable(app, "--find-exit", "CODE", "The program exits with that status",
                 [&](const std::string& text) {
                   goals.find_exit = parse_number(text, "--find-exit", -128, 255) & 0xff;
                 });
  app.add_flag("--find-crash", goals.find_crash, "A signal kills the program");
  add_repeatable(app, "--find-return", "VALUE", "The called function returns that, such as 1, u8:1 or !0",
                 [&](const std::string& text) { goals.find_return = parse_return_goal(text); });
  add_condition_options(app, goals, files);
  add_repeatable(app, "--avoid-output", "TEXT", "Give up a path that prints TEXT",
                 append_to(goals.avoid_output));
  add_repeatable(app, "--avoid", "PLACE", "Give up a path that comes there", append_to(goals.avoid_places));
  add_repeatable(app, "--end", "PLACE", "Paths end there", append_to(goals.end_places));
}

std::vector<std::pair<std::string, std::string>> spellings_of(const CLI::App& app) {
  std::vector<std::pair<std::string, std::string>> spellings;
  for (const CLI::App* command : app.get_subcommands())
    for (const CLI::Option* option : command->get_options())
      for (const std::string& name : option->get_lnames())
        spellings.emplace_back(name, option->get_expected_max() == 0 ? "" : option->get_type_name());
  return spellings;
}

} // namespace

void add_limit_options(CLI::App& app, Limits& limits) {
  add_repeatable(app, "--timeout", "SECONDS", "Stop after this long", [&](const std::string& text) {
    limits.seconds = parse_number(text, "--timeout", 0.001, 1e9);
  });
  add_repeatable(app, "--max-memory", "SIZE",
                 "Use no more than this, such as 2G (default: half the machine's)",
                 [&](const std::string& text) {
                   limits.memory = parse_size(text);
                   if (*limits.memory < 32 << 20)
                     throw UserError("--max-memory must be at least 32M, not {}", escaped(text));
                 });
}

Invocation parse_command_line(std::span<const std::string> words) {
  if (!words.empty() && words[0] == "net")
    return {.command = Command::Net, .net_words = {words.begin() + 1, words.end()}};
  if (!words.empty() && words[0] == "fuzzball") {
    const auto translated = translate_fuzzball(words.subspan(1));
    return translated ? parse_command_line(*translated) : Invocation{.help = fuzzball_help()};
  }
  Invocation invocation{.options = {.frees_states = false, .cache_folder = default_cache_folder()},
                        .words = {words.begin(), words.end()}};
  const bool is_vm = !words.empty() && words[0] == "vm";
  if (is_vm) words = words.subspan(1), invocation.launch.guest.emplace();
  CLI::App app(is_vm ? vm_summary
                     : "Clew finds the input that makes a program do what you ask.\n\n  clew solve ./crackme "
                       "--find-output 'Access granted'\n",
               is_vm ? "clew vm" : "clew");
  app.set_version_flag("--version", fmt::format("clew {}", version()));
  app.get_formatter()->column_width(28);
  app.require_subcommand(0, 1);
  const auto add_command = [&](Command command, const std::string& name,
                               const std::string& help) -> CLI::App* {
    if (is_vm ? !suits_machine(command) : needs_machine(command)) return nullptr;
    CLI::App* added =
        app.add_subcommand(name, help)->callback([&invocation, command] { invocation.command = command; });
    return !words.empty() && words[0] == name ? added : nullptr;
  };
  if (CLI::App* snapshot =
          add_command(Command::Snapshot, "snapshot", "Boot a guest in QEMU and save it, or import one"))
    add_snapshot_options(*snapshot, invocation);
  if (CLI::App* solve = add_command(Command::Solve, "solve", "Find an input that reaches a goal")) {
    add_goal_options(*solve, invocation.goals, invocation.sample_files);
    add_search_options(*solve, invocation);
    add_selection_options(*solve, invocation.launch, invocation.goals.selection);
    add_answer_options(*solve, invocation.goals);
    add_inversion_options(*solve, invocation.goals.inversion, invocation.sample_files);
    add_launch_options(*solve, invocation);
    add_common_options(*solve, invocation);
    solve->add_option("--html", invocation.page, "Write a page with the answer and the code that it runs")
        ->type_name("FILE");
  }
  if (CLI::App* explore =
          add_command(Command::Explore, "explore", "Generate tests, find bugs and measure coverage")) {
    add_search_options(*explore, invocation);
    add_explore_options(*explore, invocation);
    add_selection_options(*explore, invocation.launch, invocation.exploring.selection);
    add_launch_options(*explore, invocation);
    add_common_options(*explore, invocation);
  }
  if (CLI::App* run = add_command(Command::Run, "run", "Run a program concretely, inside the sandbox")) {
    add_launch_options(*run, invocation);
    add_common_options(*run, invocation);
  }
  if (CLI::App* trace = add_command(Command::Trace, "trace", "Record instructions, calls or coverage")) {
    add_trace_options(*trace, invocation);
    add_launch_options(*trace, invocation);
    add_common_options(*trace, invocation);
  }
  if (CLI::App* stability =
          add_command(Command::Stability, "stability", "Explain why the same input takes different paths")) {
    add_stability_options(*stability, invocation);
    add_launch_options(*stability, invocation);
    add_common_options(*stability, invocation);
  }
  if (CLI::App* profile =
          add_command(Command::Profile, "profile", "Find the best and worst cost over all inputs")) {
    add_input_options(*profile, invocation, "none");
    add_shape_options(*profile, invocation.goals);
    add_profile_options(*profile, invocation);
    add_long_run_options(*profile, invocation.long_run);
    add_launch_options(*profile, invocation);
    add_common_options(*profile, invocation);
  }
  if (CLI::App* compare =
          add_command(Command::Compare, "compare", "Show where recorded traces or their calls part")) {
    add_compare_options(*compare, invocation);
    add_common_options(*compare, invocation);
  }
  for (CLI::App* studying :
       {add_command(Command::Driver, "driver", "Find bugs in a Linux driver, with no device"),
        add_command(Command::Reverse, "reverse", "Recover a driver's registers, I/O and C")})
    if (studying) add_driver_options(*studying, invocation);
  for (CLI::App* saved :
       {add_command(Command::Replay, "replay", "Run a saved input again"),
        add_command(Command::Explain, "explain", "Show the branches and input bytes that decided a result"),
        add_command(Command::Confirm, "confirm", "Run a saved input in QEMU")}) {
    if (!saved) continue;
    saved->add_option("RESULT", invocation.launch.program, "The folder of an answer or a bug")
        ->required()
        ->type_name("");
    add_common_options(*saved, invocation);
    if (saved->get_name() == "replay") add_plugin_option(*saved, invocation.goals.selection);
  }
  for (CLI::App* plain :
       {add_command(Command::Describe, "info", "List a snapshot's modules and processes"),
        add_command(Command::GuestFiles, "guest-files", "Write clew/guest.h and clew-guest to a folder")})
    if (plain) add_folder_options(*plain, invocation);
  if (!is_vm) {
    app.add_subcommand("vm", "Snapshot and analyse a whole machine");
    app.add_subcommand("net", "Verify a network's data plane");
    app.add_subcommand("cc", "Build a harness that was written for KLEE or libFuzzer");
    app.add_subcommand("fuzzball", "Solve, with FuzzBALL's spelling of the options");
  }
  if (CLI::App* batch = add_command(Command::Batch, "batch", "Run a list of searches, with a budget each"))
    add_batch_options(*batch, invocation);

  const auto separator = std::ranges::find(words, "--");
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(separator), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return {.help = app.help(), .spellings = spellings_of(app)};
  } catch (const CLI::CallForVersion&) {
    return {.help = app.version() + '\n'};
  } catch (const CLI::ExtrasError& error) {
    throw UserError("{}; see clew --help, and put the program's own arguments after --",
                    escaped(error.what()));
  } catch (const CLI::ParseError& error) {
    throw UserError("{}; see clew --help", escaped(error.what()));
  }
  if (invocation.command == Command::Help && is_vm)
    throw UserError(
        "give a command: snapshot, solve, explore, run, trace, profile, confirm, info or guest-files; "
        "see clew vm --help");
  if (invocation.command == Command::Help)
    throw UserError("give a command: solve, explore, run, replay, explain, trace, stability, compare, "
                    "profile, batch, vm, driver, reverse, net, cc or "
                    "fuzzball; see clew --help");
  if ((invocation.command == Command::Replay || invocation.command == Command::Explain) &&
      separator != words.end())
    throw UserError("a replay takes its arguments from the saved result");
  if (invocation.command == Command::Compare && separator != words.end())
    throw UserError("compare runs no program, so it takes no arguments after --");
  if (invocation.command == Command::Batch && separator != words.end())
    throw UserError("a batch takes the arguments of its programs from its list");
  const bool is_search = invocation.command == Command::Solve || invocation.command == Command::Explore ||
                         invocation.command == Command::Profile;
  for (auto rest = words.subspan(separator - words.begin() + (separator != words.end())); !rest.empty();) {
    const size_t taken = invocation.command == Command::Explore ? take_klee_option(rest, invocation) : 0;
    if (taken == 0) invocation.launch.arguments.push_back(is_search ? parse_input(rest[0]) : Input{rest[0]});
    rest = rest.subspan(std::max<size_t>(taken, 1));
  }
  if (is_vm) open_snapshot(invocation);
  for (const std::string& path : invocation.symbol_files)
    std::ranges::move(read_symbols(path, invocation.launch), std::back_inserter(invocation.launch.symbols));
  return invocation;
}

} // namespace clew
