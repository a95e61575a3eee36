// Running a program on each of a fuzzer's inputs.
#pragma once

#include "analysis/trace/function_calls.h"

namespace clew::tracing {

/// The program, and what may name its files.
std::vector<std::string> paths_given(const Launch& launch, std::vector<std::string> inputs);

/// A program with its inputs.
struct Samples {
  /// `inputs` are files or folders. Those of a libFuzzer harness may also be its arguments. Throws
  /// `UserError`.
  Samples(const Launch& given, std::vector<std::string> inputs, const std::string& function);

  size_t count() const { return std::max<size_t>(paths.size(), 1); }
  /// Empty if there are no inputs, and so one run.
  std::string path(size_t index) const { return paths.empty() ? "" : paths[index]; }
  Launch launch_for(size_t index) const;

  Launch launch;
  std::vector<std::string> paths;
  bool is_harness = false, has_folder = false;
};

/// Gives a libFuzzer harness its input, after `LLVMFuzzerInitialize` has run.
class HarnessFeeder {
public:
  explicit HarnessFeeder(Rig& rig);
  /// For a new process.
  void reset(std::string input);

private:
  void at_entry(Machine& machine);

  const Platform& platform_;
  std::string input_;
  std::optional<Registers> caller_;
  uint64_t area_ = 0;
  bool is_fed_ = false;
};

} // namespace clew::tracing
