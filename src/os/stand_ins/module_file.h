#pragma once

#include "arch/arch.h"
#include "base/blob.h"

namespace clew::stand_in {

/// Makes the shared library in which the stand-ins seem to lie, so that they have names and places as real
/// functions do. Its addresses count from 0.
class ModuleFile {
public:
  /// The instructions of a function lie this far apart.
  static constexpr unsigned step = 4;
  enum class Instruction : uint8_t { Nothing, SystemCall, PushFlags /* of x86 */ };

  explicit ModuleFile(const Arch& arch);

  /// Returns its address. The instruction is followed by room for hooks.
  uint64_t add_function(std::string_view name, Instruction first = Instruction::Nothing);
  /// A further name for the last function or variable.
  void add_alias(std::string_view name) { symbols_.emplace_back(Entry(symbols_.back())).name = name; }
  /// Returns its offset in the data, which holds zeros.
  uint64_t add_variable(std::string_view name, uint64_t size);

  /// These hold once everything has been added.
  uint64_t data_start() const;
  uint64_t end() const;
  std::shared_ptr<const Blob> finish() const;

private:
  struct Entry {
    std::string_view name;
    uint64_t address, size;
    bool is_variable;
  };

  const Arch& arch_;
  std::string code_;
  uint64_t data_size_ = 0;
  std::vector<Entry> symbols_;
};

} // namespace clew::stand_in
