// Programs that were written for KLEE or for libFuzzer.
#pragma once

#include "analysis/explore/checks/checkers.h"

namespace clew {

/// Serves KLEE's functions, and gives a fuzz target or a called function its data in heap blocks of just that
/// size.
class Harness final : public Observer {
public:
  /// A concrete launch gives its own objects, and any other makes them symbolic.
  Harness(Rig& rig, const Launch& launch, CodeMap& code, Checkers& checkers);

  void on_new_code(Machine& machine, Arrival arrival) override;
  /// After the launch's files have changed.
  void read_given_objects();

  /// The state's model is to start with these.
  static void seed(State& state, std::vector<KTest::Object> objects);
  /// Narrows the path to what the harness prefers, as far as that is possible.
  static void apply_preferences(Machine& machine);
  /// Adds the objects as the model has them to a concrete launch.
  static void add_objects(Machine& machine, Launch& launch);

private:
  void start();
  void make_symbolic(Machine& machine) const;
  void check_memory(Machine& machine) const;
  void give_object_size(Machine& machine) const;
  void feed_target(Machine& machine) const;
  void enclose_parameters(Machine& machine) const;

  Rig& rig_;
  const Launch& launch_;
  CodeMap& code_;
  Checkers& checkers_;
  std::optional<std::vector<KTest::Object>> given_;
  bool has_started_ = false; ///< set before any fork, so only one thread writes it
};

/// Makes the launch hand them to the program, as a file that a variable names.
void set_harness_objects(Launch& launch, const std::vector<KTest::Object>& objects);

} // namespace clew
