#pragma once

#include "cpu/machine.h"
#include "os/launch.h"
#include "os/linux/modules.h"

namespace clew {

/// What a program runs on, as analyses see it: Linux, Windows, a board, or a whole machine.
class Platform {
public:
  /// Throws `UserError` if the program cannot be started.
  static std::unique_ptr<Platform> of(const Launch& launch);
  virtual ~Platform() = default;

  virtual Kernel& kernel() = 0;
  /// The program or library that the user gave.
  virtual const Image& image() const = 0;
  virtual const Arch& arch() const { return image().arch(); }
  /// Null on a board and on a whole machine.
  virtual const System* system() const { return nullptr; }
  virtual bool is_library() const { return false; }
  virtual bool has_only_thumb() const { return false; }

  /// Adds what each machine needs. The setup refers to what this returns.
  virtual std::unique_ptr<Observer> equip(MachineSetup& setup, HookTable& hooks) = 0;
  /// A state at the first instruction, which `machine` has entered. `launch` differs from the first in its
  /// inputs at most.
  virtual std::unique_ptr<State> start(Machine& machine, const Launch& launch) = 0;
  /// Puts standard input back to where it stood in an `earlier` state of the process.
  void rewind_input(State& state, const State& earlier) const;
  /// The first pc after the dynamic loader's work.
  virtual uint64_t entry() const = 0;
  /// Whether `pc` is the dynamic loader's, which maps every library before it runs code of any other module.
  virtual bool is_loading(uint64_t /*pc*/) const { return false; }

  /// The bytes of arguments that the system's function at `pc` takes off the stack itself.
  virtual uint64_t popped_by(uint64_t /*pc*/) const { return 0; }
  /// Zeroed memory for a parameter of a call. Throws `UserError` if there is no room.
  virtual uint64_t allocate(Machine& machine, uint64_t size) const;

  /// What the user gave comes first, and only it `is_program`.
  virtual std::vector<Module> modules(const State& state) const = 0;
  /// False if a module has `address`, but in a process other than the running one.
  virtual bool is_mapped(const State& /*state*/, uint64_t /*address*/) const { return true; }
  /// Whether further modules may come, though no import shows it.
  virtual bool loads_code() const { return false; }
  /// The file that the running code is from, if any, and where that lies.
  using CodeOrigin = std::pair<const Blob*, uint64_t>;
  virtual CodeOrigin origin(const State& state) const;
  Location locate(const State& state, uint64_t address) const;
  /// The pc, or if that is in a library, the program's own call that seems to have led there.
  virtual Location locate(const State& state) const = 0;
};

/// With a board if the file shows that it is firmware.
Launch with_board(Launch launch);

} // namespace clew
