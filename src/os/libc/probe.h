#pragma once

#include "cpu/machine.h"

namespace clew::libc {

/// Tries a guest's functions on concrete arguments, in a copy of its state that is then thrown away.
class Probe final : Observer {
public:
  explicit Probe(Machine& original);

  /// Starts again from the original's state.
  void reset();
  /// Puts bytes, and a NUL after them, in the guest's memory.
  uint64_t place(std::string_view bytes);
  /// Nothing unless the function soon returns a number.
  std::optional<uint64_t> call(uint64_t function, std::initializer_list<uint64_t> arguments,
                               uint64_t patience = 20'000);

  /// With 0 for what is symbolic.
  std::string bytes(uint64_t address, size_t size) const;
  bool holds(uint64_t address, uint64_t number, unsigned size) const {
    return machine_.in_byte_order(state_->memory().read(address, size)).is(number);
  }
  Machine& machine() { return machine_; }
  /// What was written to the terminal since the last reset.
  const std::string& output() const { return output_; }

private:
  void on_output(Machine& machine, int stream, std::span<const Value> bytes, Value count) override;

  Machine& original_;
  HookTable hooks_;
  Machine machine_;
  std::unique_ptr<State> state_;
  uint64_t stack_end_ = 0, free_ = 0;
  std::string output_;
};

} // namespace clew::libc
