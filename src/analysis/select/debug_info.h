#pragma once

#include "loader/image.h"
#include "loader/libdw.h"

#include <mutex>

namespace clew {

/// The variables and types in an image's DWARF. libdw is not thread-safe, so only one of these exists at a
/// time. Its functions throw `UserError`.
class DebugInfo {
public:
  explicit DebugInfo(const Image& image);

  struct Variable {
    Dwarf_Die entry;
    std::optional<Dwarf_Die> function;
    bool is_parameter = false;
    std::optional<unsigned> argument; ///< the word in which it is passed, if that is plain
  };
  /// The one that the code at `pc` means.
  Variable variable(std::string_view name, uint64_t pc) const;
  /// Empty if it has none at `pc`.
  std::span<const Dwarf_Op> location(Dwarf_Die entry, unsigned attribute, uint64_t pc) const;
  /// The register and the offset that give the canonical frame address.
  std::optional<std::pair<uint64_t, uint64_t>> frame_rule(uint64_t pc) const;

  /// Of a variable, a member, a pointer's target or an array's element; without typedefs and qualifiers.
  Dwarf_Die type_of(Dwarf_Die entry) const;
  int tag(Dwarf_Die entry) const { return dw_.tag(&entry); }
  uint64_t size_of(Dwarf_Die type) const;
  bool is_pointer(Dwarf_Die type) const;
  bool has_pointers(Dwarf_Die type, unsigned depth = 0) const;
  bool has_rows(Dwarf_Die array) const { return children(array).size() > 1; }

  struct Member {
    std::string name;
    Dwarf_Die type;
    uint64_t offset = 0;
    bool is_bit_field = false;
  };
  /// With those of its bases and of members that have no name.
  std::vector<Member> members(Dwarf_Die type, unsigned depth = 0) const;

private:
  std::vector<Dwarf_Die> children(Dwarf_Die parent) const;
  std::string_view name_of(Dwarf_Die entry) const;
  std::optional<uint64_t> number_of(Dwarf_Die entry, unsigned attribute) const;
  bool covers(Dwarf_Die entry, uint64_t pc) const;
  std::optional<unsigned> argument_after(std::optional<unsigned> argument, Dwarf_Die parameter) const;
  std::optional<Variable> find_in(Dwarf_Die scope, std::optional<Dwarf_Die> function, std::string_view name,
                                  uint64_t pc, unsigned depth) const;

  const Libdw& dw_ = libdw();
  const Image& image_;
  std::unique_lock<std::mutex> lock_;
  const DwarfFile& file_;
};

} // namespace clew
