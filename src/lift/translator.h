#pragma once

#include "arch/arch.h"
#include "ir/block.h"

#include <memory>
#include <span>

namespace clew {

struct LiftRequest {
  uint64_t address;
  /// The executable bytes from `address` on, up to `Translator::window` of them; at least one.
  std::span<const uint8_t> code;
  /// No instruction but the first may start this many bytes in, or later.
  size_t limit;
  /// The value of each slot, for the block's assumptions.
  std::span<const uint64_t> slots;
  /// Names the mapped file that the code comes from, for the cache on disk; 0 keeps the block out of it.
  uint64_t origin = 0;
};

/// Turns machine code into IR, and remembers it for all workers. Thread-safe.
class Translator {
public:
  static constexpr size_t window = 512;

  /// Translations are kept between runs in `cache_folder`, unless that is empty.
  explicit Translator(const Arch& arch, std::string cache_folder = {});
  ~Translator();

  const Arch& arch() const;

  /// A block that lives as long as the translator. If the first instruction runs past the end of
  /// `code`, the block traps with Protection.
  const ir::Block& translate(const LiftRequest& request);

  /// Writes what was newly lifted to the cache folder. A folder that cannot be written is no error.
  void save();

private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

} // namespace clew
