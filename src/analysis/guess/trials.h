#pragma once

#include "analysis/guess/spy.h"
#include "analysis/solve/goal_watch.h"
#include "os/input/input_list.h"

namespace clew::guessing {

/// The bytes of each input that is guessed.
using Guess = std::vector<std::string>;
size_t size_of(const Guess& guess);

/// Runs a program on one guess after the other, from a state that has not seen its input yet.
class Trials {
public:
  /// Only a stream, an argument or a variable can be guessed.
  static bool suits(InputId id) { return id.kind <= InputId::Kind::Datagram; }

  /// `words` is as for a `Spy`.
  Trials(Engine& engine, const Launch& symbolic, const std::vector<InputId>& inputs, const Goals& goals,
         const std::vector<std::string>& words);

  /// Goes towards the first use of an input, for about `work`. Returns whether it has come there.
  bool prepare(uint64_t work);
  /// Whether it meets a goal. The guess is first cut to what the inputs can hold.
  bool run(Guess& guess, bool records);
  const Sighting& sighting() const { return spy_->sighting(); }
  /// Of the last run.
  const Launch& launch() const { return launch_; }
  uint64_t instructions() const { return instructions_; }
  uint64_t work() const {
    return machine_.work() + machine_.stats().compiled_instructions / 8 + spy_->work() + copying_;
  }
  uint64_t usual_work() const { return (work() - preparing_) / std::max<uint64_t>(runs_, 1); }

private:
  struct Part {
    InputId id;
    size_t bound;
    uint64_t address = 0; ///< of an argument or a variable
  };

  MachineSetup machine_setup(const std::vector<std::string>& words);
  void start();

  Engine& engine_;
  Launch launch_;
  std::vector<Part> parts_;
  Rig rig_;
  GoalWatch watch_;
  Spy* spy_ = nullptr;
  Machine machine_;
  std::unique_ptr<State> start_;
  uint64_t stride_ = 1 << 14; ///< 0 once `start_` is final
  uint64_t instructions_ = 0, runs_ = 0, copying_ = 0, preparing_ = 0;
};

} // namespace clew::guessing
