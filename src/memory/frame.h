#pragma once

#include "memory/overlay.h"

#include <unordered_map>
#include <vector>

namespace clew {

/// For each address, the page that waiting states keep their differences from.
using PageTemplates = std::unordered_map<uint64_t, std::shared_ptr<uint8_t>>;

std::shared_ptr<uint8_t> copy_of_page(std::span<const uint8_t> bytes);

/// A page that the guest has written.
class Frame {
public:
  /// Keeps only the words that differ from the template, if those are few and nobody shares the bytes.
  void pack(std::shared_ptr<uint8_t>& page_template) const;
  void unpack() const {
    if (!changes_.empty()) apply_changes();
  }

  /// Shared even between workers, until one writes. Packing changes no content, so it counts as constant.
  mutable std::shared_ptr<uint8_t> bytes;
  Shared<Overlay> overlay; ///< null while every byte is concrete

private:
  struct [[gnu::packed]] Change {
    uint16_t offset;
    uint64_t word;
  };
  void apply_changes() const;

  mutable std::vector<Change> changes_;
};

} // namespace clew
