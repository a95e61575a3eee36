#include "os/windows/modules.h"

#include "base/error.h"
#include "base/text.h"
#include "os/linux/call.h"
#include "os/stand_ins/heap.h"
#include "os/windows/text.h"

#include <charconv>
#include <filesystem>
#include <fmt/format.h>

namespace clew::windows {
namespace {

namespace fs = std::filesystem;
using stand_in::Heap;

std::string module_name(std::string_view path) {
  const std::string name = lowered(path.substr(path.find_last_of("/\\") + 1));
  return name.find('.') == std::string::npos ? name + ".dll" : name;
}

/// Empty if there is none.
std::string find_on_host(const Library& library, const std::string& name) {
  std::error_code error;
  for (const std::string& folder : library.folders)
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
      if (lowered(entry.path().filename().native()) == name && entry.is_regular_file(error))
        return entry.path();
  return {};
}

const Image& image_at(const System& system, const std::string& host) {
  if (host == system.sandbox.program_path()) return *system.program;
  const std::shared_ptr<const Blob> file = system.sandbox.contents(host);
  if (!file || !is_pe(*file)) throw UserError("{} is not a DLL that can be read", escaped(host));
  const Image* image = system.image_of(file, host);
  // Reading it again gives the cause.
  if (!image) throw UserError("{} cannot be loaded", escaped(Image(file, host).name()));
  if (&image->arch() != &system.arch)
    throw UserError("{} has {} bits, and the program has {}", escaped(host), image->pe()->word_bits,
                    system.arch.word_bits);
  return *image;
}

/// The PEB leads to three rings through all modules. The third leaves out the program.
uint64_t add_module(const Call& call, LoadedModule module) {
  const uint64_t word = call.word_bytes(), rings = call.load_word(process_block(call) + 3 * word) + 8 + word;
  const Text path =
      text_of(module.host.empty() ? R"(C:\Windows\System32\)" + module.name : windows_path(module.host));
  module.record = Heap(call).allocate_fresh(32 * word + 2 * path.size() + 2);
  const uint64_t text = store_text(call, module.record + 32 * word, path, 2).number(),
                 name_size = 2 * text_of(module.name).size();
  Record record;
  record.pad_to(6 * word).fields(word, {module.base, module.entry, module.size});
  record.fields(2, {2 * path.size(), 2 * path.size() + 2}).pad_to(10 * word).field(word, text);
  record.fields(2, {name_size, name_size + 2})
      .pad_to(12 * word)
      .field(word, text + 2 * path.size() - name_size);
  record.store(call.machine, module.record);
  for (uint64_t ring = 0; ring < (modules_of(call).list.empty() ? 2 : 3); ++ring) {
    const uint64_t head = rings + 2 * ring * word, links = module.record + 2 * ring * word,
                   last = call.load_word(head + word);
    call.store_word(links, head), call.store_word(links + word, last);
    call.store_word(last, links), call.store_word(head + word, links);
  }
  return call.statics<Modules>().list.emplace_back(std::move(module)).base;
}

/// Only the headers of a DLL. Those of kernel32 list its exports, for code that finds them by itself.
uint64_t add_system_library(const Call& call, const std::string& name) {
  constexpr uint64_t header = 64, table = page_size;
  const unsigned word = call.word_bytes(), directories = header + 24 + 80 + 4 * word;
  std::vector<std::pair<std::string_view, uint64_t>> exports;
  if (name == "kernel32.dll")
    for (const auto& one : library_of(call).exports)
      if (one.first[0] >= 'A' && one.first[0] <= 'Z') exports.emplace_back(one);
  std::ranges::sort(exports);
  const uint64_t count = exports.size(), addresses = table + 40, names = addresses + 4 * count,
                 ordinals = names + 4 * count, strings = ordinals + 2 * count,
                 size = align_up(strings + 48 * count + name.size() + 1, page_size),
                 base =
                     name == "kernel32.dll" ? library_of(call).kernel_base() : map_region(call, size, Read);
  if (base == 0) throw UserError("there is no room for {}", escaped(name));
  std::string bytes = "MZ";
  bytes.resize(strings);
  const auto put = [&](uint64_t offset, unsigned width, std::initializer_list<uint64_t> numbers) {
    for (const uint64_t number : numbers)
      std::memcpy(&bytes[std::exchange(offset, offset + width)], &number, width);
  };
  put(60, 4, {header, 'P' | 'E' << 8, word == 8 ? 0x8664U : 0x14cU});
  put(header + 20, 2, {80 + 4 * word + 128, 0x2002, word == 8 ? 0x20bU : 0x10bU});
  put(header + 24 + 32 - word, word, {base});
  put(header + 24 + 32, 4, {page_size, page_size});
  put(header + 24 + 56, 4, {size, page_size});
  put(directories - 4, 4, {16, table, 40});
  put(table + 12, 4, {strings, 1, count, count, addresses, names, ordinals});
  bytes.append(name) += '\0';
  for (uint64_t i = 0; i < count; ++i) {
    put(addresses + 4 * i, 4, {exports[i].second - base}), put(names + 4 * i, 4, {bytes.size()}),
        put(ordinals + 2 * i, 2, {i});
    bytes.append(exports[i].first) += '\0';
  }
  call.machine.memory().map({base + table, base + size, 0, nullptr, 0, std::string(unread_exports)});
  GuestBytes(bytes).restore(call.machine.memory(), base);
  return add_module(call, {.name = name, .base = base, .size = size});
}

void copy_variables(const Call& call, const LoadedModule& module, uint64_t block) {
  if (module.thread_storage == 0) return;
  const uint64_t word = call.word_bytes(), start = call.load_word(module.thread_storage),
                 size = call.load_word(module.thread_storage + word) - start,
                 copy = Heap(call).allocate_fresh(size + call.load(module.thread_storage + 4 * word, 4), 64);
  call.copy(copy, start, size);
  call.store_word(block + ThreadBlock::variable_table + module.storage_index * word, copy);
}

void start_thread_storage(const Call& call, LoadedModule& module) {
  const auto is_taken = [&](const LoadedModule& other) {
    return other.thread_storage != 0 && other.storage_index == module.storage_index;
  };
  while (std::ranges::any_of(modules_of(call).list, is_taken)) ++module.storage_index;
  if (module.storage_index == ThreadBlock::most_variable_blocks)
    throw UserError("too many DLLs have thread-local variables");
  const uint64_t index = call.load_word(module.thread_storage + 2 * call.word_bytes());
  call.machine.check_access(index, 4, Read);
  call.machine.memory().write(index, Value(module.storage_index, 32));
  for (const Thread& thread : call.machine.state().process().threads)
    copy_variables(call, module, thread.registers.get(call.machine.arch().thread_pointer).number());
}

uint64_t place_library(const Call& call, const Image& image) {
  const uint64_t start = image.layout().start, end = image.layout().end, heap = call.runtime.heap_start;
  if (start >= MemoryLayout::lowest && end <= call.runtime.module_end &&
      (end <= heap || start >= heap + (1 << 28) || !image.pe()->is_movable) &&
      call.machine.memory().mappings().overlapping(start, end).empty())
    return start;
  const uint64_t base = image.pe()->is_movable ? map_region(call, end - start, 0) : 0;
  if (base == 0)
    throw UserError("{} cannot be moved, and its image base {:#x} is taken", escaped(image.name()), start);
  return base;
}

uint64_t map_module(const Call& call, const Image& image, const std::string& host, uint64_t base) {
  const PeFile& pe = *image.pe();
  AddressSpace& memory = call.machine.memory();
  const uint64_t bias = base - pe.base, size = image.layout().end - pe.base;
  memory.map({base, base + size, 0});
  for (const Segment& segment : image.layout().segments) {
    const uint64_t start = bias + segment.address, end = start + segment.memory_size,
                   file_end = start + segment.file_size;
    const uint8_t protection =
        segment.protection | (segment.protection != 0 ? data_protection(call) & Execute : 0);
    if (file_end > start) memory.map({start, file_end, protection, image.file(), segment.file_offset, host});
    if (end > file_end) memory.map({file_end, end, protection});
  }
  for (const auto [place, width] : bias == 0 ? std::span<const PeFile::Range>() : pe.relocations)
    memory.write(base + place, memory.read(base + place, width) + bias);
  // The runtime would otherwise make one from the time.
  if (pe.security_cookie != 0)
    memory.write(base + pe.security_cookie,
                 call.word((mix(call.runtime.system.seed, 1) | 0x10000) & low_mask(48)));
  LoadedModule module{.name = module_name(host),
                      .host = host,
                      .base = base,
                      .size = size,
                      .functions = pe.directories[PeFile::function_table],
                      .entry = pe.is_library && pe.entry != 0 ? base + pe.entry : 0};
  if (const uint64_t directory = pe.directories[PeFile::thread_storage].address)
    module.thread_storage = base + directory, start_thread_storage(call, module);
  return add_module(call, std::move(module));
}

/// Another module will point into it, so `FreeLibrary` must not take it away.
uint64_t load_for_good(const Call& call, std::string_view path) {
  const uint64_t base = load_library(call, path);
  for (LoadedModule& module : call.statics<Modules>().list)
    if (module.base == base) module.references = 0;
  return base;
}

void bind_imports(const Call& call, const Image& image, uint64_t base) {
  std::set<std::string> absent, unserved;
  for (const PeFile::Import& import : image.pe()->imports) {
    const uint64_t from = absent.contains(escaped(import.library)) ? 0 : load_for_good(call, import.library);
    if (from == 0) absent.insert(escaped(import.library));
    uint64_t address =
        from == 0 ? 0 : find_export(call, *module_holding(call, from), import.name, import.ordinal);
    const std::string name =
        import.name.empty() ? fmt::format("ordinal {}", import.ordinal) : escaped(import.name);
    if (address == 0 && from != 0) unserved.insert(name), address = library_of(call).missing(import.name);
    if (address == 0)
      address = map_absence(
          call,
          fmt::format(
              "{} of {}, {}", name, escaped(import.library),
              from == 0
                  ? "a DLL that was not found; put it beside the program, or give its folder with --sysroot"
              : module_holding(call, from)->host.empty() ? "which has no stand-in"
                                                         : "which that DLL does not export"));
    call.machine.memory().write(base + import.slot, call.word(address));
  }
  call.statics<Modules>().order.push_back(base);
  const auto report = [&](const std::set<std::string>& names, std::string_view what) {
    if (!names.empty())
      call.machine.report(
          {Caveat::Kind::Assumption,
           fmt::format("these {}, and a use of one ends its path: {}", what, fmt::join(names, ", ")), ""});
  };
  report(absent, "DLLs were not found"), report(unserved, "imports have no stand-in");
}

} // namespace

const LoadedModule* module_holding(const Call& call, uint64_t address) {
  for (const LoadedModule& module : modules_of(call).list)
    if (address - module.base < module.size) return &module;
  return nullptr;
}

const LoadedModule* module_named(const Call& call, std::string_view path) {
  const std::vector<LoadedModule>& list = modules_of(call).list;
  const auto found = std::ranges::find(list, module_name(path), &LoadedModule::name);
  return found == list.end() ? nullptr : &*found;
}

void load_program(const Call& call) {
  const System& system = call.runtime.system;
  call.statics<Modules>();
  const uint64_t base = map_module(call, *system.program, system.sandbox.program_path(),
                                   call.runtime.bias + system.program->pe()->base);
  for (const char* name : {"ntdll.dll", "kernel32.dll", "kernelbase.dll"}) add_system_library(call, name);
  bind_imports(call, *system.program, base);
}

uint64_t load_library(const Call& call, std::string_view path, std::string host) {
  if (const LoadedModule* known = module_named(call, path)) return known->base;
  const std::string name = module_name(path);
  if (is_system_library(name)) return add_system_library(call, name);
  if (host.empty()) host = find_on_host(library_of(call), name);
  if (host.empty()) return 0;
  const Image& image = image_at(call.runtime.system, host);
  const uint64_t base = map_module(call, image, host, place_library(call, image));
  return bind_imports(call, image, base), base;
}

void unload_library(const Call& call, uint64_t base) {
  const LoadedModule module = *module_holding(call, base);
  for (uint64_t word = call.word_bytes(), links = module.record; links < module.record + 6 * word;
       links += 2 * word)
    call.store_word(call.load_word(links + word), call.load_word(links)),
        call.store_word(call.load_word(links) + word, call.load_word(links + word));
  call.machine.memory().unmap(base, base + module.size);
  std::erase_if(call.statics<Modules>().list, [&](const LoadedModule& one) { return one.base == base; });
  std::erase(call.statics<Modules>().order, base);
}

uint64_t find_export(const Call& call, LoadedModule module, std::string_view name, uint32_t ordinal) {
  constexpr unsigned most_forwards = 16;
  for (unsigned forwards = 0; !module.host.empty(); ++forwards) {
    const std::vector<PeFile::Export>& exports = image_at(call.runtime.system, module.host).pe()->exports;
    const auto found = name.empty() ? std::ranges::find(exports, ordinal, &PeFile::Export::ordinal)
                                    : std::ranges::find(exports, name, &PeFile::Export::name);
    if (found == exports.end() || forwards == most_forwards) return 0;
    if (found->forwarder.empty()) return module.base + found->address;
    const size_t dot = found->forwarder.rfind('.');
    const uint64_t base = load_for_good(call, found->forwarder.substr(0, dot));
    if (base == 0) return 0;
    module = *module_holding(call, base), name = found->forwarder.substr(dot + 1);
    if (name.starts_with('#')) std::from_chars(name.begin() + 1, name.end(), ordinal), name = {};
  }
  const auto found = library_of(call).exports.find(name);
  return found == library_of(call).exports.end() ? 0 : found->second;
}

void give_variables(const Call& call, uint64_t block) {
  for (const LoadedModule& module : std::vector(modules_of(call).list)) copy_variables(call, module, block);
}

} // namespace clew::windows
