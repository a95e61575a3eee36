#include "analysis/explore/checks/unnamed_heap.h"

#include "os/guest_bytes.h"
#include "os/libc/call.h"
#include "os/libc/probe.h"

#include <algorithm>

namespace clew {
namespace {

constexpr uint64_t small = 40, large = 300, times = 3;

/// Whether the word before `block` holds the size that glibc makes of `size`.
bool has_size(libc::Probe& probe, std::optional<uint64_t> block, uint64_t size) {
  Machine& machine = probe.machine();
  const unsigned word = machine.arch().word_bytes();
  constexpr uint64_t flags = 7;
  return block && machine.memory().accessible(*block - word, word + size, Write) == word + size &&
         (machine.in_byte_order(machine.memory().read(*block - word, word)) & ~flags)
             .is(align_up(size + word, libc::heap_alignment(machine.arch())));
}

std::string_view allocating_function(libc::Probe& probe, uint64_t function) {
  const std::optional<uint64_t> first = probe.call(function, {small, times});
  const std::optional<uint64_t> second = first ? probe.call(function, {large, times}) : std::nullopt;
  if (!second || offset_in_page(*first | *second) == 0) return "";
  if (has_size(probe, first, small) && has_size(probe, second, large)) return "malloc";
  return has_size(probe, first, small * times) && has_size(probe, second, large * times) ? "calloc" : "";
}

/// A free block has links in its first two words.
std::string_view releasing_function(libc::Probe& probe, uint64_t function, uint64_t allocator) {
  const std::string filling(small, '\x41');
  const std::optional<uint64_t> block = probe.call(allocator, {small, 1});
  if (!has_size(probe, block, small)) return "";
  GuestBytes(filling).store(probe.machine(), *block);
  const std::optional<uint64_t> result = probe.call(function, {*block, large, times});
  if (has_size(probe, result, large) && probe.bytes(*result, small) == filling) return "realloc";
  const size_t links = 2 * probe.machine().arch().word_bytes();
  const std::string left = probe.bytes(*block, small);
  return result && left.substr(0, links / 2) != filling.substr(0, links / 2) &&
                 left.substr(links / 2, links / 2) != filling.substr(0, links / 2) &&
                 left.substr(links) == filling.substr(links) && probe.call(function, {0, 0, 0}, 100)
             ? "free"
             : "";
}

} // namespace

std::map<uint64_t, std::string_view> UnnamedHeap::consider(Machine& machine) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(seen_, machine.pc()) != 0) return names_;
  seen_.push_back(machine.pc());
  libc::Probe probe(machine);
  if (const std::string_view name = allocating_function(probe, machine.pc()); !name.empty()) {
    names_[machine.pc()] = name;
    allocator_ = machine.pc();
  }
  for (; allocator_ && tried_ < seen_.size(); ++tried_) {
    if (names_.contains(seen_[tried_])) continue;
    probe.reset();
    if (const std::string_view name = releasing_function(probe, seen_[tried_], *allocator_); !name.empty())
      names_[seen_[tried_]] = name;
  }
  return names_;
}

} // namespace clew
