// Tests and reverse engineers Linux drivers, in a running kernel and with no device. See docs/drivers.md.
#pragma once

#include "analysis/options.h"

#include <set>
#include <string>
#include <vector>

namespace clew::drivers {

/// What one of a PCI device's base address registers stands for.
struct Bar {
  bool has_ports = false;
  uint32_t size = 0; ///< a power of two; 0 if there is nothing
};

struct Options {
  /// Files, or names of the kernel's own modules. They are the unit; what they depend on is environment.
  std::vector<std::string> modules;
  std::string snapshot;  ///< by default one of Debian's kernel, which is made when it is first needed
  std::vector<Bar> bars; ///< by default, memory and ports are both tried
  unsigned tries = 8;    ///< how often each side of a branch is followed
  std::optional<double> enough_coverage; ///< in percent of each module's blocks
  bool symbolic_parameters = true;
};

/// Something that happened on a path. Its texts are safe to print.
struct Event {
  enum class Kind : uint8_t {
    Entry,  ///< the kernel calls the driver
    Answer, ///< of the device, or another input
    Choice, ///< an interrupt, a failure or a request
  };
  Kind kind = Kind::Entry;
  std::string what, place;
  uint64_t value = 0; ///< the answer, or which way a choice went
  uint64_t count = 1; ///< how often an answer came in a row, or how many choices came before this one
};

/// An access that leaves the object which its symbolic address was made from. A replay has only the number.
struct Stray {
  uint64_t instruction = 0, address = 0, object = 0;
};

/// All that makes a path run again.
struct Scenario {
  std::vector<Event> events;
  std::optional<Stray> stray;
};

struct Bug {
  std::string kind, what;
  std::vector<std::string> backtrace; ///< within the unit, innermost first; never empty
  Scenario scenario;
  std::string saved; ///< the folder, once it has one

  bool is_like(const Bug& other) const { return kind == other.kind && backtrace[0] == other.backtrace[0]; }
};

struct BasicBlock {
  uint64_t offset = 0; ///< in its function
  std::vector<std::string> instructions, successors, callees;
  bool is_covered = false;
};

struct FunctionFlow {
  std::string name;
  std::vector<BasicBlock> blocks;
};

struct ModuleFlow {
  std::string name, path;
  uint64_t hash = 0; ///< of the file
  std::vector<FunctionFlow> functions;
  size_t blocks = 0, covered = 0;
};

/// One width of access at one place of the device.
struct Register {
  std::string space; ///< "config", "bar0" and so on, or "ports" and "memory" for fixed addresses
  bool is_port = false;
  uint64_t offset = 0;
  unsigned size = 0;
  bool is_read = false, is_written = false;
  uint64_t tested_bits = 0;        ///< on which the driver was seen to branch
  std::set<uint64_t> values;       ///< some that were written
  bool has_other_values = false;   ///< more of them, or ones that come from an input
  std::set<std::string> functions; ///< that access it
};

/// What one call of an entry point did with the device.
struct IoSequence {
  std::string entry;
  std::vector<std::string> accesses;
  auto operator<=>(const IoSequence&) const = default;
};

struct Recovery {
  std::set<IoSequence> sequences;
  std::string source;             ///< the driver in C
  std::vector<std::string> paths; ///< the recordings that the C is checked against
};

struct Study {
  std::string snapshot, folder;
  std::vector<Bug> bugs; ///< each has been replayed
  std::vector<ModuleFlow> modules;
  std::set<std::string> entries;
  std::vector<Register> registers;
  std::optional<Recovery> recovery;
  std::set<std::string> reasons;     ///< why the search did not come to its own end, or lost paths
  std::set<std::string> assumptions; ///< the paths that it left out by design
  SearchStats stats;
};

// These throw `UserError`.

/// Looks for bugs under local consistency.
Study test(const Options& options, const EngineOptions& engine, StopFlag& stop);
/// Explores without checks, and with any result from a kernel function that gives an error number.
Study reverse(const Options& options, const EngineOptions& engine, StopFlag& stop);
/// Runs one path on numbers.
Study replay(const Options& options, const Scenario& scenario, const EngineOptions& engine, StopFlag& stop);

} // namespace clew::drivers
