#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace clew::vm {

/// The layout of a kernel's structures, from the BTF that it carries. Damage only hides types.
class Btf {
public:
  /// It refers to `bytes`.
  explicit Btf(std::span<const uint8_t> bytes);

  /// In bytes, of a member such as "file.f_path.dentry".
  std::optional<uint64_t> offset(std::string_view path) const;
  std::optional<uint64_t> size_of(std::string_view structure) const;

private:
  struct Member {
    uint64_t offset;
    uint32_t type;
  };
  uint32_t word(uint64_t offset) const;
  std::string_view name_at(uint64_t offset) const;
  std::optional<Member> member(uint32_t type, std::string_view name, unsigned& visits) const;

  std::span<const uint8_t> bytes_;
  std::string_view strings_;
  std::vector<uint32_t> starts_ = {0}; ///< of each type, by its number
  std::unordered_map<std::string_view, uint32_t> structures_;
};

} // namespace clew::vm
