#include "analysis/explore/checks/code_map.h"

#include "analysis/runtime_code.h"
#include "os/libc/recognition.h"

namespace clew {
namespace {

/// The linker lines up the variables of such a section, so that a program may walk from one to the next.
std::vector<AddressRange> linker_sets(const Image& image) {
  std::vector<AddressRange> sets;
  for (const Symbol& symbol : image.symbols()) {
    const std::string name(symbol.kind == Symbol::Kind::Label ? symbol.name : "");
    const std::string end = name.starts_with("__start_") ? "__stop_" + name.substr(8)
                            : name.starts_with("__") && name.ends_with("_start") && name != "__bss_start" &&
                                    name != "__data_start"
                                ? name.substr(0, name.size() - 5) + "end"
                                : "";
    if (end.empty()) continue;
    for (const Symbol& last : image.symbols_named(end))
      sets.push_back({symbol.address, last.address - symbol.address});
  }
  return sets;
}

} // namespace

void CodeMap::add_globals(const Module& module) {
  const std::vector<AddressRange> sets = linker_sets(*module.image);
  for (const Symbol& symbol : module.image->symbols())
    if (symbol.kind == Symbol::Kind::Object && symbol.size != 0 &&
        std::ranges::none_of(sets, [&](const AddressRange& set) { return set.holds(symbol.address); }))
      globals_.push_back(
          {module.bias + symbol.address, module.bias + symbol.address + symbol.size, symbol.name});
}

void CodeMap::fill(Machine& machine) {
  const std::vector<Module> modules = platform_.modules(machine.state());
  for (const Module& module : modules) (is_runtime(module) ? libraries_ : own_).push_back(module);
  is_static_ = modules.size() == 1;
  has_plain_stacks_ = modules[0].image->file()->text().find("\xff Go buildinf:") == std::string_view::npos;
  if (const auto linked = linked_library(modules[0]); linked && is_static_) {
    excluded_.push_back(*linked);
    libraries_ = modules;
  }
  seeks_library_ = is_static_ && platform_.system() && modules[0].image->stripped();
  for (const Module& module : own_) {
    // Firmware clears and copies all its variables in one loop.
    if (platform_.system()) add_globals(module);
    if (const auto linked = module.image->pe() ? linked_library(module) : std::nullopt)
      excluded_.push_back(*linked);
    for (const Symbol& symbol : module.image->symbols())
      if (symbol.kind == Symbol::Kind::Function && symbol.name.starts_with("klee_"))
        excluded_.push_back({module.bias + symbol.address, symbol.size});
  }
  std::ranges::sort(globals_, {}, &Global::start);
  std::vector<Global> joined;
  for (const Global& global : globals_) {
    if (joined.empty() || global.start >= joined.back().end) joined.push_back(global);
    joined.back().end = std::max(joined.back().end, global.end);
  }
  globals_ = std::move(joined);
  is_filled_ = true;
}

bool CodeMap::update(Machine& machine) {
  if (platform_.is_loading(machine.pc())) return false;
  if (!is_filled_) fill(machine);
  if (const auto starts = seeks_library_ ? libc::starts_library(machine, platform_.entry()) : std::nullopt) {
    seeks_library_ = false;
    if (*starts)
      excluded_.push_back({machine.pc(), own_[0].bias + own_[0].image->layout().end - machine.pc()});
  }
  return true;
}

CodeMap::Owner CodeMap::owner(uint64_t pc) const {
  // musl's loader is its C library too.
  if (!is_filled_ || (platform_.is_loading(pc) && libraries_.size() > 1)) return Owner::Loader;
  return std::ranges::any_of(own_, [&](const Module& module) { return module.holds(pc); }) &&
                 std::ranges::none_of(excluded_, [&](const AddressRange& range) { return range.holds(pc); })
             ? Owner::Program
             : Owner::Library;
}

bool CodeMap::is_entry_code(uint64_t pc) const {
  const uint64_t entry = platform_.arch().code_address(platform_.entry());
  if (!platform_.system() || pc - entry >= page_size) return false;
  constexpr uint64_t shortest = 34;
  return pc - entry <
         std::max(shortest, own_[0].image->symbol_at(entry - own_[0].bias).value_or(Symbol()).size);
}

const FrameLayout* CodeMap::frame_at(uint64_t pc) const {
  for (const Module& module : own_)
    if (module.holds(pc)) return module.image->frame_at(pc - module.bias);
  return nullptr;
}

void CodeMap::expose(const FrameLayout& frame, int64_t offset) const {
  const std::lock_guard lock(mutex_);
  exposed_.emplace(&frame, offset);
}

std::optional<int64_t> CodeMap::exposed_before(const FrameLayout& frame, int64_t offset) const {
  const std::lock_guard lock(mutex_);
  auto found = exposed_.upper_bound({&frame, offset});
  return found != exposed_.begin() && (--found)->first == &frame ? std::optional(found->second)
                                                                 : std::nullopt;
}

const CodeMap::Global* CodeMap::global_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(globals_, address, {}, &Global::start);
  return after != globals_.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

} // namespace clew
