#include "base/process_memory.h"

#include <filesystem>
#include <fstream>
#include <malloc.h>
#include <mimalloc.h>
#include <mutex>
#include <set>
#include <unistd.h>

// Null unless the program has that allocator.
#pragma weak mi_collect
#pragma weak mi_option_set

namespace clew {
namespace {

std::mutex caps_mutex;
std::multiset<uint64_t> caps;

/// The least limit of this process's control group and of those above it.
uint64_t cgroup_limit() {
  uint64_t least = ~uint64_t{0};
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.find('/') + 1);; group = group.parent_path()) {
      if (uint64_t limit = 0;
          std::ifstream(root / group / (is_unified ? "memory.max" : "memory.limit_in_bytes")) >> limit)
        least = std::min(least, limit);
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

} // namespace

uint64_t resident_bytes() {
  uint64_t total_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

uint64_t default_memory_limit() {
  static const uint64_t limit =
      std::min<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), cgroup_limit()) / 2;
  return limit;
}

void release_free_memory() {
  if (&mi_collect == nullptr) return void(malloc_trim(0));
    // From now on nothing is held back for reuse, which collecting alone would not release.
#if MI_MALLOC_VERSION < 210
  mi_option_set(mi_option_decommit_delay, 0);
#else
  mi_option_set(mi_option_purge_delay, 0);
#endif
  mi_collect(true);
}

MemoryCap::MemoryCap(uint64_t bytes) : bytes_(bytes) {
  const std::lock_guard lock(caps_mutex);
  caps.insert(bytes);
}

MemoryCap::~MemoryCap() {
  const std::lock_guard lock(caps_mutex);
  caps.erase(caps.find(bytes_));
}

bool has_room_for(uint64_t bytes) {
  const std::lock_guard lock(caps_mutex);
  return caps.empty() || resident_bytes() + bytes < *caps.begin();
}

} // namespace clew
