// Names and addresses as users write and read them.
#pragma once

#include "analysis/platform.h"

namespace clew {

/// Where some code starts in memory.
struct CodeAddress {
  uint64_t address;               ///< which every call passes
  uint64_t pointer;               ///< what to call
  bool is_resolver = false;       ///< whether it only returns the address that is meant, as for an IFUNC
  bool is_inside = false;         ///< whether it is known to lie past the start of a function
  std::optional<uint64_t> branch; ///< of which it is the delay slot, and which runs it as a part of itself
};

/// Where the user's disassembler has an image.
class Rebasing {
public:
  /// Without a `base`, Ghidra moves a position-independent image, and other tools do not.
  Rebasing(const Image& image, std::optional<uint64_t> base, bool is_ghidra = false);

  uint64_t shown(uint64_t in_file) const { return in_file + shift_; }
  uint64_t in_file(uint64_t shown) const { return shown - shift_; }

private:
  uint64_t shift_ = 0;
};

/// The address in a name that a disassembler has made up, such as FUN_00101139 or sub_1139.
std::optional<uint64_t> address_in_name(std::string_view name);

class Places {
public:
  Places(const Launch& launch, const Platform& platform);

  enum class Code : bool { InFile, Anywhere };
  /// The code that a user means by a symbol, `symbol+offset`, `file.c:line`, `module+offset` or an address.
  /// `modules` starts with the program. Throws `UserError` if there is none.
  std::vector<CodeAddress> find_code(std::string_view place, std::span<const Module> modules,
                                     Code code = Code::InFile) const;
  /// The same for memory, which need not be mapped, and may also be given as `%register+offset`. May fork.
  uint64_t find_data(std::string_view place, Machine& machine) const;
  const Platform& platform() const { return platform_; }
  bool has_symbol(std::string_view name) const;

  /// The address as the user reads it.
  uint64_t shown(const Location& location) const;
  /// Such as "main+0x1c"; empty if nothing there has a name. These are safe to print.
  std::string name_of(const Location& location) const;
  /// Such as "main".
  std::string function_of(const Location& location) const;
  /// Such as "main+0x1c (crackme, 0x11a5, check.c:12)".
  std::string describe(const Location& location) const;
  std::optional<SourceLine> line_of(const Location& location) const;

private:
  /// An address in an image.
  struct Match {
    const Module* module;
    uint64_t address;
    std::optional<Symbol> symbol; ///< if the place is just its name
  };

  std::vector<Match> find(std::string_view place, std::span<const Module> modules) const;
  std::vector<Match> find_name(std::string_view name, std::span<const Module> modules) const;
  Match at_address(uint64_t typed, const Module& program, const Rebasing& rebasing) const;
  CodeAddress code_at(const Match& match) const;
  void check_is_code(const Match& match, std::string_view place) const;

  const Platform& platform_;
  std::optional<uint64_t> image_base_;
  Rebasing rebasing_;
  std::vector<UserSymbol> symbols_; ///< by address
};

} // namespace clew
