// What all paths of a program without libraries have in common.
#pragma once

#include "loader/linking.h"
#include "os/libc/call.h"
#include "os/linux/abi/abi.h"
#include "os/stand_ins/thread_storage.h"

namespace clew::stand_in {

class Call;

/// A library function. An `int` result has 32 bits, and `Value()` serves for none.
struct StandIn {
  std::string_view
      names; ///< with blanks between them; one that starts with a dot is a routine for the others
  Value (*run)(Call&);
};
using StandInList = std::vector<StandIn>;

StandInList process_functions();
StandInList environment_functions();
StandInList heap_functions();
StandInList string_functions();
StandInList number_functions();
StandInList stream_routines();
StandInList file_functions();
StandInList input_functions();
StandInList output_functions();
StandInList option_functions();
StandInList sorting_functions();
StandInList mathematics_functions();
StandInList compiler_functions();
StandInList time_functions();
StandInList system_functions();
StandInList status_functions();
StandInList signal_functions();
StandInList network_functions();
StandInList thread_functions();
/// These take the place of others in a program for musl.
StandInList musl_functions();

/// The library that the program was built for, as far as the libraries differ.
enum class Flavour : uint8_t { Glibc, Musl, UClibc, Windows };

using Functions = std::unordered_map<std::string_view, Value (*)(Call&)>;
Functions functions_for(Flavour flavour);

struct Runtime {
  /// With a `room`, they serve no imports, and their module ends at that address.
  Runtime(const System& given, std::optional<uint64_t> room);
  /// For Windows, where the `own` functions come before the others.
  Runtime(const System& given, Functions own, uint64_t heap, int64_t errno_offset);

  uint64_t variable(std::string_view name) const { return variables.at(name); }
  bool has_call(std::string_view name) const { return call_numbers.contains(name); }

  const System& system;
  const Abi& abi;
  const uint64_t bias;
  const bool is_detached;
  const uint64_t module_end;
  const DynamicLinking linking;
  const Flavour flavour;
  const ThreadStorage storage;
  const uint64_t heap_start;
  libc::Library library;
  const Functions functions;
  std::unordered_map<std::string_view, uint32_t> call_numbers;
  /// How many arguments a function takes off the stack itself.
  std::unordered_map<std::string_view, unsigned> popped;

  // The rest is known once the program is linked.
  /// The first two are instructions that enter the kernel. The others are hooked.
  struct {
    uint64_t system_call = 0, clone = 0, returned = 0, restorer = 0, descriptor = 0;
  } code;
  std::unordered_map<std::string_view, uint64_t> variables;
  /// These are filled when the program starts, since that runs its code.
  std::vector<IndirectSlot> indirect_slots;
};

/// Hooks the code that all stand-ins use.
void hook_runtime(const Runtime& runtime, HookTable& hooks);
/// Makes the function at `address` the stand-in of that name.
void hook_function(const Runtime& runtime, HookTable& hooks, std::string_view name, uint64_t address);

std::vector<std::string_view> words_of(std::string_view text);

} // namespace clew::stand_in
