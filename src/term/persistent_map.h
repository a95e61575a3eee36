#pragma once

#include "base/bits.h"
#include "term/relocator.h"

#include <span>

namespace clew {

/// A map from 64-bit keys that is copied in constant time: a hash trie whose copies share the
/// nodes that neither has changed. It is at most 16 levels deep. Every waiting path owns a few nodes, so a
/// node is one allocation of just its size, and `T` should be a word.
template <class T>
class PersistentMap {
public:
  PersistentMap() = default;
  PersistentMap(const PersistentMap& other) : node_(other.node_) {
    if (node_) ++node_->owners;
  }
  PersistentMap(PersistentMap&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  PersistentMap& operator=(PersistentMap other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~PersistentMap() {
    if (node_ && --node_->owners == 0) destroy(node_);
  }

  const T* find(uint64_t key) const {
    Node* node = node_;
    for (uint64_t route = route_of(key); node; route >>= step_bits) {
      const Slots slot = slot_of(route);
      if ((node->leaf_slots & slot) != 0) {
        const Leaf& leaf = node->leaf(slot);
        return leaf.key == key ? &leaf.value : nullptr;
      }
      node = (node->branch_slots & slot) != 0 ? node->branch(slot).node_ : nullptr;
    }
    return nullptr;
  }

  bool empty() const { return !node_; }

  /// The value for writing, at first a default one. The reference lasts until the map is next changed
  /// or copied.
  T& edit(uint64_t key) {
    PersistentMap* map = this;
    for (unsigned shift = 0;; shift += step_bits) {
      const Slots slot = slot_of(route_of(key) >> shift);
      const Slots leaves = map->node_ ? map->node_->leaf_slots : 0;
      const Slots branches = map->node_ ? map->node_->branch_slots : 0;
      if ((branches & slot) != 0) {
        map = &map->own(leaves, branches).branch(slot);
      } else if ((leaves & slot) == 0 || map->node_->leaf(slot).key == key) {
        Leaf& leaf = map->own(leaves | slot, branches).leaf(slot);
        leaf.key = key;
        return leaf.value;
      } else {
        Leaf in_the_way = map->node_->leaf(slot);
        const Slots lower_slot = slot_of(route_of(in_the_way.key) >> (shift + step_bits));
        map = &map->own(leaves & ~slot, branches | slot).branch(slot);
        map->own(lower_slot, 0).leaf(lower_slot) = std::move(in_the_way);
      }
    }
  }

  /// Calls `visit(const T&)` on each value, in an order that depends only on the keys.
  template <class Visit>
  void for_each(Visit&& visit) const {
    if (!node_) return;
    for (const Leaf& leaf : node_->leaves()) visit(leaf.value);
    for (const PersistentMap& lower : node_->branches()) lower.for_each(visit);
  }

  /// `fix(T&)` relocates one value.
  template <class Fix>
  void relocate(Relocator& relocator, Fix&& fix) {
    if (!node_) return;
    relocator.once(node_, *this, [&](PersistentMap& copy) {
      Node& node = copy.own(node_->leaf_slots, node_->branch_slots);
      for (Leaf& leaf : node.leaves()) fix(leaf.value);
      for (PersistentMap& lower : node.branches()) lower.relocate(relocator, fix);
    });
  }

private:
  using Slots = unsigned; ///< a bit for each of the 16
  static constexpr unsigned step_bits = 4;

  struct Leaf {
    uint64_t key = 0;
    T value{};
  };

  /// Its leaves follow it, and then its branches.
  struct alignas(Leaf) Node {
    uint32_t owners;
    uint16_t leaf_slots, branch_slots;

    std::span<Leaf> leaves() { return {reinterpret_cast<Leaf*>(this + 1), count(leaf_slots)}; }
    std::span<PersistentMap> branches() {
      return {reinterpret_cast<PersistentMap*>(leaves().data() + leaves().size()), count(branch_slots)};
    }
    Leaf& leaf(Slots slot) { return leaves()[count(leaf_slots & (slot - 1))]; }
    PersistentMap& branch(Slots slot) { return branches()[count(branch_slots & (slot - 1))]; }
  };

  /// A bijection, so two keys part ways before their routes end.
  static uint64_t route_of(uint64_t key) { return mix(0, key); }
  static Slots slot_of(uint64_t route) { return 1U << (route % (1U << step_bits)); }
  /// On baseline x86-64, `std::popcount` is a call.
  static size_t count(Slots slots) {
    slots -= slots >> 1 & 0x5555;
    slots = (slots & 0x3333) + (slots >> 2 & 0x3333);
    slots = (slots + (slots >> 4)) & 0x0f0f;
    return (slots + (slots >> 8)) & 0x1f;
  }

  /// Copies the entries of the slots that both have, and makes the others by default.
  template <class Entry>
  static void fill(Entry* to, Slots wanted, const Entry* from, Slots present) {
    for (Slots left = wanted | present; left != 0; left &= left - 1) {
      const Slots slot = left & -left;
      if ((wanted & slot) != 0) std::construct_at(to++, (present & slot) != 0 ? *from : Entry());
      from += (present & slot) != 0;
    }
  }

  /// A node that nobody shares, with these slots.
  Node& own(Slots leaves, Slots branches) {
    if (node_ && node_->owners == 1 && node_->leaf_slots == leaves && node_->branch_slots == branches)
      return *node_;
    const size_t size = sizeof(Node) + count(leaves) * sizeof(Leaf) + count(branches) * sizeof(PersistentMap);
    const PersistentMap old = std::move(*this);
    Node none{}, &from = old.node_ ? *old.node_ : none;
    node_ =
        new (::operator new(size)) Node{1, static_cast<uint16_t>(leaves), static_cast<uint16_t>(branches)};
    fill(node_->leaves().data(), leaves, from.leaves().data(), from.leaf_slots);
    fill(node_->branches().data(), branches, from.branches().data(), from.branch_slots);
    return *node_;
  }

  [[gnu::noinline]] static void destroy(Node* node) {
    std::destroy_n(node->leaves().data(), node->leaves().size());
    std::destroy_n(node->branches().data(), node->branches().size());
    ::operator delete(node);
  }

  Node* node_ = nullptr;
};

} // namespace clew
