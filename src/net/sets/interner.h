#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace clew::net {

/// Numbers lists from 0 up, equal lists alike. A list stays where it is.
template <class Item>
class Interner {
  static_assert(std::has_unique_object_representations_v<Item>);

public:
  uint32_t add(const std::vector<Item>& list) {
    if (const auto found = ids_.find(bytes_of(list)); found != ids_.end()) return found->second;
    const auto id = static_cast<uint32_t>(lists_.size());
    ids_.emplace(bytes_of(lists_.emplace_back(list)), id);
    return id;
  }
  const std::vector<Item>& operator[](uint32_t id) const { return lists_[id]; }
  size_t size() const { return lists_.size(); }

private:
  static std::string_view bytes_of(const std::vector<Item>& list) {
    return {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(Item)};
  }
  std::deque<std::vector<Item>> lists_;
  std::unordered_map<std::string_view, uint32_t> ids_;
};

} // namespace clew::net
