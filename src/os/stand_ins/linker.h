#pragma once

#include "os/stand_ins/module_file.h"
#include "os/stand_ins/runtime.h"

namespace clew::stand_in {

/// Binds a program's imports to the stand-ins, and works out what its relocations write.
class Linker {
public:
  struct Import {
    enum class Service : uint8_t {
      StandIn,
      ReturnsZero, ///< a function of some other library
      EndsPath,    ///< one of the language's runtime, which never does nothing
      Zeros,       ///< a variable
      Missing,     ///< a weak symbol
    };
    std::string_view name;
    Service service;
    bool is_function = false;
    uint64_t address = 0;
  };
  /// An instruction of the PLT that must lead to `target`.
  struct Branch {
    uint64_t place, target;
  };

  /// Completes the runtime. Throws `UserError` for a program that it cannot link.
  explicit Linker(Runtime& runtime);

  const std::vector<Import>& imports() const { return imports_; }
  const std::vector<Branch>& branches() const { return branches_; }
  /// Whether the program gives the variable its own value.
  bool is_defined_by_program(std::string_view variable) const;
  /// Maps the stand-ins' module, and relocates the program.
  void apply(Machine& machine) const;

private:
  struct Patch {
    uint64_t place;
    Value value;
  };

  Import::Service service_for(const DynamicSymbol& symbol) const;
  void lay_out();
  void relocate(const Relocation& relocation);

  Runtime& runtime_;
  ModuleFile module_;
  uint64_t base_ = 0;
  std::shared_ptr<const Blob> file_;
  std::vector<bool> is_copied_;     ///< by symbol
  std::vector<uint64_t> addresses_; ///< by symbol
  std::vector<Import> imports_;
  std::vector<Patch> patches_;
  std::vector<Branch> branches_;
};

} // namespace clew::stand_in
