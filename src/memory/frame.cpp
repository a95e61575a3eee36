#include "memory/frame.h"

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <cstring>

namespace clew {

std::shared_ptr<uint8_t> copy_of_page(std::span<const uint8_t> bytes) {
  const auto page = std::make_shared_for_overwrite<std::array<uint8_t, page_size>>();
  std::fill(std::copy(bytes.begin(), bytes.end(), page->begin()), page->end(), 0);
  return {page, page->data()};
}

void Frame::pack(std::shared_ptr<uint8_t>& page_template) const {
  if (bytes.use_count() != 1 || !changes_.empty()) return;
  if (!page_template) page_template = bytes;
  boost::container::static_vector<Change, 128> changes;
  constexpr uint16_t stretch = 256;
  for (uint16_t start = 0; start < page_size; start += stretch) {
    if (std::memcmp(bytes.get() + start, page_template.get() + start, stretch) == 0) continue;
    for (uint16_t offset = start; offset < start + stretch; offset += sizeof(uint64_t)) {
      uint64_t word = 0;
      std::memcpy(&word, bytes.get() + offset, sizeof word);
      if (std::memcmp(&word, page_template.get() + offset, sizeof word) == 0) continue;
      // The search has moved on from the template, and this page's relatives are more like this one.
      if (changes.size() == changes.capacity()) return void(page_template = bytes);
      changes.push_back({offset, word});
    }
  }
  changes_.assign(changes.begin(), changes.end());
  bytes = page_template;
}

void Frame::apply_changes() const {
  bytes = copy_of_page({bytes.get(), page_size});
  for (const Change& change : std::exchange(changes_, {})) {
    const uint64_t word = change.word;
    std::memcpy(bytes.get() + change.offset, &word, sizeof word);
  }
}

} // namespace clew
