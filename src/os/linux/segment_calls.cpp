// System V shared memory. A segment is a file without a name.
#include "os/linux/shared_memory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/shm.h>

namespace clew {
namespace {

struct SharedSegment {
  int key = IPC_PRIVATE;
  uint64_t size = 0;
  FileNode node;
  auto fields() { return std::tie(key, size, node); }
};

/// The state's component. A segment's id is its place.
struct SharedSegments {
  std::vector<SharedSegment> all;
  auto fields() { return std::tie(all); }
};

std::vector<SharedSegment>& segments_of(const Call& call) {
  return call.state().components.edit<SharedSegments>().all;
}

Result get_segment(Call& call) {
  const int key = call.integer(0), flags = call.integer(2);
  const uint64_t size = call.number(1);
  std::vector<SharedSegment>& segments = segments_of(call);
  if (const auto found = std::ranges::find(segments, key, &SharedSegment::key);
      key != IPC_PRIVATE && found != segments.end())
    return (flags & IPC_CREAT) != 0 && (flags & IPC_EXCL) != 0 ? -EEXIST
           : size > found->size                                ? -EINVAL
                                                               : found - segments.begin();
  if (key != IPC_PRIVATE && (flags & IPC_CREAT) == 0)
    return call.unsupported("the shared memory of other programs", ENOENT);
  if (size == 0) return -EINVAL;
  FileSystem files(call.system, call.state());
  const FileNode node = files.create("", {});
  if (size > FileOverlay::capacity || !files.resize(node, align_up(size, page_size)))
    return call.unsupported("more than 1 GiB for files", ENOMEM);
  segments.push_back({key, size, node});
  return segments.size() - 1;
}

Result attach_segment(Call& call) {
  const uint32_t id = call.integer(0), flags = call.integer(2);
  const uint64_t address = call.number(1);
  if (id >= segments_of(call).size()) return -EINVAL;
  const SharedSegment segment = segments_of(call)[id];
  const uint64_t protection =
      Read | ((flags & SHM_RDONLY) != 0 ? 0 : Write) | ((flags & SHM_EXEC) != 0 ? Execute : 0);
  const OpenFile file{std::make_shared<const FileNode>(segment.node), O_RDWR};
  return map_memory(call,
                    {(flags & SHM_RND) != 0 ? page_of(address) : address, segment.size, protection,
                     MAP_SHARED | (address == 0 ? 0U : MAP_FIXED_NOREPLACE)},
                    &file);
}

Result detach_segment(Call& call) {
  const uint64_t address = call.number(0);
  const Mapping* mapping = call.machine.memory().mappings().find(address);
  if (!mapping || mapping->start != address || mapping->shared_object == 0) return -EINVAL;
  const uint64_t end = mapping->end;
  publish_shared_memory(call.state());
  call.machine.memory().unmap(address, end);
  return 0;
}

Result control_segment(Call& call) {
  constexpr int wide_structures = 0x100;
  const uint32_t id = call.integer(0), command = call.integer(1) & ~wide_structures;
  if (id >= segments_of(call).size()) return -EINVAL;
  if (command != IPC_RMID) return call.unsupported(fmt::format("shmctl command {}", command), EINVAL);
  segments_of(call)[id].key = IPC_PRIVATE;
  return 0;
}

/// Older architectures make all these calls through one.
Result call_by_number(Call& call) {
  enum : uint8_t { Attach = 21, Detach, Get, Control };
  switch (call.integer(0) & 0xffff) {
  case Attach: {
    const uint64_t place = call.number(3);
    const Result address = attach_segment(call.with({call.value(1), call.value(4), call.value(2)}));
    return address.has_succeeded() ? Record().field(call.word(), *address.value).store(call, place) : address;
  }
  case Detach: return detach_segment(call.with({call.value(4)}));
  case Get: return get_segment(call.with({call.value(1), call.value(2), call.value(3)}));
  case Control: return control_segment(call.with({call.value(1), call.value(2)}));
  default: return call.unsupported("System V semaphores and messages");
  }
}

} // namespace

std::vector<SystemCall> segment_calls() {
  return {{"shmget", get_segment},
          {"shmat", attach_segment},
          {"shmdt", detach_segment},
          {"shmctl", control_segment},
          {"ipc", call_by_number}};
}

} // namespace clew
