// How each architecture is tested.
#pragma once

#include "arch/arch.h"
#include "lift/encoding.h"

#include <functional>

namespace clew::test {

/// Some bits of a register as the oracle has it, and where they lie in a slot.
struct Piece {
  std::string slot;
  unsigned low_bit, width;
  unsigned slot_bit = 0;
  /// Bits of the piece that a trial may set at the start.
  uint64_t varied = ~uint64_t{0};
};

/// A register of the oracle that is not simply the slot of its name. Bits in no piece are not compared.
struct Composite {
  std::string name;
  std::vector<Piece> pieces;
  uint64_t fixed = 0; ///< bits that are always set
};

struct Target {
  std::string name; ///< of the test
  const Arch& arch;
  std::string emulator; ///< with its options
  bool is_thumb = false;
  uint32_t filler = 0; ///< an illegal instruction, as its bytes lie in memory
  std::vector<Composite> composites;
  /// Copies lazy flags to the slot `flags_reader_result`. The piece "flags" is taken from there.
  std::string flags_reader;
  std::string flags_reader_result;
  /// Instructions whose result the manual leaves open, or that differ for a documented reason.
  std::vector<lift::Pattern> excluded;
  /// Instructions that leave the less significant half of a vector register open.
  std::vector<lift::Pattern> scalar;
  /// Instructions that need not touch an operand of which they have no use.
  std::vector<lift::Pattern> may_skip_access;
  /// Groups of encodings that compilers and libraries seldom use and chance would seldom give.
  std::vector<lift::Pattern> groups;
  /// Whether a trial of this instruction has a defined result, given its slots by name.
  std::function<bool(lift::Encoding, const std::function<uint64_t(const std::string&)>&)> is_defined;

  size_t size_of(const uint8_t* code) const;
  /// The first 32 bits of the instruction, in the manual's order. One of 16 bits lies in the upper half.
  lift::Encoding encoding_of(const uint8_t* code) const;
  bool has_any(std::span<const lift::Pattern> patterns, std::span<const uint8_t> code) const;
  void encode(lift::Encoding encoding, uint8_t* code) const;
};

const std::vector<Target>& targets();

} // namespace clew::test
