#include "cli/vm_options.h"

namespace clew {

using Command = Invocation::Command;

bool needs_machine(Command command) {
  return command == Command::Snapshot || command == Command::Describe || command == Command::Confirm ||
         command == Command::GuestFiles;
}

bool suits_machine(Command command) {
  return needs_machine(command) || command == Command::Run || command == Command::Solve ||
         command == Command::Explore || command == Command::Trace || command == Command::Profile;
}

void open_snapshot(Invocation& invocation) {
  std::string& folder = invocation.snapshot.folder;
  if (folder == "default" && invocation.command == Command::Snapshot)
    throw UserError("default stands for the snapshot in the cache; give another name, or ./default");
  if (folder == "default" && invocation.command != Command::GuestFiles)
    folder = vm::default_snapshot(default_cache_folder(), StopFlag());
  if (!needs_machine(invocation.command))
    invocation.launch = vm::in_machine(folder, std::move(invocation.launch));
}

void add_folder_options(CLI::App& app, Invocation& into) {
  app.add_option("DIR", into.snapshot.folder)
      ->description(into.command == Command::Describe ? "A folder from clew vm snapshot, or default"
                                                      : "Where the files go")
      ->required()
      ->type_name("");
  add_json_flag(app);
}

void add_snapshot_options(CLI::App& app, Invocation& into) {
  vm::SnapshotOptions& options = into.snapshot;
  const auto add_text = [&](const char* name, const char* value_name, std::string& text, const char* help) {
    return app.add_option(name, text, help)->type_name(value_name);
  };
  add_text("SNAPSHOT", "", options.folder, "The folder to make")->required();
  add_text("PROGRAM", "", options.program, "A program for the guest; with --at, its arguments follow --");
  app.option_defaults()->group("The guest");
  add_repeatable(app, "--module", "NAME",
                 "Load a .ko file, or a module of the kernel's own, with what it needs",
                 append_to(options.modules));
  add_repeatable(app, "--device", "SPEC", "A device of QEMU's, such as e1000", append_to(options.devices));
  app.add_flag("--symbolic-hardware", options.has_symbolic_hardware,
               "From the snapshot on, what those devices answer and when they interrupt are inputs");
  add_repeatable(app, "--mount", "HOST[:GUEST]", "A file or folder that the guest gets a copy of",
                 [&](const std::string& text) { options.mounts.push_back(parse_mount(text)); });
  add_text("--setup", "SCRIPT", options.setup, "For the guest's shell, once the modules are loaded");
  add_text("--sysroot", "DIR", options.sysroot, "Where the program's libraries are");
  add_text("--kernel", "FILE", options.kernel, "A bzImage (default: Debian's, downloaded with apt)");
  add_text("--module-folder", "DIR", options.module_folder, "Where that kernel's modules are");
  add_text("--append", "OPTIONS", options.kernel_options, "More for the kernel's command line");
  add_repeatable(app, "--memory", "SIZE", "Its RAM (default: 128M)",
                 [&](const std::string& text) { options.memory = parse_size(text); });
  app.option_defaults()->group("Where it stops (default: before any command, so that it can run any)");
  add_text("--at", "PLACE", options.at, "Run the program up to there; \"marker\" is its clew_snapshot()");
  add_text("--command", "SCRIPT", options.command, "Run that in the guest's shell, in place of the program");
  add_repeatable(
      app, "--timeout", "SECONDS", "Give up after this long (default: 900)",
      [&](const std::string& text) { options.seconds = parse_number(text, "--timeout", 0.001, 1e9); });
  app.option_defaults()->group("Your own QEMU");
  add_text("--import", "FILE", options.state,
           "Boot nothing, and take what QEMU's migrate command has written");
  add_text("--kallsyms", "FILE", options.symbols_file, "A copy of /proc/kallsyms, for a Linux before 6.0");
  add_json_flag(app);
}

void add_guest_options(CLI::App& app, Invocation& into) {
  app.add_option("SNAPSHOT", into.snapshot.folder,
                 "A folder from clew vm snapshot, or default for Debian's kernel with busybox")
      ->required()
      ->type_name("");
  app.add_option("PROGRAM", into.launch.program,
                 "A program to copy in and run (default: the snapshot's); its arguments follow --")
      ->type_name("");
  app.option_defaults()->group("The guest");
  Guest& guest = *into.launch.guest;
  app.add_option("--command", guest.command, "Run that in the guest's shell, in place of the program")
      ->type_name("SCRIPT");
  add_repeatable(app, "--marked", "NAME=TEXT", "What the guest's next mark of that name gets, with C escapes",
                 [&](const std::string& text) {
                   const size_t split = text.find('=');
                   if (split == std::string::npos)
                     throw UserError("--marked takes NAME=TEXT, not \"{}\"", escaped(text));
                   guest.marked.push_back({text.substr(0, split), {parse_text(text.substr(split + 1))}});
                 });
  if (app.get_name() == "run") app.add_flag("--qemu", into.uses_qemu, "Run it in QEMU, for comparison");
  if (app.get_name() != "solve") return;
  into.uses_qemu = true;
  app.add_flag_callback(
      "--no-confirm", [&] { into.uses_qemu = false; }, "Do not run the answer in QEMU too");
}

} // namespace clew
