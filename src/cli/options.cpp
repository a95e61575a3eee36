#include "cli/options.h"

#include "cli/cc.h"
#include "cli/command_list.h"
#include "cli/fuzzball.h"
#include "cli/net.h"
#include "cli/vm_options.h"

namespace clew {
namespace {

using Command = Invocation::Command;

bool starts_with(std::span<const std::string> words, std::string_view first) {
  return !words.empty() && words[0] == first;
}

/// Returns the words that are the app's.
std::span<const std::string> set_up(CLI::App& app, std::span<const std::string> words, Invocation& into) {
  if (starts_with(words, "vm")) {
    words = words.subspan(1);
    into.launch.guest.emplace();
    app.name("clew vm")
        ->description(vm_summary)
        ->footer("clew vm solve default ./program --find tty_set_ldisc");
  } else {
    app.name("clew")->description("Clew finds the input that makes a program do what you ask");
    app.footer("clew solve ./crackme --find-output 'Access granted'\nclew explore ./parser --timeout 60");
    app.add_flag("--version")->description("Print the release");
  }
  app.require_subcommand(0, 1);
  add_commands(app, words.empty() ? "" : words[0], into);
  return words;
}

void take_arguments(std::span<const std::string> rest, Invocation& into) {
  const Command command = into.command;
  if (command == Command::Replay || command == Command::Explain)
    throw UserError("a replay takes its arguments from the saved result");
  if (command == Command::Compare)
    throw UserError("compare runs no program, so it takes no arguments after --");
  if (command == Command::Batch) throw UserError("a batch takes the arguments of its programs from its list");
  const bool is_search =
      command == Command::Solve || command == Command::Explore || command == Command::Profile;
  while (!rest.empty()) {
    const size_t taken = command == Command::Explore ? take_klee_option(rest, into) : 0;
    if (taken == 0) into.launch.arguments.push_back(is_search ? parse_input(rest[0]) : Input{rest[0]});
    rest = rest.subspan(std::max<size_t>(taken, 1));
  }
}

} // namespace

CommandHelp help_for(std::span<const std::string> words) {
  if (starts_with(words, "net")) return net_help(words.subspan(1));
  if (starts_with(words, "cc")) return cc_help();
  if (starts_with(words, "fuzzball")) return fuzzball_help();
  Invocation unused;
  CLI::App app;
  return help_of(app, set_up(app, words, unused));
}

Invocation parse_command_line(std::span<const std::string> words) {
  const auto help = [](std::span<const std::string> topic) {
    return Invocation{.text = to_text(help_for(topic))};
  };
  if (starts_with(words, "help")) return help(words.subspan(1));
  if (starts_with(words, "--version")) return {.text = fmt::format("clew {}\n", version())};
  if (starts_with(words, "net"))
    return {.command = Command::Net, .net_words = {words.begin() + 1, words.end()}};
  if (starts_with(words, "fuzzball")) {
    const auto translated = translate_fuzzball(words.subspan(1));
    return translated ? parse_command_line(*translated) : help(words);
  }
  Invocation invocation{.options = {.frees_states = false, .cache_folder = default_cache_folder()},
                        .words = {words.begin(), words.end()}};
  CLI::App app;
  const auto separator = std::ranges::find(words, "--");
  if (!parse_words(app, set_up(app, {words.begin(), separator}, invocation))) return help(words);
  if (separator != words.end()) take_arguments({separator + 1, words.end()}, invocation);
  if (invocation.launch.guest) open_snapshot(invocation);
  for (const std::string& path : invocation.symbol_files)
    std::ranges::move(read_symbols(path, invocation.launch), std::back_inserter(invocation.launch.symbols));
  return invocation;
}

} // namespace clew
