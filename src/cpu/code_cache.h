#pragma once

#include "cpu/code_versions.h"
#include "cpu/hooks.h"
#include "lift/translator.h"
#include "memory/address_space.h"

#include <forward_list>
#include <set>
#include <unordered_map>

namespace clew {

/// A block, and what one machine has learnt by running it.
struct Translation {
  const ir::Block* block;
  uint32_t heat = 0;           ///< how often it was interpreted
  uint32_t retreats = 0;       ///< how often its generated code gave way to the interpreter
  uint8_t* compiled = nullptr; ///< past the check of its assumptions
  bool relied_on = false;      ///< whether any generated code is wrong without it
  bool checks_shadow = false;  ///< whether it has met a page with symbolic bytes
  uint8_t split_groups = 0;    ///< how often accesses that share a check lay in different pages
  /// With paging, those of the page that it starts in and of one that it runs into; else 0.
  std::array<uint32_t, 2> versions{};
};

/// An address at which execution has started a block.
struct Site {
  uint64_t address = 0;
  bool announced = false; ///< to the observers
  std::vector<const Hook*> hooks;
  std::forward_list<Translation> translations; ///< one for each set of assumptions and versions
};

/// One machine's blocks, kept true to the address space that is running.
class CodeCache {
public:
  /// Only translating with paging needs the `tlb`.
  CodeCache(Translator& translator, const HookTable* hooks, Tlb* tlb = nullptr)
      : translator_(translator), hooks_(hooks), versions_(tlb) {}

  /// The reference stays valid.
  Site& site(uint64_t address) {
    Site*& recent = recent_[(address ^ address >> 12) % recent_.size()];
    if (!recent || recent->address != address) recent = &find_site(address);
    return *recent;
  }

  bool is_current(const AddressSpace& memory) const {
    return memory.code_epoch() == epoch_ && (!hooks_ || hooks_->size() == hook_count_);
  }
  /// Whether its pages hold its code now. Without paging, `update` has dropped all others.
  bool is_in_force(const Translation& translation, AddressSpace& memory) {
    const uint64_t page = page_of(translation.block->address);
    const auto [first, second] = translation.versions;
    return first == 0 || (first == versions_.current(memory, page) &&
                          (second == 0 || second == versions_.current(memory, page + page_size)));
  }
  /// Drops the translations that changed code or new hooks outdate. Returns whether generated code relied
  /// on one.
  bool update(AddressSpace& memory);

  /// Null unless the whole first instruction is executable and concrete. `limit` is as in `LiftRequest`.
  const ir::Block* lift(const AddressSpace& memory, uint64_t address, std::span<const uint64_t> slots,
                        size_t limit);
  /// Lifts a further translation of `site`; null if `lift` is.
  Translation* translate(Site& site, AddressSpace& memory, std::span<const uint64_t> slots);

  /// How many bytes from `address` on are executable and concrete, up to `Translator::window`.
  static size_t fetchable(const AddressSpace& memory, uint64_t address);

  std::span<const uint64_t> goals() const { return goals_; }
  /// Marks every translation as not compiled.
  void forget_compiled();

private:
  struct CodePage {
    std::shared_ptr<const uint8_t> identity;
    std::vector<Site*> sites; ///< those with a translation that lies in the page
  };

  Site& find_site(uint64_t address);
  bool add_hook(const Hook& hook);
  template <class Outdated>
  bool drop(CodePage& page, Outdated&& outdated);

  Translator& translator_;
  const HookTable* hooks_;
  CodeVersions versions_;
  size_t hook_count_ = 0;
  uint64_t epoch_ = 0;
  std::array<Site*, 4096> recent_{};
  std::unordered_map<uint64_t, Site> sites_;
  std::unordered_map<uint64_t, CodePage> pages_;
  std::set<uint64_t> hooked_;
  std::vector<uint64_t> goals_;
};

} // namespace clew
