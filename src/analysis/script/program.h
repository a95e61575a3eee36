#pragma once

#include "os/libc/summaries.h"
#include "os/linux/linux.h"
#include "os/linux/system.h"
#include "os/stand_ins/stand_ins.h"

#include <map>

namespace clew::script {

/// What happens at an address in place of its code.
struct Procedure {
  enum class Kind : uint8_t {
    Script,  ///< the script's own hook
    StandIn, ///< the one of that `name`
    Unknown, ///< a function without code, which may return anything
    End,     ///< of a call that the script has made
  };
  Kind kind = Kind::Script;
  std::string name;
  uint64_t address = 0; ///< as the script has given it
};
/// By the address of their code, which is even in Thumb.
using Procedures = std::map<uint64_t, Procedure>;

/// What all machines of one project share.
class Program {
public:
  /// Throws `UserError` if it cannot be started.
  Program(Launch given, const std::string& cache_folder);
  ~Program() { translator.save(); }

  const System& system() const { return kernel.system(); }
  const Arch& arch() const { return kernel.arch(); }
  /// Whether stand-ins are the only C library.
  bool is_linked_to_stand_ins() const { return kernel.stand_ins() && kernel.stand_ins()->are_needed(); }
  /// Null until `need_stand_ins`, unless the program is linked to them.
  const StandIns* stand_ins() const {
    return is_linked_to_stand_ins() ? kernel.stand_ins() : detached_.get();
  }
  void need_stand_ins();
  /// Runs the stand-in in place of the function that has just been called. May fork.
  void call_stand_in(Machine& machine, const std::string& name) const;
  /// Makes compiled code pause at the address, if that is one of its stepper's stops.
  void watch(uint64_t address);

  /// Addresses that mean something only to scripts, such as where their calls return.
  AddressRange extern_range() const;
  uint64_t return_address() const { return extern_range().start; }

  const Launch launch;
  Linux kernel;
  Translator translator;
  HookTable hooks;
  ResolverWatch resolvers;
  Summaries summaries;

private:
  std::unique_ptr<StandIns> detached_;
  std::set<uint64_t> watched_;
};

/// Makes what the FILE gets count as written at once. `place` is as `File::named_by` takes it.
void stop_buffering(Machine& machine, uint64_t place);

} // namespace clew::script
