// Making snapshots, and what can be said of one without running it.
#include "analysis/vm/vm.h"

#include "analysis/places.h"
#include "analysis/vm/boot.h"
#include "analysis/vm/debian.h"
#include "analysis/vm/guests/clew/guest.h"
#include "analysis/vm/linux/images.h"
#include "analysis/vm/on_machine.h"
#include "analysis/vm/qemu/session.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "loader/text_file.h"

#include <filesystem>

namespace clew::vm {
namespace {

namespace fs = std::filesystem;
using Event = Session::Event;

constexpr std::string_view marker = "marker";

[[noreturn]] void refuse_run(const Qemu& qemu, std::string_view what) {
  constexpr size_t most_lines = 25;
  const std::vector<std::string_view> lines = lines_of(qemu.console(), "the console");
  std::string text;
  // A panic's own lines come last, and say little.
  auto end =
      std::ranges::find_if(lines, [](std::string_view line) { return line.starts_with("Kernel panic"); });
  end += end != lines.end();
  for (auto line = end - std::min<size_t>(most_lines, end - lines.begin()); line != end; ++line)
    if (!line->empty()) text += "\n  " + escaped(*line);
  throw UserError("{}{}{}", what, text.empty() ? "" : "; its console says:", text);
}

/// Makes the rest of a snapshot from the stream in `folder`.
Snapshot complete(const std::string& folder, const SnapshotOptions& options, bool is_waiting) {
  Snapshot snapshot = Snapshot::unpack(folder, options.state.empty() ? "QEMU's state" : options.state);
  snapshot.hardware.devices = options.devices;
  snapshot.has_symbolic_hardware = options.has_symbolic_hardware;
  const pc::Pc pc(snapshot.machine());
  const std::unique_ptr<State> state = pc.make_state();
  write_file(snapshot.kernel_file(),
             kernel_image_of(state->memory(),
                             options.symbols_file.empty() ? find_kallsyms(*pc.saved().memory, state->memory())
                                                          : read_kallsyms(options.symbols_file),
                             state->thread().pc)
                 ->text());
  // Nobody has answered an agent in the user's own QEMU, so it is still asking.
  snapshot.is_waiting =
      is_waiting || (!options.state.empty() &&
                     std::ranges::count(LinuxKernel(snapshot.kernel_file()).processes(state->memory()),
                                        "clew-guest", &LinuxKernel::Task::program) != 0);
  if (!options.program.empty()) {
    snapshot.program = fs::path(options.program).filename();
    make_folder(snapshot.program_folder());
    // An imported guest has libraries of its own.
    for (const GuestFile& file : options.state.empty()
                                     ? program_files(options.program, options.sysroot)
                                     : GuestFiles{{options.program, 0, Blob::of_file(options.program)}})
      write_file(snapshot.program_folder() / fs::path(file.path).filename(), file.contents->text());
  }
  snapshot.write_manifest();
  return snapshot;
}

/// The names of places are known only once the guest has booted, and so has been saved.
void run_to_place(const Snapshot& booted, const SnapshotOptions& options, const StopFlag& stop) {
  Launch launch{.guest = Guest{.command = options.command}};
  for (const std::string& argument : options.arguments) launch.arguments.push_back({argument});
  launch = in_machine(booted.folder, std::move(launch));
  OnMachine platform(launch);
  Qemu qemu(booted.hardware, {.state = Snapshot::state_file(booted.folder)}, {stop, options.seconds});
  Session session(qemu);
  session.give(launch, booted);
  if (options.at != marker) session.stop_at(options.at, platform, Places(launch, platform));
  for (const Event::Kind wanted = options.at == marker ? Event::Kind::Marker : Event::Kind::Place;;) {
    const Event event = session.run();
    if (event.kind == wanted) break;
    if (event.kind != Event::Kind::Marker)
      refuse_run(qemu, fmt::format("the guest has ended without coming to {}",
                                   options.at == marker ? "a marker" : escaped(options.at)));
  }
  qemu.save(booted.folder + "/later");
  fs::rename(booted.folder + "/later", Snapshot::state_file(booted.folder));
}

void boot_and_save(const std::string& folder, const SnapshotOptions& options, const StopFlag& stop) {
  const std::string archive = folder + "/initramfs";
  Qemu qemu({.memory = options.memory, .devices = options.devices}, prepare_boot(options, archive, stop),
            {stop, options.seconds});
  fs::remove(archive);
  Session session(qemu);
  for (Event::Kind kind; (kind = session.run().kind) != Event::Kind::Waiting;)
    if (kind != Event::Kind::Marker)
      refuse_run(qemu, qemu.console().empty()
                           ? "the guest has stopped without a word; it may need more --memory"
                           : "the guest has failed to start");
  qemu.save(Snapshot::state_file(folder));
}

void check(const SnapshotOptions& options) {
  if (options.at.empty() && (!options.arguments.empty() || !options.command.empty()))
    throw UserError(
        "without --at nothing runs yet; give the arguments or the --command to clew vm run or solve");
  if (!options.state.empty() && (!options.at.empty() || !options.kernel.empty() || !options.modules.empty() ||
                                 !options.mounts.empty() || !options.setup.empty()))
    throw UserError(
        "an imported machine is taken as it is, with no --at, --kernel, --module, --mount or --setup");
  if (options.has_symbolic_hardware && options.devices.empty() && options.state.empty())
    throw UserError("--symbolic-hardware needs a --device for the driver to bind to");
  std::ranges::for_each(options.devices, check_device);
  if (options.memory % (1 << 20) != 0 || options.memory < 32 << 20 || options.memory > uint64_t{2} << 30)
    throw UserError("a guest's memory is a whole number of MiB, from 32M to 2G");
  std::error_code ignored;
  if (fs::exists(options.folder, ignored) &&
      !(fs::is_directory(options.folder, ignored) && fs::is_empty(options.folder, ignored)) &&
      !Snapshot::is_one(options.folder))
    throw UserError("{} is there and is no snapshot, so it is not replaced", escaped(options.folder));
}

/// Only a snapshot's own files are replaced. Its manifest goes first and comes last.
void move_snapshot(const Snapshot& made, const std::string& folder) {
  Snapshot moved = made;
  moved.folder = folder;
  fs::remove(moved.manifest_file());
  for (const auto file : {&Snapshot::memory_file, &Snapshot::kernel_file})
    fs::rename((made.*file)(), (moved.*file)());
  fs::rename(Snapshot::state_file(made.folder), Snapshot::state_file(folder));
  fs::remove_all(moved.program_folder());
  if (!made.program.empty()) fs::rename(made.program_folder(), moved.program_folder());
  moved.write_manifest();
}

} // namespace

void make_snapshot(const SnapshotOptions& options, const StopFlag& stop) try {
  check(options);
  if (!options.program.empty() && !options.state.empty())
    Image(Blob::of_file(options.program), options.program).arch();
  make_folder(options.folder);
  const ScratchFolder draft(options.folder + "/draft");
  if (options.state.empty())
    boot_and_save(draft.path, options, stop);
  else
    write_file(Snapshot::state_file(draft.path), Blob::of_file(options.state)->text());
  Snapshot snapshot = complete(draft.path, options, options.state.empty());
  if (!options.at.empty()) {
    run_to_place(snapshot, options, stop);
    snapshot = complete(draft.path, options, false);
  }
  move_snapshot(snapshot, options.folder);
} catch (const Qemu::Impatience&) {
  throw stop.raised()
      ? UserError("it was interrupted")
      : UserError("the guest has not come to its stop in {} s; raise --timeout", options.seconds);
} catch (const fs::filesystem_error& error) {
  throw UserError("cannot write {}: {}", escaped(options.folder), error.code().message());
}

std::string default_snapshot(const std::string& cache_folder, const StopFlag& stop) {
  const GuestParts parts(cache_folder, stop);
  // The agent's folder is named for its source.
  std::string folder = fmt::format("{}/snapshot-{}", parts.headers(), parts.kernel_release());
  if (Snapshot::is_one(folder)) return folder;
  const ScratchFolder draft(folder);
  make_snapshot({.folder = draft.path, .cache_folder = cache_folder}, stop);
  std::error_code is_there;
  fs::rename(draft.path, folder, is_there);
  return folder;
}

void write_guest_files(const std::string& folder, const std::string& cache_folder, const StopFlag& stop) {
  const GuestParts parts(cache_folder, stop);
  make_folder(folder + "/clew");
  write_file(folder + "/clew/guest.h", read_file(parts.headers() + "/clew/guest.h"));
  write_file(folder + "/clew-guest", read_file(parts.agent()));
  fs::permissions(folder + "/clew-guest", fs::status(parts.agent()).permissions());
}

Launch in_machine(const std::string& snapshot, Launch launch) {
  const Snapshot opened = Snapshot::open(snapshot);
  Guest& guest = launch.guest ? *launch.guest : launch.guest.emplace();
  guest.snapshot = snapshot;
  guest.brings_program = !launch.program.empty();
  if (!guest.brings_program)
    launch.program = opened.program.empty() ? opened.kernel_file() : opened.program_file();
  if (launch.program == opened.kernel_file() && opened.is_waiting && guest.command.empty() &&
      !launch.call.empty() && launch.start.empty())
    launch.start = kernel_entry;
  return launch;
}

void add_default_input(Launch& launch) {
  constexpr size_t default_bound = 64;
  constexpr uint64_t door = CLEW_DOOR;
  Guest& guest = *launch.guest;
  const Snapshot snapshot = Snapshot::open(guest.snapshot);
  const bool runs_program =
      snapshot.is_waiting && guest.command.empty() && launch.program != snapshot.kernel_file();
  const auto has_marks = [&] {
    return Blob::of_file(launch.program)->text().find({reinterpret_cast<const char*>(&door), sizeof door}) !=
           std::string_view::npos;
  };
  if (runs_program && !launch.has_symbolic_input() && launch.standard_input.bytes.empty() && !has_marks())
    launch.standard_input = {.bound = default_bound, .default_bound = true};
  guest.has_symbolic_marks = guest.marked.empty();
}

Description describe(const std::string& snapshot) {
  const Launch launch = in_machine(snapshot);
  OnMachine platform(launch);
  const std::unique_ptr<State> state = platform.pc().make_state();
  const LinuxKernel& kernel = platform.linux_kernel();
  const Hardware& hardware = platform.snapshot().hardware;
  Description description{.folder = snapshot,
                          .machine = hardware.machine,
                          .kernel = kernel.release(),
                          .place = Places(launch, platform).describe(platform.locate(*state)),
                          .memory = hardware.memory,
                          .is_waiting = platform.snapshot().is_waiting,
                          .has_symbolic_hardware = platform.snapshot().has_symbolic_hardware,
                          .devices = hardware.devices};
  for (const Module& module : platform.modules(*state))
    description.modules.push_back({std::string(module.name), module.bias + module.image->layout().start,
                                   module.image->layout().end - module.image->layout().start,
                                   module.image->symbols().size()});
  const std::optional<LinuxKernel::Task> current = kernel.current_task(state->memory());
  for (const LinuxKernel::Task& task : kernel.processes(state->memory()))
    description.processes.push_back({task.id, task.name, task.program, current && current->id == task.id});
  return description;
}

} // namespace clew::vm
