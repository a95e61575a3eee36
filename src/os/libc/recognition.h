// Telling the C library's functions apart in a stripped static program, by what they do to test inputs.
#pragma once

#include "loader/image.h"
#include "os/libc/call.h"

namespace clew::libc {

/// The name of the string function that `call` enters, which an IFUNC has chosen; empty if it is none we
/// know.
std::string_view recognise_indirect(const Call& call);

/// The same for any other function of the library. Only those that the call's arguments suit are tried.
std::string_view recognise_direct(const Call& call);

/// Whether the call's arguments suit a string function, which `recognise_direct` otherwise does not try.
bool has_symbolic_text(const Call& call);

/// The first code that lies beyond the entry point's few bytes is `__libc_start_main`, if there is a C
/// library. Says whether there is, or nothing if the pc has not come so far.
std::optional<bool> starts_library(Machine& machine, uint64_t entry);

/// Finds `stdin` and `stdout` in the program's data, and by them the kind of library.
void find_standard_files(Machine& machine, const Image& program, uint64_t bias, Library& library);

} // namespace clew::libc
