#pragma once

#include "cpu/machine.h"
#include "os/launch.h"
#include "os/linux/modules.h"

namespace clew {

/// What a program runs on, as analyses see it: Linux, Windows, or a board.
class Platform {
public:
  /// Throws `UserError` if the program cannot be started.
  static std::unique_ptr<Platform> of(const Launch& launch);
  virtual ~Platform() = default;

  virtual Kernel& kernel() = 0;
  /// The program or library that the user gave.
  virtual const Image& image() const = 0;
  const Arch& arch() const { return image().arch(); }
  /// Null on a board.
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

  /// What the user gave comes first, and only it `is_program`.
  virtual std::vector<Module> modules(const State& state) const = 0;
  Location locate(const State& state, uint64_t address) const;
  /// The pc, or if that is in a library, the program's own call that seems to have led there.
  virtual Location locate(const State& state) const = 0;
};

/// With a board if the file shows that it is firmware.
Launch with_board(Launch launch);

} // namespace clew
