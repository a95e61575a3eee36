#include "cpu/code_versions.h"

#include "memory/tlb.h"

#include <algorithm>
#include <cstring>

namespace clew {
namespace {

constexpr size_t most_versions = 16;

/// Whether the page has its part of the block.
bool has_block(const AddressSpace& memory, uint64_t page, const uint8_t* bytes, bool is_concrete,
               const ir::Block& block) {
  const uint64_t start = std::max(page, block.address), skipped = start - block.address;
  const uint64_t size = std::min(block.bytes.size() - skipped, page_size - offset_in_page(start));
  return std::memcmp(bytes + offset_in_page(start), &block.bytes[skipped], size) == 0 &&
         (is_concrete || memory.concrete_prefix(start, size) == size);
}

} // namespace

uint32_t CodeVersions::current(AddressSpace& memory, uint64_t page) {
  const Tlb::CodeEntry& entry = tlb_->code_entry(page);
  return entry.page == page && entry.version != 0 ? entry.version : identify(memory, page);
}

uint32_t CodeVersions::identify(AddressSpace& memory, uint64_t page) {
  std::shared_ptr<const uint8_t> identity = memory.code_page(page);
  if (!identity) return 0;
  std::vector<Version>& versions = pages_[page];
  auto found = std::ranges::find(versions, identity, &Version::identity);
  if (found == versions.end()) {
    const bool is_concrete = memory.concrete_prefix(page, page_size) == page_size;
    found = std::ranges::find_if(versions, [&](const Version& version) {
      return std::ranges::all_of(version.blocks, [&](const ir::Block* block) {
        return has_block(memory, page, identity.get(), is_concrete, *block);
      });
    });
    if (found == versions.end()) {
      if (versions.size() == most_versions) versions.pop_back();
      found = versions.insert(versions.end(), Version{++count_});
    }
    found->identity = std::move(identity);
  }
  std::rotate(versions.begin(), found, found + 1);
  tlb_->enter_code(page, memory.route(page, Execute), versions.front().number);
  return versions.front().number;
}

uint32_t CodeVersions::add(AddressSpace& memory, uint64_t page, const ir::Block& block) {
  // The TLB may still hold a page that the guest has since replaced, and the block is of the new one.
  const uint32_t version = identify(memory, page);
  pages_[page].front().blocks.push_back(&block);
  return version;
}

} // namespace clew
