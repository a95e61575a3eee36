#include "analysis/drivers/unit.h"

#include "base/error.h"
#include "base/text.h"
#include "loader/disassembly.h"

#include <algorithm>

namespace clew::drivers {
namespace {

bool is_jump(std::string_view text) { return text.starts_with('j'); }
bool goes_no_further(std::string_view text) { return text.starts_with("jmp") || text.starts_with("ret"); }
bool is_padding(std::string_view text) { return text == "int3" || text.starts_with("nop"); }

} // namespace

std::optional<Slot> thunk_register(std::string_view name) {
  constexpr std::string_view prefix = "__x86_indirect_thunk_";
  if (!name.starts_with(prefix)) return std::nullopt;
  const auto found = std::ranges::find(amd64().slots, name.substr(prefix.size()), &SlotInfo::name);
  return found == amd64().slots.end() ? std::nullopt : std::optional<Slot>(found - amd64().slots.begin());
}

std::optional<Accessor> accessor_at(const Unit& unit, uint64_t address) {
  static const std::map<std::string_view, Accessor> accessors = {{"ioread8", {false, false, 1}},
                                                                 {"ioread16", {false, false, 2}},
                                                                 {"ioread32", {false, false, 4}},
                                                                 {"iowrite8", {false, true, 1}},
                                                                 {"iowrite16", {false, true, 2}},
                                                                 {"iowrite32", {false, true, 4}},
                                                                 {"pci_read_config_byte", {true, false, 1}},
                                                                 {"pci_read_config_word", {true, false, 2}},
                                                                 {"pci_read_config_dword", {true, false, 4}},
                                                                 {"pci_write_config_byte", {true, true, 1}},
                                                                 {"pci_write_config_word", {true, true, 2}},
                                                                 {"pci_write_config_dword", {true, true, 4}}};
  const auto found = accessors.find(unit.import_at(address));
  return found == accessors.end() ? std::nullopt : std::optional(found->second);
}

std::optional<uint64_t> direct_target(std::string_view instruction) {
  const size_t space = instruction.find(' ');
  if ((!is_jump(instruction) && !instruction.starts_with("call")) || instruction.find(" 0x") != space ||
      space == std::string_view::npos)
    return std::nullopt;
  return std::stoull(std::string(instruction.substr(space)), nullptr, 16);
}

Unit::Unit(const vm::LinuxKernel& kernel, std::vector<ModuleObject> modules)
    : kernel_(kernel), modules_(std::move(modules)), sections_(modules_.size()) {
  for (const ModuleObject& module : modules_)
    for (const std::string& name : module.imports)
      if (const uint64_t address = module.is_studied ? kernel_symbol(name) : 0) imports_[address] = name;
}

std::string_view Unit::import_at(uint64_t address) const {
  const auto found = imports_.find(address);
  return found == imports_.end() ? std::string_view() : found->second;
}

bool Unit::has_port_instructions() const {
  return std::ranges::any_of(instructions_, [](const auto& one) { return one.second.starts_with("out "); });
}

bool Unit::imports(std::string_view name) const {
  return std::ranges::any_of(modules_, [&](const ModuleObject& module) {
    return module.is_studied && module.imports.contains(name);
  });
}

uint64_t Unit::exported_symbol(std::string_view name) const {
  uint64_t address = kernel_symbol(name);
  for (size_t module = 0; address == 0 && module < modules_.size(); ++module) address = symbol(module, name);
  return address;
}

uint64_t Unit::address_of(size_t module, uint16_t section, uint64_t offset) const {
  return section < sections_[module].size() && sections_[module][section] != 0
             ? sections_[module][section] + offset
             : 0;
}

uint64_t Unit::symbol(size_t module, std::string_view name) const {
  for (const ModuleObject::Definition& one : modules_[module].definitions)
    if (one.name == name) return address_of(module, one.section, one.offset);
  return 0;
}

void Unit::place(size_t module, std::vector<uint64_t> sections) {
  sections_[module] = std::move(sections);
  // The kernel may reuse the room of an earlier module's start-up code. Local symbols come first, so that
  // init_module and cleanup_module stay aliases.
  for (const ModuleObject::Definition& one : modules_[module].definitions) {
    const uint64_t start = address_of(module, one.section, one.offset);
    if (start == 0) continue;
    if (const Extent* known = extent_at(start); known && known->module != module)
      extents_.erase(known->start);
    extents_.try_emplace(start, Extent{one.name, start, one.size, module, one.is_function});
  }
}

/// A linear sweep, so that code which nothing seems to lead to counts too.
void Unit::sweep(const Extent& function, const AddressSpace& memory, std::set<uint64_t>& targets) {
  std::vector<uint8_t> code(function.size);
  memory.read_bytes(function.start, code);
  const std::vector<Disassembled> listing = disassemble(amd64(), function.start, code);
  if (listing.empty()) throw UserError("cannot disassemble {}; is Capstone installed?", function.name);
  bool starts = true, is_reached = true;
  for (const auto& [address, text] : listing) {
    instructions_[address] = text;
    if (!is_reached && is_padding(text)) continue;
    if (starts) blocks_[address] = function.module;
    if (const std::optional<uint64_t> target = direct_target(text); target && is_jump(text))
      targets.insert(*target);
    is_reached = !goes_no_further(text);
    starts = is_jump(text) || !is_reached;
  }
}

void Unit::find_blocks(size_t module, const AddressSpace& memory) {
  std::set<uint64_t> targets;
  for (const auto& [start, extent] : extents_)
    if (extent.module == module && extent.is_function) sweep(extent, memory, targets);
  if (instructions_.empty()) throw UserError("{} has no symbols for its functions", modules_[module].name);
  for (const uint64_t target : targets)
    if (instructions_.contains(target)) blocks_.try_emplace(target, module);
  lowest_ = instructions_.begin()->first;
  span_ = instructions_.rbegin()->first - lowest_ + 1;
}

const Unit::Extent* Unit::extent_at(uint64_t address) const {
  auto found = extents_.upper_bound(address);
  return found != extents_.begin() && address - (--found)->first < found->second.size ? &found->second
                                                                                      : nullptr;
}

std::string Unit::describe(uint64_t address) const {
  const auto named = [&](std::string name, uint64_t start) {
    return address == start ? std::move(name) : fmt::format("{}+{:#x}", name, address - start);
  };
  if (const Extent* extent = extent_at(address)) return named(extent->name, extent->start);
  const std::optional<Symbol> symbol =
      kernel_.image().segment_at(address) ? kernel_.image().symbol_at(address) : std::nullopt;
  return symbol ? named(escaped(symbol->name), symbol->address) : fmt::format("{:#x}", address);
}

void Unit::cover(uint64_t start, uint64_t end) {
  for (auto block = blocks_.lower_bound(start); block != blocks_.end() && block->first < end; ++block)
    covered_.insert(block->first);
}

double Unit::least_coverage() const {
  std::map<size_t, std::pair<double, double>> counts;
  for (const auto& [start, module] : blocks_) {
    counts[module].first += covered_.contains(start);
    ++counts[module].second;
  }
  double least = counts.empty() ? 0 : 100;
  for (const auto& [module, count] : counts) least = std::min(least, 100 * count.first / count.second);
  return least;
}

BasicBlock Unit::block_at(uint64_t start, const Extent& function) const {
  BasicBlock block{.offset = start - function.start, .is_covered = covered_.contains(start)};
  for (auto at = instructions_.find(start);
       at != instructions_.end() && at->first - function.start < function.size; ++at) {
    const auto& [address, text] = *at;
    if (address != start && starts_block(address))
      return block.successors.push_back(describe(address)), block;
    const std::optional<uint64_t> target = direct_target(text);
    block.instructions.push_back(target ? text.substr(0, text.find(' ') + 1) + describe(*target) : text);
    if (target)
      (is_jump(text) && starts_block(*target) ? block.successors : block.callees)
          .push_back(describe(*target));
    if (goes_no_further(text)) break;
  }
  return block;
}

std::vector<ModuleFlow> Unit::flow() const {
  std::vector<ModuleFlow> flows;
  for (size_t module = 0; module < modules_.size(); ++module) {
    if (!modules_[module].is_studied) continue;
    ModuleFlow& flow =
        flows.emplace_back(ModuleFlow{modules_[module].name, modules_[module].path, modules_[module].hash});
    for (const auto& [start, owner] : blocks_) {
      const Extent* function = extent_at(start);
      if (owner != module || !function) continue;
      if (start == function->start || flow.functions.empty()) flow.functions.push_back({function->name});
      flow.functions.back().blocks.push_back(block_at(start, *function));
      ++flow.blocks;
      flow.covered += covered_.contains(start);
    }
  }
  return flows;
}

} // namespace clew::drivers
