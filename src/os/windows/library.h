// The system's DLLs, as one module of stand-ins.
#pragma once

#include "os/stand_ins/call.h"
#include "os/windows/errors.h"
#include "os/windows/layout.h"

namespace clew::windows {

using stand_in::Call;
using stand_in::gives;
using stand_in::int_of;
using stand_in::StandInList;

/// A function of the Windows API, which in 32-bit code takes its arguments off the stack.
struct ApiFunction {
  std::string_view names; ///< with blanks between them; one that ends with * has the forms A and W
  uint8_t arguments;
  Value (*run)(Call&);
};
using ApiList = std::vector<ApiFunction>;

ApiList console_api();
ApiList exception_api();
ApiList file_api();
ApiList folder_api();
ApiList locale_api();
ApiList memory_api();
ApiList module_api();
ApiList process_api();
ApiList thread_api();

/// The functions of the C runtime, and routines. In "name=other", the second is a further name for one
/// address.
StandInList cxx_functions();
StandInList console_functions();
StandInList descriptor_functions();
StandInList exception_functions();
StandInList folder_functions();
StandInList format_functions();
StandInList module_routines();
StandInList number_functions();
StandInList scope_functions();
StandInList start_functions();
StandInList string_functions();
StandInList text_mode_routines();
StandInList thread_functions();
/// The stand-ins that serve Linux too.
std::string_view shared_functions();
/// With their sizes in words.
std::span<const std::pair<std::string_view, unsigned>> runtime_variables();
/// Gives those their values.
void start_runtime(const Call& call);

/// Whether stand-ins serve the DLL of that name, which is in lower case.
bool is_system_library(std::string_view name);

/// What all paths of a Windows program have in common.
class Library : public stand_in::Runtime {
public:
  Library(const System& given, const Launch& launch);

  void map(Machine& machine) const;
  void add_hooks(HookTable& hooks) const;
  /// Where a call of one of the program's imports without a stand-in ends, or 0.
  uint64_t missing(std::string_view name) const;
  /// Code that seeks kernel32's headers goes down from its return address or from a function. So they lie
  /// here, just below the stand-ins.
  uint64_t kernel_base() const { return base_ - granularity; }
  bool holds(uint64_t pc) const { return pc >= base_ && pc < module_end; }

  std::unordered_map<std::string_view, uint64_t> exports;
  /// Where the path of a DLL goes on once it is loaded, and where that of a fault starts.
  uint64_t loaded = 0, fault = 0;
  /// The host's folders in which DLLs are looked for.
  std::vector<std::string> folders;
  /// Whether a bad argument of the C runtime only sets errno, as in msvcrt.dll itself.
  bool is_lenient = false;

private:
  uint64_t base_ = 0, data_ = 0;
  std::shared_ptr<const Blob> file_;
  std::vector<std::pair<std::string_view, uint64_t>> served_, missing_;
};

inline const Library& library_of(const Call& call) { return static_cast<const Library&>(call.runtime); }
/// Calls another stand-in as the program would, so that summaries and checks see it.
inline Value call_export(Call& call, std::string_view name, const Call::Words& arguments) {
  return call.call_program(library_of(call).exports.at(name), arguments);
}
/// The same for one that gives a block of the heap.
inline uint64_t allocate(Call& call, Call::Word size) {
  return call.machine.concretize(call_export(call, "malloc", {size}));
}

inline uint32_t dword(const Call& call, unsigned index) { return call.integer(index); }
inline uint64_t thread_block(const Call& call) { return call.errno_address() - ThreadBlock::own_words; }
/// The address of a field of the running thread's TEB.
inline uint64_t thread_field(const Call& call, uint64_t ThreadBlock::*field) {
  return thread_block(call) + ThreadBlock(call.word_bytes()).*field;
}
inline uint64_t process_block(const Call& call) {
  return call.load_word(thread_field(call, &ThreadBlock::process_block));
}
inline Value fail(const Call& call, Error error, int64_t result = 0) {
  return call.store_int(thread_field(call, &ThreadBlock::last_error), static_cast<uint32_t>(error)),
         call.word(result);
}
inline int errno_in(const Call& call, Value failure) {
  return static_cast<int>(call.machine.concretize(-failure));
}
/// TRUE, or FALSE and the last error, for what a system call gave.
inline Value succeeded(const Call& call, Value result) {
  return call.is_failure(result) ? fail(call, error_of(errno_in(call, result))) : int_of(1);
}
/// The same for the C runtime: the result, or -1 and errno.
Value checked(const Call& call, Value result);
/// Stores through a pointer argument, unless that is null.
inline void store_result(const Call& call, unsigned index, Value value) {
  if (const uint64_t place = call.pointer(index)) call.store(place, value);
}

/// New pages where there is room, or 0.
uint64_t map_region(const Call& call, uint64_t size, uint8_t protection);
/// A page whose use ends the path, since `what` is not there.
uint64_t map_absence(const Call& call, std::string_view what, uint64_t address = 0);
inline constexpr std::string_view absence_mark = "[absent] ";
/// The name of the pages with a system DLL's exports, which fault once so that a search of them is noticed.
inline constexpr std::string_view unread_exports = "[exports]";
/// Read and write, and for an old program execute too.
uint8_t data_protection(const Call& call);

/// Makes the stack and the TEB of a thread, and returns the latter; 0 if there is no room.
uint64_t make_thread_block(const Call& call, uint64_t stack_end, uint64_t stack_size, uint64_t process,
                           uint32_t id);
inline constexpr uint32_t first_thread_id = guest_pid + 2;
/// Ends the path as a crash, for which `run` dies of the `signal`.
[[noreturn]] void crash(const Call& call, int signal, std::string what);
/// The C runtime's answer to a bad argument. Returns `error`, which it also puts in errno.
Value invalid_parameter(Call& call, int error = EINVAL);

} // namespace clew::windows
