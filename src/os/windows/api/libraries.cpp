// Loading DLLs while the program runs, and telling modules of processes and threads.
#include "base/error.h"
#include "base/text.h"
#include "os/linux/file_system.h"
#include "os/windows/modules.h"
#include "os/windows/text.h"

namespace clew::windows {
namespace {

LoadedModule& edit_module(const Call& call, uint64_t base) {
  return *std::ranges::find(call.statics<Modules>().list, base, &LoadedModule::base);
}

const LoadedModule* module_argument(const Call& call) {
  const uint64_t base = call.pointer(0);
  const LoadedModule* module = base == 0 ? modules_of(call).list.data() : module_holding(call, base);
  return module && (base == 0 || module->base == base) ? module : nullptr;
}

/// Takes a module's base, a reason, and whether the whole process starts or ends. Gives what `DllMain` does.
Value notify(Call& call) {
  if (!module_holding(call, call.note(0))) return int_of(1);
  const LoadedModule module = *module_holding(call, call.note(0));
  const Call::Words arguments = {module.base, call.note(1), call.note(2)};
  uint64_t place =
      module.thread_storage == 0 ? 0 : call.load_word(module.thread_storage + 3 * call.word_bytes());
  for (; place != 0; place += call.word_bytes()) {
    const uint64_t callback = call.once([&] { return call.load_word(place); }).number();
    if (callback == 0) break;
    call.call_program(callback, arguments);
  }
  return module.entry == 0 ? int_of(1) : resize(call.call_program(module.entry, arguments), 32);
}

/// Takes whether the process starts, and the first and the last place in the order of modules. Gives the base
/// of a module that refuses, or 0.
Value attach_new(Call& call) {
  const auto take_next = [&]() -> uint64_t {
    const std::vector<uint64_t>& order = modules_of(call).order;
    for (uint64_t place = call.note(1); place < order.size() && place <= call.note(2); ++place)
      if (const uint64_t base = order[place]; !module_holding(call, base)->is_attached)
        return edit_module(call, base).is_attached = true, base;
    return 0;
  };
  for (uint64_t base; (base = call.once(take_next).number()) != 0; call.forget())
    if (call.machine.branch(eq(call.perform(".notify", {base, process_attach, call.note(0)}), 0)))
      return call.word(base);
  return call.word(0);
}

/// Takes the reason. The modules are noted after it.
Value notify_all(Call& call) {
  const uint64_t reason = call.note(0);
  call.once([&] {
    for (const uint64_t base : std::vector(modules_of(call).order)) {
      const LoadedModule& module = *module_holding(call, base);
      std::vector<Value>& notes = call.frame().notes;
      if (module.is_attached && (module.hears_of_threads || reason == process_detach))
        notes.insert(reason == thread_attach ? notes.end() : notes.begin() + 1, call.word(base));
      if (reason == process_detach) edit_module(call, base).is_attached = false;
    }
  });
  for (size_t i = 1; i < call.frame().notes.size(); ++i)
    call.perform(".notify", {call.note(i), reason, reason == process_detach});
  return {};
}

uint64_t map_library(Call& call) {
  const std::string path = path_argument(call, 0);
  if (const LoadedModule* known = module_named(call, path)) {
    if (known->references != 0) ++edit_module(call, known->base).references;
    return module_named(call, path)->base;
  }
  const FileNode node =
      FileSystem(call.runtime.system, call.machine.state()).find("/", absolute_path(call, path), true);
  if (node.inode != FileNode::no_inode) call.give_up("a DLL that is input, or that the program has written");
  std::string cause = fmt::format("the program looked for the DLL {}, which was not found", escaped(path));
  Error error = Error::ModuleNotFound;
  try {
    if (const uint64_t base = load_library(call, path, node.kind == FileNode::Kind::File ? node.host : ""))
      return edit_module(call, base).references = !module_holding(call, base)->host.empty(), base;
  } catch (const UserError& damage) {
    cause = damage.what(), error = Error::BadImage;
  }
  call.machine.report(
      {Caveat::Kind::Gap, cause, "put the DLL beside the program, or give its folder with --sysroot"});
  return fail(call, error).number();
}

uint64_t ordered_count(Call& call) {
  return call.once([&] { return modules_of(call).order.size(); }).number();
}

/// Only that library starts, with what it needs. A `DllMain` may be the caller, on which others still wait.
Value load(Call& call) {
  const uint64_t before = ordered_count(call), base = call.once([&] { return map_library(call); }).number();
  if (base == 0) return call.word(0);
  const uint64_t count = call.once([&] {
                               const std::vector<uint64_t>& order = modules_of(call).order;
                               const auto found = std::ranges::find(order, base);
                               return found == order.end() || module_holding(call, base)->is_attached
                                          ? 0
                                          : found - order.begin() + 1;
                             })
                             .number();
  if (count == 0 || call.perform(".attach", {0, count > before ? before : 0, count - 1}).is(0))
    return call.word(base);
  call.perform(".notify", {base, process_detach, 0});
  return unload_library(call, base), fail(call, Error::InitialisationFailed);
}

/// The other flags only say where to look.
Value load_with_flags(Call& call) {
  constexpr uint32_t unresolved = 0x1, as_data = 0x2, as_resource = 0x20, as_exclusive_data = 0x40;
  if ((dword(call, 2) & (unresolved | as_data | as_resource | as_exclusive_data)) != 0)
    call.give_up("a DLL that is loaded without being started");
  return load(call);
}

Value free_library(Call& call) {
  const uint64_t base = call.pointer(0);
  if (base == 0 || !module_argument(call)) return fail(call, Error::ModuleNotFound);
  if (call.once([&] {
            return module_holding(call, base)->references != 0 && --edit_module(call, base).references == 0;
          })
          .is(0))
    return int_of(1);
  call.perform(".notify", {base, process_detach, 0});
  return unload_library(call, base), int_of(1);
}

/// MSVC's runtimes look for these when they start or end, and do the same without them.
bool is_optional(std::string_view name) {
  static const std::vector<std::string_view> parts = stand_in::words_of(
      "AppPolicy Threadpool Package FlsGetValue2 CorExitProcess FlushProcessWriteBuffers "
      "FreeLibraryWhenCallback "
      "ProcessorNumber LogicalProcessor CreateSymbolicLink SetDefaultDllDirectories Locale GetDateFormat "
      "GetTimeFormat "
      "SetThreadStackGuarantee InformationByHandle CreateEventEx CreateSemaphoreEx GetTempPath2");
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

Value find_function(Call& call) {
  const LoadedModule* found = module_argument(call);
  if (!found) return fail(call, Error::ModuleNotFound);
  const LoadedModule module = *found;
  const uint64_t wanted = call.pointer(1);
  const std::string name = wanted <= UINT16_MAX ? "" : call.fixed_string(wanted);
  const uint64_t before = ordered_count(call);
  if (const uint64_t address = find_export(call, module, name, wanted)) {
    // A forwarder may have loaded a library.
    if (!module.host.empty()) call.perform(".attach", {0, before, UINT32_MAX});
    return call.word(address);
  }
  if (module.host.empty() && !is_optional(name))
    call.machine.report(
        {Caveat::Kind::Gap,
         fmt::format("the program looked for {} in {}, which has no stand-in",
                     name.empty() ? fmt::format("ordinal {}", wanted) : escaped(name), escaped(module.name)),
         ""});
  return fail(call, Error::FunctionNotFound);
}

uint64_t handle_for(const Call& call, unsigned index, bool is_address) {
  const LoadedModule* module = call.pointer(index) == 0 ? modules_of(call).list.data()
                               : is_address             ? module_holding(call, call.pointer(index))
                                                        : module_named(call, string_argument(call, index));
  return module ? module->base : fail(call, Error::ModuleNotFound).number();
}

Value get_handle(Call& call) { return call.word(handle_for(call, 0, false)); }

Value get_handle_with_flags(Call& call) {
  constexpr uint32_t pins = 1, keeps_count = 2, from_address = 4;
  const uint32_t flags = dword(call, 0);
  const uint64_t base = handle_for(call, 1, (flags & from_address) != 0);
  store_result(call, 2, call.word(base));
  if (base != 0 && !(flags & keeps_count))
    if (uint32_t& references = edit_module(call, base).references; references != 0)
      references = flags & pins ? 0 : references + 1;
  return int_of(base != 0);
}

Value get_file_name(Call& call) {
  const LoadedModule* module = module_argument(call);
  if (!module) return fail(call, Error::ModuleNotFound);
  Text path = text_at(call, call.load_word(module->record + 10 * call.word_bytes()), 2);
  const uint32_t room = dword(call, 2);
  if (path.size() < room) return give_text(call, path, call.pointer(1), room);
  if (room != 0) path.resize(room - 1), give_text(call, path, call.pointer(1), room);
  return fail(call, Error::SmallBuffer, room);
}

} // namespace

ApiList module_api() {
  return {
      {"LoadLibrary*", 1, load},
      {"LoadLibraryEx*", 3, load_with_flags},
      {"FreeLibrary", 1, free_library},
      {"GetProcAddress", 2, find_function},
      {"GetModuleHandle*", 1, get_handle},
      {"GetModuleHandleEx*", 3, get_handle_with_flags},
      {"GetModuleFileName*", 3, get_file_name},
      {"DisableThreadLibraryCalls", 1,
       [](Call& call) {
         const LoadedModule* module = module_argument(call);
         if (!module || module->thread_storage != 0) return fail(call, Error::ModuleNotFound);
         return edit_module(call, module->base).hears_of_threads = false, int_of(1);
       }},
      {"RtlPcToFileHeader", 2,
       [](Call& call) {
         const LoadedModule* module = module_holding(call, call.pointer(0));
         const Value base = call.word(module ? module->base : 0);
         return store_result(call, 1, base), base;
       }},
      {"SetDllDirectory* SetDefaultDllDirectories", 1, gives<1>},
  };
}

StandInList module_routines() {
  return {{".notify", notify},
          {".attach", attach_new},
          {".notify_all", notify_all},
          {"__vcrt_LoadLibraryExW", load},
          {"__vcrt_GetModuleFileNameW", get_file_name},
          {"__vcrt_GetModuleHandleW", get_handle}};
}

} // namespace clew::windows
