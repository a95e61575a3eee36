// What is run, where it starts, and within which limits.
#include "cli/vm_options.h"

namespace clew {
namespace {

void add_start_options(CLI::App& app, Invocation& into) {
  Launch& launch = into.launch;
  app.option_defaults()->group("Starting elsewhere");
  app.add_option("--call", launch.call, "Call this function, of a program or a shared library")
      ->type_name("PLACE");
  add_repeatable(
      app, "--param", "SPEC",
      "The next parameter of --call: a number, @int, @i8 to @u64, @sym:N (a string), @buf:N, @len, @out:N, "
      "@str:TEXT, @hex:BYTES or @at:PLACE",
      [&](const std::string& text) { launch.parameters.push_back(parse_parameter(text)); });
  app.add_option("--start", launch.start,
                 "Run concretely up to PLACE first; the call, symbolic memory and goals begin there")
      ->type_name("PLACE");
  add_repeatable(app, "--skip", "PLACE", "The function at PLACE does nothing, and returns 0",
                 [&](const std::string& place) { launch.skipped.push_back({place}); });
  add_repeatable(app, "--return", "PLACE=VALUE",
                 "The function at PLACE only returns VALUE: a number, or an input such as @int",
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
  add("--entry", "ADDR", "Where the image is entered; odd for Thumb code",
      [](Board& board, const std::string& text) { board.entry = parse_address(text); });
  add("--ram", "RANGE", "Further RAM",
      [](Board& board, const std::string& text) { board.ram.push_back(parse_range(text)); });
  add("--device", "RANGE", "Each read there is an input, and writes are accepted",
      [](Board& board, const std::string& text) { board.devices.push_back(parse_range(text)); });
  add("--console", "ADDR", "A byte that is written there is output",
      [](Board& board, const std::string& text) { board.console = parse_address(text); });
}

} // namespace

void add_launch_options(CLI::App& app, Invocation& into) {
  if (into.launch.guest) {
    add_guest_options(app, into);
  } else {
    app.add_option("PROGRAM", into.launch.program,
                   "An ELF program or library, or firmware; its arguments follow --")
        ->required()
        ->type_name("");
    app.add_flag("--no-libs", into.launch.no_libs, "Load no libraries: stand-ins serve the imports")
        ->group("Sandbox");
  }
  app.option_defaults()->group("Sandbox");
  app.add_option("--argv0", into.launch.name, "The program's argv[0] (default: PROGRAM)")->type_name("NAME");
  add_repeatable(app, "--env", "NAME=VALUE", "An environment variable for the program, which inherits none",
                 [&](const std::string& text) { into.launch.environment.push_back(parse_variable(text)); });
  add_repeatable(app, "--seed", "N", "Fixes the clock, random bytes and the search's choices (default: 0)",
                 [&](const std::string& text) {
                   into.launch.seed = into.options.search.seed =
                       parse_number(text, "--seed", uint64_t{0}, ~uint64_t{0});
                 });
  add_start_options(app, into);
  if (!into.launch.guest) add_board_options(app, into.launch.board);
}

void add_limit_options(CLI::App& app, Limits& limits) {
  add_repeatable(
      app, "--timeout", "SECONDS", "Stop after this long (default: never)",
      [&](const std::string& text) { limits.seconds = parse_number(text, "--timeout", 0.001, 1e9); });
  add_repeatable(app, "--max-memory", "SIZE",
                 "Use no more than this, such as 2G (default: half the machine's)",
                 [&](const std::string& text) {
                   limits.memory = parse_size(text);
                   if (*limits.memory < 32 << 20)
                     throw UserError("--max-memory must be at least 32M, not {}", escaped(text));
                 });
}

void add_common_options(CLI::App& app, Invocation& into) {
  EngineOptions& options = into.options;
  app.option_defaults()->group("Sandbox");
  app.add_option("--sysroot", into.launch.sysroot,
                 "Where the program's libraries are, such as /usr/aarch64-linux-gnu")
      ->type_name("DIR");
  add_repeatable(app, "--mount", "HOST[:GUEST]",
                 "A file or folder that the program may read, and the path at which it sees it",
                 [&](const std::string& text) { into.launch.mounts.push_back(parse_mount(text)); });
  app.option_defaults()->group("Limits");
  add_limit_options(app, options.limits);
  add_repeatable(app, "--jobs,-j", "N", "Workers (default: one for each core)", [&](const std::string& text) {
    options.search.jobs = parse_number(text, "--jobs", 1U, 1024U);
  });
  app.option_defaults()->group("Engine");
  app.add_flag_callback(
      "--no-jit", [&] { options.jit = false; }, "Only interpret, and compile no machine code");
  app.add_flag_callback(
      "--no-summaries", [&] { options.summaries = false; },
      "Run the C library's own code on symbolic data too");
  app.add_flag_callback(
      "--no-merge", [&] { options.search.merges = false; },
      "Follow each path alone: no merging, pruning or loop summaries");
  app.add_flag_callback(
      "--no-cache", [&] { options.cache_folder.clear(); }, "Neither read nor write translated code on disk");
  add_json_flag(app);
}

} // namespace clew
