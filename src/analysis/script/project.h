#pragma once

#include "analysis/conditions/register_names.h"
#include "analysis/script/stepper.h"
#include "term/bit_vector.h"

namespace clew::script {

struct Loading {
  std::string path;
  /// What is loaded in place of the file, if anything.
  std::shared_ptr<const Blob> contents;
  std::optional<uint64_t> base;
  /// Whether to load the libraries if stand-ins do not serve every import. Those of C++ always are.
  bool wants_libraries = false;
  std::vector<std::string> library_folders;
  std::string cache_folder;
};

/// What a process starts with. The first byte of a string is the most significant.
struct Arguments {
  std::vector<BitVector> words, environment;
};

/// A program as a script sees it. Only the script's thread uses it.
class Project {
public:
  /// Throws `UserError` if the program cannot be loaded. All states have their terms in `terms`.
  Project(const Loading& loading, TermStore& terms);

  Program& program() { return *program_; }
  const Arch& arch() const { return program_->arch(); }
  const std::vector<Module>& modules() const { return modules_; }
  const RegisterNames& register_names() const { return *register_names_; }
  /// With the procedures as its only stops.
  Stepper& stepper();
  /// The machine, which has entered the state.
  Machine& enter(State& state);

  /// At the entry point. With `is_midway` it is going to start elsewhere, and so knows neither its registers
  /// nor its stack.
  std::unique_ptr<State> entry_state(const Arguments& arguments, bool is_midway);
  std::unique_ptr<State> blank_state();
  /// The memory as it is loaded.
  State& loaded_state() { return *loaded_; }
  /// Changes that memory, for the states that are made from now on. False if it is not all there.
  bool patch(uint64_t address, std::string bytes);
  /// What a call of the resolver of an IFUNC gives.
  uint64_t resolve(uint64_t resolver);

  void hook(uint64_t address, Procedure procedure);
  void unhook(uint64_t address);
  /// Runs a stand-in to its end, and leaves the registers as they were. Where it forks, the state follows
  /// its model. Nothing if the path ends instead.
  std::optional<Value> call_stand_in(std::unique_ptr<State>& state, const std::string& name,
                                     std::span<const Value> arguments);

  StopFlag stop;

private:
  void load(Launch launch, const Loading& loading, TermStore& terms);
  std::unique_ptr<State> start(const Launch& launch);
  bool run_until(std::unique_ptr<State>& state, uint64_t address);
  const State& running_state();
  void start_library(std::unique_ptr<State>& state);
  void prepare(State& state, bool is_midway);

  std::unique_ptr<Program> program_;
  std::unique_ptr<Stepper> stepper_;
  std::unique_ptr<State> loaded_, running_;
  std::vector<Module> modules_;
  std::optional<RegisterNames> register_names_;
  std::shared_ptr<Procedures> procedures_;
  std::shared_ptr<const Procedures> built_in_; ///< without the script's
  std::vector<std::pair<uint64_t, std::string>> patches_;
};

} // namespace clew::script
