#include "cpu/code_cache.h"

#include <algorithm>
#include <cstring>

namespace clew {
namespace {

bool lies_in(const AddressSpace& memory, uint64_t address, const ir::Block& block) {
  std::array<uint8_t, Translator::window> bytes;
  const size_t size = block.bytes.size();
  return memory.accessible(address, size, Execute) == size &&
         memory.read_bytes(address, {bytes.data(), size}) == size &&
         std::memcmp(bytes.data(), block.bytes.data(), size) == 0;
}

/// Whether `block` only says that its first instruction is longer than the bytes that it was given.
bool is_cut_short(const ir::Block& block, size_t given) {
  constexpr size_t longest_instruction = 15;
  return given < longest_instruction && block.guest_instructions <= 1 &&
         block.code.back().jump() == ir::Jump::Protection;
}

uint64_t origin_of(const AddressSpace& memory, uint64_t address) {
  // A kernel lies at the same place each time, unlike its programs.
  if (memory.paging()) return memory.paging()->is_privileged ? mix(1, address >> 20) : 0;
  const Mapping& mapping = *memory.mappings().find(address);
  if (!mapping.file || mapping.file->path().empty() || (mapping.protection & Write)) return 0;
  return mix(mix(std::hash<std::string>()(mapping.file->path()), mapping.file->bytes().size()),
             mapping.start - mapping.file_offset);
}

} // namespace

Site& CodeCache::find_site(uint64_t address) {
  Site& found = sites_[address];
  found.address = address;
  return found;
}

template <class Outdated>
bool CodeCache::drop(CodePage& page, Outdated&& outdated) {
  bool relied_on = false;
  for (Site* listed : page.sites)
    listed->translations.remove_if([&](const Translation& translation) {
      if (!outdated(*translation.block)) return false;
      relied_on = relied_on || translation.relied_on;
      return true;
    });
  std::erase_if(page.sites, [](const Site* listed) { return listed->translations.empty(); });
  return relied_on;
}

bool CodeCache::add_hook(const Hook& hook) {
  // The code there may run in either mode.
  const uint64_t last = hook.address | translator_.arch().mode_bit();
  for (uint64_t pc = translator_.arch().code_address(last); last - pc < 2; ++pc) {
    std::vector<const Hook*>& hooks = site(pc).hooks;
    hooks.insert(hook.is_goal ? hooks.begin() : hooks.end(), &hook);
    hooked_.insert(pc);
    if (hook.is_goal) goals_.push_back(pc);
  }
  const auto page = pages_.find(page_of(hook.address));
  return page != pages_.end() && drop(page->second, [&](const ir::Block& block) {
           return last - block.address < block.bytes.size();
         });
}

bool CodeCache::update(AddressSpace& memory) {
  bool relied_on = false;
  for (; hooks_ && hook_count_ < hooks_->size(); ++hook_count_)
    relied_on |= add_hook(hooks_->at(hook_count_));
  if (epoch_ == memory.code_epoch()) return relied_on;
  epoch_ = memory.code_epoch();
  if (memory.paging()) return relied_on;
  for (auto next = pages_.begin(); next != pages_.end();) {
    auto& [address, page] = *next;
    if (auto identity = memory.code_page(address); identity != page.identity) {
      page.identity = std::move(identity);
      relied_on |= drop(page, [&](const ir::Block& block) {
        return !lies_in(memory, translator_.arch().code_address(block.address), block);
      });
    }
    next = page.sites.empty() ? pages_.erase(next) : std::next(next);
  }
  return relied_on;
}

size_t CodeCache::fetchable(const AddressSpace& memory, uint64_t address) {
  return memory.concrete_prefix(address, memory.accessible(address, Translator::window, Execute));
}

const ir::Block* CodeCache::lift(const AddressSpace& memory, uint64_t address,
                                 std::span<const uint64_t> slots, size_t limit) {
  std::array<uint8_t, Translator::window> bytes;
  const uint64_t start = translator_.arch().code_address(address);
  const size_t size =
      memory.read_bytes(start, {bytes.data(), memory.accessible(start, bytes.size(), Execute)});
  if (size == 0) return nullptr;
  const ir::Block& block =
      translator_.translate({address, {bytes.data(), size}, limit, slots, origin_of(memory, address)});
  return is_cut_short(block, size) ? nullptr : &block;
}

Translation* CodeCache::translate(Site& site, AddressSpace& memory, std::span<const uint64_t> slots) {
  size_t limit = Translator::window;
  if (const auto hook = hooked_.upper_bound(site.address); hook != hooked_.end())
    limit = std::min<uint64_t>(limit, *hook - site.address);
  const ir::Block* block = lift(memory, site.address, slots, limit);
  if (!block) return nullptr;
  Translation made{block};
  const uint64_t end = offset_in_page(translator_.arch().code_address(site.address)) + block->bytes.size();
  for (uint64_t offset = 0; offset < end; offset += page_size) {
    const uint64_t address = page_of(site.address) + offset;
    CodePage& page = pages_[address];
    if (memory.paging())
      made.versions[offset / page_size] = versions_.add(memory, address, *block);
    else if (!page.identity)
      page.identity = memory.code_page(address);
    if (site.translations.empty() || std::ranges::find(page.sites, &site) == page.sites.end())
      page.sites.push_back(&site);
  }
  return &site.translations.emplace_front(made);
}

void CodeCache::forget_compiled() {
  for (auto& [address, known] : sites_)
    for (Translation& translation : known.translations) {
      translation.compiled = nullptr;
      translation.relied_on = false;
      translation.heat /= 2;
    }
}

} // namespace clew
