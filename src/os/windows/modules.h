// The loader: the program and its DLLs in a process.
#pragma once

#include "loader/pe_file.h"
#include "os/windows/library.h"

namespace clew::windows {

struct LoadedModule {
  std::string name; ///< in lower case
  std::string host; ///< empty for a DLL that stand-ins serve
  uint64_t base = 0, size = 0;
  PeFile::Range functions;     ///< the table for unwinding
  uint64_t entry = 0;          ///< of a DLL
  uint64_t thread_storage = 0; ///< the address of its TLS directory
  uint32_t storage_index = 0;
  uint32_t references = 0; ///< 0 if it stays for good
  uint64_t record = 0;     ///< in the PEB's lists
  bool is_attached = false, hears_of_threads = true;
  auto fields() {
    return std::tie(name, host, base, size, functions.address, functions.size, entry, thread_storage,
                    storage_index, references, record, is_attached, hears_of_threads);
  }
};

/// The process's component.
struct Modules {
  std::vector<LoadedModule> list; ///< the program is first
  std::vector<uint64_t> order;    ///< the bases, each after those that it needs
  auto fields() { return std::tie(list, order); }
};

/// The reasons for which `DllMain` and TLS callbacks are called.
inline constexpr uint64_t process_detach = 0, process_attach = 1, thread_attach = 2, thread_detach = 3;

inline const Modules& modules_of(const Call& call) {
  return *call.machine.state().process().components.find<Modules>();
}
/// These are null if there is none.
const LoadedModule* module_holding(const Call& call, uint64_t address);
const LoadedModule* module_named(const Call& call, std::string_view path);

/// Maps the program and all that it imports. Throws `UserError` for a DLL that is damaged.
void load_program(const Call& call);
/// Returns its base, or 0 if it is not there. `host` is where it is known to be, if anywhere. Throws
/// `UserError` too.
uint64_t load_library(const Call& call, std::string_view path, std::string host = {});
void unload_library(const Call& call, uint64_t base);
/// By name, or if that is empty by ordinal. 0 if there is none.
uint64_t find_export(const Call& call, LoadedModule module, std::string_view name, uint32_t ordinal);
/// Gives a new thread its copies of the modules' variables.
void give_variables(const Call& call, uint64_t block);

} // namespace clew::windows
