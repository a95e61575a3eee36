#pragma once

#include "ir/block.h"
#include "memory/address_space.h"

#include <unordered_map>

namespace clew {

/// With paging, one virtual page holds different code in each process. A version stands for a page with all
/// the blocks that have been lifted from it, so that those outlive every change of the page tables.
class CodeVersions {
public:
  explicit CodeVersions(Tlb* tlb) : tlb_(tlb) {}

  /// 0 unless the page is executable. It also enters the version in the TLB.
  uint32_t current(AddressSpace& memory, uint64_t page);
  /// Returns the current version, to which the block now belongs.
  uint32_t add(AddressSpace& memory, uint64_t page, const ir::Block& block);

private:
  struct Version {
    uint32_t number;
    std::shared_ptr<const uint8_t> identity; ///< of the page that last had all its blocks
    std::vector<const ir::Block*> blocks;
  };

  uint32_t identify(AddressSpace& memory, uint64_t page);

  Tlb* tlb_;
  std::unordered_map<uint64_t, std::vector<Version>> pages_; ///< the last one used comes first
  uint32_t count_ = 0;
};

} // namespace clew
