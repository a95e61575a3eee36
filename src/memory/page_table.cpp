#include "memory/page_table.h"

#include <algorithm>

namespace clew {

size_t PageTable::branch_index(uint64_t page) const {
  // Counting has no branch to mispredict, and most directories are this small.
  constexpr size_t few = 16;
  const uint64_t start = align_down(page, leaf_span);
  const Branch* const branches = directory_->data();
  size_t first = 0, count = directory_->size();
  for (; count > few; count -= count / 2) first += branches[first + count / 2].start < start ? count / 2 : 0;
  size_t index = first;
  for (const Branch& branch : std::span(branches + first, count)) index += branch.start < start;
  return index;
}

const Frame* PageTable::find(uint64_t page) const {
  const size_t index = branch_index(page);
  if (index == directory_->size() || (*directory_)[index].start > page) return nullptr;
  const Frame* frame = (*(*directory_)[index].leaf)[page % leaf_span / page_size].get();
  if (frame) frame->unpack();
  return frame;
}

Shared<Frame>& PageTable::edit_place(uint64_t page) {
  const size_t index = branch_index(page);
  Directory& directory = directory_.edit();
  if (index == directory.size() || directory[index].start > page)
    directory.insert(directory.begin() + index, {align_down(page, leaf_span), {}});
  return directory[index].leaf.edit()[page % leaf_span / page_size];
}

Frame& PageTable::edit(uint64_t page) {
  Shared<Frame>& place = edit_place(page);
  if (!place) ++frame_count_;
  Frame& frame = place.edit();
  frame.unpack();
  return frame;
}

std::vector<uint64_t> PageTable::pages(uint64_t start, uint64_t end) const {
  std::vector<uint64_t> found;
  for (size_t index = branch_index(start); index < directory_->size(); ++index) {
    const Branch& branch = (*directory_)[index];
    if (branch.start >= end) break;
    for (unsigned frame = 0; frame < leaf_frames; ++frame) {
      const uint64_t page = branch.start + frame * page_size;
      if ((*branch.leaf)[frame] && page >= start && page < end) found.push_back(page);
    }
  }
  return found;
}

void PageTable::erase(uint64_t start, uint64_t end) {
  for (const uint64_t page : pages(start, end)) {
    edit_place(page) = {};
    --frame_count_;
  }
}

void PageTable::pack(PageTemplates& templates) const {
  for (const Branch& branch : *directory_)
    for (unsigned i = 0; i < leaf_frames && branch.leaf.owners() <= few_relatives; ++i)
      if (const Shared<Frame>& frame = (*branch.leaf)[i];
          frame && frame.owners() <= few_relatives && frame->bytes.use_count() == 1)
        frame->pack(templates[branch.start + i * page_size]);
}

void PageTable::relocate(Relocator& relocator) {
  const auto fix_frame = [&](Frame& frame) {
    relocator.move(frame.overlay, [&](Overlay& overlay) { overlay.relocate(relocator); });
  };
  const auto fix_leaf = [&](Leaf& leaf) {
    for (Shared<Frame>& frame : leaf) relocator.move(frame, fix_frame);
  };
  relocator.move(directory_, [&](Directory& directory) {
    for (Branch& branch : directory) relocator.move(branch.leaf, fix_leaf);
  });
}

} // namespace clew
