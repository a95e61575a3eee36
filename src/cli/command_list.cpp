#include "cli/command_list.h"

#include "cli/cc.h"
#include "cli/fuzzball.h"
#include "cli/net.h"
#include "cli/vm_options.h"

namespace clew {
namespace {

using Command = Invocation::Command;

/// They are still accepted, so that a script can give every command the same.
void hide(CLI::App& app, std::initializer_list<const char*> names) {
  for (const char* name : names) app.get_option(name)->group("");
}

void add_concrete(CLI::App& app, Invocation& into) {
  add_common_options(app, into);
  hide(app, {"--jobs", "--no-summaries", "--no-merge"});
}

void add_run(CLI::App& app, Invocation& into) {
  add_launch_options(app, into);
  add_concrete(app, into);
}

void add_solve(CLI::App& app, Invocation& into) {
  add_goal_options(app, into.goals);
  add_search_options(app, into);
  add_selection_options(app, into.launch, into.goals.selection);
  add_answer_options(app, into.goals);
  add_inversion_options(app, into.goals.inversion);
  add_launch_options(app, into);
  add_common_options(app, into);
  app.add_option("--html", into.page, "Write a page with the answer and the code that it runs")
      ->type_name("FILE")
      ->group("Output");
}

void add_explore(CLI::App& app, Invocation& into) {
  add_search_options(app, into);
  add_explore_options(app, into);
  add_selection_options(app, into.launch, into.exploring.selection);
  add_launch_options(app, into);
  add_common_options(app, into);
}

void add_trace(CLI::App& app, Invocation& into) {
  add_trace_options(app, into);
  add_run(app, into);
}

void add_stability(CLI::App& app, Invocation& into) {
  add_stability_options(app, into);
  add_run(app, into);
}

void add_profile(CLI::App& app, Invocation& into) {
  add_input_options(app, into, "none, so one run is measured");
  add_shape_options(app, into.goals);
  add_profile_options(app, into);
  add_long_run_options(app, into.long_run);
  add_launch_options(app, into);
  add_common_options(app, into);
  hide(app, {"--no-merge"});
}

void add_compare(CLI::App& app, Invocation& into) {
  add_compare_options(app, into);
  add_concrete(app, into);
  hide(app, {"--sysroot", "--mount", "--no-jit", "--no-cache"});
}

void add_saved(CLI::App& app, Invocation& into) {
  app.add_option("RESULT", into.launch.program, "The folder of an answer or a bug")
      ->required()
      ->type_name("");
  add_concrete(app, into);
}

void add_replay(CLI::App& app, Invocation& into) {
  add_saved(app, into);
  app.option_defaults()->group("Options");
  add_plugin_option(app, into.goals.selection);
}

void add_completion(CLI::App& app, Invocation& into) {
  constexpr std::array<std::string_view, 3> shells = {"bash", "zsh", "fish"};
  suggest(*app.add_option("SHELL", into.shell, "bash, zsh or fish")->required()->type_name(""), shells);
}

constexpr struct {
  Command command;
  const char* name;
  const char* summary;
  void (*add_options)(CLI::App&, Invocation&);
  const char* examples = "";
  const char* vm_examples = "";
} commands[] = {
    {Command::Snapshot, "snapshot", "Boot a guest in QEMU and save it, or import one", add_snapshot_options,
     "",
     "clew vm snapshot card --device e1000 --module e1000\n"
     "clew vm snapshot late ./server --at handle_request -- --verbose"},
    {Command::Solve, "solve", "Find an input that reaches a goal, or prove that there is none", add_solve,
     "clew solve ./crackme --find-output 'Access granted'\n"
     "clew solve ./keycheck --find-exit 0 -- @sym:32\n"
     "clew solve ./library.so --call check --param @sym:16 --find-return 1",
     "clew vm solve default ./program --stdin 8 --find tty_set_ldisc"},
    {Command::Explore, "explore", "Generate tests, find bugs and measure coverage", add_explore,
     "clew explore ./parser --stdin 64 --timeout 60\n"
     "clew explore ./viewer --file in.png:256 --seeds corpus -- in.png",
     "clew vm explore default ./program --stdin 16 --timeout 60"},
    {Command::Replay, "replay", "Run a saved answer or bug again", add_replay,
     "clew replay clew-out/parser-explore-1/bugs/1-abort"},
    {Command::Explain, "explain", "Show the branches and input bytes that decided a result", add_saved,
     "clew solve ./crackme --find-output granted --output answer\nclew explain answer"},
    {Command::Run, "run", "Run a program concretely, inside the sandbox", add_run,
     "clew run /bin/ls --mount /etc -- -l /etc", "clew vm run default --command 'uname -a'"},
    {Command::Trace, "trace", "Record instructions, calls or coverage", add_trace,
     "clew trace ./parser --format drcov < input", "clew vm trace default ./program --format calls"},
    {Command::Stability, "stability", "Explain why the same input takes different paths", add_stability,
     "clew stability ./target --function parse < input"},
    {Command::Compare, "compare", "Show where recorded traces or their calls part", add_compare,
     "clew compare first.instrace second.instrace"},
    {Command::Profile, "profile", "Find the best and worst cost over all inputs, and leaks of secrets",
     add_profile,
     "clew profile ./costs --function sort --stdin 7\n"
     "clew profile ./crypto.so --call verify --param @buf:16 --secret param1",
     "clew vm profile default ./program --stdin 4 --function crc32_le"},
    {Command::Batch, "batch", "Run a list of searches, with a budget each", add_batch_options,
     "clew batch nightly.txt --timeout 600"},
    {Command::Driver, "driver", "Find bugs in a Linux driver, with no device", add_driver_options,
     "clew driver ./mine.ko --timeout 60"},
    {Command::Reverse, "reverse", "Recover a driver's registers, I/O and C", add_driver_options,
     "clew reverse ne2k-pci --output recovered"},
    {Command::Confirm, "confirm", "Run a saved answer or bug in QEMU", add_saved},
    {Command::Describe, "info", "List a snapshot's modules and processes", add_folder_options},
    {Command::GuestFiles, "guest-files", "Write clew/guest.h and clew-guest to a folder", add_folder_options},
    {Command::Completion, "completion", "Print the script that completes commands in a shell", add_completion,
     "source <(clew completion bash)\nclew completion fish | source"},
    {Command::Manual, "manual", "Print the manual page", [](CLI::App&, Invocation&) {},
     "clew manual | man -l -"}};

} // namespace

void add_commands(CLI::App& app, std::string_view chosen, Invocation& into) {
  const bool is_vm = into.launch.guest.has_value();
  for (const auto& entry : commands) {
    if (is_vm ? !suits_machine(entry.command) : needs_machine(entry.command)) continue;
    // These have parsers of their own, and are here only to be listed.
    if (entry.command == Command::Completion)
      for (const auto& [name, summary] :
           {std::pair("vm", vm_summary), std::pair("net", net_summary), std::pair("cc", cc_summary),
            std::pair("fuzzball", fuzzball_summary)})
        app.add_subcommand(name, summary);
    CLI::App& added = *app.add_subcommand(entry.name, entry.summary);
    if (chosen != entry.name) continue;
    into.command = entry.command;
    added.footer(is_vm ? entry.vm_examples : entry.examples);
    entry.add_options(added, into);
  }
}

} // namespace clew
