#include "analysis/vm/linux/kernel.h"

#include "analysis/vm/linux/images.h"
#include "analysis/vm/linux/memory.h"

#include <elf.h>
#include <utility>

namespace clew::vm {
namespace {

constexpr size_t longest_module_name = 56, longest_task_name = 16;
constexpr uint64_t module_is_unformed = 3, largest_module = 256 << 20, most_module_symbols = 1 << 20;

std::span<const uint8_t> bytes_of(const Image& image, std::string_view symbol) {
  const std::vector<Symbol> found = image.symbols_named(symbol);
  return found.empty() ? std::span<const uint8_t>() : image.bytes_at(found[0].address);
}

} // namespace

LinuxKernel::LinuxKernel(const std::string& path)
    : image_(Blob::of_file(path), path), types_(bytes_of(image_, "__start_BTF")) {}

std::optional<uint64_t> LinuxKernel::address(std::string_view name) const {
  const std::vector<Symbol> found = image_.symbols_named(name);
  return found.empty() ? std::nullopt : std::optional(found[0].address);
}

void LinuxKernel::hook(HookTable& hooks, std::string_view function, std::function<void(Machine&)> run) const {
  if (const std::optional<uint64_t> start = address(function)) hooks.add({*start, std::move(run)});
}

std::optional<uint64_t> LinuxKernel::offset(std::string_view path) const {
  const std::lock_guard lock(offsets_mutex_);
  const auto known = offsets_.find(path);
  return known != offsets_.end() ? known->second : offsets_[std::string(path)] = types_.offset(path);
}

std::string LinuxKernel::release() const {
  constexpr size_t lead = sizeof "Linux version";
  const std::span<const uint8_t> banner = bytes_of(image_, "linux_banner");
  return banner.size() <= lead
             ? ""
             : std::string(banner.begin() + lead, std::ranges::find(banner.subspan(lead), ' '));
}

/// Reads each member in turn, as a pointer. 0 if one is null or unknown.
uint64_t LinuxKernel::follow(const AddressSpace& memory, uint64_t start,
                             std::initializer_list<std::string_view> members) const {
  for (const std::string_view member : members) {
    const std::optional<uint64_t> at = offset(member);
    start = at && start != 0 ? number_at(memory, start + *at) : 0;
  }
  return start;
}

/// The structures that are linked through their `member`.
std::vector<uint64_t> LinuxKernel::list(const AddressSpace& memory, uint64_t head,
                                        std::string_view member) const {
  constexpr size_t longest = 1 << 12;
  std::vector<uint64_t> entries;
  const std::optional<uint64_t> link = offset(member);
  for (uint64_t at = number_at(memory, head); link && at != head && at != 0 && entries.size() < longest;
       at = number_at(memory, at))
    entries.push_back(at - *link);
  return entries;
}

const Image* LinuxKernel::module_image(const AddressSpace& memory, uint64_t module, bool is_start_up) const {
  std::vector<ImagePart> parts;
  const auto add = [&](uint64_t start, uint64_t size, bool is_code) {
    if (start != 0 && size != 0 && size < largest_module) parts.push_back({{start, size}, size, is_code});
  };
  if (const auto layout = offset(is_start_up ? "module.init_layout" : "module.core_layout")) {
    const auto field = [&](std::string_view name) { return follow(memory, module + *layout, {name}); };
    const uint64_t start = field("module_layout.base");
    const uint32_t size = field("module_layout.size"), code = field("module_layout.text_size");
    add(start, code, true);
    add(start + code, size - code, false);
  } else if (const auto areas = offset("module.mem")) {
    // From Linux 6.4 on, a module has four areas that stay and three for starting, each with its code first.
    for (uint64_t first = is_start_up ? 4 : 0, i = first; i < (is_start_up ? 7 : 4); ++i) {
      const uint64_t area = module + *areas + i * size_of("module_memory").value_or(0);
      add(follow(memory, area, {"module_memory.base"}),
          static_cast<uint32_t>(follow(memory, area, {"module_memory.size"})), i == first);
    }
  }
  if (parts.empty()) return nullptr;
  const std::string name = text_at(memory, module + offset("module.name").value_or(0), longest_module_name) +
                           (is_start_up ? ".init" : "");
  const std::pair key(parts[0].range.start, name);
  const std::lock_guard lock(mutex_);
  if (const auto known = module_images_.find(key); known != module_images_.end()) return &known->second;

  const uint64_t tables = follow(memory, module, {"module.kallsyms"}),
                 table = follow(memory, tables, {"mod_kallsyms.symtab"}),
                 names = follow(memory, tables, {"mod_kallsyms.strtab"});
  const uint32_t count = follow(memory, tables, {"mod_kallsyms.num_symtab"});
  std::vector<KernelSymbol> symbols;
  for (uint64_t i = 0, at = table; i < count && i < most_module_symbols; ++i, at += sizeof(Elf64_Sym)) {
    const uint64_t start = number_at(memory, at + offsetof(Elf64_Sym, st_value));
    if (std::ranges::any_of(parts, [&](const ImagePart& part) { return part.range.holds(start); }) &&
        ELF64_ST_TYPE(number_at(memory, at + offsetof(Elf64_Sym, st_info), 1)) != STT_SECTION)
      symbols.push_back({text_at(memory, names + number_at(memory, at, 4)), start,
                         number_at(memory, at + offsetof(Elf64_Sym, st_size))});
  }
  return &module_images_.try_emplace(key, image_of(memory, parts, std::move(symbols)), name).first->second;
}

std::vector<Module> LinuxKernel::modules(const AddressSpace& memory) const {
  std::vector<Module> modules;
  for (const uint64_t module : list(memory, address("modules").value_or(0), "module.list"))
    if (static_cast<uint32_t>(follow(memory, module, {"module.state"})) != module_is_unformed)
      for (const bool is_start_up : {false, true})
        if (const Image* image = module_image(memory, module, is_start_up))
          modules.push_back(module_of(*image, 0));
  return modules;
}

LinuxKernel::Task LinuxKernel::task_at(const AddressSpace& memory, uint64_t address) const {
  const uint64_t space = follow(memory, address, {"task_struct.mm"}),
                 name = follow(memory, space,
                               {"mm_struct.exe_file", "file.f_path.dentry", "dentry.d_name.name"});
  return {address, static_cast<uint32_t>(follow(memory, address, {"task_struct.tgid"})),
          text_at(memory, address + offset("task_struct.comm").value_or(0), longest_task_name),
          name == 0 ? "" : text_at(memory, name), follow(memory, space, {"mm_struct.start_code"})};
}

std::optional<LinuxKernel::Task> LinuxKernel::current_task(const AddressSpace& memory) const {
  // From Linux 6.2 to 6.14 it is the first member of another variable.
  const auto variable = address("current_task") ? address("current_task") : address("pcpu_hot");
  const auto first_cpu = address("__per_cpu_offset");
  if (!variable || !first_cpu || !offset("task_struct.comm")) return std::nullopt;
  return task_at(memory, number_at(memory, number_at(memory, *first_cpu) + *variable));
}

uint64_t LinuxKernel::loader_base(const AddressSpace& memory, const Task& task) const {
  constexpr uint64_t most_entries = 32;
  const uint64_t vector =
      follow(memory, task.address, {"task_struct.mm"}) + offset("mm_struct.saved_auxv").value_or(0);
  for (uint64_t at = vector; at < vector + most_entries * sizeof(Elf64_auxv_t); at += sizeof(Elf64_auxv_t))
    if (const uint64_t type = number_at(memory, at); type == AT_BASE || type == AT_NULL)
      return type == AT_BASE ? number_at(memory, at + 8) : 0;
  return 0;
}

bool LinuxKernel::is_in_loader(const AddressSpace& memory, uint64_t pc) const {
  const std::optional<Task> task = current_task(memory);
  const uint64_t base = task ? loader_base(memory, *task) : 0;
  return base != 0 && pc >= base;
}

uint64_t LinuxKernel::file_of(const AddressSpace& memory, const Task& task, uint32_t descriptor) const {
  const uint64_t table = follow(memory, task.address, {"task_struct.files", "files_struct.fdt"});
  return descriptor < static_cast<uint32_t>(follow(memory, table, {"fdtable.max_fds"}))
             ? number_at(memory, follow(memory, table, {"fdtable.fd"}) + 8 * uint64_t{descriptor})
             : 0;
}

std::vector<LinuxKernel::Task> LinuxKernel::processes(const AddressSpace& memory) const {
  const uint64_t head = address("init_task").value_or(0) + offset("task_struct.tasks").value_or(0);
  std::vector<Task> tasks;
  for (const uint64_t task : list(memory, head, "task_struct.tasks")) tasks.push_back(task_at(memory, task));
  return tasks;
}

/// Where the `orc_entry` for `pc` lies, or 0. The table of places is sorted, and holds relative addresses.
uint64_t LinuxKernel::unwinding_rule(const AddressSpace& memory, uint64_t pc) const {
  const auto search = [&](uint64_t places, uint64_t rules, uint64_t count) -> uint64_t {
    uint64_t low = 0;
    while (low < count) {
      const uint64_t middle = (low + count) / 2, at = places + 4 * middle;
      at + to_signed(number_at(memory, at, 4), 32) <= pc ? low = middle + 1 : count = middle;
    }
    return low == 0 ? 0 : rules + (low - 1) * size_of("orc_entry").value_or(0);
  };
  if (const uint64_t places = address("__start_orc_unwind_ip").value_or(0); image_.segment_at(pc))
    return search(places, address("__start_orc_unwind").value_or(0),
                  (address("__stop_orc_unwind_ip").value_or(0) - places) / 4);
  for (const uint64_t module : list(memory, address("modules").value_or(0), "module.list"))
    for (const bool is_start_up : {false, true})
      if (const Image* image = module_image(memory, module, is_start_up); image && image->segment_at(pc))
        return search(follow(memory, module, {"module.arch.orc_unwind_ip"}),
                      follow(memory, module, {"module.arch.orc_unwind"}),
                      static_cast<uint32_t>(follow(memory, module, {"module.arch.num_orcs"})));
  return 0;
}

std::vector<uint64_t> LinuxKernel::backtrace(const AddressSpace& memory, uint64_t pc, uint64_t stack_pointer,
                                             uint64_t frame_pointer) const {
  constexpr size_t deepest = 32;
  constexpr uint8_t direct_call = 0xe8;
  enum : uint8_t { PreviousStackPointer = 1, FramePointer = 4, StackPointer };
  std::vector<uint64_t> trace = {pc};
  for (uint64_t rule = unwinding_rule(memory, pc); trace.size() < deepest;) {
    // A call through a bad pointer has only pushed its return address.
    const bool is_astray = rule == 0 && trace.size() == 1;
    const uint64_t bases = is_astray ? uint64_t{StackPointer} : number_at(memory, rule + 4, 1),
                   base = bases & 15;
    if (base != FramePointer && base != StackPointer) break;
    const uint64_t above = (base == FramePointer ? frame_pointer : stack_pointer) +
                           (is_astray ? 8 : to_signed(number_at(memory, rule, 2), 16));
    // Where the kernel was entered, the rule points at saved registers.
    if (above <= std::exchange(stack_pointer, above)) break;
    if (const int64_t saved = to_signed(number_at(memory, rule + 2, 2), 16); bases >> 4 != 0)
      frame_pointer =
          number_at(memory, (bases >> 4 == PreviousStackPointer ? stack_pointer : frame_pointer) + saved);
    const uint64_t back = number_at(memory, stack_pointer - 8);
    if ((rule = unwinding_rule(memory, back - 1)) == 0) break;
    // A call that does not return may be the last of its function, so the place is the call's own.
    trace.push_back(back - (number_at(memory, back - 5, 1) == direct_call ? 5 : 1));
  }
  return trace;
}

} // namespace clew::vm
