#pragma once

#include "analysis/stability/taints.h"
#include "analysis/trace/recorder.h"

namespace clew::tracing {

/// What lies at each address of a tracked run.
class MemoryMap {
public:
  struct Block {
    uint64_t size = 0;
    uint32_t region = 0;
    uint64_t site = 0;   ///< the subject's call that led to it
    bool is_own = false; ///< whether the subject called the allocator itself
  };

  MemoryMap(Machine& machine, const Engine& engine, const Recorder& recorder, Origins& origins,
            Taints& taints)
      : machine_(machine), engine_(engine), recorder_(recorder), origins_(origins), taints_(taints) {}

  void add_block(uint64_t start, const Block& block) { blocks_[start] = block; }
  /// Returns its size; 0 if it is not known.
  uint64_t free_block(uint64_t start);
  /// A region that has a cause unless `name` is empty.
  uint32_t add_region(std::string name, unsigned alignment_bits, uint64_t site = 0,
                      bool is_heap_block = false);
  /// 0 if nothing is mapped there.
  uint32_t region_at(uint64_t address);
  /// The same, if the address is in a module that can move.
  uint32_t module_region_at(uint64_t address);
  uint32_t stack_region();
  bool is_between_blocks(uint64_t address) const;
  /// The variable there, which is open unless it is a library's or the stack's. It has no site.
  /// Without a symbol, it is taken to be what was `loaded`.
  Origin variable_at(uint64_t address, AddressRange loaded) const;

private:
  const std::pair<const uint64_t, Block>* block_at(uint64_t address) const;
  Origin in_module(const Location& location, AddressRange loaded) const;

  Machine& machine_;
  const Engine& engine_;
  const Recorder& recorder_;
  Origins& origins_;
  Taints& taints_;
  std::map<uint64_t, Block> blocks_;
  std::unordered_map<uint64_t, uint32_t> regions_; ///< by the start of a module or the end of a mapping
  uint32_t stack_ = 0;
};

} // namespace clew::tracing
