#pragma once

#include <cstdint>

namespace clew {

/// Of this process.
uint64_t resident_bytes();
uint64_t default_memory_limit();
/// Gives the system what this thread has freed.
void release_free_memory();

/// While it lives, the process is meant to stay below so many bytes.
class MemoryCap {
public:
  explicit MemoryCap(uint64_t bytes);
  MemoryCap(const MemoryCap&) = delete;
  MemoryCap& operator=(const MemoryCap&) = delete;
  ~MemoryCap();

  uint64_t bytes() const { return bytes_; }

private:
  uint64_t bytes_;
};

/// Whether so many more bytes fit under every cap. For those who would take them faster than a watchdog
/// can see.
bool has_room_for(uint64_t bytes);

} // namespace clew
