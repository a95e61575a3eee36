// How a model of an operating system says that something would differ between real runs.
#pragma once

#include "cpu/machine.h"

namespace clew {

/// What the running hook or system call gives the guest.
struct Source {
  enum class Kind : uint8_t {
    Random,
    Time,
    Environment, ///< such as the process id
    Address,     ///< of a new mapping
    Thread,      ///< only for `source_noise`
    Answer,      ///< any other result; it counts only if it is seen to differ
  };
  Kind kind;
  std::string_view name; ///< of the call
  /// The bytes that the call writes. With a size of 0, the source is the call's result.
  uint64_t address = 0, size = 0;
};

class SourceWatch {
public:
  virtual ~SourceWatch() = default;
  virtual void on_source(Machine& machine, const Source& source) = 0;
  /// Returns what the guest is to read from the time stamp counter.
  virtual uint64_t on_ticks(uint64_t ticks) = 0;
  virtual uint64_t noise(Source::Kind kind) = 0;
};

/// At any time during the call, before or after the value is given.
inline void report_source(Machine& machine, const Source& source) {
  if (SourceWatch* watch = machine.setup().sources) watch->on_source(machine, source);
}

/// Nanoseconds by which to advance the clock before it is read, or a random number with which to vary the
/// schedule. 0 if the run is not to be varied.
inline uint64_t source_noise(Machine& machine, Source::Kind kind) {
  SourceWatch* watch = machine.setup().sources;
  return watch ? watch->noise(kind) : 0;
}

} // namespace clew
