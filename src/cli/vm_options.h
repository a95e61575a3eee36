// What `clew vm` adds to the command line.
#pragma once

#include "cli/option_parts.h"

namespace clew {

inline constexpr const char* vm_summary = "Snapshot and analyse a whole machine, with its kernel";

/// Whether the command exists under `clew vm`, and whether it does only there.
bool suits_machine(Invocation::Command command);
bool needs_machine(Invocation::Command command);

void add_snapshot_options(CLI::App& app, Invocation& into);
/// For a command that takes only a folder.
void add_folder_options(CLI::App& app, Invocation& into);
/// In place of the options for a program in the sandbox or on a board.
void add_guest_options(CLI::App& app, Invocation& into);

/// Once all is parsed: makes the default snapshot if it is meant, and puts the launch in the machine.
void open_snapshot(Invocation& invocation);

} // namespace clew
