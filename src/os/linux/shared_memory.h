// Shared mappings. Only one process runs at a time, so each has pages of its own, and what one has written
// goes to the others, and to the file, before anything else can look.
#pragma once

#include "os/linux/descriptors.h"

namespace clew {

/// The `Mapping::shared_object` of a file in the overlay. An anonymous mapping has a file without a name.
constexpr uint32_t shared_object_of(uint32_t inode) { return inode + 1; }

/// What `mmap` is asked for, with the host's flags.
struct MapRequest {
  uint64_t hint, length, protection, flags, offset = 0;
};
/// `file` is null if the descriptor is not open.
Result map_memory(Call& call, const MapRequest& request, const OpenFile* file);

/// Passes on what the running process has written to its shared mappings.
void publish_shared_memory(State& state);
bool has_shared_memory(const AddressSpace& memory);
/// Whether the process maps any of the `size` bytes from `offset` on of the object.
bool maps_object(const Process& process, uint32_t object, uint64_t offset, uint64_t size);

/// Reports a gap if a shared mapping would have to show a change to those bytes of the file.
void check_unmapped(const Call& call, const FileNode& node, uint64_t offset, uint64_t size);

} // namespace clew
