#include "analysis/vm/linux/btf.h"

#include "loader/elf_file.h"

#include <cstring>

namespace clew::vm {
namespace {

constexpr uint32_t magic_and_version = 0x01eb9f;
constexpr uint32_t type_size = 12, member_size = 12;

enum Kind : uint8_t {
  Integer = 1,
  Array = 3,
  Structure,
  Union,
  Enumeration,
  Typedef = 8,
  Volatile,
  Constant,
  Restrict,
  Prototype = 13,
  Variable,
  Section,
  DeclarationTag = 17,
  TypeTag,
  WideEnumeration
};

Kind kind_of(uint32_t info) { return static_cast<Kind>(info >> 24 & 0x1f); }
uint32_t count_of(uint32_t info) { return info & 0xffff; }

uint32_t trailer_size(uint32_t info) {
  switch (kind_of(info)) {
  case Integer:
  case Variable:
  case DeclarationTag: return 4;
  case Array: return 12;
  case Enumeration:
  case Prototype: return 8 * count_of(info);
  case Structure:
  case Union:
  case Section:
  case WideEnumeration: return 12 * count_of(info);
  default: return 0;
  }
}

} // namespace

Btf::Btf(std::span<const uint8_t> bytes) : bytes_(bytes) {
  const uint64_t header = word(4), types = header + word(8), strings = header + word(16);
  if ((word(0) & 0xffffff) != magic_and_version || strings > bytes.size()) return;
  strings_ =
      std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()).substr(strings, word(20));
  for (uint64_t at = types, end = std::min(types + word(12), bytes.size()); at < end;
       at += type_size + trailer_size(word(at + 4))) {
    if (kind_of(word(at + 4)) == Structure) structures_.emplace(name_at(at), starts_.size());
    starts_.push_back(at);
  }
}

uint32_t Btf::word(uint64_t offset) const {
  uint32_t number = 0;
  if (offset + sizeof number <= bytes_.size()) std::memcpy(&number, &bytes_[offset], sizeof number);
  return number;
}

std::string_view Btf::name_at(uint64_t offset) const { return string_at(strings_, word(offset)); }

std::optional<Btf::Member> Btf::member(uint32_t type, std::string_view name, unsigned& visits) const {
  // In damaged types, members with no name may lead back to their own structure.
  constexpr unsigned most_visits = 1000;
  if (type == 0 || type >= starts_.size() || ++visits > most_visits) return std::nullopt;
  const uint32_t start = starts_[type], info = word(start + 4);
  const Kind kind = kind_of(info);
  if ((kind >= Typedef && kind <= Restrict) || kind == TypeTag) return member(word(start + 8), name, visits);
  if (kind != Structure && kind != Union) return std::nullopt;
  for (uint32_t i = 0, at = start + type_size; i < count_of(info); ++i, at += member_size) {
    const Member found{(word(at + 8) & (info >> 31 ? 0xffffff : ~0U)) / 8, word(at + 4)};
    if (name_at(at) == name) return found;
    if (const auto inner = name_at(at).empty() ? member(found.type, name, visits) : std::nullopt)
      return Member{found.offset + inner->offset, inner->type};
  }
  return std::nullopt;
}

std::optional<uint64_t> Btf::offset(std::string_view path) const {
  const auto structure = structures_.find(path.substr(0, path.find('.')));
  if (structure == structures_.end()) return std::nullopt;
  Member whole{0, structure->second};
  while (path.find('.') != std::string_view::npos) {
    path.remove_prefix(path.find('.') + 1);
    unsigned visits = 0;
    const std::optional<Member> part = member(whole.type, path.substr(0, path.find('.')), visits);
    if (!part) return std::nullopt;
    whole = {whole.offset + part->offset, part->type};
  }
  return whole.offset;
}

std::optional<uint64_t> Btf::size_of(std::string_view structure) const {
  const auto found = structures_.find(structure);
  return found == structures_.end() ? std::nullopt
                                    : std::optional<uint64_t>(word(starts_[found->second] + 8));
}

} // namespace clew::vm
