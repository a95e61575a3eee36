// The command line and the environment.
#pragma once

#include "os/windows/text.h"

namespace clew::windows {

/// Lays out the narrow `argv` and `envp` of a new process, and its command line.
void start_arguments(const Call& call, const Launch& launch);
/// These are made when they are first wanted.
uint64_t wide_arguments(const Call& call);
uint64_t wide_environment(const Call& call);
/// Quoted so that the C runtime gets the arguments back from it. Forks for each length of a symbolic one.
uint64_t command_line(const Call& call, unsigned unit);
/// "NAME=value", for each variable.
std::vector<Text> environment_entries(const Call& call);
/// Takes a command line apart as the C runtime does.
std::vector<Text> split_command_line(const Call& call, const Text& line);

} // namespace clew::windows
