#include "os/linux/shared_memory.h"

namespace clew {
namespace {

void write_back(State& state, const Mapping& mapping) {
  for (const uint64_t page : state.memory().written_pages(mapping.start, mapping.end)) {
    GuestBytes& data = state.components.edit<FileOverlay>().inodes[mapping.shared_object - 1].data.edit();
    const uint64_t offset = page - mapping.start + mapping.file_offset;
    if (offset < data.size())
      data.overwrite(offset,
                     GuestBytes::copied(state.memory(), page, std::min(page_size, data.size() - offset)));
  }
}

void pass_on(const AddressSpace& source, const Mapping& mapping, AddressSpace& target) {
  for (const Mapping& other : target.mappings().all()) {
    const uint64_t first = std::max(mapping.file_offset, other.file_offset);
    const uint64_t last = std::min(mapping.file_offset + (mapping.end - mapping.start),
                                   other.file_offset + (other.end - other.start));
    if (other.shared_object == mapping.shared_object && first < last)
      target.take_pages(source, mapping.start + (first - mapping.file_offset),
                        other.start + (first - other.file_offset), last - first);
  }
}

} // namespace

void publish_shared_memory(State& state) {
  for (const Mapping& mapping : state.memory().mappings().all()) {
    if (mapping.shared_object == 0) continue;
    if (mapping.file) write_back(state, mapping);
    for (Process& process : state.processes)
      if (&process != &state.process()) pass_on(state.memory(), mapping, process.memory);
  }
}

bool has_shared_memory(const AddressSpace& memory) {
  return std::ranges::any_of(memory.mappings().all(), &Mapping::shared_object);
}

bool maps_object(const Process& process, uint32_t object, uint64_t offset, uint64_t size) {
  return std::ranges::any_of(process.memory.mappings().all(), [&](const Mapping& mapping) {
    return mapping.shared_object == object && (mapping.file_offset - offset < size ||
                                               offset - mapping.file_offset < mapping.end - mapping.start);
  });
}

void check_unmapped(const Call& call, const FileNode& node, uint64_t offset, uint64_t size) {
  const auto maps_it = [&](const Process& process) {
    return maps_object(process, shared_object_of(node.inode), offset, size);
  };
  if (std::ranges::any_of(call.state().processes, maps_it))
    call.machine.report({Caveat::Kind::Gap,
                         "the program changes a file that it has mapped, and the mapping does not show that",
                         ""});
}

} // namespace clew
