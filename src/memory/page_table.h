#pragma once

#include "memory/frame.h"

#include <vector>

namespace clew {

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
  /// Packs the frames that few tables reach. Each is unpacked when it is next used.
  void pack(PageTemplates& templates) const;
  void relocate(Relocator& relocator);

private:
  static constexpr unsigned leaf_frames = 32, few_relatives = 8;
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
