#pragma once

#include "memory/overlay.h"

#include <vector>

namespace clew {

/// A page that the guest has written.
struct Frame {
  std::shared_ptr<uint8_t> bytes; ///< shared even between workers, until one writes
  Shared<Overlay> overlay;        ///< null while every byte is concrete
};

/// The frames of an address space. A copy shares everything, and a write copies one leaf.
class PageTable {
public:
  const Frame* find(uint64_t page) const;
  /// This table's own frame; one without bytes if the page had none.
  Frame& edit(uint64_t page);
  void erase(uint64_t start, uint64_t end);
  /// The pages from `start` up to `end` that have a frame.
  std::vector<uint64_t> pages(uint64_t start, uint64_t end) const;

  size_t frame_count() const { return frame_count_; }
  void relocate(Relocator& relocator);

private:
  static constexpr unsigned leaf_frames = 32;
  static constexpr uint64_t leaf_span = leaf_frames * page_size;
  using Leaf = std::array<Shared<Frame>, leaf_frames>;
  struct Branch {
    uint64_t start;
    Shared<Leaf> leaf;
  };
  using Directory = std::vector<Branch>;

  size_t branch_index(uint64_t page) const;
  Shared<Frame>& edit_place(uint64_t page);

  Shared<Directory> directory_ = Shared<Directory>::make();
  size_t frame_count_ = 0;
};

} // namespace clew
