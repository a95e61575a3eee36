#pragma once

#include "os/guest_bytes.h"
#include "os/linux/system.h"

namespace clew {

/// A program and its dynamic loader, where they go in memory.
struct Executable {
  Module program;
  Module interpreter; ///< without an image if there is none
};

/// The strings that a program starts with, without their NULs.
struct ProgramStart {
  std::string name; ///< the path that it was started by
  std::vector<GuestBytes> arguments, environment;
};

/// Throws `UserError` if the image cannot run. The interpreter is looked for among the state's files.
Executable place_executable(const System& system, State& state, const Image& image, bool with_interpreter);
/// Maps a program, which the guest sees at `path`, into the running process, which is empty; and builds its
/// stack. Throws `UserError`.
void load_executable(Machine& machine, const System& system, const Executable& executable,
                     const std::string& path, const ProgramStart& invocation);

/// Declares the arguments and variables that are symbolic.
ProgramStart program_start_of(Machine& machine, const Launch& launch);
/// These come before and after the first process of an empty state gets its program.
void prepare_process(Machine& machine, const Launch& launch);
void connect_process(Machine& machine, const System& system, const Launch& launch);

/// Gives the machine's empty state its first process, with the standard streams open.
void start_process(Machine& machine, const System& system, const Launch& launch);

/// Jumps to the function that a pointer of `program` stands for. On 64-bit PowerPC that may be a descriptor,
/// whose addresses lack `bias` until the program is relocated.
void enter_function(Machine& machine, const Image& program, uint64_t pointer, uint64_t bias);

} // namespace clew
