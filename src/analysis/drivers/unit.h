#pragma once

#include "analysis/drivers/drivers.h"
#include "analysis/drivers/module_object.h"
#include "analysis/vm/linux/kernel.h"

#include <map>
#include <unordered_set>

namespace clew::drivers {

/// The modules as the kernel has laid them out, and how much of the studied ones has run.
class Unit {
public:
  Unit(const vm::LinuxKernel& kernel, std::vector<ModuleObject> modules);

  struct Extent {
    std::string name;
    uint64_t start = 0, size = 0;
    size_t module = 0;
    bool is_function = false;
  };

  const vm::LinuxKernel& kernel() const { return kernel_; }
  const std::vector<ModuleObject>& modules() const { return modules_; }
  bool imports(std::string_view name) const;
  /// The name under which a studied module knows that function of the kernel; empty if none does.
  std::string_view import_at(uint64_t address) const;
  bool has_port_instructions() const;
  /// 0 if the kernel has no such symbol.
  uint64_t kernel_symbol(std::string_view name) const { return kernel_.address(name).value_or(0); }
  /// The kernel's, or else that of a module which has been placed.
  uint64_t exported_symbol(std::string_view name) const;
  uint64_t symbol(size_t module, std::string_view name) const;
  uint64_t address_of(size_t module, uint16_t section, uint64_t offset) const;

  /// The kernel has put the module's sections at these addresses.
  void place(size_t module, std::vector<uint64_t> sections);
  /// Once the kernel has patched the code.
  void find_blocks(size_t module, const AddressSpace& memory);

  /// The function or variable of any module.
  const Extent* extent_at(uint64_t address) const;
  /// Whether it is in the code of a studied module.
  bool holds(uint64_t pc) const { return pc - lowest_ < span_ && instructions_.contains(pc); }
  /// The symbol that covers it, with the offset unless that is 0.
  std::string describe(uint64_t address) const;
  const std::string& instruction(uint64_t pc) const { return instructions_.at(pc); }
  bool starts_block(uint64_t pc) const { return blocks_.contains(pc); }

  /// The instructions from `start` up to `end` run.
  void cover(uint64_t start, uint64_t end);
  bool is_new_block(uint64_t pc) const { return starts_block(pc) && !covered_.contains(pc); }
  size_t covered() const { return covered_.size(); }
  /// Of the studied module that has least, in percent.
  double least_coverage() const;
  std::vector<ModuleFlow> flow() const;

private:
  void sweep(const Extent& function, const AddressSpace& memory, std::set<uint64_t>& targets);
  BasicBlock block_at(uint64_t start, const Extent& function) const;

  const vm::LinuxKernel& kernel_;
  std::vector<ModuleObject> modules_;
  std::vector<std::vector<uint64_t>> sections_; ///< by module
  std::map<uint64_t, Extent> extents_;
  std::map<uint64_t, std::string> imports_;
  std::map<uint64_t, std::string> instructions_;
  std::map<uint64_t, size_t> blocks_; ///< with their modules
  std::unordered_set<uint64_t> covered_;
  uint64_t lowest_ = 0, span_ = 0;
};

inline constexpr std::string_view return_thunk = "__x86_return_thunk";
/// The register that a retpoline of this name jumps through.
std::optional<Slot> thunk_register(std::string_view name);

/// A function of the kernel that makes one access to a device.
struct Accessor {
  bool is_config = false, writes = false;
  unsigned size = 0;
};
std::optional<Accessor> accessor_at(const Unit& unit, uint64_t address);

/// Where a jump or a call in Capstone's text leads, if it says so.
std::optional<uint64_t> direct_target(std::string_view instruction);

} // namespace clew::drivers
