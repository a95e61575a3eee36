#pragma once

#include "analysis/drivers/path.h"
#include "analysis/drivers/unit.h"
#include "cpu/machine.h"

#include <unordered_map>

namespace clew::drivers {

class Recorder;

enum class Purpose : uint8_t { Testing, Reversing };

/// What the device, the contracts, the checks and the workload act on the running path with.
class Bench {
public:
  Bench(const Options& given, Purpose wanted, Unit modules);
  /// Takes over the next process to end a system call, and has it follow `workload`.
  void begin(Machine& machine, const Routine& workload);

  Machine& machine() const { return *machine_; }
  /// A fork ends the reference's life.
  Path& path() const { return machine_->state().components.edit<Path>(); }
  uint64_t stack_pointer() const;
  /// The unit's instruction that is running, or that has called the kernel.
  uint64_t site() const { return unit.holds(machine_->pc()) ? machine_->pc() : path().site; }
  /// The call of an entry point that the CPU is in, if any.
  Activation* activation() const;

  Label label(std::string_view text);
  const std::string& text_of(Label label) const { return labels_[label]; }

  /// A fresh symbol, which the model first takes for `guess`; in a replay, the next answer.
  Value draw(Label what, unsigned bits, uint64_t guess);
  /// An input that is not worth a symbol.
  Value repeat(Label what, unsigned bits, uint64_t number);
  static Label label_of(Term variable) { return variable->variable >> 40; }
  /// Goes on with 0, the usual way, and forks for the `others`, which count from 1.
  unsigned choose(std::span<const std::string> others);
  bool happens(const std::string& unusual) { return choose({&unusual, 1}) != 0; }
  uint64_t evaluate(Value value) const { return machine_->state().path.model().evaluate(value); }
  /// Limits the path to the number that the model gives.
  uint64_t settle(Value value) const;
  uint64_t read(uint64_t address, unsigned size) const {
    return settle(machine_->memory().read(address, size));
  }
  void write(uint64_t address, uint64_t number, unsigned size) const {
    machine_->memory().write(address, Value(number, 8 * size));
  }
  /// Of the running path, under `model`.
  Scenario scenario(const Model& model) const;

  /// Does nothing if the kernel has no such function.
  void hook(std::string_view function, std::function<void()> action);
  /// Throws `UserError` if the kernel has none.
  uint64_t kernel_symbol(std::string_view name) const;
  Value argument(unsigned index) const;
  Value result() const;
  /// At a function's first instruction: returns from it.
  void finish(uint64_t result) const;
  /// At a function's first instruction: has `action` run when it returns. That must not fork.
  void after_return(std::function<void()> action);

  // For steps:
  /// Limits on polling and sleeping count from here, as they do from each call.
  void begin_request() const;
  void call(uint64_t function, std::initializer_list<Value> arguments);
  void call(std::string_view function, std::initializer_list<uint64_t> arguments);
  /// Follows `routine`, which outlives the bench, before the next step.
  void follow(const Routine& routine) const;
  /// Leaves out the rest of the step's routine.
  void leave() const;

  bool can_interrupt() const;
  /// Runs the driver's handler as the kernel would, and then goes on at the pc.
  void interrupt();

  /// Notes a bug that the path has under `model`.
  void suspect(const std::string& kind, std::string what, uint64_t place, const Model& model,
               std::optional<Stray> stray = {});
  /// The same under the path's own, and ends the path.
  void report(const std::string& kind, std::string what);
  /// Ends a path that is not worth following further.
  void abandon(std::string reason) const;

  const Options& options;
  const Purpose purpose;
  Unit unit;
  HookTable hooks;
  std::set<std::string> entries;
  /// Until the last module starts, all is concrete and shared by every path.
  bool is_started = false;

  /// What is being replayed.
  struct Replay {
    explicit Replay(const Scenario& scenario);
    std::vector<uint64_t> answers;
    std::map<uint64_t, unsigned> choices;
    std::optional<Stray> stray;
    Recorder* recorder = nullptr;
  };
  std::optional<Replay> replay;
  Recorder* recorder() const { return replay ? replay->recorder : nullptr; }

  /// The caller takes them.
  std::vector<Bug> suspects;
  /// Whether a bug of this kind and place is wanted from a path with so many detours.
  std::function<bool(const std::string& kind, const std::string& place, unsigned detours)> wants_bug;
  /// Whether a fork with this `ForkPoint::address` is.
  std::function<bool(uint64_t choice)> wants_choice;

private:
  void resume();
  void come_back();

  Machine* machine_ = nullptr;
  std::vector<std::string> labels_;
  std::unordered_map<std::string, Label> label_numbers_;
  /// Two places in the kernel's boot code, which never runs again. Calls return to them.
  uint64_t resume_at_ = 0, come_back_at_ = 0;
};

} // namespace clew::drivers
