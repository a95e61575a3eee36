#pragma once

#include "base/bits.h"
#include "term/relocator.h"

#include <array>
#include <bit>
#include <boost/container/small_vector.hpp>

namespace clew {

/// A map from 64-bit keys that is copied in constant time: a hash trie whose copies share the
/// branches that neither has changed. It is at most 16 levels deep.
template <class T>
class PersistentMap {
public:
  const T* find(uint64_t key) const {
    const Branch* branch = root_.get();
    for (uint64_t route = route_of(key); branch; route >>= step_bits) {
      const unsigned slot = route % fan_out;
      if (branch->has_leaf(slot)) {
        const Leaf& leaf = branch->leaves[branch->rank(slot)];
        return leaf.key == key ? &leaf.value : nullptr;
      }
      branch = branch->branches[slot].get();
    }
    return nullptr;
  }

  bool empty() const { return !root_; }

  /// The value for writing, at first a default one. The reference lasts until the map is next changed
  /// or copied.
  T& edit(uint64_t key) {
    Branch* branch = &root_.edit();
    for (unsigned shift = 0;; shift += step_bits) {
      const unsigned slot = (route_of(key) >> shift) % fan_out;
      if (branch->has_leaf(slot)) {
        const auto leaf = branch->leaves.begin() + branch->rank(slot);
        if (leaf->key == key) return leaf->value;
        const unsigned lower_slot = (route_of(leaf->key) >> (shift + step_bits)) % fan_out;
        branch->branches[slot].edit().add(lower_slot, std::move(*leaf));
        branch->leaves.erase(leaf);
        branch->leaf_slots &= ~(1U << slot);
      } else if (!branch->branches[slot]) {
        return branch->add(slot, {key, T{}});
      }
      branch = &branch->branches[slot].edit();
    }
  }

  /// Calls `visit(const T&)` on each value, in an order that depends only on the keys.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for_each_under(root_, visit);
  }

  /// `fix(T&)` relocates one value.
  template <class Fix>
  void relocate(Relocator& relocator, Fix&& fix) {
    relocate_under(root_, relocator, fix);
  }

private:
  static constexpr unsigned step_bits = 4;
  static constexpr unsigned fan_out = 1U << step_bits;

  struct Leaf {
    uint64_t key;
    T value;
  };

  struct Branch {
    std::array<Shared<Branch>, fan_out> branches;
    boost::container::small_vector<Leaf, 2> leaves;
    unsigned leaf_slots = 0;

    bool has_leaf(unsigned slot) const { return (leaf_slots >> slot & 1) != 0; }
    unsigned rank(unsigned slot) const {
      unsigned count = 0;
      for (unsigned below = leaf_slots & ((1U << slot) - 1); below != 0; below &= below - 1) ++count;
      return count;
    }
    T& add(unsigned slot, Leaf leaf) {
      leaf_slots |= 1U << slot;
      return leaves.insert(leaves.begin() + rank(slot), std::move(leaf))->value;
    }
  };

  /// A bijection, so two keys part ways before their routes end.
  static uint64_t route_of(uint64_t key) { return mix(0, key); }

  template <class Visit>
  static void for_each_under(const Shared<Branch>& branch, Visit& visit) {
    if (!branch) return;
    for (const Leaf& leaf : branch->leaves) visit(leaf.value);
    for (const auto& lower : branch->branches) for_each_under(lower, visit);
  }

  template <class Fix>
  static void relocate_under(Shared<Branch>& branch, Relocator& relocator, Fix& fix) {
    relocator.move(branch, [&](Branch& copy) {
      for (Leaf& leaf : copy.leaves) fix(leaf.value);
      for (auto& lower : copy.branches) relocate_under(lower, relocator, fix);
    });
  }

  Shared<Branch> root_;
};

} // namespace clew
