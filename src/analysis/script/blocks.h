#pragma once

#include "analysis/script/project.h"

namespace clew::script {

/// What a step from an address runs.
struct BlockOutline {
  std::string bytes;
  std::vector<uint64_t> instructions; ///< odd in Thumb code
  JumpKind kind = JumpKind::Boring;
  std::vector<uint64_t> targets; ///< those that are constants
};

/// Nothing if there is no code.
std::optional<BlockOutline> outline_block(Project& project, const State& state, uint64_t address,
                                          BlockLimit limit);

/// A load or a store, as the guest sees its value.
struct MemoryAccess {
  bool is_write;
  Value address, value, condition;
};
/// Those that the next instruction would make.
std::vector<MemoryAccess> foresee_accesses(Project& project, const State& state);

/// A block of the program that no other overlaps.
struct FlowNode {
  uint64_t address, size, function;
  std::vector<uint64_t> successors; ///< after a call, where that comes back to
  std::optional<uint64_t> callee;
  bool calls, returns;
};
/// By address. `functions` are known besides those that symbols name.
std::vector<FlowNode> recover_flow(Project& project, uint64_t entry, std::vector<uint64_t> functions);

/// Where the image keeps the address of each import.
std::map<std::string_view, uint64_t> import_slots(const Image& image);
/// The stubs through which the program calls its imports, by name.
std::map<std::string, uint64_t> find_stubs(Project& project);

struct Section {
  std::string name;
  uint64_t address = 0, size = 0, offset = 0, flags = 0;
};
std::vector<Section> sections_of(const Image& image);

/// An image of nothing but the bytes, which may be read, written and run.
std::shared_ptr<const Blob> flat_image(const Arch& arch, std::string_view bytes, uint64_t base);

} // namespace clew::script
